"""Quantisation and its inverses.

A scale or an offset is a number, or a tensor with an element for each `group` of (rows, columns) elements. A 0 there
is the whole axis, so (0, 1) is by channel and (1, 0) is by token.
"""

import numpy as np

from ...access.arrays import Lanes, lane_by_lane
from ...target.dtypes import FLOAT16, FLOAT32, FLOATS, INT8, INT32, UINT8, UINT64, code_set
from ...target.memories import REPEAT
from ..parameters import OMITTED
from ..rules import Dtypes
from ..vector.casts import CAST_CEIL, CAST_FLOOR, CAST_NONE, CAST_RINT, CAST_ROUND, CAST_TRUNC
from .calls import Call, Shape, library
from .elementwise import REALS
from .formulas import Formula
from .operands import Local, Source, round_up

_BY_CHANNEL, _NIBBLE = (0, 1), 4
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


def _nibbles(packed: Lanes) -> Lanes:
    """Two int4s from each byte, the low one first."""
    doubled = packed.moved(lambda it: it.repeat(2, axis=1)).astype(np.int8)
    return doubled << np.resize(np.array([_NIBBLE, 0], np.int8), doubled.shape[1]) >> _NIBBLE


def _for_each_lane(call: Call, factor: Source, lanes: Lanes, group: Shape) -> Lanes:
    """In the dtype of the lanes."""
    dtype = lanes.values.dtype
    if not factor.region:
        return Lanes(_low_floats(factor.number(np.uint64)) if factor.code == UINT64 else factor.number(dtype))
    call.require(len(group) == 2, f"takes a group of (rows, columns), not {group}")
    factor.require_dtype(REALS | code_set(UINT64))
    rows, columns = (np.arange(length) // (size or length) for length, size in zip(lanes.shape, group, strict=True))
    factors = factor.load(int(rows[-1]) + 1, int(columns[-1]) + 1)
    factors = lane_by_lane(_low_floats, factors) if factor.code == UINT64 else factors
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
) -> None:
    """dst = src * scale + offset, rounded and saturated to int8. Each step is in float16 unless `in_float32`."""
    rows, columns, pitch = call.rows_of(shape)
    dst.require_code(INT8)
    call.require(mode in _ROUNDINGS, f"has no rounding mode {mode}")
    lanes = src.load(rows, columns, pitch).astype(np.float32 if in_float32 else np.float16)
    lanes = lanes * _for_each_lane(call, scale, lanes, group)
    if offset:
        lanes = lanes + _for_each_lane(call, offset, lanes, group)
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
    is_int4: int = False,
) -> None:
    """dst = (src + offset) * scale, from int8 or from bytes of two int4s. Steps are in float32, or in dst's float16."""
    rows, columns, pitch = call.rows_of(shape)
    if is_int4:
        src.require_dtype(code_set(INT8, UINT8))
        call.require(columns % 2 == pitch % 2 == 0, f"needs rows of whole bytes, not of {columns} int4s")
    else:
        src.require_code(INT8)
    lanes = _nibbles(src.load(rows, columns // 2, pitch // 2)) if is_int4 else src.load(rows, columns, pitch)
    lanes = lanes.astype(np.float16 if dst.code == FLOAT16 else np.float32)
    if offset:
        lanes = lanes + _for_each_lane(call, offset, lanes, group)
    dst.store(lanes * _for_each_lane(call, scale, lanes, group), pitch)
    call.uses_scratch(0 if call.on_950 or dst.code == FLOAT16 else min(REPEAT, 2 * dst.written_bytes))
