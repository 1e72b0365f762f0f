"""`scatter_update_simt_sort.h`: a tile with many duplicates is sorted, and threads store one row of each run."""

from ...language import ASCEND_950, MTE2, MTE3, Core, Tensor, V, float32, helper, int32, kernel, uint32
from .budget import NO_CAST, SCORE_BYTES
from .copying import copy_in_indices, piece
from .fields import Options, SimtSortTiling
from .sorting import Runs, flag_wide_read, key_dtype, padded_length, run_targets, sort_tile, worth_sorting
from .tiling import THREADS


@helper
def _store_runs(
    core: Core, var: Tensor, updates: Tensor, index_tile: Tensor, runs: Runs, count: int, options: Options
) -> None:
    width, targets = options.width, run_targets(runs, index_tile, options)
    run_count = sort_tile(core, runs, index_tile, count, options)
    updates.warm_host_cache(count * width)
    for item in core.simt(THREADS, run_count * width):
        run, column = (item, 0) if width == 1 else divmod(item, width)
        start = runs.starts.get_value(run)
        row, source = targets.get_value(start), runs.origin.get_value(start)
        if column == 0:
            flag_wide_read(core, runs, targets, row, start, count, options.rows)
        if 0 <= row < options.rows:
            var.set_value(row * width + column, updates.load(0 if options.scalar else source * width + column))


@helper
def _store_all(core: Core, var: Tensor, updates: Tensor, index_tile: Tensor, count: int, options: Options) -> None:
    width = options.width
    for item in core.simt(THREADS, count * width):
        position, column = (item, 0) if width == 1 else divmod(item, width)
        row = index_tile.get_value(position)
        if 0 <= row < options.rows:
            var.set_value(row * width + column, updates.load(0 if options.scalar else item))


@kernel(architecture=ASCEND_950, auto_sync=False, flushes_cache=False, per_dtype=True)
def simt_sort(
    core: Core, var: Tensor, indices: Tensor, updates: Tensor, tiling: SimtSortTiling, options: Options
) -> None:
    size, dtype = tiling.indices_factor, key_dtype(indices, tiling.indices_cast_mode)
    index_queue = core.queue(MTE2, V, 1, size, indices.dtype)
    sorted_keys = core.queue(MTE2, MTE3, 1, padded_length(size, dtype), dtype)
    keys = indices if tiling.indices_cast_mode == NO_CAST else core.buffer(size, dtype)
    origin = core.queue(MTE2, MTE3, 1, size, uint32)
    starts = core.queue(MTE2, MTE3, 1, size + 1, int32)
    score = core.buffer(SCORE_BYTES // 4, float32)

    tiles, last = tiling.norm_block_loop, size
    if core.id == core.blocks - 1:
        tiles, last = tiling.tail_block_loop, tiling.tail_block_tail
    for tile in range(tiles):
        first, count = core.id * tiling.norm_block_indices + tile * size, piece(tile, tiles, size, last)
        tile_updates = updates[0 if options.scalar else first * options.width :]
        copy_in_indices(core, index_queue, indices[first:], count)
        index_tile = index_queue.deque()
        runs = Runs(keys, sorted_keys.alloc(), origin.alloc(), starts.alloc())
        if worth_sorting(core, score, index_tile, count, options.width):
            _store_runs(core, var, tile_updates, index_tile, runs, count, options)
        else:
            _store_all(core, var, tile_updates, index_tile, count, options)
        index_queue.free(index_tile)
        sorted_keys.free(runs.padded_keys)
        origin.free(runs.origin)
        starts.free(runs.starts)
