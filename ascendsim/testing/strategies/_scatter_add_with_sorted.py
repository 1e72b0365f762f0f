import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from ...chips import Chip
from ...signatures.scatter import INDEX_DTYPES
from ...simulator.kernels.scatter_add_with_sorted.tiling import DTYPES, MIN_UB_BYTES, SIMD_ROW_BYTES
from ..case import Case
from ._arrays import draw_generator, draw_runs, draw_strays
from ._request import Request
from ._scatter import Extents, draw_empty, draw_operands
from ._sizes import draw_positions, draw_size, edges_of, one_in

__all__ = ["DTYPES", "PATHS", "draw_case"]

PATHS = ("simt", "simt_deterministic", "simd", "simd_deterministic", "empty")


def _draw_extents(draw: st.DrawFn, path: str, chip: Chip, itemsize: int, most: int) -> Extents:
    narrowest = SIMD_ROW_BYTES // itemsize
    if path.startswith("simt"):
        width = draw_size(draw, 1, narrowest - 1, [narrowest])
    else:
        # The widest rows that fit the UB whole, in the summing phase and in the merging one.
        summed, merged = (chip.ub_bytes // 2 - 8192) // 3 // itemsize, chip.ub_bytes // 3 // itemsize
        least, widest = draw(st.sampled_from(((narrowest, summed), (summed, merged), (narrowest, 4 * merged))))
        edges = [32 // itemsize, 512 // itemsize, summed, merged]
        width = draw_size(draw, max(narrowest, min(least, most)), min(widest, most), edges)
    count = draw_size(draw, 1, most // width, [chip.cores, 10 * chip.cores, 1024 * chip.cores // width, 512, 1024])
    # SIMT works by slice from 2 or 10 indices a row.
    return Extents(draw_size(draw, 1, min(4 * count, most // width), [count // 10, count // 2, count]), width, count)


def _draw_sorted(draw: st.DrawFn, count: int, rows: int, edges: list[int]) -> np.ndarray:
    runs, generator = draw_runs(draw, count, edges), draw_generator(draw)
    distinct = int(runs[-1]) + 1
    if distinct > rows:
        return runs * rows // distinct
    placing = draw(st.sampled_from(("first", "last", "anywhere")))
    if placing == "anywhere":
        return np.sort(generator.choice(rows, distinct, replace=False))[runs]
    return runs + (rows - distinct if placing == "last" else 0)


def _break_contract(draw: st.DrawFn, index: np.ndarray, pos: np.ndarray | None, rows: int, edges: list[int]) -> None:
    breaches = ["range", "range"] + ["order"] * bool(index[0] != index[-1]) + ["pos"] * (pos is not None)
    breach = draw(st.sampled_from(breaches))
    if breach == "range":
        draw_strays(draw, index, rows, edges)
        index.sort()
    elif breach == "order":
        places = [0, *draw_positions(draw, index.size, edges), index.size - 1]
        index[places] = index[places[::-1]]
        assume((index[1:] < index[:-1]).any())
    elif pos is not None:
        draw_strays(draw, pos, pos.size, edges)


def draw_case(draw: st.DrawFn, request: Request, path: str) -> Case:
    ordered = path.endswith("_deterministic")
    dtypes = [dtype for dtype in request.dtypes if dtype.kind != "i" or not ordered]
    assume(dtypes)
    dtype, index_dtype = draw(st.sampled_from(dtypes)), draw(st.sampled_from(INDEX_DTYPES))
    chip, scalar = request.draw_chip(draw, min_ub_bytes=MIN_UB_BYTES), one_in(draw, 5) and not ordered
    # Tiling ignores the flag for a scalar update and for integers.
    deterministic = (draw(st.booleans()) and (scalar or dtype.kind == "i")) or ordered
    most = request.max_bytes // dtype.itemsize
    extents = draw_empty(draw) if path == "empty" else _draw_extents(draw, path, chip, dtype.itemsize, most)

    var, index, updates = extents.placeholders(dtype, index_dtype, scalar)
    edges = edges_of(request.plan(chip, var=var, updates=updates, sorted_index=index, deterministic=deterministic))
    count = extents.indices
    index = (_draw_sorted(draw, count, extents.rows, edges) if count else np.zeros(0)).astype(index_dtype)
    order, generator = draw(st.sampled_from((None, "shuffled", None, "repeated"))), draw_generator(draw)
    pos = None
    if order:
        pos = generator.choice(count, count, replace=order == "repeated").astype(index_dtype)
    if not request.valid:
        _break_contract(draw, index, None if scalar else pos, extents.rows, edges)
    var, index, updates = draw_operands(draw, extents, dtype, index, scalar)
    arguments = {"var": var, "updates": updates, "sorted_index": index, "pos": pos, "deterministic": deterministic}
    return Case(request.operator, arguments, chip)
