"""Calls that only pick and place elements: broadcasts, padding and masks of bytes."""

import math

import numpy as np

from ...access.arrays import Lanes, chosen, joined
from ...target.dtypes import BFLOAT16, EVERY, FLOAT16, FLOATS, INT16, INTEGERS, LONGS, MIDDLE, UINT8, UINT16, code_set
from ...target.memories import BLOCK, REPEAT
from ..rules import Dtypes
from .calls import Call, Shape, library
from .operands import Local, Source, round_up

_PADDED = MIDDLE & ~code_set(BFLOAT16)
_SHORTS = code_set(INT16, UINT16, FLOAT16, BFLOAT16)
_BITS = 8
_TRANSPOSED_BYTES = 1024  # two squares of 16 blocks, through which the 910B pads rows that are not aligned
_SELECTION_BYTES = 1024


def _broadcast_scratch(dst: Local, dst_shape: Shape, src_shape: Shape) -> int:
    """The 910B spreads a column by way of blocks, and bytes by way of float16."""
    sizes, size = (math.prod(src_shape), math.prod(dst_shape)), max(dst.size, 2)
    per_block = BLOCK // size
    casts = sum(round_up(count, per_block) for count in sizes) * size if dst.size == 1 else 0
    if sizes[0] in (1, sizes[1]) or src_shape[-1] != 1:
        return casts
    unaligned = round_up(dst_shape[-1], per_block) if dst_shape[-1] % per_block else 0
    return casts + BLOCK * (per_block + unaligned)


@library("Broadcast", Dtypes(EVERY & ~LONGS, EVERY))
def broadcast(call: Call, dst: Local, src: Local, dst_shape: Shape, src_shape: Shape) -> None:
    """Repeat src along its axes of length 1. Neither tensor has padding. The 910B takes one or two axes."""
    src.require_code(dst.code)
    fits = len(src_shape) == len(dst_shape) and all(a in (1, b) for a, b in zip(src_shape, dst_shape, strict=True))
    call.require(fits, f"cannot make the shape {dst_shape} from {src_shape}")
    call.require(call.on_950 or len(dst_shape) in (1, 2), f"takes one or two axes on the 910B, not {len(dst_shape)}")
    if not call.on_950 and src_shape != dst_shape and src_shape[-1] > 1 and dst.size > 1:
        call.require_whole_blocks(src, src_shape[-1], "a row that it repeats")
    if 0 in dst_shape:
        return
    lanes = src.load(1, math.prod(src_shape))
    dst.claim(1, math.prod(dst_shape))
    dst.store(lanes.reshape(*src_shape).spread(*dst_shape).reshape(1, -1))
    call.keeps_apart(dst, src, breaks=False)
    call.uses_scratch(0 if call.on_950 else _broadcast_scratch(dst, dst_shape, src_shape))


@library("Pad", Dtypes(_PADDED, _PADDED))
def pad(call: Call, dst: Local, src: Local, shape: Shape, left: int, right: int, filler: Source) -> None:
    """Pad each row up to a whole block. Rows whose pitch is whole blocks already keep it, and take only `right`."""
    rows, columns, pitch = call.rows_of(shape)
    src.require_code(dst.code)
    is_aligned, width = pitch % src.per_block == 0, round_up(pitch, src.per_block)
    columns = columns if is_aligned else pitch
    call.require(not is_aligned or left == 0, "pads only on the right where rows are whole blocks")
    call.require(
        left + columns + right <= width, f"pads rows to {width} elements at most, not {left + columns + right}"
    )
    lanes, fill = src.load(rows, pitch), Lanes(filler.number(dst.dtype))
    parts = [fill.spread(rows, left), lanes[:, :columns], fill.spread(rows, right), lanes[:, columns + right :]]
    dst.store(joined(parts, axis=1))
    call.uses_scratch(0 if is_aligned or call.on_950 else _TRANSPOSED_BYTES)


@library("UnPad", Dtypes(_PADDED, _PADDED))
def unpad(call: Call, dst: Local, src: Local, shape: Shape) -> None:
    """Pack the rows of src, whose pitch is whole blocks, with nothing between them."""
    rows, columns, pitch = call.rows_of(shape)
    src.require_code(dst.code)
    call.require_whole_blocks(src, pitch, "the pitch of its rows")
    dst.store(src.load(rows, columns, pitch))


