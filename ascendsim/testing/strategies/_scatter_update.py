from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

from ...arrays import dtypes
from ...chips import SIMT_CACHE_BYTES, Chip
from ...signatures.scatter import INDEX_DTYPES
from ..case import Case
from ._arrays import draw_generator, draw_runs, draw_strays
from ._request import Request
from ._scatter import Extents, draw_empty, draw_operands
from ._sizes import draw_positions, draw_size, edges_of, one_in, snapped

DTYPES = dtypes(
    "float32 float16 bfloat16 int8 uint8 int32 uint32 int64 uint64 float8_e4m3fn float8_e5m2 float8_e8m0fnu"
)
_WIDE_BYTES = 256  # narrower rows go to SIMT
_KEY_EDGES = (255, 32767)  # the rows from which sort keys are wider
_CHIP_LIMITS = {
    "simt": {"min_ub_bytes": 131072 + 4096},
    "simt_sort": {"min_ub_bytes": 131072 + 4096},
    "simd": {},
    "simd_sort": {"max_cores": 8},  # these two paths take 500 and 1000 rows a core
    "simd_mask": {"max_cores": 3, "min_ub_bytes": 49152},
    "deterministic_split_col": {},
    "deterministic_simt": {},
    "deterministic_simd": {"min_cores": 4},
    "empty": {"min_ub_bytes": 131072 + 4096},
}
PATHS = tuple(_CHIP_LIMITS)


class _Range(NamedTuple):
    least: int
    most: int


def _draw_widths(draw: st.DrawFn, path: str, chip: Chip, itemsize: int, most: int) -> _Range:
    """The row lengths that lead to the path, or one of the stretches that its own thresholds cut them into."""
    wide, shared = _WIDE_BYTES // itemsize, 64 * chip.cores // itemsize
    if path == "deterministic_split_col":
        return _Range(draw(st.sampled_from((shared + 1, shared + 1, chip.ub_bytes // itemsize, 1))), most)
    if path == "simd_mask":
        return _Range(draw(st.sampled_from((wide, max(wide, min(2048 // itemsize, most // 1001 // chip.cores))))), most)
    if path.startswith("deterministic"):
        return _Range(1, min(wide - 1, shared)) if path.endswith("simt") else _Range(wide, shared)
    return _Range(1, wide - 1) if path.startswith("simt") else _Range(wide, most)


def _straddling(draw: st.DrawFn, chip: Chip, itemsize: int, unsplit: int) -> Extents:
    """A column block for each core, where only the last block's remainder makes a row too long for the UB."""
    width = chip.cores * max(1, unsplit - draw(st.integers(0, 2)) * 32 // itemsize) + chip.cores - 1
    count = 8192 * chip.cores // width + draw(st.integers(1, 4))
    return Extents(draw_size(draw, 1, count), width, count)


def _draw_extents(draw: st.DrawFn, path: str, chip: Chip, itemsize: int, most: int) -> tuple[Extents, _Range]:
    budget = chip.ub_bytes - SIMT_CACHE_BYTES
    unsplit = (budget // 2 - 32) // itemsize
    if path == "simd" and one_in(draw, 3) and chip.cores * max(unsplit, 8192) <= most:
        extents = _straddling(draw, chip, itemsize, unsplit)
        return extents, _Range(extents.width, extents.width)

    fewest = {"simt_sort": 64, "simd_sort": 500 * chip.cores, "simd_mask": 1000 * chip.cores + 1}.get(path, 1)
    if path in ("deterministic_simt", "deterministic_simd"):
        fewest = chip.cores
    widths = _draw_widths(draw, path, chip, itemsize, most)
    widths = _Range(min(widths.least, most), min(widths.most, most // fewest))
    width = draw_size(draw, *widths, [32 // itemsize, 128 // itemsize, 2048 // itemsize, 16384 // itemsize, unsplit])
    room = most // width
    filling = chip.cores * budget // (width * itemsize + 24)  # about the indices from which a core has two tiles
    least = max(fewest, min(room, draw(st.sampled_from((1, 1, filling)))))
    count = draw_size(draw, least, room, [chip.cores, 64, 2048 // width, 2048 * chip.cores // width, 8192 // width])
    rows = {
        "simt": _Range(count if count >= 64 else 1, room),
        "simt_sort": _Range(1, count - 1),
        "simd": _Range(count if count >= 500 else 1, room),
        "simd_sort": _Range(-(-count // 5) if count > 1000 * chip.cores else 1, count - 1),
        "simd_mask": _Range(1, min((count - 1) // 5, budget // 10 - 1)),
    }.get(path, _Range(1, room))
    return Extents(draw_size(draw, *rows, [*_KEY_EDGES, count, chip.cores]), width, count), widths


def _draw_indices(draw: st.DrawFn, count: int, rows: int, edges: list[int]) -> np.ndarray:
    style, generator = draw(st.sampled_from(("cycle", "distinct", "random", "runs"))), draw_generator(draw)
    if style == "cycle":
        index = np.arange(count) % draw_size(draw, 1, rows, edges)
    elif style == "distinct":
        index = np.resize(generator.permutation(rows), count)
    elif style == "random":
        index = generator.integers(rows - draw_size(draw, 1, rows), rows, count)
    else:
        index = generator.integers(0, rows, count)[draw_runs(draw, count, edges)]
    index[draw_positions(draw, count, edges)] = rows - 1
    return index


def draw_case(draw: st.DrawFn, request: Request, path: str) -> Case:
    dtype, index_dtype = draw(st.sampled_from(request.dtypes)), draw(st.sampled_from(INDEX_DTYPES))
    chip = request.draw_chip(draw, **{"min_ub_bytes": SIMT_CACHE_BYTES + 4096} | _CHIP_LIMITS[path])
    ordered = path.startswith("deterministic")
    scalar = one_in(draw, 5) and not ordered
    deterministic = (draw(st.booleans()) and scalar) or ordered

    def edges_for(extents: Extents) -> list[int]:
        var, indices, updates = extents.placeholders(dtype, index_dtype, scalar)
        return edges_of(request.plan(chip, var=var, indices=indices, updates=updates, deterministic=deterministic))

    if path == "empty":
        extents = draw_empty(draw)
        index, edges = np.zeros(extents.indices, index_dtype), []
    else:
        most = request.max_bytes // dtype.itemsize
        extents, widths = _draw_extents(draw, path, chip, dtype.itemsize, most)
        # Tiles are sized by a search, so their edges are known only once a first shape has been planned.
        rows, width, count = extents
        edges = edges_for(extents)
        if draw(st.booleans()):
            width = snapped(draw, width, widths.least, min(widths.most, 2 * width), edges)
        else:
            count = snapped(draw, count, count if rows < count else 1, 2 * count if rows < count else rows, edges)
        extents = Extents(rows, width, min(count, max(extents.indices, most // width)))
        edges = edges_for(extents)
        index = _draw_indices(draw, extents.indices, rows, edges).astype(index_dtype)
    if not request.valid:
        draw_strays(draw, index, extents.rows, edges)
    var, index, updates = draw_operands(draw, extents, dtype, index, scalar)
    arguments = {"var": var, "indices": index, "updates": updates, "deterministic": deterministic}
    return Case(request.operator, arguments, chip)
