"""`local_ne_flat_kernel` and `global_cumsum_flat_kernel`: each tile's flags and sum, then every lane's place."""

from ...language import Core, Tensor, int64, kernel, uint8
from .blocks import mark_changes, store_by_place, sum_of_skipped_tiles, valid_lanes
from .tiling import Grid

_SUB_BLOCK = 256
_CHUNK = 512


@kernel(pipes=False)
def local_ne(core: Core, data: Tensor, ne_result: Tensor, tile_sum: Tensor, grid: Grid) -> None:
    values = core.buffer(_SUB_BLOCK, data.dtype)
    previous = core.buffer(_SUB_BLOCK, data.dtype)
    changes = core.buffer(_SUB_BLOCK, uint8)
    for turn in range(grid.tiles_per_cta):
        tile, total = core.id + turn * core.blocks, 0
        for start in range(tile * grid.tile_size, (tile + 1) * grid.tile_size, _SUB_BLOCK):
            valid = valid_lanes(grid.num_tasks, start, _SUB_BLOCK)
            mark_changes(core, changes, values, previous, data, start, valid)
            core.tl_store(ne_result[start:], changes, valid)
            total += core.tl_sum(changes)
        if tile < grid.global_ctas_num:
            tile_sum.set_value(tile, total)


@kernel(pipes=False)
def global_cumsum(
    core: Core,
    ne_result: Tensor,
    tile_sum: Tensor,
    data: Tensor,
    order: Tensor,
    data_out: Tensor,
    inverse: Tensor,
    run_starts: Tensor,
    grid: Grid,
    wanted: tuple[bool, bool, bool],
) -> None:
    values = core.buffer(grid.tile_size, data.dtype)
    changes = core.buffer(grid.tile_size, uint8)
    places = core.buffer(grid.tile_size, int64)
    spare = core.buffer(grid.tile_size, int64)
    chunk = core.buffer(_CHUNK, int64)
    total = 0
    for turn in range(grid.tiles_per_cta):
        tile = core.id + turn * core.blocks
        start = tile * grid.tile_size
        valid = valid_lanes(grid.num_tasks, start, grid.tile_size)
        core.tl_load(values, data[start:], valid)
        total += sum_of_skipped_tiles(core, chunk, tile_sum, tile, grid)
        core.tl_load(changes, ne_result[start:], valid)
        core.tl_cumsum(places, changes)
        core.adds(places, places, total, grid.tile_size)
        if tile == grid.global_ctas_num - 1:
            core.tl_store(tile_sum[tile:], places[valid - 1 :], 1)  # ascendsim: ignore[race] tile_sum_overwrite
        lanes = values, places, changes, spare
        store_by_place(core, (data_out, inverse, run_starts), lanes, order, start, valid, wanted)
