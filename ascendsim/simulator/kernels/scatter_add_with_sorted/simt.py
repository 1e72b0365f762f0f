"""`scatter_add_with_sorted_simt.h`: each thread sums a run of one column, and adds it atomically."""

import numpy as np

from ...language import ASCEND_950, Core, Tensor, Value, helper, kernel
from .tiling import Options, SimtTiling

THREADS = 1024
_LEAST_SLICE = 10


@helper
def update_at(updates: Tensor, pos: Tensor, position: int, width: int, column: int, options: Options) -> Value:
    if options.reads_pos:
        return updates.load((pos.get_value(position) * width + column) & options.offset_mask)
    return updates.load(0 if options.scalar else position * width + column)


@helper
def core_share(core: Core, tiling: SimtTiling) -> tuple[int, int]:
    start = core.id * tiling.norm_block_indices
    return start, start + (tiling.tail_block_indices if core.id == core.blocks - 1 else tiling.norm_block_indices)


@helper
def watch_contract(core: Core, index: Tensor, tiling: SimtTiling, broken: np.ndarray) -> None:
    """Not the vendor's. The share is in the host's cache now, so this spares the host a pass over memory."""
    start, end = core_share(core, tiling)
    if not index[start:].all_sorted(end + 1 - start, tiling.var_shape[0]):
        broken[0] = True


@helper
def sum_run(
    core: Core,
    updates: Tensor,
    index: Tensor,
    pos: Tensor,
    first: int,
    end: int,
    row: int,
    width: int,
    column: int,
    options: Options,
) -> tuple[Value, int]:
    """One column's sum over the run of `row` that starts at `first`, and where the run ends."""
    total, position = core.value(0, updates.dtype), first
    while True:
        total += update_at(updates, pos, position, width, column, options)
        position += 1
        if position == end or index.get_value(position) != row:
            return total, position


@helper
def _by_element(
    core: Core, var: Tensor, updates: Tensor, index: Tensor, pos: Tensor, tiling: SimtTiling, options: Options
) -> None:
    rows, width = tiling.var_shape
    start, end = core_share(core, tiling)
    for item in core.simt(THREADS, (end - start) * width):
        position, column = start + item // width, item % width
        row = index.get_value(position)
        if 0 <= row < rows and (position == start or row != index.get_value(position - 1)):
            total, _ = sum_run(core, updates, index, pos, position, end, row, width, column, options)
            core.atomic_add(var, row * width + column, total)


@helper
def _by_slice(
    core: Core, var: Tensor, updates: Tensor, index: Tensor, pos: Tensor, tiling: SimtTiling, options: Options
) -> None:
    rows, width = tiling.var_shape
    start, end = core_share(core, tiling)
    count = end - start
    length = -(-count // min(min(THREADS, count * width) // width, -(-count // _LEAST_SLICE)))
    for thread in core.simt(-(-count // length) * width):
        first, column = start + thread // width * length, thread % width
        total = core.value(0, var.dtype)
        row = open_row = index.get_value(first)
        for position in range(first, min(first + length, end)):
            row = index.get_value(position)
            if row != open_row and (0 <= open_row < rows or options.repaired):
                if 0 <= open_row < rows:
                    core.atomic_add(var, open_row * width + column, total)
                total, open_row = core.value(0, var.dtype), row
            elif row != open_row and 0 <= row < rows:
                core.flag_defect("slice_leaks_negative")
            total += update_at(updates, pos, position, width, column, options)
        if 0 <= row < rows:
            core.atomic_add(var, row * width + column, total)


@kernel(architecture=ASCEND_950, auto_sync=False, per_dtype=True)
def simt(
    core: Core,
    var: Tensor,
    updates: Tensor,
    index: Tensor,
    pos: Tensor,
    tiling: SimtTiling,
    options: Options,
    broken: np.ndarray,
) -> None:
    rows, width = tiling.var_shape
    if tiling.indices_num <= rows * (10 if width <= 2 else 2):
        _by_element(core, var, updates, index, pos, tiling, options)
    else:
        _by_slice(core, var, updates, index, pos, tiling, options)
    watch_contract(core, index, tiling, broken)
