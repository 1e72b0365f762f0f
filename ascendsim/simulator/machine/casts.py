"""Cast, with its rounding modes. Integer results saturate."""

import functools
import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

from ...chips import ARCHITECTURES, ASCEND_950
from ...findings import Kind
from ..checks.legality import require, rule
from ..checks.report import Event, complain, halt, problem, report
from ..checks.undefined import is_defined
from ..jit.memory import below
from ..jit.routine import routine
from ..state.dtypes import (
    BFLOAT16,
    FLOAT16,
    FLOAT32,
    INT8,
    INT16,
    INT32,
    INT64,
    NUMPY_DTYPES,
    UINT8,
    UINT16,
    UINT32,
    code_set,
    from_float,
    load_bits,
    to_float,
    to_int,
)
from ..state.handles import Tensor
from ..state.records import State
from .instruction import instruction
from .lanes import COUNT_FORM, TENSORS, LaneFunction, lanewise, loop_of, typed_operation
from .parameters import NO_PARAMS, Params
from .tensors import moved, tensor_size

CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD = range(7)

# The destinations of each source dtype.
_ON_910B = {
    UINT8: code_set(FLOAT16),
    INT8: code_set(FLOAT16),
    INT16: code_set(FLOAT16, FLOAT32),
    INT32: code_set(FLOAT16, FLOAT32, INT16, INT64),
    INT64: code_set(FLOAT32, INT32),
    FLOAT16: code_set(FLOAT32, INT32, INT16, INT8, UINT8),
    FLOAT32: code_set(FLOAT32, FLOAT16, BFLOAT16, INT64, INT32, INT16),
    BFLOAT16: code_set(FLOAT32, INT32),
}
_ADDED_ON_950 = {
    UINT8: code_set(UINT16, UINT32),
    UINT16: code_set(UINT8, UINT32),
    UINT32: code_set(UINT8, UINT16, INT16),
    INT8: code_set(INT16, INT32),
    INT16: code_set(UINT8, UINT32, INT32),
    INT32: code_set(UINT8, UINT16),
    FLOAT16: code_set(BFLOAT16),
    BFLOAT16: code_set(FLOAT16),
}
_TARGETS_910B = tuple(_ON_910B.get(code, 0) for code in range(16))
_TARGETS_950 = tuple(_ON_910B.get(code, 0) | _ADDED_ON_950.get(code, 0) for code in range(16))

BAD_MODE = rule("was given {a}, which is no rounding mode")
NO_SUCH_CAST = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event: (
        f"the {ARCHITECTURES[event.state.architecture]} has no cast from {NUMPY_DTYPES[event.a]} "
        f"to {NUMPY_DTYPES[event.b]}"
    ),
)


def _loss(event: Event) -> str:
    return f"cast changes {event.element} from {event.a}, which {NUMPY_DTYPES[event.b]} cannot hold"


LOSES_VALUE = problem(Kind.LOSSY_CAST, _loss)
ROUNDS_VALUE = problem(Kind.LOSSY_CAST, _loss, is_note=True)


@routine
def _round_to_float(value: float, code: int, mode: int) -> float:
    bits = from_float(value, code)
    nearest = to_float(bits, code)
    if nearest == value or math.isnan(value) or mode <= CAST_RINT:
        return nearest
    inner = bits - (abs(nearest) > abs(value))  # the neighbours: towards zero, and one more is away from it
    if mode == CAST_ROUND:
        away = abs(value - to_float(inner, code)) >= abs(to_float(inner + 1, code) - value) or bits != inner
    elif mode == CAST_ODD:
        away = inner & 1 == 0
    else:
        away = mode != CAST_TRUNC and (value < 0) == (mode == CAST_FLOOR)
    return to_float(inner + away, code)


@register_jitable
def _round_half_away(value: Any) -> Any:
    whole = np.trunc(value)
    return whole + np.copysign(1.0, value) if abs(value - whole) >= 0.5 else whole


_TO_WHOLE: dict[int, Any] = {
    CAST_FLOOR: np.floor,
    CAST_CEIL: np.ceil,
    CAST_TRUNC: np.trunc,
    CAST_ROUND: _round_half_away,
}


def _conversion(mode: int, target: int, source: int) -> LaneFunction:
    whole = _TO_WHOLE.get(mode, np.rint)
    if target <= INT64:
        low, high = int(np.iinfo(NUMPY_DTYPES[target]).min), min(int(np.iinfo(NUMPY_DTYPES[target]).max), 2**63 - 1)
        if source <= INT64:
            return lambda a, b, old: min(max(a, low), high)
        return lambda a, b, old: 0 if a != a else high if a >= high else low if a <= low else np.int64(whole(a))
    if source == target:
        return lambda a, b, old: a if mode == CAST_NONE else whole(a)
    if source & 3 < target & 3 or (mode <= CAST_RINT and (source > INT64 or target == FLOAT32)):
        return lambda a, b, old: np.float32(a)  # exact, or rounded by the store
    if source <= INT64:
        return lambda a, b, old: _round_to_float(to_float(a, source), target, mode)
    return lambda a, b, old: _round_to_float(a, target, mode)


CONVERT = min(typed_operation(functools.partial(_conversion, mode)) for mode in range(CAST_ODD + 1))


@routine
def _check_integers_survive(src: Tensor, target: int, mode: int, count: int) -> None:
    """A mode that the kernel chose says that it expects to round, so that is only a note."""
    for lane in range(min(count, tensor_size(src)) if src.address >= src.region.base else 0):
        address = src.address + (lane << (src.code & 3))
        value = to_int(load_bits(address, src.code), src.code)
        if target <= INT64:
            kept = to_int(value, target) == value
        else:
            kept = below(value, 256) or to_float(from_float(float(value), target), target) == to_float(value, INT64)
        if not kept and is_defined(moved(src, address - src.address), 1):
            number = LOSES_VALUE if target <= INT64 or mode == CAST_NONE else ROUNDS_VALUE
            report(src.core, number, src.region, address, 0, value, target, 0)
            return


@instruction
def cast(
    core: State,
    dst: Tensor,
    src: Tensor,
    mode: int,
    count: Params,
    repeats: int = COUNT_FORM,
    strides: Params = NO_PARAMS,
) -> None:
    """dst = src, rounded by `mode` to dst's dtype. From float32 to itself, it rounds to a whole number."""
    require(core, below(mode, CAST_ODD + 1), BAD_MODE, mode, 0)
    targets = _TARGETS_950[src.code] if core.architecture == ASCEND_950 else _TARGETS_910B[src.code]
    if not targets >> dst.code & 1 and core.has_pipes:
        complain(core, NO_SUCH_CAST, 0, src.code, dst.code, 0)
        halt(core)
    if core.checking and src.code <= INT64 and src.code & 3 >= dst.code & 3 and repeats == COUNT_FORM:
        _check_integers_survive(src, dst.code, mode, count[1])
    lanewise(loop_of(CONVERT + mode, dst.code, src.code, TENSORS), dst, src, src, count, repeats, strides, 2)
