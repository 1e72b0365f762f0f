"""Cast, with its rounding modes. Integer results saturate."""

import functools
import math
from typing import Any

import numpy as np

from ....chips import ARCHITECTURES, ASCEND_950
from ....findings import Kind
from ...checks.legality import require_code
from ...checks.problems import Event, complain, halt, problem
from ...jit.elements import decode, encode, from_float, is_float, is_integer, size_of, to_float
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...state.handles import Tensor
from ...state.loops import TENSORS, WITH_SCALAR, loop_of
from ...state.origins import CHANGED, ROUNDED
from ...target.dtypes import (
    BFLOAT16,
    CODES,
    FLOAT16,
    FLOAT32,
    FLOATS,
    INT8,
    INT16,
    INT32,
    INT64,
    NUMPY_DTYPES,
    UINT8,
    UINT16,
    UINT32,
    code_set,
)
from ...target.pipes import V
from ..loops import LaneFunction, operation, typed_operation
from ..parameters import NO_PARAMS, Params, no_fields, plain
from ..registry import instruction
from ..rules import Dtypes, Range
from ..scalar.controls import casts_wrap
from .lanes import lanewise
from .repeats import COUNT_FORM, UNARY_RANGES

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

NO_SUCH_CAST = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event, source, target: (
        f"the {ARCHITECTURES[event.state.architecture]} has no cast from {NUMPY_DTYPES[source]} "
        f"to {NUMPY_DTYPES[target]}"
    ),
)


def modes_of(architecture: int, source: int, target: int) -> list[str]:
    modes = _MODES[int(architecture == ASCEND_950), source, target]
    return [name for mode, name in enumerate(_MODE_NAMES) if modes >> mode & 1]


def _wrong_mode(event: Event, source: int, target: int, given: int) -> str:
    legal = ", ".join(modes_of(event.state.architecture, source, target))
    return f"cast from {NUMPY_DTYPES[source]} to {NUMPY_DTYPES[target]} takes {legal}, not {_MODE_NAMES[given]}"


WRONG_MODE = problem(Kind.ILLEGAL_INSTRUCTION, _wrong_mode)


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


def _round_half_away(value: Any) -> Any:
    whole = np.trunc(value)
    return whole + np.copysign(1.0, value) if abs(value - whole) >= 0.5 else whole


_TO_WHOLE: dict[int, Any] = {
    CAST_FLOOR: np.floor,
    CAST_CEIL: np.ceil,
    CAST_TRUNC: np.trunc,
    CAST_ROUND: _round_half_away,
}


def conversion(mode: int, target: int, source: int) -> LaneFunction:
    whole = _TO_WHOLE.get(mode, np.rint)
    if is_integer(target):
        low, high = int(np.iinfo(NUMPY_DTYPES[target]).min), min(int(np.iinfo(NUMPY_DTYPES[target]).max), 2**63 - 1)
        if is_integer(source):
            return lambda a, b, old: min(max(a, low), high)
        return lambda a, b, old: 0 if a != a else high if a >= high else low if a <= low else np.int64(whole(a))
    if source == target:
        return lambda a, b, old: a if mode == CAST_NONE else whole(a)
    if size_of(source) < size_of(target) or (mode <= CAST_RINT and (is_float(source) or target == FLOAT32)):
        return lambda a, b, old: np.float32(a)  # exact, or rounded by the store
    if is_integer(source):
        return lambda a, b, old: _round_to_float(to_float(a, source), target, mode)
    return lambda a, b, old: _round_to_float(a, target, mode)


def _changes_integer(target: int, source: int) -> LaneFunction:
    if size_of(source) < size_of(target):
        return lambda a, b, old: False
    if is_integer(target):
        return lambda a, b, old: decode(target, encode(target, a)) != a

    def differs(number: Any, rounded: Any) -> Any:
        return not -(2.0**63) <= rounded < 2.0**63 or np.int64(rounded) != number

    return lambda a, b, old: differs(a, decode(target, encode(target, np.float32(a))))


# The operation of a mode is CONVERT plus that mode.
CONVERT = min(
    typed_operation(
        functools.partial(conversion, mode),
        "cast" if mode <= CAST_RINT else name.lower(),
        loses=_changes_integer,
        loss=CHANGED if mode == CAST_NONE else ROUNDED,
    )
    for mode, name in enumerate(_MODE_NAMES)
)


def _wrapping_conversion(mode: int, target: int, source: int) -> LaneFunction:
    """The store keeps the low bits."""
    return conversion(mode, INT64, source)


_CONVERT_AND_WRAP = min(
    typed_operation(functools.partial(_wrapping_conversion, mode), "cast", loses=_changes_integer)
    for mode in range(len(_MODE_NAMES))
)
# Its scalar holds the scale's bits.
DEQUANTISE = operation(lambda a, b, old: np.float32(a) * decode(FLOAT16, b), "dequantise")
HALF_ONE = int(np.float16(1).view(np.uint16))


@inlined
def is_scaled(core: State) -> bool:
    scale = core.settings.dequantisation
    return scale.is_set != 0 and scale.bits != HALF_ONE


@instruction(ascend_c="Cast", pipe=V, ranges={"mode": Range(CAST_NONE, CAST_ODD, "rounding mode")} | UNARY_RANGES)
def cast(
    core: State,
    dst: Tensor,
    src: Tensor,
    mode: int,
    count: Params,
    repeats: int = COUNT_FORM,
    strides: Params = NO_PARAMS,
) -> None:
    """dst = src, rounded by `mode` to dst's dtype. From float32 to itself, it rounds to a whole number.

    From int32 to float16, it multiplies by the scale of set_deq_scale.
    """
    modes = _MODES[int(core.architecture == ASCEND_950), src.code, dst.code]
    if not modes >> mode & 1 and core.has_pipes:
        complain(core, WRONG_MODE(src.code, dst.code, mode) if modes else NO_SUCH_CAST(src.code, dst.code))
        if not modes:
            halt(core)
    if dst.code == FLOAT16 and src.code == INT32 and core.has_pipes:
        mode = min(mode, CAST_RINT)  # a dequantisation, which has no modes
        if is_scaled(core):
            core.operand.bits = core.settings.dequantisation.bits
            lanewise(loop_of(DEQUANTISE, FLOAT16, INT32, WITH_SCALAR), dst, src, src, count, repeats, strides, 2)
            return
    code = mode + (_CONVERT_AND_WRAP if casts_wrap(core) and is_integer(dst.code) else CONVERT)
    lanewise(loop_of(code, dst.code, src.code, TENSORS), dst, src, src, count, repeats, strides, 2)


@instruction(
    ascend_c="Truncate",
    pipe=V,
    dtypes=Dtypes(0, FLOATS | code_set(BFLOAT16)),
    ranges={"mode": Range(CAST_RINT, CAST_TRUNC, "rounding mode")},
)
def truncate(core: State, dst: Tensor, src: Tensor, mode: int, count: int) -> None:
    """dst = src, rounded by `mode` to a whole number of the same dtype"""
    require_code(src, dst.code)
    loop = loop_of(CONVERT + mode, dst.code, dst.code, TENSORS)
    lanewise(loop, dst, src, src, plain(count), COUNT_FORM, no_fields(), 2)