@library("TransData", Dtypes(_SHORTS, _SHORTS))
def trans_data(
    call: Call, dst: Local, src: Local, shape: Shape, is_fractal: int = False, unblocks: int = False
) -> None:
    """From NCDHW to NDC1HWC0 or, if it `is_fractal`, to FRACTAL_Z_3D; or back, if it `unblocks`.

    The shape is (N, C, D, H * W). In NCDHW each plane of H * W starts on a block, and in the others zeros pad C and N.
    """
    src.require_code(dst.code)
    call.require(len(shape) == len("NCDP") and 0 not in shape, f"takes the shape (N, C, D, H * W), not {shape}")
    (batch, channels, depth, plane), lanes = shape, dst.per_block
    padded = (round_up(batch, lanes) if is_fractal else batch, round_up(channels, lanes), depth, plane)
    split = (padded[0], padded[1] // lanes, lanes, depth, plane)
    order = ["NCcDP".index(axis) for axis in ("DCPNc" if is_fractal else "NDCPc")]
    planes, pitch = batch * channels * depth, round_up(plane, lanes)
    if unblocks:
        blocked = src.load(1, math.prod(padded)).reshape(*(split[axis] for axis in order))
        plain = blocked.moved(lambda it: it.transpose(np.argsort(order)).reshape(padded))
        dst.store(plain[:batch, :channels].reshape(planes, plane), pitch)
    else:
        widths = [(0, wide - length) for wide, length in zip(padded, shape, strict=True)]
        plain = src.load(planes, plane, pitch).reshape(*shape)
        dst.store(plain.moved(lambda it: np.pad(it, widths).reshape(split).transpose(order).reshape(1, -1)))
    call.keeps_apart(dst, src, breaks=False)
    call.uses_scratch(0 if call.on_950 else (padded[0] if is_fractal else 1) * padded[1] * depth * pitch * dst.size)


@library("Select", Dtypes(FLOATS, FLOATS))
def select_by_elements(call: Call, dst: Local, src0: Source, src1: Source, mask: Local, shape: Shape) -> None:
    """dst = src0 where the element of `mask` is 0, and otherwise src1. The shape's pitch is that of the mask alone."""
    rows, columns, pitch = call.rows_of(shape)
    mask.require_dtype(INTEGERS & ~LONGS)
    call.require_whole_blocks(dst, columns, "its rows")
    condition = mask.load(rows, columns, pitch)
    dst.store(chosen(condition, src1.load_like(dst, rows, columns), src0.load_like(dst, rows, columns)))
    call.uses_scratch(0 if call.on_950 else _SELECTION_BYTES)


@library("DropOut", Dtypes(FLOATS, FLOATS | code_set(BFLOAT16)))
def drop_out(call: Call, dst: Local, src: Local, mask: Local, kept: Source, shape: Shape, in_bits: int = False) -> None:
    """dst = src * (1 / kept) where the mask's byte or bit is 1, and otherwise 0. The pitch is the mask's, in bytes."""
    rows, columns, pitch = call.rows_of(shape)
    src.require_code(dst.code)
    mask.require_code(UINT8)
    lanes, chance = src.load(rows, columns), kept.number(np.float32)
    call.require(0 < chance[0] <= 1, f"keeps elements with a probability above 0 and up to 1, not {chance[0]}")
    if in_bits:
        packed = mask.load(rows, -(-columns // _BITS), pitch)
        marks = None if packed.marks is None else packed.marks.repeat(_BITS, axis=1)
        flags = Lanes(np.unpackbits(packed.values, axis=1, bitorder="little"), marks)[:, :columns]
    else:
        flags = mask.load(rows, columns, pitch)
    # The 910B multiplies by a byte, so a NaN or an infinity that it drops becomes a NaN.
    lanes = chosen(flags, lanes, dst.dtype.type(0)) if in_bits or call.on_950 else lanes * flags.astype(dst.dtype)
    dst.store(lanes * (1 / chance).astype(dst.dtype))
    call.uses_scratch(0 if call.on_950 or in_bits else min(REPEAT, dst.written_bytes))
