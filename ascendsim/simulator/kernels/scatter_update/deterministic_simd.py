"""`scatter_update_deterministic_simd.h`, by rows: once the winners are known, each is copied out of its tile."""

from ...language import ASCEND_950, MTE2, CopyParams, Core, Queue, S, Tensor, V, helper, kernel
from ..waits import wait
from .copying import copy_in_indices, padded, row_queue
from .election import elect_winners, tile_at, tile_count
from .fields import Options, RowTiling


@helper
def _take_and_copy(core: Core, queue: Queue, target: Tensor, offset: int, count: int) -> None:
    """The vendor's copy-out. From a tile's second winner on, the queue is empty and hands back the same buffer."""
    tile = queue.deque()  # ascendsim: ignore[queue_misuse] it has only one buffer
    core.data_copy_pad(target, tile[offset:], count)  # ascendsim: ignore[use_after_free] nothing has refilled it
    queue.free(tile)  # ascendsim: ignore[queue_misuse] the next alloc waits for the last free


@kernel(architecture=ASCEND_950, auto_sync=False, flushes_cache=False)
def deterministic_simd(
    core: Core, var: Tensor, indices: Tensor, updates: Tensor, winner: Tensor, tiling: RowTiling, options: Options
) -> None:
    width, pitch, size = options.width, padded(updates, options.width), tiling.indices_ub_factor
    index_queue = core.queue(MTE2, V, 1, size, indices.dtype)
    update_queue = row_queue(core, updates, 1, size * (pitch if options.repaired else width) * updates.itemsize)
    elect_winners(core, indices, winner, index_queue, tiling, options)

    is_freed = True
    for tile in range(tile_count(core, tiling)):
        first, count = tile_at(core, tiling, tile)
        copy_in_indices(core, index_queue, indices[first:], count)
        if not is_freed:
            core.flag_defect("unfreed_tile_hang")
        update_tile = update_queue.alloc()
        core.data_copy_pad(update_tile, updates[first * width :], CopyParams(count, width * updates.itemsize, 0, 0))
        update_queue.enque(update_tile)  # ascendsim: ignore[unmatched_flag] a tile with no winner is never dequeued
        wait(core, MTE2, S)
        index_tile = index_queue.deque()
        is_freed = options.repaired
        if options.repaired:
            update_tile = update_queue.deque()
        for position in range(count):
            row = index_tile.get_value(position)
            if not 0 <= row < options.rows or winner.get_value(row) != first + position:
                continue
            if options.repaired:
                core.data_copy_pad(var[row * width :], update_tile[position * pitch :], width)
            else:
                _take_and_copy(core, update_queue, var[row * width :], position * pitch, width)
                is_freed = True
        if options.repaired:
            update_queue.free(update_tile)
        index_queue.free(index_tile)
