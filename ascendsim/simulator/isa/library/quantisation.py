"""Quantisation and its inverses.

A scale or an offset is a number, or a tensor with an element for each `group` of (rows, columns) elements. A 0 there
is the whole axis, so (0, 1) is by channel and (1, 0) is by token. A tensor of uint8 holds e8m0.
"""

import numpy as np

from ...access.arrays import Lanes, lane_by_lane
from ...jit.routine import routine
from ...state.cores import State
from ...target.dtypes import (
    BFLOAT16,
    BYTES,
    FLOAT16,
    FLOAT32,
    FLOATS,
    INT8,
    INT32,
    NUMPY_DTYPES,
    UINT8,
    UINT64,
    code_set,
)
from ...target.memories import REPEAT
from ...target.narrow_formats import E8M0, HIFLOAT8, INT4, NARROW_FORMATS
from ..parameters import OMITTED
from ..register.narrow_casts import CAST_HYBRID, SATURATING, register_narrow
from ..register.transfers import register_saturation
from ..rules import Dtypes
from ..vector.casts import CAST_CEIL, CAST_FLOOR, CAST_NONE, CAST_RINT, CAST_ROUND, CAST_TRUNC
from .calls import Call, Shape, library
from .elementwise import REALS
from .formulas import Formula
from .operands import Local, Source, round_up

_BY_CHANNEL = 0, 1
_ROUNDINGS: dict[int, Formula] = {
    CAST_NONE: np.rint,
    CAST_RINT: np.rint,
    CAST_FLOOR: np.floor,
    CAST_CEIL: np.ceil,
    CAST_TRUNC: np.trunc,
    CAST_ROUND: lambda x: np.trunc(x + np.copysign(0.5, x)),
}


def _low_floats(words: np.ndarray) -> np.ndarray:
    """A scale of uint64 has a float32 in its low half."""
    return words.astype(np.uint32).view(np.float32)


def _format_of(call: Call, form: Source, packed: Local, columns: int, pitch: int) -> tuple[int, int]:
    """Its number, and how many of its elements a byte holds."""
    which = int(form.number(np.int64)[0])
    call.require(0 <= which < len(NARROW_FORMATS) and which != E8M0, f"has no form {which}")
    call.require(call.on_950 or which == INT4, f"takes {NARROW_FORMATS[which].name} only on the 950")
    packed.require_dtype(BYTES)
    per_byte = NARROW_FORMATS[which].per_byte
    call.require(columns % per_byte == pitch % per_byte == 0, f"needs rows of whole bytes, not of {columns} elements")
    return which, per_byte


def _widened(packed: Lanes, which: int) -> Lanes:
    it = NARROW_FORMATS[which]
    values = it.values_of(np.ma.array(packed.values.view(np.uint8).ravel())).data.reshape(len(packed.values), -1)
    return Lanes(values, None if packed.marks is None else packed.marks.repeat(it.per_byte, axis=1))


