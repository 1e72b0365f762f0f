"""Operands that the vendor's compiler or the chip would not take."""

from ...chips import ARCHITECTURES, ASCEND_950
from ...findings import Kind
from ..jit.memory import likely
from ..jit.routine import inlined, routine
from ..state.dtypes import INT64, NUMPY_DTYPES
from ..state.handles import Tensor
from ..state.records import LOCAL, State
from .report import complain, halt, problem, report


def rule(text: str) -> int:
    """Declare a rule. `text` may use {a} and {b}, which `require` fills in."""
    return problem(Kind.ILLEGAL_INSTRUCTION, lambda event: f"{event.instruction} {text.format(a=event.a, b=event.b)}")


UNSUPPORTED_DTYPE = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event: (
        f"{event.instruction} does not take {NUMPY_DTYPES[event.a]} on the {ARCHITECTURES[event.state.architecture]}"
    ),
)
MIXED_DTYPES = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event: f"{event.instruction} needs {event.tensor} as {NUMPY_DTYPES[event.b]}, not {NUMPY_DTYPES[event.a]}",
)
NOT_LOCAL = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event: f"{event.instruction} works on the UB, but {event.tensor} is in global memory; copy it in first",
)
_INTEGERS = (2 << INT64) - 1


@routine
def refuse(core: State, number: int, a: int, b: int) -> None:
    complain(core, number, 0, a, b, 0)
    halt(core)


@inlined
def require(core: State, holds: bool, number: int, a: int, b: int) -> None:
    if not likely(holds):
        refuse(core, number, a, b)


@inlined
def require_dtype(tensor: Tensor, on_910b: int, on_950: int) -> None:
    """The sets are from `code_set`. Triton takes any width of the kinds, integer or float, that the 950 takes."""
    allowed = on_950 if tensor.core.architecture == ASCEND_950 else on_910b
    kind = _INTEGERS if tensor.code <= INT64 else ~_INTEGERS
    if not allowed >> tensor.code & 1 and (tensor.core.has_pipes or not on_950 & kind):
        refuse(tensor.core, UNSUPPORTED_DTYPE, tensor.code, 0)


@inlined
def require_code(tensor: Tensor, code: int) -> None:
    if tensor.code != code:
        report(tensor.core, MIXED_DTYPES, tensor.region, tensor.address, 0, tensor.code, code, 0)
        halt(tensor.core)


@inlined
def require_local(tensor: Tensor) -> None:
    if tensor.region.role != LOCAL:
        report(tensor.core, NOT_LOCAL, tensor.region, tensor.address, 0, 0, 0, 0)
        halt(tensor.core)
