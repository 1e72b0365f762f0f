import math
from typing import NamedTuple

import numpy as np

from ....arrays import dtypes, require_dtype
from ....chips import Chip
from ....results import Plan
from ....signatures.scatter import is_scalar
from ..integers import ceil_div, pieces, round_down, round_up

DTYPES = dtypes("float32 float16 bfloat16 int32")
MIN_UB_BYTES = 20480
SIMD_ROW_BYTES = 128  # narrower rows go to SIMT
LINE_BYTES = 128  # of workspace for each row of cores' two boundary indices


class SimtTiling(NamedTuple):
    var_shape: tuple[int, int]
    indices_num: int
    norm_block_indices: int
    tail_block_indices: int
    used_core_num: int
    with_pos: bool


class SimdTiling(NamedTuple):
    """Cores form a grid of rows (indices) by columns. The last of each takes the `tail_core` tiles."""

    updates_inner: int
    with_pos: bool
    need_core_num: int
    core_num_in_row: int
    core_num_in_col: int
    normal_core_row_num: int
    normal_core_col_num: int
    updates_buffer_size: int
    out_buffer_size: int
    indices_buffer_size: int
    pos_buffer_size: int
    front_and_back_index_size: int
    normal_core_row_ub_loop: int
    normal_core_normal_loop_rows: int
    normal_core_tail_loop_rows: int
    tail_core_row_ub_loop: int
    tail_core_normal_loop_rows: int
    tail_core_tail_loop_rows: int
    normal_core_col_ub_loop: int
    normal_core_normal_loop_cols: int
    normal_core_tail_loop_cols: int
    tail_core_col_ub_loop: int
    tail_core_normal_loop_cols: int
    tail_core_tail_loop_cols: int


class MergeTiling(NamedTuple):
    """Phase 2 of `simd_deterministic`."""

    vec_align_size: int
    indices_workspace_buffer_size: int
    updates_determin_buffer_size: int
    out_buffer_determin_size: int
    core_num_in_col_determ: int
    normal_core_col_determ_num: int
    normal_core_col_ub_determ_loop: int
    normal_core_normal_loop_determ_cols: int
    normal_core_tail_loop_determ_cols: int
    tail_core_col_ub_determ_loop: int
    tail_core_normal_loop_determ_cols: int
    tail_core_tail_loop_determ_cols: int


class Options(NamedTuple):
    """The vendor's template parameters, and ours."""

    scalar: bool
    reads_pos: bool
    offset_mask: int  # all ones in the width in which SIMT multiplies `pos` by the row's length
    var_rows: int
    repaired: bool


def _share(total: int, cores: int) -> tuple[int, int, int]:
    return pieces(total, ceil_div(total, cores))


def _tiles(total: int, most: int) -> tuple[int, int, int]:
    """As few tiles as will hold `total`, evened out."""
    return _share(total, ceil_div(total, most))