def _narrowed(call: Call, lanes: Lanes, which: int, mode: int) -> Lanes:
    """By the chip's cast. The library replaces a mode that the cast does not have."""
    per_byte = NARROW_FORMATS[which].per_byte
    if per_byte == 1:
        mode = CAST_RINT if which != HIFLOAT8 else mode if mode == CAST_HYBRID else CAST_ROUND
    code = FLOAT32 if per_byte == 1 else FLOAT16 if which == INT4 else BFLOAT16
    wide = np.ascontiguousarray(lanes.values, NUMPY_DTYPES[code])
    packed = np.empty((len(wide), wide.shape[1] // per_byte), np.uint8)
    saturation = _saturation.call(call.core)[0]
    register_narrow.call(call.core, which, code, mode, saturation, packed.ctypes.data, wide.ctypes.data, packed.size)
    return Lanes(packed, None if lanes.marks is None else lanes.marks.reshape(*packed.shape, per_byte).max(-1))


@routine
def _saturation(core: State) -> int:
    return register_saturation(core, SATURATING)


def _for_each_lane(call: Call, factor: Source, lanes: Lanes, group: Shape) -> Lanes:
    """In the dtype of the lanes."""
    dtype = lanes.values.dtype
    if not factor.region:
        return Lanes(_low_floats(factor.number(np.uint64)) if factor.code == UINT64 else factor.number(dtype))
    call.require(len(group) == 2, f"takes a group of (rows, columns), not {group}")
    factor.require_dtype(REALS | code_set(UINT8, UINT64))
    rows, columns = (np.arange(length) // (size or length) for length, size in zip(lanes.shape, group, strict=True))
    factors = factor.load(int(rows[-1]) + 1, int(columns[-1]) + 1)
    factors = lane_by_lane(_low_floats, factors) if factor.code == UINT64 else factors
    factors = _widened(factors, E8M0) if factor.code == UINT8 else factors
    return factors.astype(dtype)[rows[:, None], columns]


@library("AscendQuant", Dtypes(FLOATS, REALS, of="src"))
def quantize(
    call: Call,
    dst: Local,
    src: Local,
    shape: Shape,
    scale: Source,
    offset: Source = OMITTED,
    group: Shape = _BY_CHANNEL,
    mode: int = CAST_RINT,
    in_float32: int = False,
    form: Source = OMITTED,
) -> None:
    """dst = src * scale + offset, rounded and saturated to int8, or cast to a `form` of `cast_narrow`.

    Each step is in float16 unless `in_float32`.
    """
    rows, columns, pitch = call.rows_of(shape)
    call.require(mode in _ROUNDINGS or (mode == CAST_HYBRID and bool(form)), f"has no rounding mode {mode}")
    lanes = src.load(rows, columns, pitch).astype(np.float32 if in_float32 else np.float16)
    lanes = lanes * _for_each_lane(call, scale, lanes, group)
    if offset:
        lanes = lanes + _for_each_lane(call, offset, lanes, group)
    if form:
        which, per_byte = _format_of(call, form, dst, columns, pitch)
        dst.store(_narrowed(call, lanes, which, mode), pitch // per_byte)
        return
    dst.require_code(INT8)
    limits, rounded = np.iinfo(np.int8), lane_by_lane(_ROUNDINGS[mode], lanes.astype(np.float16).astype(np.float64))
    dst.store(lane_by_lane(lambda whole: np.nan_to_num(whole).clip(limits.min, limits.max), rounded), pitch)
    call.uses_scratch(0 if call.on_950 else min(REPEAT, 2 * columns))


@library("AscendDequant", Dtypes(REALS, REALS))
def dequantize(call: Call, dst: Local, src: Local, shape: Shape, scale: Source, group: Shape = _BY_CHANNEL) -> None:
    """dst = src * scale, in float32, from int32. Each row of dst starts on a block."""
    rows, columns, pitch = call.rows_of(shape)
    src.require_dtype(code_set(INT32, FLOAT32) if call.on_950 else code_set(INT32))
    call.require_whole_blocks(src, pitch if rows > 1 else 0, "the pitch of its rows")
    lanes = src.load(rows, columns, pitch).astype(np.float32)
    dst.store(lanes * _for_each_lane(call, scale, lanes, group), round_up(pitch, dst.per_block))
    call.uses_scratch(0 if call.on_950 else columns * src.size)


@library("AscendAntiQuant", Dtypes(REALS & ~code_set(FLOAT32), REALS))
def anti_quantize(
    call: Call,
    dst: Local,
    src: Local,
    shape: Shape,
    scale: Source,
    offset: Source = OMITTED,
    group: Shape = _BY_CHANNEL,
    form: Source = OMITTED,
) -> None:
    """dst = (src + offset) * scale, from int8 or a `form` of `cast_narrow`.

    Steps are in float32, or in dst's float16.
    """
    rows, columns, pitch = call.rows_of(shape)
    if form:
        which, per_byte = _format_of(call, form, src, columns, pitch)
        lanes = _widened(src.load(rows, columns // per_byte, pitch // per_byte), which)
    else:
        src.require_code(INT8)
        lanes = src.load(rows, columns, pitch)
    lanes = lanes.astype(np.float16 if dst.code == FLOAT16 else np.float32)
    if offset:
        lanes = lanes + _for_each_lane(call, offset, lanes, group)
    dst.store(lanes * _for_each_lane(call, scale, lanes, group), pitch)
    call.uses_scratch(0 if call.on_950 or dst.code == FLOAT16 else min(REPEAT, 2 * dst.written_bytes))
