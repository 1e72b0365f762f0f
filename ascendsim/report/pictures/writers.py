"""Which core, in which tile, last wrote each part of an output."""

import itertools

import numpy as np

from ..terminal import counted
from .canvas import BLUE, GREY, LEFT, PALE, RED, RIGHT, RULE, Canvas, Picture, Scale, remark, round_step
from .grid import MOST_CELLS, cell_edges, cells_of, fill_cells, ring_cells

_ODD_TILE = "#7fb0e6"
_MOST_LANES = 72
_MOST_NAMED = 12


def _tally(writers: np.ndarray, count: int, cells: int) -> np.ndarray:
    """Counts of elements by their tile's parity, their core plus one, and their cell. It works a cell at a time."""
    parts = (writers[start:stop] for start, stop in itertools.pairwise(cell_edges(len(writers), cells)))
    tallies = [np.bincount(2 * (it[:, 0] + 1) + (it[:, 1].clip(0) & 1), minlength=2 * (count + 1)) for it in parts]
    return np.reshape(tallies, (cells, count + 1, 2)).T


def _caption(tally: np.ndarray, culprits: np.ndarray, noun: str) -> str:
    totals, crowd = tally.sum(axis=(0, 2)), round(np.count_nonzero(tally[:, 1:].any(axis=0), axis=0).mean())
    authors = counted(int(np.count_nonzero(totals[1:])), noun)
    caption = f"The last writer of each of {counted(totals.sum(), 'element')}, on {authors}."
    if crowd > 2:
        caption += f" A stretch of {round(totals.sum() / tally.shape[2]):,} has about {crowd:,} writers."
    if totals[0]:
        caption += f" No {noun} wrote {totals[0]:,} of them."
    if culprits.size > _MOST_NAMED:
        caption += f" Those that differ come from {counted(culprits.size, noun)}."
    elif culprits.size:
        caption += f" Those that differ come from {noun}{'s' * (culprits.size > 1)} {', '.join(map(str, culprits))}."
    return caption


def draw_writers(output: int, shape: tuple[int, ...], writers: np.ndarray, marked: np.ndarray, cores: int) -> Picture:
    """`writers` has a (block, tile) for each flat position, and `marked` holds the positions that differ."""
    title, size = f"Who wrote output {output}", len(writers)
    if not size:
        return remark(title, "It is empty.")
    count = max(1, int(writers[:, 0].max()) + 1)
    noun, lanes, cells = "core" if count <= max(cores, 1) else "block", min(count, _MOST_LANES), min(size, MOST_CELLS)
    tally, marked = _tally(writers, count, cells), marked[marked < size]
    culprits = writers[marked, 0]
    canvas = Canvas(title, _caption(tally, np.unique(culprits[culprits >= 0]), noun))

    even, odd = np.add.reduceat(tally[:, 1:], cell_edges(count, lanes)[:-1], axis=1) > 0
    wrong = np.zeros((lanes + 1, cells), bool)  # the last lane is nobody's
    wrong[np.where(culprits < 0, lanes, cells_of(culprits, count, lanes)), cells_of(marked, size, cells)] = True
    across = Scale(0, size)
    down = Scale(0, count, canvas.top, canvas.top + lanes * max(3, min(20, 200 // lanes)))
    canvas.box(LEFT, down.low, RIGHT, down.high, PALE)
    for core in range(0, count, round_step(count * 18 / (down.high - down.low))):
        canvas.text(LEFT - 8, down(core + 0.5) + 4, f"{noun} {core}", "end", fill=GREY)
        canvas.line(LEFT - 4, down(core + 0.5), RIGHT, down(core + 0.5), stroke_width=0.5)
    shows_tiles = np.count_nonzero(odd & ~even) > np.count_nonzero(odd & even)
    layers = [(even | odd, BLUE, "in an even tile" if shows_tiles else "written")]
    layers += [(odd & ~even & shows_tiles, _ODD_TILE, "in an odd tile"), (wrong[:-1], RED, "differs")]
    for grid, colour, meaning in layers:
        fill_cells(canvas, grid, across, down, colour, meaning)
    ring_cells(canvas, wrong[:-1], across, down)

    bottom, unwritten = down.high, tally[:, :1].sum(axis=0) > 0
    untouched = ~(even | odd).any(axis=0, keepdims=True)
    if unwritten.any():
        nobody = Scale(0, 1, bottom + 6, bottom := bottom + 20)
        canvas.text(LEFT - 8, bottom - 3, f"no {noun}", "end", fill=GREY)
        fill_cells(canvas, unwritten, across, nobody, RULE, "some unwritten")
        fill_cells(canvas, untouched, across, nobody, GREY, "unwritten")
        fill_cells(canvas, wrong[-1:], across, nobody, RED, "unwritten and differs")
    has_rows = len(shape) > 1 and shape[0] > 1
    canvas.axis(Scale(0, shape[0]) if has_rows else across, bottom + 1, "row" if has_rows else "element")
    layers[-1] = wrong, RED, "differs"
    grey = unwritten & ~wrong[-1:]
    layers += [(grey & untouched, GREY, "unwritten"), (grey & ~untouched, RULE, "partly unwritten")]
    canvas.legend(bottom + 42, [(colour, meaning) for grid, colour, meaning in layers if grid.any()])
    return canvas.finish(bottom + 56)