def _grid(cores: int, indices: int, width: int, itemsize: int) -> tuple[int, int]:
    """How many cores go along the indices and along the columns, where a whole row does not fit the UB."""
    block = 512 // itemsize
    blocks = ceil_div(width, block)
    cores = min(cores, max(1, indices * blocks * block // 4096))

    def imbalance(down: int, across: int) -> int:
        (_, rows, last_rows), (_, columns, last_columns) = _share(indices, down), _share(blocks, across)
        return rows * columns - last_rows * last_columns

    downs = {down for k in range(1, math.ceil(math.sqrt(cores) + 1)) for down in (k, cores // k)}
    grids = [(down, max(1, cores // down)) for down in sorted(downs)]
    grids = [(down, across) for down, across in grids if down <= indices and across <= blocks]
    grids.sort(key=lambda grid: (grid[1], imbalance(*grid)))
    return next((grid for grid in grids if indices // grid[0] >= min(4, indices)), grids[-1])


def _simd(
    chip: Chip, indices: int, width: int, itemsize: int, index_size: int, ordered: bool, with_pos: bool
) -> SimdTiling:
    row, half = round_up(width * itemsize), round_down(chip.ub_bytes // 2)
    spare = half - 3 * row - (32 if ordered else 0)
    if spare >= 8192:
        down, across = min(chip.cores, indices), 1
        most_rows, buffer = round_down(spare // 2) // index_size, row
    else:
        down, across = _grid(chip.cores, indices, width, itemsize)
        most_rows, buffer = 4096 // index_size, round_down((half - 8192) // 3)
    down, rows, tail_rows = _share(indices, down)
    across, columns, tail_columns = _share(width, across)
    most_rows = min(most_rows, rows)
    index_buffer = round_up(most_rows * index_size)
    return SimdTiling(
        *(width, with_pos, down * across, down, across, rows, columns),
        *(buffer, buffer, index_buffer, index_buffer, 32),
        *_tiles(rows, most_rows),
        *_tiles(tail_rows, most_rows),
        *_tiles(columns, buffer // itemsize),
        *_tiles(tail_columns, buffer // itemsize),
    )


def _merge(chip: Chip, simd: SimdTiling, itemsize: int) -> MergeTiling:
    row, lines = round_up(simd.updates_inner * itemsize), LINE_BYTES * simd.core_num_in_row
    fits = chip.ub_bytes - 3 * row >= lines
    buffer = row if fits else round_down((chip.ub_bytes - lines) // 3)
    if buffer <= 0:
        raise ValueError(f"chip has {chip.ub_bytes} bytes of UB, too few for the boundary indices of its cores")
    across, columns, tail_columns = _share(simd.updates_inner, 1 if fits else simd.core_num_in_col)
    return MergeTiling(
        *(round_up(row, 512), lines, buffer, buffer, across, columns),
        *_tiles(columns, buffer // itemsize),
        *_tiles(tail_columns, buffer // itemsize),
    )


def choose_tiling(
    chip: Chip,
    var: np.ndarray,
    updates: np.ndarray,
    sorted_index: np.ndarray,
    pos: np.ndarray | None,
    deterministic: bool,
    repaired: bool,
) -> Plan:
    require_dtype("var", var, DTYPES)
    if pos is not None and pos.dtype != sorted_index.dtype:
        raise TypeError(
            f"pos has dtype {pos.dtype}; the operator has kernels only for sorted_index's, {sorted_index.dtype}"
        )
    if chip.ub_bytes < MIN_UB_BYTES:
        raise ValueError(f"chip has {chip.ub_bytes} bytes of UB, and this operator's tiling needs {MIN_UB_BYTES}")
    indices, work = sorted_index.size, var.size * sorted_index.size
    if work == 0 or (work % 2**64 == 0 and not repaired):
        return Plan(path="empty", cores_used=1, tiling_key=2, defects=("size_product_wraps",) if work else ())

    scalar, rows, width = is_scalar(updates), len(var), var.size // len(var)
    wanted = deterministic and var.dtype != np.int32
    ordered = wanted and (repaired or not scalar)
    suffix, key = "_deterministic" if ordered else "", 4 * scalar + 8 * ordered
    defects: tuple[str, ...] = ("scalar_ignores_deterministic",) if wanted and not ordered else ()

    if width * var.itemsize < SIMD_ROW_BYTES:
        cores, share, tail = _share(indices, chip.cores)
        wide = max(indices, rows) * width > 2**31 - 1
        simt = SimtTiling((rows, width), indices, share, tail, cores, pos is not None)
        key += 1 + 16 * wide
        return Plan(path=f"simt{suffix}", cores_used=cores, tiling_key=key, tiling=simt._asdict(), defects=defects)

    simd = _simd(chip, indices, width, var.itemsize, sorted_index.itemsize, ordered, pos is not None)
    fields = simd._asdict()
    if ordered:
        merge = _merge(chip, simd, var.itemsize)
        fields |= merge._asdict()
        if merge.core_num_in_col_determ < simd.core_num_in_col and simd.core_num_in_row > 1 and not repaired:
            defects += ("merge_repeats_columns",)
    return Plan(path=f"simd{suffix}", cores_used=simd.need_core_num, tiling_key=key, tiling=fields, defects=defects)
