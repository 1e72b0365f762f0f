from ....results import Plan
from ..cuts import Cut, Share, dealt


def cut(plan: Plan) -> Cut:
    tile = plan.tiling["tile_elements"]
    size, share = plan.tiling["tiles"] * tile, plan.tiling["tiles_per_core"] * tile
    all_at_once = plan.path == "simt" and "threads" not in plan.tiling
    array = "index, in the launch that gathers" if plan.path == "sk" else "index"
    return Cut(array, size, tuple(map(Share, dealt(size, plan.cores_used, share, share if all_at_once else tile))))
