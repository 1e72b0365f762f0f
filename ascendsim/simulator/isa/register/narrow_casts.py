"""Casts to and from the formats of 8 and 4 bits: of a register's lanes, of a thread's number, and of tensors."""

import math

import numpy as np

from ....chips import ASCEND_950
from ....findings import Kind
from ...checks.legality import require, require_dtype
from ...checks.problems import problem
from ...jit.elements import from_float, is_float, load_bits, size_log2, size_of, store_bits, to_float
from ...jit.memory import byte_at, set_byte
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...state.handles import Tensor, moved, staged
from ...target.dtypes import BYTES, FLOAT16, NUMPY_DTYPES
from ...target.memories import BLOCK, BLOCKS_PER_REPEAT, REPEAT
from ...target.narrow_formats import E4M3, E5M2, E8M0, HIFLOAT8, HIFLOAT_NAN, INT4, NARROW_FORMATS, NarrowFormat
from ...target.pipes import V
from ..operands import fetch_lanes, put_lanes, require_operand, zero_lanes
from ..parameters import NO_PARAMS, Params
from ..registry import instruction
from ..rules import Range
from ..scalar.controls import KEEPS_NANS, controls
from ..vector.casts import CAST_CEIL, CAST_FLOOR, CAST_NONE, CAST_ODD, CAST_RINT, CAST_ROUND, CAST_TRUNC
from ..vector.lane_masks import end_either_form, next_run, saved_mask, start_either_form
from ..vector.quantisation import HALF_A_BYTE, _derive
from ..vector.repeats import COUNT_FORM, UNARY_RANGES, Strides, fetch_repeat, lane_at, put_repeat, strides_of
from .transfers import register_saturation

CAST_HYBRID = CAST_ODD + 1
SATURATING, WRAPPING = 1, 0  # as `register_saturation` answers

_BYTE_VALUES, _NIBBLE, _LEAST_INT4, _GREATEST_INT4 = 256, 0xF, -8, 7
_FLOAT8_NAN, _BFLOAT16_FRACTION, _E8M0_NAN = 0x7F, 7, 0xFF
# The hybrid mode is CAST_ROUND for these magnitudes. Else it holds the bits that are cut off against the lowest ones.
_LEAST_PLAIN, _END_OF_PLAIN, _LEAST_HYBRID, _HYBRID_STEPS, _HALF_HYBRID_STEPS = 2.0**-3, 2.0**4, 2.0**-23, 1 << 14, 4


