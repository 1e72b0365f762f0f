"""The arithmetic of registers: the lane loops of the vector instructions, and those that only registers have."""

from collections.abc import Callable
from typing import Any

import numpy as np
from ml_dtypes import finfo

from ...checks.legality import require_dtype
from ...jit.elements import is_integer, is_signed
from ...jit.memory import below, shift_down, wrapping_multiply
from ...jit.routine import routine
from ...state.cores import State
from ...state.loops import TENSORS, loop_of
from ...target.dtypes import (
    BFLOAT16,
    BYTES,
    EVERY,
    FLOATS,
    FORMATS,
    INT8,
    INT16,
    INT32,
    INT64,
    INTEGERS,
    NUMPY_DTYPES,
    UINT32,
    code_set,
)
from ..loops import ADD, LaneFunction, operation, run_loop, typed_operation
from ..vector.arithmetic import ABSOLUTE, MAXIMUM, MINIMUM, MULTIPLY, MULTIPLY_ADD, RECTIFY, SUBTRACT
from ..vector.casts import _TO_WHOLE, CAST_NONE, CAST_ODD, CONVERT
from ..vector.compares import COMPARE, COMPARISONS
from ..vector.functions import _approximation, quotient
from ..vector.logic import SHIFT_LEFT

_EVERY_FLOAT = FLOATS | code_set(BFLOAT16)
_SIGNED = FLOATS | code_set(INT8, INT16, INT32, INT64)
_DIVISIBLE = EVERY & ~BYTES & ~code_set(BFLOAT16)
_ANY = -1
_MODES = range(CAST_NONE, CAST_ODD + 1)


def _shift_right(target: int, source: int) -> LaneFunction:
    bits = FORMATS[target].bits
    if is_signed(target):
        return lambda a, b, old: a >> (b if below(b, bits) else bits - 1)
    return lambda a, b, old: shift_down(a, b) if below(b, bits) else 0


def _truncating(mode: int) -> int:
    """A cast to an integer that keeps the low bits of what does not fit. Infinities still saturate."""
    whole = _TO_WHOLE.get(mode, np.rint)

    def low_bits(value: Any) -> Any:
        rest = np.fmod(np.float64(whole(value)), 2.0**64)
        return np.int64(rest - np.copysign(2.0**64, rest) if not -(2.0**63) <= rest < 2.0**63 else rest)

    def build(target: int, source: int) -> LaneFunction:
        if is_integer(source):
            return lambda a, b, old: a
        limits = np.iinfo(NUMPY_DTYPES[target])
        low, high = int(limits.min), min(int(limits.max), 2**63 - 1)
        return lambda a, b, old: 0 if a != a else high if a == np.inf else low if a == -np.inf else low_bits(a)

    return typed_operation(build, "cast")


def _saturated(target: int, source: int) -> LaneFunction:
    most = np.float32(finfo(NUMPY_DTYPES[target]).max)
    return lambda a, b, old: np.float32(0) if a != a else min(max(a, -most), most)


def _function(name: str, formula: Callable[[Any, Any], Any]) -> dict[str, tuple[int, int]]:
    def declared(flushes: bool) -> tuple[int, int]:
        return typed_operation(lambda target, source: _approximation(formula, target, flushes), name), FLOATS

    return {name: declared(True), f"{name}_subnormal": declared(False)}


# Each one's lane operation, and the dtypes that its sources may have. A front end counts on from the first of a group.
OPERATIONS: dict[str, tuple[int, int]] = {
    "add": (ADD, EVERY),
    "subtract": (SUBTRACT, EVERY),
    "multiply": (MULTIPLY, EVERY & ~BYTES),
    "multiply_add": (MULTIPLY_ADD, EVERY & ~BYTES),
    "multiply_high": (operation(lambda a, b, old: wrapping_multiply(a, b) >> 32, "high"), code_set(INT32, UINT32)),
    "divide": (typed_operation(lambda target, source: quotient(target, True), "divide"), _DIVISIBLE),
    "divide_subnormal": (typed_operation(lambda target, source: quotient(target, False), "divide"), _DIVISIBLE),
    "maximum": (MAXIMUM, EVERY),
    "minimum": (MINIMUM, EVERY),
    "absolute": (ABSOLUTE, _SIGNED),
    "negate": (operation(lambda a, b, old: -a, "negate"), _SIGNED),
    "rectify": (RECTIFY, _SIGNED),
    "leak": (operation(lambda a, b, old: a if a > 0 else a * b, "leak"), FLOATS),
    "shift_left": (SHIFT_LEFT, INTEGERS),
    "shift_right": (typed_operation(_shift_right, "shift_right"), INTEGERS),
    **_function("exp", lambda a, b: np.exp(a)),
    **_function("ln", lambda a, b: np.log(a)),
    **_function("log2", lambda a, b: np.log2(a)),
    **_function("log10", lambda a, b: np.log10(a)),
    **_function("sqrt", lambda a, b: np.sqrt(a)),
    "saturate": (typed_operation(_saturated, "saturate"), _EVERY_FLOAT),
    **{f"compare_{mode}": (COMPARE + mode, EVERY) for mode in range(len(COMPARISONS))},
    **{f"convert_{mode}": (CONVERT + mode, _ANY) for mode in _MODES},
    **{f"convert_low_bits_{mode}": (_truncating(mode), _ANY) for mode in _MODES},
}
_NUMBERS, _DTYPES = map(np.array, zip(*OPERATIONS.values(), strict=True))


@routine
def register_lanes(core: State, which: int, to: int, of: int, dst: int, first: int, second: int, count: int) -> None:
    """One of OPERATIONS, by its position, from lanes of the dtype `of` to lanes of `to`."""
    require_dtype(core, of, 0, _DTYPES[which])
    run_loop(loop_of(_NUMBERS[which], to, of, TENSORS), dst, first, second, count)
