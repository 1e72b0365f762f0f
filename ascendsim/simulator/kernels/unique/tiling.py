from typing import NamedTuple

import numpy as np

from ....arrays import dtypes, require_dtype
from ....chips import Chip
from ....results import Plan
from ..integers import ceil_div

DTYPES = dtypes("bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32 float64")
SIMPLE_LIMIT = 8192
MAX_PROGRAMS = 65535
STRIDING_PROGRAMS = {"indices": 8192, "quick": 2048}  # where there are more tiles than that
_LARGE_TILES_FROM = 167772160


class Grid(NamedTuple):
    """Program p takes the tiles p, p + ctas_num, and so on."""

    num_tasks: int
    tile_size: int
    global_ctas_num: int
    ctas_num: int
    tiles_per_cta: int


def next_power_of_two(number: int) -> int:
    return 1 << (number - 1).bit_length()


def choose_tiling(chip: Chip, x: np.ndarray, return_inverse: bool, return_counts: bool, repaired: bool) -> Plan:
    require_dtype("x", x, DTYPES)
    if x.size == 0:
        if repaired:
            return Plan(path="empty", cores_used=0)
        raise ValueError(
            "x is empty, which the kernel cannot take (vendor defect empty_input_fails); try repaired=True"
        )
    if x.size <= SIMPLE_LIMIT:
        tile = next_power_of_two(x.size)
        tiling = {"num_tasks": x.size, "tile_size": tile, "ctas_num": 1}
        return Plan(path="simple", cores_used=1, tiling=tiling, defects=("padding_counted",) if tile > x.size else ())

    path = "indices" if return_inverse else "quick"
    tile = 2048 if return_inverse and x.size < _LARGE_TILES_FROM else 4096
    tiles = ceil_div(x.size, tile)
    programs = tiles if tiles <= MAX_PROGRAMS else STRIDING_PROGRAMS[path]
    grid = Grid(x.size, tile, tiles, programs, ceil_div(tiles, programs))
    defects: tuple[str, ...] = ()
    if path == "quick" and grid.tiles_per_cta > 1 and not repaired:
        defects = ("quick_grid_stride_fails",)
    elif path == "indices" and tiles % programs:
        defects = ("tile_sum_overwrite",)
    return Plan(path=path, cores_used=min(programs, chip.cores), tiling=grid._asdict(), defects=defects)
