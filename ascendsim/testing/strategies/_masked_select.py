import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from ...arrays import placeholder
from ...simulator.kernels.masked_select.tiling import COMPARED_FLAGS, DTYPES, tile_length
from ..case import Case
from ._arrays import draw_generator, draw_runs, draw_values, draw_view
from ._request import Request
from ._sizes import draw_positions, draw_shape, draw_size, edges_of, one_in

__all__ = ["DTYPES", "PATHS", "draw_case"]

PATHS = ("gather_mask", "gather_mask_double_buffer", "empty")


def _draw_mask(draw: st.DrawFn, size: int, edges: list[int]) -> np.ndarray:
    density, generator = draw(st.sampled_from((0, 1, 0.5, 0.5, 0.02, 0.98, None))), draw_generator(draw)
    if size == 0:
        return np.zeros(0, bool)
    if density is None:
        return draw_runs(draw, size, edges) % 2 == 0
    mask = generator.random(size, np.float32) < density
    mask[draw_positions(draw, size, edges)] ^= True
    return mask


def draw_case(draw: st.DrawFn, request: Request, path: str) -> Case:
    double_buffer = path == "gather_mask_double_buffer"
    dtypes = [dtype for dtype in request.dtypes if dtype.itemsize > 1 or not double_buffer]
    assume(dtypes)
    dtype, chip = draw(st.sampled_from(dtypes)), request.draw_chip(draw)
    tile = max(1, tile_length(chip.ub_bytes, dtype.itemsize))
    edges = [32 // dtype.itemsize, COMPARED_FLAGS, tile // 2, tile, tile * chip.cores]
    most = min(request.max_bytes // dtype.itemsize, 4 * tile * chip.cores + 3)
    least = min(most, draw(st.sampled_from((1, tile, tile * chip.cores))))
    size = 0 if path == "empty" else draw_size(draw, max(1, least), most, edges)

    shape = x_shape = mask_shape = draw_shape(draw, size)
    if len(shape) > 1 and one_in(draw, 2):
        x_shape, mask_shape = draw(st.permutations([shape, draw(st.sampled_from((shape[1:], (*shape[:-1], 1))))]))
    edges += edges_of(request.plan(chip, x=placeholder(size, dtype), mask=placeholder(size, bool)))
    mask = _draw_mask(draw, int(np.prod(mask_shape)), edges)
    true_byte = draw(st.sampled_from((2, 128, 129, 255)))
    if not request.valid:
        assume(mask.size)
        mask.view(np.uint8)[draw_positions(draw, mask.size, edges, least=1)] = true_byte
    elif one_in(draw, 8):
        mask = mask * np.uint8(true_byte)
    x = draw_view(draw, draw_values(draw, x_shape, dtype))
    return Case(request.operator, {"x": x, "mask": mask.reshape(mask_shape), "double_buffer": double_buffer}, chip)
