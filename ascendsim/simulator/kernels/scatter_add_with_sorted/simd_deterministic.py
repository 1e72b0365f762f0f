"""`scatter_add_with_sorted_simd_determ.h` and `_determ_workspace.h`: the head/tail merge.

A run that crosses cores goes to the workspace instead of `var`: slot 2r holds the head of the cores in row r, and
2r + 1 their tail. After a barrier, the core where such a run starts adds its slots in order.
"""

from ...language import ASCEND_950, MTE2, MTE3, CopyParams, Core, Queue, S, Tensor, V, helper, kernel
from ..waits import wait
from .simd import (
    Tiles,
    add_to_var,
    core_tiles,
    free_indices,
    init_inputs,
    row_at,
    stage,
    take_indices,
    take_update,
    tile_at,
    whole_blocks,
)
from .tiling import LINE_BYTES, MergeTiling, Options, SimdTiling

_HEAD, _TAIL, _VAR = range(3)


@helper
def _neighbour_row(core: Core, queue: Queue, index: Tensor, options: Options) -> int:
    tile = queue.alloc()
    core.data_copy_pad(tile, index, 1)
    wait(core, MTE2, S)
    row = row_at(tile, 0, options)
    queue.free(tile)
    return row


@helper
def _flush(
    core: Core, queue: Queue, total: Tensor, target: int, row: Tensor, slots: Tensor, pitch: int, count: int
) -> None:
    staged = stage(core, queue, total, count)
    if target == _VAR:
        add_to_var(core, row, staged, count)
    else:
        wait(core, V, MTE3)
        core.data_copy_pad(slots[target * pitch :], staged, count)
    queue.free(staged)


