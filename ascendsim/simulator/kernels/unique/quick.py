"""`local_quick_unique_flat_kernel` and `global_quick_unique_flat_kernel`: compact each tile, then close the gaps.

What is compacted is each run's value or, for counts, its position.
"""

from ...language import Core, Tensor, int64, kernel, uint8
from .blocks import mark_changes, sum_of_skipped_tiles, valid_lanes
from .tiling import Grid

_CHUNK = 2048


@kernel(pipes=False)
def local_quick_unique(
    core: Core, data: Tensor, compacted: Tensor, tile_sum: Tensor, grid: Grid, with_counts: bool
) -> None:
    values = core.buffer(grid.tile_size, data.dtype)
    previous = core.buffer(grid.tile_size, data.dtype)
    heads = core.buffer(grid.tile_size, uint8)
    places = core.buffer(grid.tile_size, int64)
    positions = core.buffer(grid.tile_size if with_counts else 0, int64)
    for turn in range(grid.tiles_per_cta):
        tile = core.id + turn * core.blocks
        start = tile * grid.tile_size
        valid = valid_lanes(grid.num_tasks, start, grid.tile_size)
        mark_changes(core, heads, values, previous, data, start, valid)
        if start == 0:
            heads.set_value(0, 1)
        core.tl_cumsum(places, heads)
        if tile < grid.global_ctas_num:
            core.tl_store(tile_sum[tile:], places[valid - 1 :], 1)
        core.adds(places, places, start - 1, grid.tile_size)
        if with_counts:
            core.arith_progression(positions, start, 1, grid.tile_size)
            core.tl_scatter_where(compacted, places, positions, heads, valid)
        else:
            core.tl_scatter_where(compacted, places, values, heads, valid)


@kernel(pipes=False)
def global_quick_unique(core: Core, compacted: Tensor, tile_sum: Tensor, gathered: Tensor, grid: Grid) -> None:
    entries = core.buffer(grid.tile_size, compacted.dtype)
    chunk = core.buffer(_CHUNK, int64)
    total = 0
    for turn in range(grid.tiles_per_cta):
        tile = core.id + turn * core.blocks
        start = tile * grid.tile_size
        total += sum_of_skipped_tiles(core, chunk, tile_sum, tile, grid)
        heads = tile_sum.get_value(tile) if tile < grid.global_ctas_num else 0
        if tile == grid.global_ctas_num - 1:
            tile_sum.set_value(tile, total + heads)  # ascendsim: ignore[race] tile_sum_overwrite
        core.tl_load(entries, compacted[start:], valid_lanes(grid.num_tasks, start, grid.tile_size))
        core.tl_store(gathered[total:], entries, heads)
