"""Host tiling: the choice of a path, and the tiles of each path but the grid's."""

import math

import numpy as np

from ....arrays import dtypes, require_dtype
from ....chips import Chip
from ....results import Plan
from ....signatures.scatter import is_scalar
from ..integers import ceil_div, pieces, round_down, round_up
from .budget import INT32_MAX, NO_CAST, Choice, Problem, division_by_zero, largest_tile
from .fields import ColumnTiling, MaskTiling, RowTiling, SimtSortTiling, SimtTiling
from .grid_tiling import tile_grid

DTYPES = dtypes(
    "int8 uint8 int32 uint32 int64 uint64 float16 bfloat16 float32 float8_e4m3fn float8_e5m2 float8_e8m0fnu"
)
MIN_UB_BYTES = 36864
THREADS = 2048
BATCH_BYTES = 4096  # of indices, where `simd_mask` splits rows
_SIMD_ROW_BYTES = 256  # narrower rows go to SIMT
_SIMT_CACHE_BYTES = 131072
_SLICE_BYTES = 128  # the least that `deterministic_split_col` gives a core

_BASE_KEY, _WIDE_KEY, _SCALAR_KEY = 10**19 + 333330000, 100, 1000
_PATH_KEYS = {
    "simt": 0,
    "simt_sort": 1,
    "simd": 10,
    "simd_sort": 11,
    "simd_mask": 10**9 + 10,
    "deterministic_split_col": 10**10 + 10,
    "deterministic_simt": 2 * 10**10,
    "deterministic_simd": 2 * 10**10 + 10,
}
_WINNERS = {
    "simt": "threads race element by element, so a row can mix several updates",
    "simt_sort": "the first in a sorted tile wins; threads race in an unsorted one, and cores race",
    "simd": "the last on a core is stored last; cores race",
    "simd_sort": "the first in a core's last tile that has one is stored last; cores race",
    "simd_mask": "the first on a core wins; cores race",
}


def is_wide(rows: int, width: int, indices: int) -> bool:
    """Whether SIMT takes 64-bit addresses."""
    return max(rows, indices) * width > INT32_MAX


def _share(total: int, cores: int) -> tuple[int, int, int]:
    return pieces(total, ceil_div(total, cores))


def _tile_simt(problem: Problem) -> Choice:
    total = problem.indices
    if total <= problem.rows or total < 64:
        return Choice("simt", min(problem.cores, ceil_div(total * problem.width, THREADS)), SimtTiling(total), 0, {})

    limit = problem.ub_bytes - _SIMT_CACHE_BYTES
    size = largest_tile(total - 1, lambda count: problem.scored_buffers(count) + problem.sort_scratch(count), limit)
    while True:
        tiles, _, last = pieces(total, size)
        cores, loops, tail_loops = _share(tiles, problem.cores)
        if cores >= problem.cores // 2 or size <= 1024:
            break
        size //= 2
    tiling = SimtSortTiling(problem.cast_mode, size, size * loops, loops, tail_loops, last)
    return Choice("simt_sort", cores, tiling, problem.scored_buffers(size), {})


def _takes_mask(problem: Problem) -> bool:
    cores, _, _ = _share(problem.indices, problem.cores)
    fits = problem.rows < int(np.float32(0.1) * np.float32(problem.budget))
    return fits and problem.indices > max(5 * problem.rows, 1000 * cores)


