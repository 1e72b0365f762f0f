"""`scatter_add_with_sorted_simt_determ.h`: runs that cross cores meet in the workspace, and one core adds them up.

Core b has two slots there, 2b for the run that it shares with the core before and 2b + 1 with the core after.
"""

import numpy as np

from ...language import ASCEND_950, Core, Tensor, helper, kernel
from .simt import THREADS, core_share, sum_run, watch_contract
from .tiling import Options, SimtTiling


@helper
def _sum_runs(
    core: Core,
    var: Tensor,
    updates: Tensor,
    index: Tensor,
    pos: Tensor,
    sums: Tensor,
    slot_rows: Tensor,
    tiling: SimtTiling,
    options: Options,
) -> None:
    rows, width = tiling.var_shape
    start, end = core_share(core, tiling)
    head, tail = 2 * core.id, 2 * core.id + 1
    for item in core.simt(THREADS, (end - start) * width):
        position, column = start + item // width, item % width
        row = index.get_value(position)
        if not 0 <= row < rows:
            if options.repaired and column == 0 and position == start:
                slot_rows.set_value(head, -1)
            if options.repaired and column == 0 and position == end - 1:
                slot_rows.set_value(tail, -1)
            continue
        is_first = position == start
        if not is_first and row == index.get_value(position - 1):
            continue
        total, run_end = sum_run(core, updates, index, pos, position, end, row, width, column, options)
        is_last = run_end == end
        if not (is_first or is_last):
            core.atomic_add(var, row * width + column, total)
            continue

        shares_head = is_first and core.id > 0 and row == index.get_value(start - 1)
        shares_tail = is_last and core.id < core.blocks - 1 and row == index.get_value(end)
        if shares_head:
            sums.set_value(head * width + column, core.value(0, var.dtype) if shares_tail else total)
        if shares_tail:
            sums.set_value(tail * width + column, total)
        if not (shares_head or shares_tail):
            core.atomic_add(var, row * width + column, total)
        if is_first and column == 0:
            slot_rows.set_value(head, row if shares_head else -1)
        if is_last and column == 0:
            slot_rows.set_value(tail, row if shares_tail else -1)


@helper
def _merge(core: Core, var: Tensor, sums: Tensor, slot_rows: Tensor, width: int) -> None:
    slots, head, tail = 2 * core.blocks, 2 * core.id, 2 * core.id + 1
    for column in core.simt(width):
        row = slot_rows.get_value(tail)
        if row == slot_rows.get_value(head) or row == -1:
            continue
        total = core.value(0, var.dtype)
        for slot in range(tail, slots):
            if slot_rows.get_value(slot) != row:
                core.atomic_add(var, row * width + column, total)
                break
            total += sums.load(slot * width + column)


@kernel(architecture=ASCEND_950, auto_sync=False, per_dtype=True)
def simt_deterministic(
    core: Core,
    var: Tensor,
    updates: Tensor,
    index: Tensor,
    pos: Tensor,
    workspace: Tensor,
    tiling: SimtTiling,
    options: Options,
    broken: np.ndarray,
) -> None:
    width, sums = tiling.var_shape[1], workspace.reinterpret_cast(var.dtype)
    sum_bytes = 2 * core.blocks * width * var.itemsize
    slot_rows = workspace[sum_bytes + -sum_bytes % index.itemsize :].reinterpret_cast(index.dtype)
    _sum_runs(core, var, updates, index, pos, sums, slot_rows, tiling, options)
    watch_contract(core, index, tiling, broken)
    core.sync_all()
    _merge(core, var, sums, slot_rows, width)
