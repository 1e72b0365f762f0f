"""Transposes of whole tensors, among them those between attention's heads and fractals."""

import math

import numpy as np

from ...access.arrays import chosen, lane_by_lane
from ...target.dtypes import BFLOAT16, EVERY, LONGS, MIDDLE, code_set
from ..rules import Dtypes
from .calls import Call, Shape, library
from .operands import Local, round_up

_SIDE = 16  # of a fractal
_ON_910B = MIDDLE & ~code_set(BFLOAT16)
_BY_HEADS = len("BNSD")


@library("Transpose", Dtypes(_ON_910B, EVERY & ~LONGS))
def permute(call: Call, dst: Local, src: Local, shape: Shape, order: Shape) -> None:
    """dst = src with its axes in that order. Neither has padding."""
    src.require_code(dst.code)
    call.require(sorted(order) == list(range(len(shape))), f"cannot put the axes of {shape} in the order {order}")
    call.require(0 not in shape, f"was given no elements, in the shape {shape}")
    lanes = src.load(1, math.prod(shape)).reshape(*shape)
    dst.store(lanes.moved(lambda it: it.transpose(order).reshape(1, -1)))
    call.keeps_apart(dst, src, breaks=call.on_950)
    call.uses_scratch(0 if call.on_950 or len(shape) == 2 else _SIDE * _SIDE * dst.size)


def _from_fractals(array: np.ndarray, matrices: int, rows: int) -> np.ndarray:
    return array.reshape(matrices, -1, rows, _SIDE).transpose(0, 2, 1, 3).reshape(matrices, rows, -1)


@library("Transpose", Dtypes(_ON_910B, _ON_910B))
def regroup_heads(
    call: Call, dst: Local, src: Local, shape: Shape, merges: int = False, to_fractals: int = False
) -> None:
    """Split matrices of S by N * D into N heads of S by D or, if it `merges`, join them. The shape is (B, N, S, D).

    src is in fractals, and dst too if `to_fractals`. Both are padded to multiples of 16, dst's columns with undefined.
    """
    src.require_code(dst.code)
    call.require(len(shape) == _BY_HEADS and 0 not in shape, f"takes the shape (B, N, S, D), not {shape}")
    batches, heads, rows, width = shape
    rows, apart, together = round_up(rows, _SIDE), (batches * heads, width), (batches, heads * width)
    (src_matrices, src_width), (_, dst_width) = (apart, together) if merges else (together, apart)

    def regrouped(array: np.ndarray) -> np.ndarray:
        array = _from_fractals(array, src_matrices, rows)[..., :src_width]
        by_heads = (batches, heads, rows, width) if merges else (batches, rows, heads, width)
        array = array.reshape(by_heads).swapaxes(1, 2).reshape(-1, rows, dst_width)
        array = np.pad(array, ((0, 0), (0, 0), (0, -dst_width % _SIDE)))
        return (array.reshape(len(array), rows, -1, _SIDE).swapaxes(1, 2) if to_fractals else array).reshape(1, -1)

    source = src.load(1, src_matrices * rows * round_up(src_width, _SIDE))
    lanes, is_data = source.moved(regrouped), lane_by_lane(regrouped, np.ones(source.shape, bool))
    dst.store(chosen(is_data, lanes, call.spoiled(dst, lanes.shape[1])) if dst_width % _SIDE else lanes)
    call.keeps_apart(dst, src, breaks=False)
    call.uses_scratch(0 if call.on_950 else 2 * _SIDE * _SIDE * dst.size)
