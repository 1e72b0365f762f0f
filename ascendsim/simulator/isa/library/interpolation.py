"""Weighted sums of gathered blocks."""

import numpy as np

from ...target.dtypes import FLOAT16, UINT32, code_set
from ...target.memories import BLOCK, BLOCKS_PER_REPEAT, REPEAT
from ..rules import Dtypes
from .calls import Call, Shape, library
from .operands import Local

_HALVES = code_set(FLOAT16)
_MASK_PIECES = 4


@library("BilinearInterpolation", Dtypes(_HALVES, _HALVES))
def bilinear_interpolation(
    call: Call, dst: Local, src: Local, offsets: Local, weights: Local, shape: Shape, mask: Shape, by_blocks: int
) -> None:
    """Each row of dst = the sum of some repeats of src's blocks, each times a weight, or each block `by_blocks`.

    The shape is (rows, repeats in a row, dst's block stride, its pitch). The mask has 32 lanes in each of four words.
    """
    call.require(len(shape) == len(mask) == _MASK_PIECES, "takes a shape and a mask of four numbers each")
    rows, repeats, block_stride, pitch = shape
    call.require(rows > 0 and repeats > 0, "takes 1 to 255 repeats in each direction")
    call.require_whole_blocks(dst, pitch, "the pitch of its rows")
    for operand, code in ((src, dst.code), (weights, dst.code), (offsets, UINT32)):
        operand.require_code(code)
    starts = offsets.load_keys(rows * repeats, BLOCKS_PER_REPEAT).values.astype(np.int64)
    call.require(not (starts % BLOCK).any(), f"takes offsets that are multiples of {BLOCK} bytes")
    blocks = src.load(int(starts.max()) // BLOCK + 1, src.per_block)[starts // BLOCK]
    factors = weights.load(rows * repeats, BLOCKS_PER_REPEAT if by_blocks else 1)
    products = (blocks * factors[:, :, None]).reshape(rows, repeats, -1)
    sums = products.running_sums(axis=1)[:, -1]

    lanes = np.flatnonzero(np.unpackbits(np.array(mask, "<u4").view(np.uint8), bitorder="little"))
    places = lanes // dst.per_block * block_stride * dst.per_block + lanes % dst.per_block
    for run in np.split(np.arange(lanes.size), np.flatnonzero(np.diff(places) != 1) + 1) if lanes.size else ():
        dst.store_from(int(places[run[0]]), sums[:, lanes[run]], pitch)
    call.uses_scratch(0 if call.on_950 else rows * repeats * REPEAT)
