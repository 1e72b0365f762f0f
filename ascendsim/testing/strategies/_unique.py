import numpy as np
from hypothesis import strategies as st

from ...arrays import as_bits, placeholder
from ...simulator.kernels.unique.tiling import DTYPES, SIMPLE_LIMIT
from ..case import Case
from ._arrays import draw_generator, draw_runs, draw_values, draw_view, special_values
from ._request import Request
from ._sizes import draw_positions, draw_shape, draw_size, edges_of, one_in

__all__ = ["DTYPES", "PATHS", "draw_case"]

PATHS = ("simple", "quick", "indices", "empty")
_EDGES = (256, 2048, 4096, SIMPLE_LIMIT)  # a sub-block, the two tiles, and the end of the simple path


def _draw_elements(draw: st.DrawFn, size: int, dtype: np.dtype, edges: list[int]) -> np.ndarray:
    """The kernels see `x` sorted, so runs are laid out in that order and shuffled afterwards."""
    if size == 0:
        return np.zeros(0, dtype)
    runs, generator = draw_runs(draw, size, edges), draw_generator(draw)
    with np.errstate(all="ignore"):
        if draw(st.booleans()):
            values = draw_values(draw, (int(runs[-1]) + 1,), dtype)
            x = values[np.argsort(values.astype(float), kind="stable")][runs]
        else:
            x = runs.astype(dtype)
        places = draw_positions(draw, size, edges) if one_in(draw, 3) else []
        specials = special_values(dtype)
    for place in places:
        x[place] = specials[draw(st.integers(0, specials.size - 1))]
    if dtype.kind not in "biu" and one_in(draw, 6):
        as_bits(x)[:: draw(st.integers(1, 3))] ^= as_bits(np.array(-0.0, dtype))  # mixes the two zeros
    return generator.permutation(x) if draw(st.booleans()) else x


def draw_case(draw: st.DrawFn, request: Request, path: str) -> Case:
    dtype, chip = draw(st.sampled_from(request.dtypes)), request.draw_chip(draw)
    most = request.max_bytes // 8  # the inverse is int64
    if path == "simple":
        size = draw_size(draw, 1, min(most, SIMPLE_LIMIT), _EDGES)
    else:
        size = 0 if path == "empty" else draw_size(draw, SIMPLE_LIMIT + 1, most, _EDGES)
    inverse, counts = draw(st.booleans()), draw(st.booleans())
    options = {"return_inverse": {"quick": False, "indices": True}.get(path, inverse), "return_counts": counts}
    edges = [*_EDGES, *edges_of(request.plan(chip, x=placeholder(size, dtype), **options))]
    x = _draw_elements(draw, size, dtype, edges).reshape(draw_shape(draw, size))
    return Case(request.operator, {"x": draw_view(draw, x), **options}, chip)