def _tile_mask(problem: Problem) -> Choice | None:
    """None if a tile would hold nothing."""
    cores, share, tail_share = _share(problem.indices, problem.cores)
    batch = round_up(min(BATCH_BYTES, share * problem.index_bytes))
    rest, pitch = problem.budget - round_up(problem.rows) - 64, round_up(problem.row_bytes)
    padded, splits = pitch // problem.itemsize, pitch >= 2048
    if splits:  # the vendor divides by the block size where it means to align, and its difference is unsigned
        count, chunk = 1, min(padded, (rest - batch) % 2**64 // 64)
    else:
        count, chunk = min(share, rest // 2 // (pitch + problem.index_bytes)), padded
    if count * chunk == 0:
        return None

    chunks, size = ceil_div(problem.width if problem.repaired else padded, chunk), count * chunk * problem.itemsize
    tiling = MaskTiling(
        col_total=problem.width,
        norm_block_row_num=share,
        tail_block_row_num=tail_share,
        norm_block_loop=ceil_div(share, count),
        tail_block_loop=ceil_div(tail_share, count),
        norm_need_split_row=int(splits),
        indices_batch_copy_size_align=batch,
        update_ub_size=size,
        process_row_per_ub=count,
        col_loop_by_ub=chunks,
        process_col_per_ub=chunk,
        process_col_tail=problem.width - chunk * (chunks - 1),
    )
    if problem.scalar and not problem.repaired:
        return Choice("simd_mask", cores, tiling, 0, {"mask_scalar_no_kernel": True})
    indices = batch if splits else 2 * round_up(count * problem.index_bytes)
    defects = {
        "mask_reads_unordered": True,
        "mask_batch_overrun": splits and share * problem.index_bytes > BATCH_BYTES,
        "mask_negative_col_tail": tiling.process_col_tail < 0,
    }
    return Choice("simd_mask", cores, tiling, round_up(problem.rows) + indices + 2 * round_up(size), defects)


def _tile_columns(problem: Problem) -> Choice:
    cores = min(problem.cores, ceil_div(problem.row_bytes, _SLICE_BYTES))
    share = max(_SLICE_BYTES // problem.itemsize, ceil_div(problem.width, cores))
    cores, _, tail_share = pieces(problem.width, share)
    index_bytes, chunk_bytes = round_up(problem.indices * problem.index_bytes), round_up(share * problem.itemsize)
    if share * problem.itemsize > problem.ub_bytes - 1024:
        index_bytes = min(index_bytes, 1024)
        chunk_bytes = min(chunk_bytes, round_down(problem.ub_bytes - index_bytes))
    else:
        index_bytes = min(index_bytes, round_down(problem.ub_bytes - chunk_bytes))
    chunk = chunk_bytes // problem.itemsize
    tail_chunks, _, tail_last = pieces(tail_share, chunk)
    tiles = pieces(problem.indices, index_bytes // problem.index_bytes)
    tiling = ColumnTiling(share, *tiles, *pieces(share, chunk), tail_chunks, tail_last)
    return Choice("deterministic_split_col", cores, tiling, index_bytes + chunk_bytes, {})


def _tile_rows(problem: Problem) -> Choice:
    cores, share, tail_share = _share(problem.indices, problem.cores)
    simd = problem.row_bytes >= _SIMD_ROW_BYTES
    pitch = round_up(problem.row_bytes) if simd and problem.repaired else problem.row_bytes

    def buffers(count: int) -> int:
        return problem.scored_buffers(count) + round_up(count * pitch)

    size = largest_tile(share, lambda count: buffers(count) + problem.sort_scratch(count), problem.budget)
    tail_tiles, _, tail_last = pieces(tail_share, size)
    cleared = problem.rows // cores
    tiling = RowTiling(
        problem.cast_mode,
        problem.indices >= INT32_MAX,
        share,
        tail_share,
        *pieces(share, size),
        tail_tiles,
        tail_last,
        cleared,
        problem.rows - (cores - 1) * cleared,
    )
    if not simd:
        return Choice("deterministic_simt", cores, tiling, problem.scored_buffers(size), {})
    defects = {"padded_rows_overrun": size * round_up(pitch) > round_up(size * pitch), "queue_calls_unpaired": True}
    return Choice("deterministic_simd", cores, tiling, buffers(size), defects)


def _choose(problem: Problem, deterministic: bool) -> Choice:
    choice: Choice | None
    if deterministic:
        by_columns = problem.row_bytes > _SLICE_BYTES * problem.cores // 2 or problem.indices < problem.cores
        choice = _tile_columns(problem) if by_columns else _tile_rows(problem)
    elif problem.row_bytes < _SIMD_ROW_BYTES:
        choice = _tile_simt(problem)
    else:
        choice = _tile_mask(problem) if _takes_mask(problem) else tile_grid(problem, may_sort=True)
    if problem.repaired and (choice is None or choice.buffer_bytes > problem.ub_bytes):
        return _tile_columns(problem) if deterministic else tile_grid(problem, may_sort=False)
    if choice is None:
        raise division_by_zero(problem)
    return choice


def _defects(problem: Problem, choice: Choice) -> tuple[str, ...]:
    casts = getattr(choice.tiling, "indices_cast_mode", NO_CAST) != NO_CAST
    triggered = {
        "narrow_keys_read_wide": casts and choice.path.endswith("_sort"),
        "tile_exceeds_ub": choice.buffer_bytes > problem.ub_bytes,
        **choice.defects,
        "compactions_before_stores": casts and problem.key_bytes < 4,
    }
    return () if problem.repaired else tuple(name for name, holds in triggered.items() if holds)


def choose_tiling(
    chip: Chip, var: np.ndarray, indices: np.ndarray, updates: np.ndarray, deterministic: bool, repaired: bool
) -> Plan:
    require_dtype("var", var, DTYPES)
    width, scalar = math.prod(var.shape[1:]) if len(var) else 1, is_scalar(updates)
    sizes = len(var), width, indices.size, var.itemsize, indices.itemsize
    problem, deterministic = Problem(*sizes, scalar, chip.cores, chip.ub_bytes, repaired), deterministic and not scalar
    if not deterministic and problem.row_bytes < _SIMD_ROW_BYTES and chip.ub_bytes <= _SIMT_CACHE_BYTES:
        raise ValueError(
            f"chip has ub_bytes={chip.ub_bytes}, but rows of under {_SIMD_ROW_BYTES} bytes go to a SIMT kernel, "
            f"which needs more than its data cache of {_SIMT_CACHE_BYTES}"
        )
    if chip.ub_bytes < MIN_UB_BYTES:
        raise ValueError(f"chip has ub_bytes={chip.ub_bytes}; scatter_update needs at least {MIN_UB_BYTES}")
    product = var.size * indices.size
    if product == 0 or (product % 2**64 == 0 and not repaired):
        return Plan(path="empty", cores_used=1, tiling_key=0, defects=("size_product_wraps",) if product else ())

    choice = _choose(problem, deterministic)
    wide = choice.path.startswith("simt") and is_wide(problem.rows, width, problem.indices)
    common = {"var_shape": (problem.rows, width), "var_stride": width, "used_core_num": choice.cores}
    return Plan(
        path=choice.path,
        cores_used=choice.cores,
        tiling=common | choice.tiling._asdict(),
        tiling_key=_BASE_KEY + _PATH_KEYS[choice.path] + _WIDE_KEY * wide + _SCALAR_KEY * scalar,
        defects=_defects(problem, choice),
        reasons=(f"Of equal indices, {_WINNERS.get(choice.path, 'the last wins, with no race')}.",),
    )
