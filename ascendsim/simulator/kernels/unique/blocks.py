"""Steps that the Triton kernels share. A block of lanes is a buffer, and `valid` lanes of it are not masked off."""

from ...language import Core, Tensor, helper, int64, kernel
from .tiling import Grid


@helper
def valid_lanes(size: int, start: int, lanes: int) -> int:
    return max(0, min(lanes, size - start))


@helper
def mark_changes(
    core: Core, flags: Tensor, values: Tensor, previous: Tensor, data: Tensor, start: int, valid: int
) -> None:
    """Load `values` from `start`, and flag each lane that differs from the element before it. Element 0 has none."""
    core.tl_load(values, data[start:], valid)
    if start == 0:
        core.tl_load(previous, data, 1)
        core.tl_load(previous[1:], data, valid - 1)
    else:
        core.tl_load(previous, data[start - 1 :], valid)
    core.tl_not_equal(flags, values, previous, valid)
    if start == 0:
        flags.set_value(0, 0)


@helper
def sum_of_skipped_tiles(core: Core, chunk: Tensor, tile_sum: Tensor, tile: int, grid: Grid) -> int:
    """The sums of the tiles between this program's last one and `tile`. There is no separate scan."""
    total, end = 0, min(tile, grid.global_ctas_num)
    for start in range(max(tile - grid.ctas_num, 0), end, chunk.size):
        core.tl_load(chunk, tile_sum[start:], end - start)  # ascendsim: ignore[race] tile_sum_overwrite
        total += core.tl_sum(chunk)
    return total


@helper
def store_by_place(
    core: Core,
    out: tuple[Tensor, Tensor, Tensor],
    lanes: tuple[Tensor, Tensor, Tensor, Tensor],
    order: Tensor,
    start: int,
    valid: int,
    wanted: tuple[bool, bool, bool],
) -> None:
    """Scatter a tile's values, inverse and run starts, given each lane's place among the distinct values."""
    data_out, inverse, run_starts = out
    values, places, heads, spare = lanes
    with_inverse, with_counts, repaired = wanted
    if start == 0:
        heads.set_value(0, 1)
    if repaired:
        core.tl_scatter_where(data_out, places, values, heads, valid)
    else:
        core.tl_scatter(data_out, places, values, valid)
    if with_inverse:
        core.tl_load(spare, order[start:], valid)
        core.tl_scatter(inverse, spare, places, valid)
    if with_counts:
        core.arith_progression(spare, start, 1, spare.size)
        core.tl_scatter_where(run_starts, places, spare, heads, valid)


@kernel(pipes=False)
def output_counts(
    core: Core,
    run_starts: Tensor,
    counts: Tensor,
    data: Tensor,
    data_out: Tensor,
    distinct: int,
    grid: Grid,
    gathers_values: bool,
) -> None:
    """Each count is the distance to the next run's start. On `quick` this kernel also fetches the values."""
    starts = core.buffer(grid.tile_size, int64)
    ends = core.buffer(grid.tile_size, int64)
    values = core.buffer(grid.tile_size if gathers_values else 0, data.dtype)
    for turn in range(grid.tiles_per_cta):
        first = (core.id + turn * core.blocks) * grid.tile_size
        valid = valid_lanes(distinct, first, grid.tile_size)
        if valid == 0:
            continue
        core.tl_load(starts, run_starts[first:], valid)
        core.tl_load(ends, run_starts[first + 1 :], valid_lanes(distinct, first + 1, grid.tile_size))
        if first + valid == distinct:
            ends.set_value(valid - 1, grid.num_tasks)
        core.sub(ends, ends, starts, valid)
        core.tl_store(counts[first:], ends, valid)
        if gathers_values:
            core.tl_gather(values, data, starts, valid)
            core.tl_store(data_out[first:], values, valid)
