"""`simple_unique_flat_kernel`: one program, one tile."""

from ...language import Core, Tensor, int64, kernel, uint8
from .blocks import mark_changes, store_by_place
from .tiling import Grid


@kernel(pipes=False)
def simple_unique(
    core: Core,
    data: Tensor,
    order: Tensor,
    data_out: Tensor,
    inverse: Tensor,
    run_starts: Tensor,
    last_place: Tensor,
    grid: Grid,
    wanted: tuple[bool, bool, bool],
) -> None:
    values = core.buffer(grid.tile_size, data.dtype)
    previous = core.buffer(grid.tile_size, data.dtype)
    changes = core.buffer(grid.tile_size, uint8)
    places = core.buffer(grid.tile_size, int64)
    spare = core.buffer(grid.tile_size, int64)

    mark_changes(core, changes, values, previous, data, 0, grid.num_tasks)
    core.tl_cumsum(places, changes)
    core.tl_store(last_place, places[grid.tile_size - 1 :], 1)
    lanes = values, places, changes, spare
    store_by_place(core, (data_out, inverse, run_starts), lanes, order, 0, grid.num_tasks, wanted)
