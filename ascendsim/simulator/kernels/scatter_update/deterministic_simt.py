"""`scatter_update_deterministic_simt.h`: once the winners are known, a thread stores each of their elements."""

from ...language import ASCEND_950, MTE2, Core, Tensor, V, kernel
from .copying import piece
from .election import THREADS, elect_winners
from .fields import Options, RowTiling


@kernel(architecture=ASCEND_950, auto_sync=False, flushes_cache=False, per_dtype=True)
def deterministic_simt(
    core: Core, var: Tensor, indices: Tensor, updates: Tensor, winner: Tensor, tiling: RowTiling, options: Options
) -> None:
    index_queue = core.queue(MTE2, V, 1, tiling.indices_ub_factor, indices.dtype)
    elect_winners(core, indices, winner, index_queue, tiling, options)

    width, first = options.width, core.id * tiling.norm_block_indices
    count = piece(core.id, core.blocks, tiling.norm_block_indices, tiling.tail_block_indices)
    for item in core.simt(THREADS, count * width):
        position, column = (item, 0) if width == 1 else divmod(item, width)
        row = indices.get_value(first + position)
        if 0 <= row < options.rows and winner.get_value(row) == first + position:
            var.set_value(row * width + column, updates.load(first * width + item))
