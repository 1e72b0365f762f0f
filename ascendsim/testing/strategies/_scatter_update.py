from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from ...chips import SIMT_CACHE_BYTES, Chip
from ...results import Plan
from ...signatures.scatter import INDEX_DTYPES
from ...simulator.kernels.scatter_update.tiling import DTYPES, MIN_UB_BYTES
from ..case import Case
from ._arrays import draw_generator, draw_runs, draw_strays
from ._request import Request
from ._scatter import Extents, draw_empty, draw_operands
from ._sizes import draw_positions, draw_size, edges_of, one_in, snapped

__all__ = ["DTYPES", "PATHS", "draw_case"]

_WIDE_BYTES = 256  # narrower rows go to SIMT
_SORTED_ROWS, _SORTED_CHUNK_BYTES = 500, 16384  # a core sorts from so many rows, and then splits longer ones
_MASKED_ROWS, _MASKED_CHUNK_BYTES = 1001, 2048  # likewise on the mask path
_KEY_EDGES = (255, 32767)  # the rows from which sort keys are wider
_CHIP_LIMITS: dict[str, dict[str, int]] = {
    "simt": {"min_ub_bytes": 131072 + 4096},
    "simt_sort": {"min_ub_bytes": 131072 + 4096},
    "simd": {},
    "simd_sort": {"max_cores": 8},  # these two paths take many rows a core
    "simd_mask": {"max_cores": 3, "min_ub_bytes": 40960},
    "deterministic_split_col": {},
    "deterministic_simt": {},
    "deterministic_simd": {"min_cores": 4},
    "empty": {"min_ub_bytes": 131072 + 4096},
}
PATHS = tuple(_CHIP_LIMITS)
_TIGHT = {"max_cores": 1, "min_ub_bytes": 2 * SIMT_CACHE_BYTES, "max_ub_bytes": 2 * SIMT_CACHE_BYTES + 12288}
_SPLITTING_LIMITS: dict[str, tuple[dict[str, int], ...]] = {
    "simd": ({"max_cores": 2}, {"min_cores": 12}),
    "simd_sort": (_TIGHT, _TIGHT, _TIGHT, {"max_cores": 1}),  # on a tight UB, the fewest rows make several tiles
    "simd_mask": (_TIGHT, {"max_cores": 1, "min_ub_bytes": 2 * SIMT_CACHE_BYTES}),
}
_SPLITTING_BYTES = 2**22  # rows that are split are long, so a smaller `max_bytes` leaves them to chance

_Planner = Callable[[Extents], Plan | None]


class _Range(NamedTuple):
    least: int
    most: int


