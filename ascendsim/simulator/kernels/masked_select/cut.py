from ....results import Plan
from ..cuts import Cut, Share, tiled
from .tiling import Tiling, shares


def cut(plan: Plan) -> Cut:
    tiling = Tiling(**plan.tiling)
    rows = [tiled(start, tiles, tiling.former_tile_length, last) for start, tiles, last in shares(tiling)]
    return Cut("x and mask", rows[-1].stop, tuple(map(Share, rows)))