@helper
def _sum_runs(
    core: Core,
    var: Tensor,
    updates: Tensor,
    index: Tensor,
    pos: Tensor,
    sums: Tensor,
    line: Tensor,
    pitch: int,
    tiling: SimdTiling,
    options: Options,
) -> None:
    rows, columns = core_tiles(core, tiling)
    width, down = tiling.updates_inner, core.id // tiling.core_num_in_col
    has_before, has_after = down > 0, down < tiling.core_num_in_row - 1
    queues = init_inputs(core, updates, index, tiling, options)
    before_in = core.queue(MTE2, V, 1, tiling.front_and_back_index_size // 2 // index.itemsize, index.dtype)
    after_in = core.queue(MTE2, V, 1, tiling.front_and_back_index_size // 2 // index.itemsize, index.dtype)
    total = core.buffer(tiling.out_buffer_size // var.itemsize, var.dtype)
    sums_out = core.queue(V, MTE3, 2, total.size, var.dtype)
    boundary_rows = core.buffer(2, index.dtype)

    before = _neighbour_row(core, before_in, index[rows.start - 1 :], options) if has_before else -1
    after = (
        _neighbour_row(core, after_in, index[rows.start + tiling.normal_core_row_num :], options) if has_after else -1
    )

    head = tail = -1  # the rows of the runs that this core shares
    for column_tile in range(columns.number):
        column, count = tile_at(columns, column_tile)
        slots = sums[2 * down * pitch + column :]
        open_row = head = tail = -1
        for row_tile in range(rows.number):
            first, length = tile_at(rows, row_tile)
            index_tile, pos_tile = take_indices(core, queues, index[first:], pos[first:], length, options)
            if row_tile == 0 and row_at(index_tile, 0, options) == before:
                head = before
            if row_tile == rows.number - 1 and row_at(index_tile, length - 1, options) == after:
                tail = after
            for position in range(length):
                row = row_at(index_tile, position, options)
                source = pos_tile.get_value(position) if options.reads_pos else first + position
                update = take_update(core, queues.updates, updates, source * width + column, count, options.scalar)
                if row == open_row:
                    core.add(total, total, update, count)
                else:
                    if open_row != -1:
                        target = _HEAD if open_row == head else _TAIL if open_row == tail else _VAR
                        _flush(core, sums_out, total, target, var[open_row * width + column :], slots, pitch, count)
                    core.data_copy(total, update, whole_blocks(total, count))
                    open_row = row
                queues.updates.free(update)
            free_indices(queues, index_tile, pos_tile, options)
        if open_row != -1:
            target = _TAIL if open_row == tail else _HEAD if open_row == head else _VAR
            _flush(core, sums_out, total, target, var[open_row * width + column :], slots, pitch, count)

    boundary_rows.set_value(0, -1 if head == tail else head)
    boundary_rows.set_value(1, tail)
    wait(core, S, MTE3)
    core.data_copy_pad(line, boundary_rows, 2)


@helper
def _merge_tiles(across: int, t: MergeTiling) -> Tiles:
    start = across * t.normal_core_col_determ_num
    if across == t.core_num_in_col_determ - 1:
        return Tiles(
            start,
            t.tail_core_col_ub_determ_loop,
            t.tail_core_normal_loop_determ_cols,
            t.tail_core_tail_loop_determ_cols,
        )
    return Tiles(
        start,
        t.normal_core_col_ub_determ_loop,
        t.normal_core_normal_loop_determ_cols,
        t.normal_core_tail_loop_determ_cols,
    )


@helper
def _merge(
    core: Core, var: Tensor, sums: Tensor, lines: Tensor, pitch: int, tiling: SimdTiling, merge: MergeTiling
) -> None:
    """The source also flushes a head that the core before does not share, but phase 1 never leaves one."""
    down, across = divmod(core.id, tiling.core_num_in_col)
    columns, cores_down, pair = _merge_tiles(across, merge), tiling.core_num_in_row, 2 * lines.itemsize
    sums_in = core.queue(MTE2, V, 2, merge.updates_determin_buffer_size // var.itemsize, var.dtype)
    boundaries = core.buffer(merge.indices_workspace_buffer_size // lines.itemsize, lines.dtype)
    total = core.buffer(merge.out_buffer_determin_size // var.itemsize, var.dtype)

    core.data_copy_pad(boundaries, lines, CopyParams(cores_down, pair, LINE_BYTES - pair, 0))
    wait(core, MTE2, S)
    stride = 32 // lines.itemsize
    for column_tile in range(columns.number):
        column, count = tile_at(columns, column_tile)
        row = boundaries.get_value(stride * down + _TAIL)
        if row == -1 or (down > 0 and boundaries.get_value(stride * (down - 1) + _TAIL) == row):
            continue
        if across >= merge.core_num_in_col_determ:
            core.flag_defect("merge_repeats_columns")
        part = take_update(core, sums_in, sums, (2 * down + _TAIL) * pitch + column, count, False)
        core.data_copy(total, part, whole_blocks(total, count))
        sums_in.free(part)
        for later in range(down + 1, cores_down):
            head, tail = boundaries.get_value(stride * later + _HEAD), boundaries.get_value(stride * later + _TAIL)
            if head != row and not (head == -1 and tail == row):
                break
            slot = 2 * later + (_TAIL if head == -1 else _HEAD)
            part = take_update(core, sums_in, sums, slot * pitch + column, count, False)
            core.add(total, total, part, count)
            sums_in.free(part)
            if tail == -1:
                break
        add_to_var(core, var[row * tiling.updates_inner + column :], total, count)
        wait(core, MTE3, V)


@kernel(architecture=ASCEND_950, auto_sync=False)
def simd_deterministic(
    core: Core,
    var: Tensor,
    updates: Tensor,
    index: Tensor,
    pos: Tensor,
    workspace: Tensor,
    tiling: SimdTiling,
    merge: MergeTiling,
    options: Options,
) -> None:
    down, across = divmod(core.id, tiling.core_num_in_col)
    sums, pitch = workspace.reinterpret_cast(var.dtype), merge.vec_align_size // var.itemsize
    lines = workspace[2 * tiling.core_num_in_row * merge.vec_align_size :].reinterpret_cast(index.dtype)
    line = lines[down * LINE_BYTES // index.itemsize :]
    _sum_runs(core, var, updates, index, pos, sums, line, pitch, tiling, options)
    core.sync_all()
    core.reset()
    if across < merge.core_num_in_col_determ or not options.repaired:
        _merge(core, var, sums, lines, pitch, tiling, merge)
