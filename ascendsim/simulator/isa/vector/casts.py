"""Cast, with its rounding modes. Integer results saturate."""

import functools
import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

from ....chips import ARCHITECTURES, ASCEND_950
from ....findings import Kind
from ...checks.legality import require, rule
from ...checks.report import Event, complain, halt, problem, report
from ...checks.undefined import is_defined
from ...jit.memory import below
from ...jit.routine import routine
from ...state.dtypes import (
    BFLOAT16,
    CODES,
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
from ...state.handles import Tensor
from ...state.records import State
from ..parameters import NO_PARAMS, Params
from ..registry import instruction
from ..tensors import moved, tensor_size
from .lanes import COUNT_FORM, TENSORS, LaneFunction, lanewise, loop_of, typed_operation

CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD = range(7)

_EXACT = 1 << CAST_NONE
_ROUNDED = code_set(CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC)
_EITHER = _EXACT | _ROUNDED
_ANY = _EITHER | 1 << CAST_ODD
_MODE_NAMES = ("CAST_NONE", "CAST_RINT", "CAST_FLOOR", "CAST_CEIL", "CAST_ROUND", "CAST_TRUNC", "CAST_ODD")

# For each source dtype, its destinations and their modes.
_ON_910B = {
    UINT8: {FLOAT16: _EXACT},
    INT8: {FLOAT16: _EXACT},
    INT16: {FLOAT16: _EITHER, FLOAT32: _EXACT},
    INT32: {FLOAT16: _ANY, FLOAT32: _EITHER, INT16: _EXACT, INT64: _EXACT},
    INT64: {FLOAT32: _ROUNDED, INT32: _EXACT},
    FLOAT16: {FLOAT32: _EXACT, INT32: _ROUNDED, INT16: _ROUNDED, INT8: _EITHER, UINT8: _EITHER},
    FLOAT32: {FLOAT16: _ANY} | dict.fromkeys((FLOAT32, BFLOAT16, INT64, INT32, INT16), _ROUNDED),
    BFLOAT16: {FLOAT32: _EXACT, INT32: _ROUNDED},
}
_ADDED_ON_950 = {
    UINT8: dict.fromkeys((UINT16, UINT32), _EXACT),
    UINT16: dict.fromkeys((UINT8, UINT32), _EXACT),
    UINT32: dict.fromkeys((UINT8, UINT16, INT16), _EXACT),
    INT8: dict.fromkeys((INT16, INT32), _EXACT),
    INT16: dict.fromkeys((UINT8, UINT32, INT32), _EXACT),
    INT32: dict.fromkeys((UINT8, UINT16), _EXACT),
    FLOAT16: {BFLOAT16: _ROUNDED},
    BFLOAT16: {FLOAT16: _ROUNDED},
}
_MODES = np.zeros((2, CODES, CODES), np.uint8)  # by whether it is a 950, the source and the destination
for _chips, _table in ((slice(None), _ON_910B), (slice(1, None), _ADDED_ON_950)):
    for _source, _targets in _table.items():
        _MODES[_chips, _source, list(_targets)] = list(_targets.values())

BAD_MODE = rule("was given {a}, which is no rounding mode")
NO_SUCH_CAST = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event: (
        f"the {ARCHITECTURES[event.state.architecture]} has no cast from {NUMPY_DTYPES[event.a]} "
        f"to {NUMPY_DTYPES[event.b]}"
    ),
)


def _wrong_mode(event: Event) -> str:
    modes = _MODES[int(event.state.architecture == ASCEND_950), event.a, event.b]
    legal = ", ".join(name for mode, name in enumerate(_MODE_NAMES) if modes >> mode & 1)
    return f"cast from {NUMPY_DTYPES[event.a]} to {NUMPY_DTYPES[event.b]} takes {legal}, not {_MODE_NAMES[event.c]}"


def _loss(event: Event) -> str:
    return f"cast changes {event.element} from {event.a}, which {NUMPY_DTYPES[event.b]} cannot hold"


WRONG_MODE = problem(Kind.ILLEGAL_INSTRUCTION, _wrong_mode)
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
    modes = _MODES[int(core.architecture == ASCEND_950), src.code, dst.code]
    if not modes >> mode & 1 and core.has_pipes:
        complain(core, WRONG_MODE if modes else NO_SUCH_CAST, 0, src.code, dst.code, mode)
        if not modes:
            halt(core)
    if dst.code == FLOAT16 and src.code == INT32 and core.has_pipes:
        mode = min(mode, CAST_RINT)  # a dequantisation, which has no modes
    if core.checking and src.code <= INT64 and src.code & 3 >= dst.code & 3 and repeats == COUNT_FORM:
        _check_integers_survive(src, dst.code, mode, count[1])
    lanewise(loop_of(CONVERT + mode, dst.code, src.code, TENSORS), dst, src, src, count, repeats, strides, 2)
