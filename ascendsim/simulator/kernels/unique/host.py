"""The host functions of `unique.py`: sort, launch, read the number of values back, and launch again."""

import numpy as np

from ....results import Plan
from ...language import Device, GlobalTensor
from .blocks import output_counts
from .indices import global_cumsum, local_ne
from .quick import global_quick_unique, local_quick_unique
from .simple import simple_unique
from .sorting import stable_sort
from .tiling import Grid, next_power_of_two

_SORT_BYTES = 16  # for each element: the order, and the sort's own copy of it


def _last(device: Device, tensor: GlobalTensor, size: int) -> int:
    return int(device.read(tensor, 1, size - 1)[0])


def _flag_defects(device: Device, ordered: np.ndarray, tile: int) -> None:
    with np.errstate(invalid="ignore"):
        if (ordered[tile::tile] == ordered[tile - 1 : -1 : tile]).any():
            device.flag_defect("shared_value_store")
        signs = np.signbit(ordered[ordered == 0]) if ordered.dtype.kind not in "biu" else np.empty(0, bool)
    if signs.any() and not signs.all():
        device.flag_defect("zero_sign_undefined")


def _quick(
    device: Device, plan: Plan, ordered: np.ndarray, data: GlobalTensor, return_counts: bool
) -> tuple[np.ndarray, ...]:
    if "quick_grid_stride_fails" in plan.defects:
        raise ValueError(
            f"x has {ordered.size} elements, more than the quick kernel compiles for (vendor defect "
            "quick_grid_stride_fails); try return_inverse=True or repaired=True"
        )
    grid = Grid(**plan.tiling)
    dtype = np.dtype(np.int64) if return_counts else ordered.dtype
    compacted = device.workspace("origin_idx" if return_counts else "local_unique", ordered.size, dtype)
    gathered = (device.workspace if return_counts else device.output)(
        "idx" if return_counts else "values", ordered.size, dtype
    )
    tile_sum = device.workspace("tile_sum", grid.global_ctas_num, np.int64)
    device.launch(local_quick_unique, grid.ctas_num, data, compacted, tile_sum, grid, return_counts)
    device.launch(global_quick_unique, grid.ctas_num, compacted, tile_sum, gathered, grid)
    distinct = _last(device, tile_sum, grid.global_ctas_num)
    if not return_counts:
        return (device.read(gathered, distinct),)
    values = device.output("values", max(0, distinct), ordered.dtype)
    device.launch(output_counts, grid.ctas_num, gathered, compacted, data, values, distinct, grid, True)
    return device.read(values), device.read(compacted, distinct)


def launch(
    device: Device, plan: Plan, x: np.ndarray, return_inverse: bool, return_counts: bool
) -> tuple[np.ndarray, ...]:
    if plan.path == "empty":
        inverse, counts = np.empty(x.shape, np.int64), np.empty(0, np.int64)
        return np.empty(0, x.dtype), *[inverse] * return_inverse, *[counts] * return_counts
    device.reserve("x, with its sort,", x.nbytes + _SORT_BYTES * x.size)
    values = device.output("values", 0 if plan.path == "quick" else x.size, x.dtype)
    ordered, order = stable_sort(x.reshape(-1))
    data = device.input("sorted_data", ordered, taken=(x, order))
    if plan.path == "quick":
        return _quick(device, plan, ordered, data, return_counts)

    if not plan.repaired:
        _flag_defects(device, ordered, plan.tiling["tile_size"])
    positions = device.input("sorted_indices", order)
    places = device.output("inverse", x.shape if return_inverse else 0, np.int64)
    run_starts = device.workspace("idx", x.size if return_counts else 0, np.int64)
    tensors, wanted = (data, positions, values, places, run_starts), (return_inverse, return_counts, plan.repaired)
    if plan.path == "simple":
        grid = Grid(**plan.tiling, global_ctas_num=1, tiles_per_cta=1)
        last_place = device.workspace("unique_size", 1, np.int64)
        device.launch(simple_unique, 1, *tensors, last_place, grid, wanted)
        distinct = _last(device, last_place, 1) + 1
        grid = grid._replace(tile_size=next_power_of_two(distinct))
    else:
        grid = Grid(**plan.tiling)
        ne_result = device.workspace("ne_result", x.size)
        tile_sum = device.workspace("tile_sum", grid.global_ctas_num, np.int64)
        device.launch(local_ne, grid.ctas_num, data, ne_result, tile_sum, grid)
        device.launch(global_cumsum, grid.ctas_num, ne_result, tile_sum, *tensors, grid, wanted)
        distinct = _last(device, tile_sum, grid.global_ctas_num) + 1

    outputs = [device.read(values, distinct), *([device.read(places)] if return_inverse else [])]
    if return_counts:
        run_lengths = device.output("counts", max(0, distinct), np.int64)
        device.launch(output_counts, grid.ctas_num, run_starts, run_lengths, data, values, distinct, grid, False)
        outputs.append(device.read(run_lengths))
    return tuple(outputs)
