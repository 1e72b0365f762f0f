"""The released kernel: `conversion/masked_select_v3/op_kernel/masked_select_v3.h`."""

from ...language import ASCEND_910B, CAST_NONE, Core, Tensor, V, float16, helper, kernel
from .steps import copy_in, copy_out, exchange_and_move, gather_words, generate_mask, init_buffers, product
from .tiling import SLOT_BYTES, Tiling


@helper
def share_start(core: Core, tiling: Tiling, repaired: bool) -> int:
    start = product(core, tiling.former_length, min(core.id, tiling.former_num), repaired)
    return start + product(core, tiling.tail_length, max(0, core.id - tiling.former_num), repaired)


@kernel(architecture=ASCEND_910B, auto_sync=False)
def gather_mask(
    core: Core, x: Tensor, mask: Tensor, y: Tensor, shape: Tensor, workspace: Tensor, tiling: Tiling, repaired: bool
) -> None:
    former, step, doubled = core.id < tiling.former_num, tiling.former_tile_length, x.itemsize == 8
    tiles = tiling.former_tile_num if former else tiling.tail_tile_num
    last = tiling.former_last_tile_length if former else tiling.tail_last_tile_length
    start = share_start(core, tiling, repaired)
    stretch = workspace[SLOT_BYTES * core.blocks :].reinterpret_cast(x.dtype)[start:]

    ub = init_buffers(core, x, 1, step, 2 * step if doubled else step)
    # GatherMask has no 8-bit form on this chip, so bytes go through it as halves.
    x_halves = core.buffer(step if x.itemsize == 1 else 0, float16)
    y_halves = core.buffer(step if x.itemsize == 1 else 0, float16)

    selected = 0
    for progress in range(tiles):
        offset, count = start + product(core, progress, step, repaired), last if progress == tiles - 1 else step
        copy_in(core, ub, x[offset:], mask[offset:], count)

        x_tile = ub.x_in.deque()
        mask_tile = ub.mask_in.deque()
        y_tile = ub.y_out.alloc()
        generate_mask(core, ub, mask_tile, count, step, doubled, True, repaired)
        core.pipe_barrier(V)
        if x.itemsize == 1:
            core.duplicate(x_halves, 0, step)
            core.pipe_barrier(V)
            core.cast(x_halves, x_tile, CAST_NONE, count)
            core.pipe_barrier(V)
            kept = core.gather_mask(y_halves, x_halves, ub.bit_mask, count)
            core.pipe_barrier(V)
            core.cast(y_tile, y_halves, CAST_NONE, kept)
        else:
            kept = gather_words(core, y_tile, x_tile, ub.bit_mask, count)
        ub.y_out.enque(y_tile)
        ub.x_in.free(x_tile)
        ub.mask_in.free(mask_tile)

        copy_out(core, ub, stretch[selected:], kept)
        selected += kept

    end = exchange_and_move(core, ub, y, workspace, stretch, selected, step)
    if core.id == core.blocks - 1:
        shape.set_value(0, 1)
        shape.set_value(1, end)
