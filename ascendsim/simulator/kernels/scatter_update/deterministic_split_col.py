"""`scatter_update_deterministic_simd.h`, by columns: each core walks every index in order, for its own slice."""

from ...language import ASCEND_950, MTE2, Core, S, Tensor, V, kernel
from ..waits import wait
from .copying import copy_in_indices, piece, row_queue
from .fields import ColumnTiling, Options


@kernel(architecture=ASCEND_950, auto_sync=False, flushes_cache=False)
def deterministic_split_col(
    core: Core, var: Tensor, indices: Tensor, updates: Tensor, tiling: ColumnTiling, options: Options
) -> None:
    width, size, chunk_size = options.width, tiling.indices_ub_factor, tiling.update_col_ub_factor
    index_queue = core.queue(MTE2, V, 1, size, indices.dtype)
    update_queue = row_queue(core, updates, 1, chunk_size * updates.itemsize)
    chunks, last = tiling.updates_norm_block_loop, tiling.updates_norm_block_tail_loop_size
    if core.id == core.blocks - 1:
        chunks, last = tiling.updates_tail_block_loop, tiling.updates_tail_block_tail_loop_size

    for tile in range(tiling.indices_loop_size):
        first, count = tile * size, piece(tile, tiling.indices_loop_size, size, tiling.indices_tail_loop_num)
        copy_in_indices(core, index_queue, indices[first:], count)
        wait(core, MTE2, S)
        index_tile = index_queue.deque()
        for position in range(count):
            row = index_tile.get_value(position)
            if not 0 <= row < options.rows:
                continue
            for chunk in range(chunks):
                column = core.id * tiling.norm_block_col_num + chunk * chunk_size
                columns = piece(chunk, chunks, chunk_size, last)
                update_tile = update_queue.alloc()
                core.data_copy_pad(update_tile, updates[(first + position) * width + column :], columns)
                update_queue.enque(update_tile)
                update_tile = update_queue.deque()
                core.data_copy_pad(var[row * width + column :], update_tile, columns)
                update_queue.free(update_tile)
        index_queue.free(index_tile)
