"""Where in an output the wrong elements lie."""

import math

import numpy as np

from ...judging.wording import index_in, spelled_index
from ..terminal import counted
from .canvas import GREY, LEFT, PALE, RED, RIGHT, Canvas, Picture, Scale, remark
from .grid import MOST_CELLS, cell_edges, cells_of, fill_cells, ring_cells

_SOME = "#f08c8c"
_MOST_CELLS_DOWN = 32


def draw_mismatch(output: int, shape: tuple[int, ...], positions: np.ndarray, against: str) -> Picture:
    """`positions` are flat and ascending. They go past `shape` if the two arrays' lengths differ."""
    title = f"Where output {output} differs from the {against}"
    if not positions.size:
        return remark(title, "No element differs.")
    first, last = int(positions[0]), int(positions[-1])
    size = max(math.prod(shape), last + 1)
    width = math.prod(shape[1:]) if size == math.prod(shape) else 1
    height, (rows, columns) = size // width, np.divmod(positions, width)
    caption = f"{positions.size:,} of {counted(size, 'element')}: "
    start, end = (spelled_index(index_in(shape, it)) for it in (first, last))
    caption += f"the one at {start}" if first == last else f"the first is at {start} and the last at {end}"
    if width > 1:
        count = 1 + int(np.count_nonzero(np.diff(rows)))
        caption += f", in {count:,} rows from {rows[0]:,} to {rows[-1]:,}" if count > 1 else f", in row {rows[0]:,}"
        caption += f" and columns {columns.min():,} to {columns.max():,}"
    canvas = Canvas(title, f"{caption}.")

    cells = min(width, _MOST_CELLS_DOWN), min(height, MOST_CELLS)
    cell = cells_of(columns, width, cells[0]), cells_of(rows, height, cells[1])
    counts = np.bincount(np.ravel_multi_index(cell, cells), minlength=math.prod(cells)).reshape(cells)
    full = counts == np.outer(np.diff(cell_edges(width, cells[0])), np.diff(cell_edges(height, cells[1])))
    across, down = Scale(0, height), Scale(0, width, canvas.top, canvas.top + (30 if width == 1 else 128))
    canvas.box(LEFT, down.low, RIGHT, down.high, PALE)
    fill_cells(canvas, (counts > 0) & ~full, across, down, _SOME, "some differ")
    fill_cells(canvas, full, across, down, RED, "all differ")
    ring_cells(canvas, counts > 0, across, down)
    if width > 1:
        canvas.text(LEFT - 8, down.low + 10, "column 0", "end", fill=GREY)
        canvas.text(LEFT - 8, down.high - 1, f"{width - 1:,}", "end", fill=GREY)
    canvas.axis(across, down.high + 1, "row" if width > 1 else "element")
    canvas.legend(down.high + 42, [(RED, "all differ"), (_SOME, "some differ"), (PALE, "none differs")])
    return canvas.finish(down.high + 56)
