"""`scatter_update_simd.h`: each core copies its block of `updates` row by row, in order."""

from typing import NamedTuple

from ...language import ASCEND_950, MTE2, MTE3, Core, Queue, S, Tensor, V, helper, kernel
from ..waits import wait
from .copying import copy_in_indices, copy_in_updates, padded, piece, row_queue
from .fields import GridTiling, Options


class Block(NamedTuple):
    """A core's part of the grid: where it starts in `updates`, and its queues."""

    row: int
    column: int
    splits: bool
    indices: Queue
    updates: Queue


@helper
def init_block(core: Core, indices: Tensor, updates: Tensor, tiling: GridTiling) -> Block:
    down, across = divmod(core.id, tiling.col_tile_num)
    splits = tiling.tail_need_split_row if across == tiling.col_tile_num - 1 else tiling.norm_need_split_row
    index_queue = core.queue(MTE2, V, 2, tiling.indices_ub_factor, indices.dtype)
    update_queue = row_queue(core, updates, 2, tiling.update_ub_size)
    return Block(down * tiling.row_base, across * tiling.col_base, splits != 0, index_queue, update_queue)


@helper
def tile_at(block: Block, tiling: GridTiling, tile: int) -> tuple[int, int]:
    count = piece(tile, tiling.row_loop_by_ub, tiling.process_row_per_ub, tiling.process_row_tail)
    return block.row + tile * tiling.process_row_per_ub, count


@helper
def chunk_at(block: Block, tiling: GridTiling, chunk: int) -> tuple[int, int]:
    count = piece(chunk, tiling.col_loop_by_ub, tiling.process_col_per_ub, tiling.process_col_tail)
    return block.column + chunk * tiling.process_col_per_ub, count


@helper
def copy_out_row(core: Core, target: Tensor, tile: Tensor, position: int, columns: int, options: Options) -> None:
    if options.repaired:
        core.pipe_barrier(MTE3)
    core.data_copy_pad(target, tile[position * padded(tile, columns) :], columns)


@helper
def _whole_rows(
    core: Core, var: Tensor, indices: Tensor, updates: Tensor, block: Block, tiling: GridTiling, options: Options
) -> None:
    width, columns = options.width, tiling.process_col_num
    for tile in range(tiling.row_loop_by_ub):
        first, count = tile_at(block, tiling, tile)
        copy_in_indices(core, block.indices, indices[first:], count)
        index_tile = block.indices.deque()
        copy_in_updates(core, block.updates, updates, first * width + block.column, count, columns, options)
        update_tile = block.updates.deque()
        wait(core, MTE2, S)
        for position in range(count):
            row = index_tile.get_value(position)
            if 0 <= row < options.rows:
                copy_out_row(core, var[row * width + block.column :], update_tile, position, columns, options)
        block.updates.free(update_tile)
        block.indices.free(index_tile)


@helper
def _split_rows(
    core: Core, var: Tensor, indices: Tensor, updates: Tensor, block: Block, tiling: GridTiling, options: Options
) -> None:
    width, source = options.width, block.row
    for tile in range(tiling.row_loop_by_ub):
        first, count = tile_at(block, tiling, tile)
        copy_in_indices(core, block.indices, indices[first:], count)
        index_tile = block.indices.deque()
        wait(core, MTE2, S)
        for position in range(count):
            row = index_tile.get_value(position)
            if not 0 <= row < options.rows:
                continue
            if options.repaired:
                source = first + position
            elif source != first + position and not options.scalar:
                core.flag_defect("split_source_row")
            for chunk in range(tiling.col_loop_by_ub):
                column, columns = chunk_at(block, tiling, chunk)
                copy_in_updates(core, block.updates, updates, source * width + column, 1, columns, options)
                update_tile = block.updates.deque()
                wait(core, MTE2, S)
                core.data_copy_pad(var[row * width + column :], update_tile, columns)
                block.updates.free(update_tile)
            source = block.row + position + 1
        block.indices.free(index_tile)


@kernel(architecture=ASCEND_950, auto_sync=False, flushes_cache=False)
def simd(core: Core, var: Tensor, indices: Tensor, updates: Tensor, tiling: GridTiling, options: Options) -> None:
    block = init_block(core, indices, updates, tiling)
    if block.splits:
        _split_rows(core, var, indices, updates, block, tiling, options)
    else:
        _whole_rows(core, var, indices, updates, block, tiling, options)
