"""Millions of points as a grid of cells, of which a page can hold the outline."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .canvas import RED, Canvas, Scale

MOST_CELLS = 194  # across the page: four pixels each
_MOST_RINGS = 16


def cells_of(values: np.ndarray, extent: int, cells: int) -> np.ndarray:
    return values * cells // max(extent, 1)


def cell_edges(extent: int, cells: int) -> np.ndarray:
    """The first value of each cell, and then `extent`."""
    return -(-np.arange(cells + 1) * extent // cells)


def fill_cells(canvas: Canvas, grid: np.ndarray, across: Scale, down: Scale, colour: str, part: str) -> None:
    """One path for all the true cells, with neighbours in a row joined."""
    rows, edges = np.nonzero(np.diff(grid, axis=1, prepend=False, append=False))
    runs = zip(rows[::2].tolist(), edges[::2].tolist(), edges[1::2].tolist(), strict=True)
    stretch = (across.high - across.low) / grid.shape[1], 0, 0, (down.high - down.low) / grid.shape[0]
    transform = f"matrix({' '.join(f'{it:.4f}' for it in (*stretch, across.low, down.low))})"
    outline = "".join(f"M{start} {row}h{stop - start}v1H{start}z" for row, start, stop in runs)
    canvas.path([outline], fill=colour, transform=transform, shape_rendering="crispEdges", data_part=part)


def ring_cells(canvas: Canvas, grid: np.ndarray, across: Scale, down: Scale) -> None:
    """Point out the true cells that stand nearly alone, where they are few and small enough to miss."""
    width, height = (across.high - across.low) / grid.shape[1], (down.high - down.low) / grid.shape[0]
    lonely = grid & (sliding_window_view(np.pad(grid, 2), (5, 5)).sum(axis=(2, 3)) <= 2)
    if np.count_nonzero(lonely) <= _MOST_RINGS and max(width, height) < 10:
        for row, column in np.argwhere(lonely).tolist():
            x, y = across.low + width * (column + 0.5), down.low + height * (row + 0.5)
            canvas.add("circle", cx=x, cy=y, r=8, fill="none", stroke=RED, stroke_width=1.5)
