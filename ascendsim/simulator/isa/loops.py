"""Operations that work lane by lane, and the inner loops that are compiled for each of them and its dtypes."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..access import flow
from ..access.bit_masks import NOT_BITWISE
from ..jit.cache import depend_on
from ..jit.elements import decode, element, encode, set_element
from ..jit.memory import below, high_product, product_overflows, set_byte, wrapping_add, wrapping_multiply
from ..jit.routine import DECLARED_IN, family, inlined, routine
from ..jit.sources import importing_module
from ..state.handles import Tensor
from ..state.loops import LOOPS, MAX_OPERATIONS, has_second_tensor, operation_of, source_of, target_of
from ..state.origins import WRAPPED
from ..target.dtypes import INT64, UINT64

LaneFunction = Callable[[Any, Any, Any], Any]  # of the two sources' values and the destination's old one
Builder = Callable[[int, int], LaneFunction]  # of the destination's and the sources' dtypes
NO_LOSS = -1


class Operation(NamedTuple):
    build: Builder
    name: str | None  # in an explanation; by default that of its instruction
    build_loss: Builder | None
    declared_in: str


OPERATIONS: list[Operation] = []
_DECLARERS: list[str] = []
_LOSSES = np.full(MAX_OPERATIONS, NO_LOSS, np.int8)
_LOGIC = np.zeros(MAX_OPERATIONS, np.int8)
_ACCUMULATES = np.zeros(MAX_OPERATIONS, np.bool_)
depend_on(_DECLARERS)


def typed_operation(
    build: Builder,
    name: str | None = None,
    *,
    loses: Builder | None = None,
    loss: int = WRAPPED,
    accumulates: bool = False,
    logic: int = NOT_BITWISE,
) -> int:
    """Declare an operation whose function depends on the dtypes.

    `loses` builds the test of whether a lane of an integer source loses its value, which gives it an origin of `loss`.
    One that `accumulates` may take its own result of the repeat before as its second source.
    `logic` is from `bit_masks`, for one that works bit by bit.
    """
    number = len(OPERATIONS)
    module = importing_module()
    OPERATIONS.append(Operation(build, name, loses, module["__file__"]))
    _DECLARERS.append(f"{module['__name__']} {name} {loss if loses else NO_LOSS}")
    _LOSSES[number] = loss if loses else NO_LOSS
    _ACCUMULATES[number], _LOGIC[number] = accumulates, logic
    return number


def operation(function: LaneFunction, name: str | None = None, **options: Any) -> int:
    return typed_operation(lambda target, source: function, name, **options)


def wraps(exact: LaneFunction, in_int64: LaneFunction, in_uint64: LaneFunction) -> Builder:
    """The loss test of an operation whose `exact` result of narrower integers fits a word."""

    def build(target: int, source: int) -> LaneFunction:
        if target in (INT64, UINT64):
            return in_int64 if target == INT64 else in_uint64
        return lambda a, b, old: decode(target, encode(target, exact(a, b, old))) != exact(a, b, old)

    return build


sum_wraps = wraps(
    lambda a, b, old: a + b,
    lambda a, b, old: (a ^ wrapping_add(a, b)) & (b ^ wrapping_add(a, b)) < 0,
    lambda a, b, old: below(wrapping_add(a, b), a),
)
difference_wraps = wraps(
    lambda a, b, old: a - b,
    lambda a, b, old: (a ^ b) & (a ^ ~wrapping_add(~a, b)) < 0,
    lambda a, b, old: below(a, b),
)
product_wraps = wraps(
    lambda a, b, old: wrapping_multiply(a, b),
    lambda a, b, old: product_overflows(a, b),
    lambda a, b, old: high_product(a, b) != 0,
)

# Here, because scalars and atomics add too.
ADD = operation(lambda a, b, old: a + b, "add", loses=sum_wraps, accumulates=True)

FUNCTION: Any = None
TARGET = SOURCE = STEP = 0


def _specialiser(builder: str) -> Callable[[int], dict[str, Any]]:
    def specialise(loop: int) -> dict[str, Any]:
        declared, target, source = OPERATIONS[operation_of(loop)], target_of(loop), source_of(loop)
        function, step = getattr(declared, builder)(target, source), int(has_second_tensor(loop))
        return {
            "FUNCTION": function,
            "TARGET": target,
            "SOURCE": source,
            "STEP": step,
            DECLARED_IN: declared.declared_in,
        }

    return specialise


@family(LOOPS, _specialiser("build"))
def run_loop(loop: int, target: int, first: int, second: int, count: int) -> None:
    if target == first:  # spelled out, because LLVM does not vectorise over pointers that might overlap
        for lane in range(count):
            values = element(SOURCE, target, lane), element(SOURCE, second, lane * STEP), element(TARGET, target, lane)
            set_element(TARGET, target, lane, FUNCTION(*values))
    else:
        for lane in range(count):
            values = element(SOURCE, first, lane), element(SOURCE, second, lane * STEP), element(TARGET, target, lane)
            set_element(TARGET, target, lane, FUNCTION(*values))


@family(LOOPS, _specialiser("build_loss"))
def find_losses(loop: int, target: int, first: int, second: int, count: int, flags: int) -> bool:
    """Before `run_loop`: whether some lane will lose its integer. If so, a byte at `flags` says it for each."""
    found = False
    for lane in range(count):
        found |= FUNCTION(
            element(SOURCE, first, lane), element(SOURCE, second, lane * STEP), element(TARGET, target, lane)
        )
    for lane in range(count if found else 0):
        values = element(SOURCE, first, lane), element(SOURCE, second, lane * STEP), element(TARGET, target, lane)
        set_byte(flags, lane, FUNCTION(*values))
    return found


@inlined
def loss_of(loop: int) -> int:
    return _LOSSES[operation_of(loop)]


@inlined
def logic_of(loop: int) -> int:
    return _LOGIC[operation_of(loop)]


@inlined
def accumulates(loop: int) -> bool:
    return _ACCUMULATES[operation_of(loop)]


@routine
def compute(loop: int, dst: Tensor, first: Tensor, second: Tensor, count: int) -> None:
    """Run a loop over elements that have been read or written, or are staged. `dst` may be `first`."""
    flow.computed(loop, dst, first, second, count)
    run_loop(
        loop, dst.address, first.address, second.address if has_second_tensor(loop) else dst.core.operand.address, count
    )
