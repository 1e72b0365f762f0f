"""The tiling of `simd` and `simd_sort`: a grid of cores, and tiles within a core's block."""

import math

from ..integers import ceil_div, pieces, round_down, round_up
from .budget import NO_CAST, SCORE_BYTES, Choice, Problem, division_by_zero, largest_tile
from .fields import GridTiling

_SORT_ROWS = 500  # a core with fewer does not sort
_SORTED_CHUNK_BYTES = 16384
_SPLIT_TILE_ROWS = 64
_DTYPE_ENUM = {4: 3, 8: 9}  # which the vendor's cost takes for the size of an index


def _grid(problem: Problem) -> tuple[int, int]:
    """The blocks across and down."""
    units, rows = ceil_div(problem.width, 2048 // problem.itemsize), problem.indices
    cores = min(problem.cores, ceil_div(rows * problem.width, 8192))
    candidates = []
    for across in sorted({it for low in range(1, math.isqrt(cores - 1) + 2) for it in (low, cores // low)}):
        down = cores // across
        if across > units or down > rows:
            continue
        block_units, block_rows = ceil_div(units, across), ceil_div(rows, down)
        spread = block_units * block_rows
        if across * down == cores:
            if units % across == 0 and rows % down == 0:
                return across, down
            last_units = units % block_units if units % across else block_units
            spread -= last_units * (rows % block_rows if rows % down else block_rows)
        candidates.append((spread, down, across))
    _, down, across = min(candidates)
    return across, down


def _sorted_tile(problem: Problem, rows: int, pitch: int, limit: int) -> int:
    def cost(count: int) -> int:
        indices = round_up(count * _DTYPE_ENUM[problem.index_bytes])
        keys = indices if problem.cast_mode == NO_CAST else problem.key_buffers(count)
        sorting = keys + 64 + 2 * round_up(4 * count + 4) + problem.sort_scratch(count)
        return 2 * count * pitch + 2 * indices + sorting + SCORE_BYTES

    return rows if limit < 0 else largest_tile(rows, cost, limit)  # the vendor's limit is unsigned


def _whole_rows(problem: Problem, columns: int) -> int:
    return (problem.budget // 2 - 32) // (round_up(columns * problem.itemsize) + problem.index_bytes)


def _splits(problem: Problem, columns: int, sorts: bool) -> bool:
    if sorts:
        return columns * problem.itemsize > _SORTED_CHUNK_BYTES
    if problem.repaired:
        return _whole_rows(problem, columns) == 0
    return columns * problem.itemsize + 32 > problem.budget // 2


def _tile_block(problem: Problem, tiling: GridTiling, rows: int, columns: int, sorts: bool) -> GridTiling:
    """Set the fields for a block of this size, and leave the others."""
    if _splits(problem, columns, sorts):
        if sorts:
            size = _SORTED_CHUNK_BYTES
            count = _sorted_tile(problem, rows, 0, problem.budget - 2 * size)
        else:
            size, count = round_down(problem.budget // 2 - _SPLIT_TILE_ROWS * problem.index_bytes), _SPLIT_TILE_ROWS
        chunks, chunk, last = pieces(columns, size // problem.itemsize)
        tiling = tiling._replace(col_loop_by_ub=chunks, process_col_per_ub=chunk, process_col_tail=last)
    else:
        pitch = round_up(columns * problem.itemsize)
        count = _sorted_tile(problem, rows, pitch, problem.budget) if sorts else _whole_rows(problem, columns)
        if count == 0:
            raise division_by_zero(problem)
        size, tiling = count * pitch, tiling._replace(process_col_num=columns)
    tiles, _, last = pieces(rows, count)
    return tiling._replace(
        indices_ub_factor=count if sorts else round_up(count, 32 // problem.index_bytes),
        update_ub_size=size,
        row_loop_by_ub=tiles,
        process_row_per_ub=count,
        process_row_tail=last,
    )


def tile_grid(problem: Problem, may_sort: bool) -> Choice:
    across, down = _grid(problem)
    (row_base, more_rows), (col_base, more_columns) = divmod(problem.indices, down), divmod(problem.width, across)
    rows, columns = row_base + more_rows, col_base + more_columns
    sorts = may_sort and problem.indices > problem.rows and row_base >= _SORT_ROWS
    tail_splits = _splits(problem, columns, sorts)
    norm_splits = tail_splits if problem.repaired else _splits(problem, col_base, sorts)
    mode = problem.cast_mode if sorts else NO_CAST

    # The vendor tiles the normal block and then the last one, into the same fields.
    tiling = GridTiling(problem.width, across, row_base, col_base, mode, int(norm_splits), int(tail_splits))
    tiling = _tile_block(problem, _tile_block(problem, tiling, row_base, col_base, sorts), rows, columns, sorts)

    count = tiling.indices_ub_factor
    indices = 2 * round_up(count * problem.index_bytes)
    if sorts:
        indices += problem.key_buffers(count) + 64 + round_up(4 * count) + round_up(4 * count + 4)
    buffers = indices + 2 * tiling.update_ub_size
    whole_tile = min(rows, tiling.process_row_per_ub) * round_up(col_base * problem.itemsize)
    moves_chunks = tail_splits and not problem.scalar
    excess = buffers + problem.sort_scratch(count) - problem.budget  # the enum explains a byte in each of 3 buffers
    defects = {
        "mixed_split_overrun": tail_splits and not norm_splits and whole_tile > tiling.update_ub_size,
        "split_source_row": moves_chunks and not sorts and rows > _SPLIT_TILE_ROWS + 1,
        "sorted_split_source_row": moves_chunks and sorts and tiling.row_loop_by_ub > 1,
        "scalar_fill_unordered": problem.scalar and (tail_splits or not sorts),
        "overlapping_blocks": more_rows + more_columns > 0,
        "index_size_from_enum": sorts and problem.index_bytes == 4 and 0 < excess <= 3 * count,
    }
    return Choice("simd_sort" if sorts else "simd", across * down, tiling, buffers, defects)
