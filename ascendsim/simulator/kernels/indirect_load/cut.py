from ....results import Plan
from ..cuts import Cut, Share, dealt


def cut(plan: Plan) -> Cut:
    tile = plan.tiling["tile_elements"]
    size, share = plan.tiling["tiles"] * tile, plan.tiling["tiles_per_core"] * tile
    all_at_once = plan.path == "simt" and "threads" not in plan.tiling
    return Cut("index", size, tuple(map(Share, dealt(size, plan.cores_used, share, share if all_at_once else tile))))