def _longest_whole_row(chip: Chip, itemsize: int) -> int:
    return ((chip.ub_bytes - SIMT_CACHE_BYTES) // 2 - 32) // itemsize


def _draw_split(draw: st.DrawFn, path: str, chip: Chip, itemsize: int, plan: _Planner) -> Extents:
    """About the least input on which a SIMD path cuts its rows into chunks."""
    more, block = draw(st.integers(0, 9)), 32 // itemsize
    if path == "simd_sort":
        count, width = _SORTED_ROWS + more, _SORTED_CHUNK_BYTES // itemsize + draw(st.integers(0, block))
        return Extents(1 if draw(st.booleans()) else draw_size(draw, 1, count - 1, _KEY_EDGES), width, count)
    if path == "simd_mask":
        least = _MASKED_CHUNK_BYTES // itemsize
        extents = Extents(draw_size(draw, 1, _MASKED_ROWS // 5), 2 * least, _MASKED_ROWS + more)
        first = plan(extents)
        chunk = first.tiling.get("process_col_per_ub", least) if first else least
        return extents._replace(width=max(least, -(-least // chunk) * chunk + draw(st.integers(-2, 1))))
    whole = _longest_whole_row(chip, itemsize)
    if chip.cores <= 2:  # a tile then has 64 rows
        count = chip.cores * (draw(st.sampled_from((1, 64, 64))) + more)
        width = whole + draw(st.sampled_from((1, 0, 1, 2, -1))) * block
    else:  # a block of columns for each core, and only the last block's remainder makes a row too long
        width = chip.cores * (whole - draw(st.integers(0, 2)) * block) + chip.cores - 1
        count = 8192 * chip.cores // max(1, width) + 1 + more % 4
    return Extents(draw_size(draw, 1, count), max(1, width), count)


def _draw_widths(draw: st.DrawFn, path: str, chip: Chip, itemsize: int, most: int) -> _Range:
    """The lengths of row that lead to the path."""
    wide, shared = _WIDE_BYTES // itemsize, 64 * chip.cores // itemsize
    if path == "deterministic_split_col":
        return _Range(draw(st.sampled_from((shared + 1, shared + 1, chip.ub_bytes // itemsize, 1))), most)
    if path.startswith("deterministic"):
        return _Range(1, min(wide - 1, shared)) if path.endswith("simt") else _Range(wide, shared)
    return _Range(1, wide - 1) if path.startswith("simt") else _Range(wide, most)


def _draw_extents(draw: st.DrawFn, path: str, chip: Chip, itemsize: int, max_bytes: int, plan: _Planner) -> Extents:
    most = max_bytes // (16 if "simt" in path else itemsize)  # a thread for each element is slow to simulate
    budget = chip.ub_bytes - SIMT_CACHE_BYTES
    fewest = {
        "simt_sort": 64,
        "simd_sort": _SORTED_ROWS * chip.cores,
        "simd_mask": (_MASKED_ROWS - 1) * chip.cores + 1,
        "deterministic_simt": chip.cores,
        "deterministic_simd": chip.cores,
    }.get(path, 1)
    widths = _draw_widths(draw, path, chip, itemsize, most)
    widths = _Range(min(widths.least, most), min(widths.most, most // fewest))
    width = draw_size(
        draw, *widths, [size // itemsize for size in (32, 128, 2048)] + [_longest_whole_row(chip, itemsize)]
    )
    room = most // width
    filling = chip.cores * budget // (width * itemsize + 24)  # about the indices from which a core has two tiles
    least = max(fewest, min(room, draw(st.sampled_from((1, 1, filling)))))
    count = draw_size(draw, least, room, [chip.cores, 64, 2048 // width, 2048 * chip.cores // width, 8192 // width])
    heights = {
        "simt": _Range(count if count >= 64 else 1, room),
        "simt_sort": _Range(1, count - 1),
        "simd": _Range(count if count >= _SORTED_ROWS else 1, room),
        "simd_sort": _Range(-(-count // 5) if count >= _MASKED_ROWS else 1, count - 1),
        "simd_mask": _Range(1, min((count - 1) // 5, budget // 10 - 1)),
    }.get(path, _Range(1, room))
    rows = draw_size(draw, *heights, [*_KEY_EDGES, count, chip.cores])

    # Tiles are sized by a search, so their edges are known only once a first shape has been planned.
    edges = edges_of(plan(Extents(rows, width, count)))
    if draw(st.booleans()):
        return Extents(rows, snapped(draw, width, widths.least, min(widths.most, 2 * width), edges), count)
    counts = _Range(count, min(room, 2 * count)) if rows < count else _Range(fewest, min(rows, room))
    return Extents(rows, width, snapped(draw, count, *counts, edges))


def _draw_indices(draw: st.DrawFn, count: int, rows: int, edges: list[int]) -> np.ndarray:
    if count == 0:
        return np.zeros(0)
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
    splits = (
        one_in(draw, 3 if request.valid else 2) and path in _SPLITTING_LIMITS and request.max_bytes >= _SPLITTING_BYTES
    )
    limits = draw(st.sampled_from(_SPLITTING_LIMITS[path] if splits else (_CHIP_LIMITS[path],)))
    chip = request.draw_chip(draw, **{"min_ub_bytes": MIN_UB_BYTES, **limits})
    ordered = path.startswith("deterministic")
    scalar = one_in(draw, 5) and not ordered
    deterministic = (draw(st.booleans()) and scalar) or ordered

    def plan(extents: Extents) -> Plan | None:
        var, indices, updates = extents.placeholders(dtype, index_dtype, scalar)
        return request.plan(chip, var=var, indices=indices, updates=updates, deterministic=deterministic)

    if path == "empty":
        extents = draw_empty(draw)
    elif splits:
        extents = _draw_split(draw, path, chip, dtype.itemsize, plan)
        assume(extents.indices * extents.width * dtype.itemsize <= 2 * request.max_bytes)
    else:
        extents = _draw_extents(draw, path, chip, dtype.itemsize, request.max_bytes, plan)
    edges = edges_of(plan(extents))
    index = _draw_indices(draw, extents.indices, extents.rows, edges).astype(index_dtype)
    if not request.valid:
        draw_strays(draw, index, extents.rows, edges)
    # Any duplicate may win, so among many different ones almost every value is right, and a wrong row hides.
    agreeing = draw(st.sampled_from((False, True, splits))) and not ordered
    var, index, updates = draw_operands(draw, extents, dtype, index, scalar, agreeing)
    arguments = {"var": var, "indices": index, "updates": updates, "deterministic": deterministic}
    return Case(request.operator, arguments, chip)
