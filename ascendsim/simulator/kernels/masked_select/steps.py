"""What the two kernels share: one step of compaction, and the move to the output. `x` is unsigned, of any width."""

from typing import NamedTuple

from ...language import (
    CAST_NONE,
    CAST_ROUND,
    EQ,
    MTE2,
    MTE3,
    Core,
    Queue,
    Tensor,
    V,
    float16,
    helper,
    int16,
    int32,
    uint8,
    uint32,
    uint64,
)
from .tiling import SLOT_BYTES

SLOT = SLOT_BYTES // 8


class Buffers(NamedTuple):
    x_in: Queue
    mask_in: Queue
    y_out: Queue
    move: Queue
    flags: Tensor
    bit_mask: Tensor


@helper
def product(core: Core, first: int, second: int, wide: bool) -> int:
    return first * second if wide else core.fixed(first * second, uint32)


@helper
def init_buffers(core: Core, x: Tensor, buffers: int, step: int, flag_count: int) -> Buffers:
    x_in = core.queue(MTE2, V, buffers, step, x.dtype)
    mask_in = core.queue(MTE2, V, buffers, step, uint8)
    y_out = core.queue(V, MTE3, buffers, step, x.dtype)
    move = core.queue(MTE2, MTE3, buffers, step, x.dtype)
    flags = core.buffer(flag_count, float16)
    bit_mask = core.buffer(flag_count // 8, uint8)
    return Buffers(x_in, mask_in, y_out, move, flags, bit_mask)


@helper
def copy_in(core: Core, ub: Buffers, x: Tensor, mask: Tensor, count: int) -> None:
    x_tile = ub.x_in.alloc()
    mask_tile = ub.mask_in.alloc()
    core.data_copy_pad(x_tile, x, count)
    core.data_copy_pad(mask_tile, mask, count)
    ub.x_in.enque(x_tile)
    ub.mask_in.enque(mask_tile)


@helper
def generate_mask(
    core: Core, ub: Buffers, mask: Tensor, count: int, step: int, doubled: bool, barriers: bool, repaired: bool
) -> None:
    """An 8-byte element is gathered as two words, so its flag is `doubled`."""
    flags = ub.flags
    core.duplicate(flags, 0, flags.size if repaired else step)
    if barriers:
        core.pipe_barrier(V)
    core.cast(flags, mask, CAST_NONE, count)
    core.pipe_barrier(V)
    if repaired:
        core.mins(flags, flags, 1, count)
        core.pipe_barrier(V)
    if doubled:
        low = flags.reinterpret_cast(int16)
        both = low[flags.size - step :]
        core.cast(low, flags, CAST_ROUND, step)
        if barriers:
            core.pipe_barrier(V)
        core.shift_left(both, low, 8, step)
        if barriers:
            core.pipe_barrier(V)
        core.add(both, low, both, step)
        if barriers:
            core.pipe_barrier(V)
        core.cast(flags, both.reinterpret_cast(uint8), CAST_NONE, 2 * step)
        if barriers:
            core.pipe_barrier(V)
    core.compare_scalar(ub.bit_mask, flags, 1, EQ, flags.size)
    if barriers:
        core.pipe_barrier(V)


@helper
def gather_words(core: Core, y: Tensor, x: Tensor, bit_mask: Tensor, count: int) -> int:
    if x.itemsize == 8:
        return core.gather_mask(y.reinterpret_cast(int32), x.reinterpret_cast(int32), bit_mask, 2 * count) // 2
    return core.gather_mask(y, x, bit_mask, count)


@helper
def copy_out(core: Core, ub: Buffers, stretch: Tensor, count: int) -> None:
    y_tile = ub.y_out.deque()
    core.data_copy_pad(stretch, y_tile, count)
    ub.y_out.free(y_tile)


@helper
def exchange_and_move(
    core: Core, ub: Buffers, y: Tensor, workspace: Tensor, stretch: Tensor, selected: int, step: int
) -> int:
    """Publish this core's count, and copy its stretch to its place in `y`. Returns where that ends."""
    counts = workspace.reinterpret_cast(uint64)
    counts.set_value(core.id * SLOT, selected)
    core.data_cache_clean_and_invalid(counts[core.id * SLOT :])
    core.sync_all()
    base = 0
    for lower in range(core.id):
        core.data_cache_clean_and_invalid(counts[lower * SLOT :])
        base += counts.get_value(lower * SLOT)

    for offset in range(0, selected, step):
        count = min(step, selected - offset)
        tile = ub.move.alloc()
        core.data_copy_pad(tile, stretch[offset:], count)
        ub.move.enque(tile)
        tile = ub.move.deque()
        core.data_copy_pad(y[base + offset :], tile, count)
        ub.move.free(tile)
    return base + selected
