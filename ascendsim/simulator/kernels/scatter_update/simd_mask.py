"""`scatter_update_mask_simd.h`: each core marks the rows of `var` that it has stored, and stores none twice."""

from typing import NamedTuple

from ...language import ASCEND_950, MTE2, CopyParams, Core, Queue, S, Tensor, V, helper, kernel, uint8
from ..waits import wait
from .copying import copy_in_indices, copy_in_updates, piece, row_queue
from .fields import MaskTiling, Options
from .tiling import BATCH_BYTES


class _Share(NamedTuple):
    """A core's rows of `updates`, and its buffers."""

    first: int
    rows: int
    marks: Tensor
    indices: Queue
    updates: Queue


@helper
def _whole_rows(
    core: Core, var: Tensor, indices: Tensor, updates: Tensor, share: _Share, tiling: MaskTiling, options: Options
) -> None:
    width, end = options.width, share.first + share.rows
    for first in range(share.first, end, tiling.process_row_per_ub):
        count = min(tiling.process_row_per_ub, end - first)
        copy_in_indices(core, share.indices, indices[first:], count)
        copy_in_updates(core, share.updates, updates, first * width, count, width, options)
        index_tile = share.indices.deque()
        update_tile = share.updates.deque()
        if options.repaired:
            wait(core, MTE2, S)
        for position in range(count):
            row = index_tile.get_value(position)
            if 0 <= row < options.rows and not share.marks.get_value(row):
                core.data_copy_pad(var[row * width :], update_tile[position * tiling.process_col_per_ub :], width)
                share.marks.set_value(row, 1)
        share.updates.free(update_tile)
        share.indices.free(index_tile)


@helper
def _split_rows(
    core: Core, var: Tensor, indices: Tensor, updates: Tensor, share: _Share, tiling: MaskTiling, options: Options
) -> None:
    width, size = options.width, BATCH_BYTES // indices.itemsize
    batches = -(-share.rows // size) if options.repaired else max(1, share.rows // size)
    index_tile = share.indices.alloc()
    for batch in range(batches):
        start, end = batch * size, share.rows if batch == batches - 1 else (batch + 1) * size
        core.data_copy_pad(index_tile, indices[share.first + start :], end - start)
        share.indices.enque(index_tile)
        index_tile = share.indices.deque()
        if options.repaired:
            wait(core, MTE2, S)
        for position in range(start, end):
            row = index_tile.get_value(position - start if options.repaired else position)
            if not 0 <= row < options.rows or share.marks.get_value(row):
                continue
            for chunk in range(tiling.col_loop_by_ub):
                column = chunk * tiling.process_col_per_ub
                columns = piece(chunk, tiling.col_loop_by_ub, tiling.process_col_per_ub, tiling.process_col_tail)
                source = (share.first + position) * width + column
                copy_in_updates(core, share.updates, updates, source, 1, columns, options)
                update_tile = share.updates.deque()
                length = columns * var.itemsize & 0xFFFFFFFF
                core.data_copy_pad(var[row * width + column :], update_tile, CopyParams(1, length, 0, 0))
                share.updates.free(update_tile)
            share.marks.set_value(row, 1)
    share.indices.free(index_tile)


@kernel(architecture=ASCEND_950, auto_sync=False, flushes_cache=False)
def simd_mask(core: Core, var: Tensor, indices: Tensor, updates: Tensor, tiling: MaskTiling, options: Options) -> None:
    marks = core.buffer(options.rows, uint8)
    if tiling.norm_need_split_row:
        index_queue = core.queue(MTE2, V, 1, tiling.indices_batch_copy_size_align // indices.itemsize, indices.dtype)
    else:
        index_queue = core.queue(MTE2, V, 2, tiling.process_row_per_ub, indices.dtype)
    update_queue = row_queue(core, updates, 2, tiling.update_ub_size)
    core.duplicate(marks, 0, options.rows)
    if options.repaired:
        wait(core, V, S)

    rows = piece(core.id, core.blocks, tiling.norm_block_row_num, tiling.tail_block_row_num)
    share = _Share(core.id * tiling.norm_block_row_num, rows, marks, index_queue, update_queue)
    if tiling.norm_need_split_row:
        _split_rows(core, var, indices, updates, share, tiling, options)
    else:
        _whole_rows(core, var, indices, updates, share, tiling, options)
