"""`scatter_add_with_sorted_simd.h`: each core sums runs of rows in the UB, and adds each sum atomically.

The deterministic kernel has the same loop with other targets for its first and last run, so it uses these steps too.
"""

from typing import NamedTuple

from ...language import ASCEND_950, MTE2, MTE3, Core, Queue, S, Tensor, V, helper, kernel
from ..waits import wait
from .tiling import Options, SimdTiling


class Tiles(NamedTuple):
    """A core's stretch of indices or of columns."""

    start: int
    number: int
    size: int
    last: int


class Inputs(NamedTuple):
    updates: Queue
    indices: Queue
    pos: Queue


@helper
def tile_at(tiles: Tiles, tile: int) -> tuple[int, int]:
    return tiles.start + tile * tiles.size, tiles.last if tile == tiles.number - 1 else tiles.size


@helper
def core_tiles(core: Core, t: SimdTiling) -> tuple[Tiles, Tiles]:
    down, across = divmod(core.id, t.core_num_in_col)
    start = down * t.normal_core_row_num
    rows = Tiles(start, t.normal_core_row_ub_loop, t.normal_core_normal_loop_rows, t.normal_core_tail_loop_rows)
    if down == t.core_num_in_row - 1:
        rows = Tiles(start, t.tail_core_row_ub_loop, t.tail_core_normal_loop_rows, t.tail_core_tail_loop_rows)
    start = across * t.normal_core_col_num
    if across == t.core_num_in_col - 1:
        return rows, Tiles(start, t.tail_core_col_ub_loop, t.tail_core_normal_loop_cols, t.tail_core_tail_loop_cols)
    return rows, Tiles(start, t.normal_core_col_ub_loop, t.normal_core_normal_loop_cols, t.normal_core_tail_loop_cols)


@helper
def whole_blocks(tensor: Tensor, count: int) -> int:
    return count + -count % (32 // tensor.itemsize)


@helper
def init_inputs(core: Core, updates: Tensor, index: Tensor, tiling: SimdTiling, options: Options) -> Inputs:
    updates_in = core.queue(MTE2, V, 2, tiling.updates_buffer_size // updates.itemsize, updates.dtype)
    index_in = core.queue(MTE2, V, 2, tiling.indices_buffer_size // index.itemsize, index.dtype)
    pos_in = index_in
    if options.reads_pos:
        pos_in = core.queue(MTE2, V, 2, tiling.pos_buffer_size // index.itemsize, index.dtype)
    return Inputs(updates_in, index_in, pos_in)


@helper
def take_indices(
    core: Core, queues: Inputs, index: Tensor, pos: Tensor, count: int, options: Options
) -> tuple[Tensor, Tensor]:
    """Load a tile of indices and of `pos`, for the scalar unit to read."""
    index_tile = queues.indices.alloc()
    core.data_copy_pad(index_tile, index, count)
    queues.indices.enque(index_tile)
    if options.reads_pos:
        pos_tile = queues.pos.alloc()
        core.data_copy_pad(pos_tile, pos, count)
        queues.pos.enque(pos_tile)
    index_tile = queues.indices.deque()
    pos_tile = queues.pos.deque() if options.reads_pos else index_tile
    wait(core, MTE2, S)
    return index_tile, pos_tile


@helper
def free_indices(queues: Inputs, index_tile: Tensor, pos_tile: Tensor, options: Options) -> None:
    queues.indices.free(index_tile)
    if options.reads_pos:
        queues.pos.free(pos_tile)


@helper
def row_at(index: Tensor, position: int, options: Options) -> int:
    row = index.get_value(position)
    return -1 if options.repaired and not 0 <= row < options.var_rows else row


@helper
def take_update(core: Core, queue: Queue, updates: Tensor, offset: int, count: int, scalar: bool) -> Tensor:
    update = queue.alloc()
    if scalar:
        value = updates.load(0)
        wait(core, S, V)
        core.duplicate(update, value, whole_blocks(update, count))
    else:
        core.data_copy_pad(update, updates[offset:], count)
    queue.enque(update)
    return queue.deque()


@helper
def stage(core: Core, queue: Queue, total: Tensor, count: int) -> Tensor:
    """A copy of the sum for MTE3, so that V can start the next one."""
    staged = queue.alloc()
    core.data_copy(staged, total, whole_blocks(total, count))
    queue.enque(staged)
    return queue.deque()


@helper
def add_to_var(core: Core, row: Tensor, total: Tensor, count: int) -> None:
    wait(core, V, MTE3)
    core.set_atomic_add(row.dtype)
    core.data_copy_pad(row, total, count)
    core.set_atomic_none()


@kernel(architecture=ASCEND_950, auto_sync=False)
def simd(
    core: Core, var: Tensor, updates: Tensor, index: Tensor, pos: Tensor, tiling: SimdTiling, options: Options
) -> None:
    rows, columns = core_tiles(core, tiling)
    width = tiling.updates_inner
    queues = init_inputs(core, updates, index, tiling, options)
    total = core.buffer(tiling.out_buffer_size // var.itemsize, var.dtype)
    sums_out = core.queue(V, MTE3, 2, total.size, var.dtype)

    for column_tile in range(columns.number):
        column, count = tile_at(columns, column_tile)
        open_row = -1
        for row_tile in range(rows.number):
            first, length = tile_at(rows, row_tile)
            index_tile, pos_tile = take_indices(core, queues, index[first:], pos[first:], length, options)
            for position in range(length):
                row = row_at(index_tile, position, options)
                source = pos_tile.get_value(position) if options.reads_pos else first + position
                update = take_update(core, queues.updates, updates, source * width + column, count, options.scalar)
                if row == open_row:
                    core.add(total, total, update, count)
                else:
                    if open_row != -1:
                        staged = stage(core, sums_out, total, count)
                        add_to_var(core, var[open_row * width + column :], staged, count)
                        sums_out.free(staged)
                    core.data_copy(total, update, whole_blocks(total, count))
                    open_row = row
                queues.updates.free(update)
            free_indices(queues, index_tile, pos_tile, options)
        if open_row != -1:
            add_to_var(core, var[open_row * width + column :], total, count)
            wait(core, MTE3, V)