def _ladder(it: NarrowFormat) -> list[tuple[float, int]]:
    """Its magnitudes in order with their bits, and last the one that it would have in place of an overflow."""
    rungs = sorted((value, bits) for bits, value in enumerate(it.values[: len(it.values) // 2]) if math.isfinite(value))
    (before, _), (most, bits) = rungs[-2:]
    is_power_of_two = math.frexp(most)[0] == 0.5
    return [*rungs, (most + (most - before) * (1 + is_power_of_two), bits + 1)]


_VALUES = np.array([np.resize(it.values, _BYTE_VALUES) for it in NARROW_FORMATS])
_LADDERS = [_ladder(it) for it in NARROW_FORMATS]
_OVERFLOWS = np.array([len(it) - 1 for it in _LADDERS])
_RUNGS = np.array([np.resize([value for value, _ in it], _BYTE_VALUES) for it in _LADDERS])
_RUNG_BITS = np.array([np.resize([bits for _, bits in it], _BYTE_VALUES) for it in _LADDERS])
_PER_BYTE = np.array([it.per_byte for it in NARROW_FORMATS])
_CASTS = np.array([(it.made_into, it.made_from) for it in NARROW_FORMATS])
_EXACT, _ROUNDED = 1 << CAST_NONE, sum(1 << mode for mode in range(CAST_NONE, CAST_TRUNC + 1))
_OWN_MODES = {
    E4M3: _EXACT | 1 << CAST_RINT,
    E5M2: _EXACT | 1 << CAST_RINT,
    HIFLOAT8: 1 << CAST_ROUND | 1 << CAST_HYBRID,
}
_MODES = np.array([_OWN_MODES.get(which, _ROUNDED) for which in range(len(NARROW_FORMATS))])
_MODE_NAMES = ("NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD", "HYBRID")


def _no_such_cast(event: object, which: int, code: int, narrows: int) -> str:
    names = NARROW_FORMATS[which].name, NUMPY_DTYPES[code]
    return f"the 950 has no cast from {names[narrows]} to {names[1 - narrows]}"


def _wrong_mode(event: object, which: int, given: int) -> str:
    legal = ", ".join(f"CAST_{name}" for mode, name in enumerate(_MODE_NAMES) if mode and _MODES[which] >> mode & 1)
    return f"a cast to {NARROW_FORMATS[which].name} takes {legal}, not CAST_{_MODE_NAMES[given]}"


NO_SUCH_CAST = problem(Kind.ILLEGAL_INSTRUCTION, _no_such_cast)
WRONG_MODE = problem(Kind.ILLEGAL_INSTRUCTION, _wrong_mode)


@inlined
def _rounds_away(mode: int, excess: float, is_negative: bool, is_odd: bool) -> bool:
    """For a magnitude that lies `excess` of the way from one that the format has to the next."""
    if mode <= CAST_RINT:
        return excess > 0.5 or (excess == 0.5 and is_odd)
    if mode >= CAST_ROUND:
        return mode != CAST_TRUNC and excess >= 0.5
    return excess > 0 and mode == (CAST_FLOOR if is_negative else CAST_CEIL)


@routine
def _to_int4(value: float, mode: int, saturation: int) -> int:
    if not math.isfinite(value):
        return 0 if math.isnan(value) else _GREATEST_INT4 if value > 0 else _LEAST_INT4 & _NIBBLE
    inner = int(abs(value))
    whole = (inner + _rounds_away(mode, abs(value) - inner, value < 0, inner & 1 != 0)) * (-1 if value < 0 else 1)
    return (whole if saturation == WRAPPING else min(max(whole, _LEAST_INT4), _GREATEST_INT4)) & _NIBBLE


@routine
def _narrowed(core: State, which: int, bits: int, code: int, mode: int, saturation: int) -> int:
    value = to_float(bits, code)
    if which == INT4:
        return _to_int4(value, mode, saturation)
    if which == E8M0:
        return bits >> _BFLOAT16_FRACTION & _E8M0_NAN
    is_finite_only = _PER_BYTE[which] == 2
    if math.isnan(value):
        is_zero = is_finite_only or (saturation == SATURATING and not controls(core) & KEEPS_NANS)
        return 0 if is_zero else HIFLOAT_NAN if which == HIFLOAT8 else _FLOAT8_NAN
    size, is_negative, rung, above = abs(value), math.copysign(1, value) < 0, 0, _OVERFLOWS[which]
    if size >= _RUNGS[which, above]:
        rung = above
    while above - rung > 1:
        middle = (rung + above) >> 1
        rung, above = (middle, above) if _RUNGS[which, middle] <= size else (rung, middle)
    if rung < above:
        excess = (size - _RUNGS[which, rung]) / (_RUNGS[which, above] - _RUNGS[which, rung])
        if mode != CAST_HYBRID or _LEAST_PLAIN <= size < _END_OF_PLAIN or size < _LEAST_HYBRID:
            rung += _rounds_away(mode, excess, is_negative, _RUNG_BITS[which, rung] & 1 != 0)
        elif code == FLOAT16:
            rung += excess * _HALF_HYBRID_STEPS >= (bits & 1) * 2 + 1
        else:
            rung += excess * _HYBRID_STEPS >= bits % _HYBRID_STEPS
    if is_finite_only or saturation == SATURATING:
        rung = min(rung, _OVERFLOWS[which] - 1)
    has_sign = is_negative and (rung != 0 or which != HIFLOAT8)
    return _RUNG_BITS[which, rung] | has_sign << 8 // _PER_BYTE[which] - 1


@routine
def register_narrow(
    core: State, which: int, code: int, mode: int, saturation: int, dst: int, src: int, length: int
) -> None:
    """Fill `length` bytes with the format `which`, from lanes of the dtype `code`."""
    require(core, _CASTS[which, 1] >> code & 1 != 0, NO_SUCH_CAST(which, code, 1))
    require(core, _MODES[which] >> mode & 1 != 0, WRONG_MODE(which, mode))
    for byte in range(length):
        packed = 0
        for part in range(_PER_BYTE[which]):
            bits = load_bits(src + (byte * _PER_BYTE[which] + part) * size_of(code), code)
            packed |= _narrowed(core, which, bits, code, mode, saturation) << 4 * part
        set_byte(dst, byte, packed)


@routine
def register_widen(core: State, which: int, code: int, dst: int, src: int, length: int) -> None:
    """From `length` bytes of the format `which`, to lanes of the dtype `code`."""
    require(core, _CASTS[which, 0] >> code & 1 != 0, NO_SUCH_CAST(which, code, 0))
    for byte in range(length):
        for part in range(_PER_BYTE[which]):
            stored = byte_at(src, byte) >> 4 * part
            value = _VALUES[which, stored] if stored or which != E8M0 else 0.0  # the vendor shifts it into an exponent
            bits = from_float(value, code) if is_float(code) else int(value)
            store_bits(dst + (byte * _PER_BYTE[which] + part) * size_of(code), code, bits)


@routine
def _move_packed(
    packed: Tensor, kept: Tensor, repeat: int, lanes: int, per_byte: int, strides: Strides, is_store: bool
) -> None:
    """Between the bytes of a repeat's enabled lanes and the scratch space."""
    end = 0
    while end < lanes:
        start, end = next_run(packed.core, repeat, lanes, end, per_byte * BLOCK)
        require(packed.core, (start | end) % per_byte == 0, HALF_A_BYTE())
        place, part = lane_at(packed, repeat, start // per_byte, strides), moved(kept, start // per_byte)
        if is_store:
            put_lanes(place, part, (end - start) // per_byte)
        else:
            fetch_lanes(part, place, (end - start) // per_byte)


@instruction(
    ascend_c="Cast",
    pipe=V,
    only_on=ASCEND_950,
    ranges={"form": Range(0, len(NARROW_FORMATS) - 1), "mode": Range(CAST_NONE, CAST_HYBRID, "rounding mode")}
    | UNARY_RANGES,
)
def cast_narrow(
    core: State,
    dst: Tensor,
    src: Tensor,
    form: int,
    mode: int,
    count: Params,
    repeats: int = COUNT_FORM,
    strides: Params = NO_PARAMS,
) -> None:
    """Cast to or from a tensor of bytes, whose `form` counts from 0: e4m3fn, e5m2, e8m0, hifloat8, e2m1, e1m2, int4."""
    narrows = size_of(dst.code) == 1
    packed, wide, per_byte = dst if narrows else src, src if narrows else dst, _PER_BYTE[form]
    require_dtype(core, packed.code, BYTES, BYTES)
    require_operand(dst)
    require_operand(src)
    lanes = REPEAT >> size_log2(wide.code)
    length, values, kept = lanes // per_byte, staged(core, 0, wide.code), staged(core, REPEAT, packed.code)
    wide_strides = strides_of(core, strides, 2, int(narrows), BLOCKS_PER_REPEAT)
    packed_strides = strides_of(core, strides, 2, int(not narrows), length // BLOCK)
    saved, saturation = saved_mask(core), register_saturation(core, SATURATING)
    for repeat in range(start_either_form(core, count, repeats, lanes)):
        if narrows:
            fetch_repeat(values, wide, repeat, lanes, wide_strides)
            _derive(kept, values, length, per_byte, 1)
            register_narrow(core, form, wide.code, mode, saturation, kept.address, values.address, length)
            _move_packed(packed, kept, repeat, lanes, per_byte, packed_strides, True)
        else:
            zero_lanes(kept, length)
            _move_packed(packed, kept, repeat, lanes, per_byte, packed_strides, False)
            _derive(values, kept, lanes, 1, per_byte)
            register_widen(core, form, wide.code, values.address, kept.address, length)
            put_repeat(wide, values, repeat, lanes, wide_strides)
    end_either_form(core, repeats, saved)
