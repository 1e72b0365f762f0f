"""`scatter_update_common.h`: the first steps of both deterministic kernels that share out the indices.

For each row of `var`, an atomic maximum leaves in `winner` the last position that indexes it.
"""

from ...language import MTE3, Core, Queue, Tensor, V, float32, helper, int32, uint32
from ..waits import wait
from .budget import NO_CAST, SCORE_BYTES
from .copying import copy_in_indices, piece
from .fields import Options, RowTiling
from .sorting import Runs, key_dtype, padded_length, past_padding, sort_tile, worth_sorting

THREADS = 1024


@helper
def tile_count(core: Core, tiling: RowTiling) -> int:
    return piece(core.id, core.blocks, tiling.norm_block_loop, tiling.tail_block_loop)


@helper
def tile_at(core: Core, tiling: RowTiling, tile: int) -> tuple[int, int]:
    last = piece(core.id, core.blocks, tiling.norm_block_tail, tiling.tail_block_tail)
    first = core.id * tiling.norm_block_indices + tile * tiling.indices_ub_factor
    return first, piece(tile, tile_count(core, tiling), tiling.indices_ub_factor, last)


@helper
def _clear_winners(core: Core, winner: Tensor, score: Tensor, tiling: RowTiling) -> None:
    """InitGlobalMemory, a library call. It takes whatever UB is free; here that is the score's buffer."""
    start, unset = core.id * tiling.mask_norm_block_len, score.reinterpret_cast(winner.dtype)
    end = start + piece(core.id, core.blocks, tiling.mask_norm_block_len, tiling.mask_tail_block_len)
    size = SCORE_BYTES // winner.itemsize
    core.duplicate(unset, -1, size)
    wait(core, V, MTE3)
    for row in range(start, end, size):
        core.data_copy_pad(winner[row:], unset, min(size, end - row))


@helper
def elect_winners(
    core: Core, indices: Tensor, winner: Tensor, index_queue: Queue, tiling: RowTiling, options: Options
) -> None:
    size, dtype = tiling.indices_ub_factor, key_dtype(indices, tiling.indices_cast_mode)
    sorted_keys = core.buffer(padded_length(size, dtype), dtype)
    keys = indices if tiling.indices_cast_mode == NO_CAST else core.buffer(size, dtype)
    origin = core.buffer(size, uint32)
    starts = core.buffer(padded_length(size, int32), int32)
    score = core.buffer(SCORE_BYTES // 4, float32)
    _clear_winners(core, winner, score, tiling)
    core.sync_all()

    runs, targets = Runs(keys, sorted_keys, origin, starts), past_padding(sorted_keys)
    for tile in range(tile_count(core, tiling)):
        first, count = tile_at(core, tiling, tile)
        copy_in_indices(core, index_queue, indices[first:], count)
        index_tile = index_queue.deque()
        if worth_sorting(core, score, index_tile, count, options.width):
            for run in core.simt(THREADS, sort_tile(core, runs, index_tile, count, options)):
                last = starts.get_value(run + 1) - 1
                row = targets.get_value(last)
                if 0 <= row < options.rows:
                    core.atomic_max(winner, row, first + origin.get_value(last))
        else:
            for position in core.simt(THREADS, count):
                row = index_tile.get_value(position)
                if 0 <= row < options.rows:
                    core.atomic_max(winner, row, first + position)
        index_queue.free(index_tile)
    core.sync_all()
