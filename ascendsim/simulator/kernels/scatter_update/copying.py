"""`scatter_update_simd_common.h`: rows pass through a queue that binds MTE2 to MTE3."""

from ...language import MTE2, MTE3, CopyParams, Core, Queue, S, Tensor, V, helper
from ..waits import wait
from .fields import Options


@helper
def piece(position: int, number: int, size: int, last: int) -> int:
    return last if position == number - 1 else size


@helper
def padded(tensor: Tensor, count: int) -> int:
    return count + (-count & 32 // tensor.itemsize - 1)


@helper
def copy_in_indices(core: Core, queue: Queue, indices: Tensor, count: int) -> None:
    index_tile = queue.alloc()
    core.data_copy_pad(index_tile, indices, count)
    queue.enque(index_tile)


@helper
def row_queue(core: Core, updates: Tensor, buffers: int, size: int) -> Queue:
    return core.queue(MTE2, MTE3, buffers, size // updates.itemsize, updates.dtype, name="update_tile")


@helper
def copy_in_updates(
    core: Core, queue: Queue, updates: Tensor, offset: int, rows: int, columns: int, options: Options
) -> None:
    if options.scalar:
        value = updates.load(0)
        wait(core, S, V)
        tile = queue.alloc()
        if options.repaired:
            wait(core, MTE2, V)  # `alloc` holds back MTE2 alone
        core.duplicate(tile, value, tile.size)  # ascendsim: ignore[pipe_hazard] it writes the bits that are there
        if options.repaired:
            wait(core, V, MTE3)
    else:
        tile = queue.alloc()
        length = columns * tile.itemsize & 0xFFFFFFFF
        core.data_copy_pad(tile, updates[offset:], CopyParams(rows, length, options.width * tile.itemsize - length, 0))
    queue.enque(tile)
