"""The prototype, `KernelMaskedSelectCustom`, which takes each tile in two steps."""

from ...language import ASCEND_910B, Core, Tensor, kernel
from .steps import copy_in, copy_out, exchange_and_move, gather_words, generate_mask, init_buffers, product
from .tiling import COMPARED_FLAGS, SLOT_BYTES, Tiling


@kernel(architecture=ASCEND_910B, auto_sync=True)
def gather_mask_double_buffer(
    core: Core, x: Tensor, mask: Tensor, y: Tensor, workspace: Tensor, tiling: Tiling, repaired: bool
) -> None:
    former, step, doubled = core.id < tiling.former_num, tiling.former_tile_length // 2, x.itemsize == 8
    steps = 2 * (tiling.former_tile_num if former else tiling.tail_tile_num)
    last = tiling.former_last_tile_length if former else tiling.tail_last_tile_length
    second_half = last // 2
    first_half = last - second_half if repaired else second_half
    start = product(core, tiling.former_length, min(core.id, tiling.former_num), repaired or former)
    start += tiling.tail_length * max(0, core.id - tiling.former_num)
    stretch = workspace[SLOT_BYTES * core.blocks :].reinterpret_cast(x.dtype)[start:]

    flag_count = 2 * step if doubled else step
    ub = init_buffers(core, x, 2, step, flag_count + (-flag_count % COMPARED_FLAGS if repaired else 0))

    selected = 0
    for progress in range(steps):
        offset, count = product(core, progress, step, repaired), step
        if progress == steps - 1:
            offset, count = offset - step + first_half, second_half
        elif progress == steps - 2 and (progress != 0 or repaired):
            count = first_half
        copy_in(core, ub, x[start + offset :], mask[start + offset :], count)

        x_tile = ub.x_in.deque()
        mask_tile = ub.mask_in.deque()
        y_tile = ub.y_out.alloc()
        generate_mask(core, ub, mask_tile, count, step, doubled, False, repaired)
        kept = gather_words(core, y_tile, x_tile, ub.bit_mask, count)
        ub.y_out.enque(y_tile)
        ub.x_in.free(x_tile)
        ub.mask_in.free(mask_tile)

        copy_out(core, ub, stretch[selected:], kept)
        selected += kept

    exchange_and_move(core, ub, y, workspace, stretch, selected, step)
