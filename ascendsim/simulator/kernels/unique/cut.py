from ....results import Plan
from ..cuts import Cut, Share, dealt


def cut(plan: Plan) -> Cut:
    size, tile = plan.tiling["num_tasks"], plan.tiling["tile_size"]
    return Cut("x, once sorted", size, tuple(map(Share, dealt(size, plan.cores_used, tile, tile))))
