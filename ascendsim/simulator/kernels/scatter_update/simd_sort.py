"""`scatter_update_simd_sort.h`: as `simd`, but each tile is sorted, and only one row of each run is stored."""

from ...language import ASCEND_950, Core, S, Tensor, V, helper, int32, kernel, uint32
from ..waits import wait
from .budget import NO_CAST
from .copying import copy_in_indices, copy_in_updates
from .fields import GridTiling, Options
from .simd import Block, chunk_at, copy_out_row, init_block, tile_at
from .sorting import Runs, flag_wide_read, key_dtype, padded_length, run_targets, sort_tile


@helper
def _copy_chunks(
    core: Core, target: Tensor, updates: Tensor, source: int, block: Block, tiling: GridTiling, options: Options
) -> None:
    for chunk in range(tiling.col_loop_by_ub):
        column, columns = chunk_at(block, tiling, chunk)
        copy_in_updates(core, block.updates, updates, source * options.width + column, 1, columns, options)
        update_tile = block.updates.deque()
        core.data_copy_pad(target[column:], update_tile, columns)
        block.updates.free(update_tile)


@kernel(architecture=ASCEND_950, auto_sync=False, flushes_cache=False)
def simd_sort(core: Core, var: Tensor, indices: Tensor, updates: Tensor, tiling: GridTiling, options: Options) -> None:
    block = init_block(core, indices, updates, tiling)
    size, dtype = tiling.indices_ub_factor, key_dtype(indices, tiling.indices_cast_mode)
    origin = core.buffer(size, uint32)
    starts = core.buffer(size + 1, int32)
    sorted_keys = core.buffer(padded_length(size, dtype), dtype)
    keys = indices if tiling.indices_cast_mode == NO_CAST else core.buffer(size, dtype)
    runs = Runs(keys, sorted_keys, origin, starts)

    width, columns, targets = options.width, tiling.process_col_num, run_targets(runs, indices, options)
    for tile in range(tiling.row_loop_by_ub):
        first, count = tile_at(block, tiling, tile)
        copy_in_indices(core, block.indices, indices[first:], count)
        if not block.splits:
            copy_in_updates(core, block.updates, updates, first * width + block.column, count, columns, options)
        index_tile = block.indices.deque()
        run_count = sort_tile(core, runs, index_tile, count, options)
        update_tile = updates if block.splits else block.updates.deque()
        wait(core, V, S)
        for run in range(run_count):
            start = starts.get_value(run)
            row = targets.get_value(start)
            flag_wide_read(core, runs, targets, row, start, count, options.rows)
            if not 0 <= row < options.rows:
                continue
            position = origin.get_value(start)
            if not block.splits:
                copy_out_row(core, var[row * width + block.column :], update_tile, position, columns, options)
                continue
            if tile and not (options.scalar or options.repaired):
                core.flag_defect("sorted_split_source_row")
            source = (first if options.repaired else block.row) + position
            _copy_chunks(core, var[row * width :], updates, source, block, tiling, options)
        if not block.splits:
            block.updates.free(update_tile)
        block.indices.free(index_tile)
