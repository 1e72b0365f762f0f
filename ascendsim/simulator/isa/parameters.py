"""The annotations of an instruction's parameters, and what a kernel may give for each."""

from typing import Any, NewType

from ..jit import parameters as kinds
from ..jit.formulas import formula
from ..jit.parameters import PLAIN
from ..state.handles import DType, Tensor, Value
from ..state.sites import intern

Text = NewType("Text", int)  # the address of a string that is a constant in the kernel, or 0
Bits = NewType("Bits", int)  # an integer of which only the low 64 bits count
# An inlined instruction's last parameter, which no caller gives. The instruction stores it in `State.site` itself,
# and only where it leaves its fast path.
Line = NewType("Line", int)
Number = NewType("Number", int)  # a result: an integer, or a float64's bits where the receiver is a float
Fields = tuple[int, int, int, int, int, int]
Params = tuple[int, int, int, int, int, int, int]  # how many fields were given (PLAIN for an integer), then the fields

PARAMETERS: dict[Any, kinds.Integer] = {
    int: kinds.Integer(),
    Bits: kinds.WrappingInteger(),
    Tensor: kinds.HandleParameter(Tensor, "a tensor"),
    DType: kinds.DTypeParameter(DType, "a dtype"),
    Value: kinds.ScalarParameter(Value, "a number"),
    Text: kinds.TextParameter(intern),
    Params: kinds.TupleParameter(),
}

# Defaults, as a kernel would write them, for the parameters above.
OMITTED: Any = None
NO_PARAMS: Any = ()


@formula
def field_count(params: Params) -> int:
    return params[0]


@formula
def fields_of(params: Params) -> Fields:
    """Those that were not given are 0."""
    return params[1:]


@formula
def is_plain(params: Params) -> bool:
    return field_count(params) == PLAIN


@formula
def plain_value(params: Params) -> int:
    return params[1]


@formula
def plain(value: int) -> Params:
    return PLAIN, value, 0, 0, 0, 0, 0


@formula
def no_fields() -> Params:
    return 0, 0, 0, 0, 0, 0, 0
