import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ....arrays import dtypes, require_dtype
from ....chips import Chip
from ....results import Plan
from ..integers import ceil_div, pieces, round_down

DTYPES = dtypes("bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32 float64")
MAX_DIMENSIONS = 8
SLOT_BYTES = 64  # of workspace for each core's count: one cache line
COMPARED_FLAGS = 128  # CompareScalar handles whole repeats of this many halves
_UB_BYTES_PER_ELEMENT = {1: 10.125, 2: 9.125, 4: 15.125, 8: 29.25}


class Tiling(NamedTuple):
    """The first `former_num` cores take one element more than the `tail_num` others."""

    former_num: int
    former_length: int
    former_tile_num: int
    former_tile_length: int
    former_last_tile_length: int
    tail_num: int
    tail_length: int
    tail_tile_num: int
    tail_tile_length: int
    tail_last_tile_length: int


def tile_length(ub_bytes: int, itemsize: int) -> int:
    single = np.float32  # at every step, as in the vendor's code: exact arithmetic gives other tiles
    share = single(itemsize) / single(_UB_BYTES_PER_ELEMENT[itemsize])
    blocks = int(single(ub_bytes) * single(0.65) * share / single(256))
    return round_down(blocks, 2) * 256 // itemsize


def shares(tiling: Tiling) -> Iterator[tuple[int, int, int]]:
    """Each core's start, number of tiles, and length of the last."""
    for core in range(tiling.former_num):
        yield core * tiling.former_length, tiling.former_tile_num, tiling.former_last_tile_length
    for core in range(tiling.tail_num):
        start = tiling.former_num * tiling.former_length + core * tiling.tail_length
        yield start, tiling.tail_tile_num, tiling.tail_last_tile_length


def _offsets_wrap(tiling: Tiling, double_buffer: bool) -> bool:
    products = [tiling.former_length, tiling.former_length * tiling.former_num if tiling.tail_num else 0]
    if not double_buffer:
        products += [tiling.former_length * (tiling.former_num - 1), tiling.tail_length * (tiling.tail_num - 1)]
    return max(products) >= 2**32


def _shape_defects(tiling: Tiling, itemsize: int, double_buffer: bool) -> Iterator[str]:
    if _offsets_wrap(tiling, double_buffer):
        yield "offset_wrap"
    if not double_buffer:
        return
    step = tiling.former_tile_length // 2
    lasts = {(tiles, last) for _, tiles, last in shares(tiling)}
    if any(last % 2 and (tiles > 1 or last > step) for tiles, last in lasts):
        yield "odd_last_tile"
    if any(tiles == 1 and last < 2 * step for tiles, last in lasts):
        yield "single_tile_overlap"
    if step * max(1, itemsize // 4) % COMPARED_FLAGS:
        yield "compare_remainder"


def choose_tiling(chip: Chip, x: np.ndarray, mask: np.ndarray, double_buffer: bool, repaired: bool) -> Plan:
    require_dtype("x", x, DTYPES)
    for name, array in (("x", x), ("mask", mask)):
        if array.ndim > MAX_DIMENSIONS:
            raise ValueError(f"{name} has {array.ndim} dimensions; the operator takes at most {MAX_DIMENSIONS}")
    if double_buffer and x.itemsize == 1:
        raise TypeError(f"x has dtype {x.dtype}, and the double_buffer kernel has no branch for 1-byte elements")
    size = math.prod(np.broadcast_shapes(x.shape, mask.shape))
    if size == 0:
        return Plan(path="empty", cores_used=0)
    tile = tile_length(chip.ub_bytes, x.itemsize)
    if tile == 0:
        raise ValueError(f"chip has {chip.ub_bytes} bytes of UB, too few for one tile of {x.dtype}")

    cores = min(chip.cores, ceil_div(size, tile))
    formers, former_length, tail_length = size % cores or cores, ceil_div(size, cores), size // cores
    tails = (cores - formers, tail_length, *pieces(tail_length, tile)) if formers < cores else (0, 0, 0, 0, 0)
    tiling = Tiling(formers, former_length, *pieces(former_length, tile), *tails)
    defects = () if repaired else tuple(_shape_defects(tiling, x.itemsize, double_buffer))
    return Plan(
        path="gather_mask_double_buffer" if double_buffer else "gather_mask",
        cores_used=cores,
        tiling_key=x.itemsize,
        tiling=tiling._asdict(),
        defects=defects + ("missing_vector_barriers",) * double_buffer,
    )
