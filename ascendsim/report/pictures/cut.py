"""How the input is cut over cores, and how some of them cut their shares into tiles."""

import itertools
from collections.abc import Iterable

from ...results import Plan
from ...simulator.kernels.cuts import Cut, Share
from ...simulator.kernels.integers import ceil_div
from ..cuts import cut_of, describe_cut, describe_share, extent
from ..terminal import counted
from .canvas import (
    AMBER,
    BLUE,
    GREY,
    INK,
    LEFT,
    LETTER,
    LIGHT_BLUE,
    PALE,
    RIGHT,
    TEAL,
    Canvas,
    Picture,
    Scale,
    round_step,
    shortened,
)

_TITLE = "How the input is cut"
_SHADES = (LIGHT_BLUE, "#d3e3f6")
_TILE_SHADE = "#c9ebe4"
_FINEST = 3  # pixels between two lines
_GAP = 30


def _edges(stretch: range, scale: Scale) -> list[float]:
    """The inner edges of the tiles, thinned out where they would run together."""
    every = ceil_div(_FINEST * extent(stretch), int(scale.high - scale.low) * stretch.step)
    return [scale(it) for it in stretch[every::every]]


def _funnel(canvas: Canvas, y: float, above: tuple[float, float], below: tuple[float, float]) -> None:
    canvas.path(("M", above[0], y, above[1], y, below[1], y + _GAP, below[0], y + _GAP, "Z"), fill=PALE)


def _turns(canvas: Canvas, cut: Cut, top: float) -> float:
    scale, bottom = Scale(0, cut.rows), top + 24
    canvas.text(LEFT - 14, top + 16, "turns", "end", fill=GREY)
    canvas.box(LEFT, top, RIGHT, bottom, _SHADES[1])
    for x in _edges(range(0, cut.rows, cut.turn), scale):
        canvas.line(x, top, x, bottom, stroke="white")
    canvas.box(LEFT, top, scale(cut.turn), bottom, BLUE, f"turn 0: {counted(cut.turn, 'element')}")
    _funnel(canvas, bottom, (LEFT, scale(cut.turn)), (LEFT, RIGHT))
    return bottom + _GAP


def _bands(stretches: Iterable[range], scale: Scale) -> dict[int, tuple[int, float, float]]:
    """For each start, its band's number and ends. A band ends where the next starts, even if its stretch goes on."""
    stops = {it.start: it.stop for it in stretches}
    edges = itertools.pairwise([*sorted(stops), max(stops.values())])
    return {start: (at, scale(start), scale(stop)) for at, (start, stop) in enumerate(edges)}


def _cores(canvas: Canvas, cut: Cut, across: Scale, down: Scale) -> None:
    rows, columns = _bands((it.rows for it in cut.shares), across), _bands((it.columns for it in cut.shares), down)
    room, labels = LETTER * len(str(len(cut.shares))) + 5, []
    for core, share in enumerate(cut.shares):
        (row, left, right), (column, top, bottom) = rows[share.rows.start], columns[share.columns.start]
        tip = f"core {core}: {'; '.join(describe_share(cut, share))}"
        canvas.box(left, top, right, bottom, _SHADES[(row + column) % 2], tip)
        if row % round_step(room * len(rows) / (RIGHT - LEFT)) == 0:
            if column % round_step(13 * len(columns) / (down.high - down.low)) == 0:
                labels.append(((left + right) / 2, (top + bottom) / 2 + 4, core))
    for x, y, core in labels:
        canvas.text(
            min(max(x, LEFT + 7), RIGHT - room / 2),
            max(y, down.low + 9),
            core,
            "middle",
            font_size=10,
            pointer_events="none",
        )
    for share in cut.shares:
        if across(share.rows.stop) > (edge := rows[share.rows.start][2]):
            canvas.box(edge, down.low - 5, across(share.rows.stop), down.low - 1, AMBER, "the cores overlap here")


def _tiles(canvas: Canvas, cut: Cut, core: int, share: Share, low: float, high: float, top: float) -> None:
    bottom = top + (28 if cut.columns == 1 else 56)
    across = Scale(share.rows.start, share.rows.stop, low, high)
    canvas.box(low, top, high, bottom, _TILE_SHADE, stroke=TEAL)
    lines = [f"M{x:.1f} {top:g}V{bottom:g}" for x in _edges(share.rows, across)]
    down = Scale(share.columns.start, share.columns.stop, top, bottom)
    lines += [f"M{low:g} {y:.1f}H{high:g}" for y in _edges(share.columns, down)]
    canvas.path(lines, stroke=TEAL, stroke_width=0.7)
    place = f"{share.rows.start:,} to {share.rows.stop - 1:,}"
    if cut.columns > 1:
        place = f"rows {place}, columns {share.columns.start:,} to {share.columns.stop - 1:,}"
    for at, line in enumerate([f"core {core}: {place}", *describe_share(cut, share)]):
        canvas.text(low, bottom + 16 + 15 * at, line, fill=GREY if at else INK)


def _cores_in_use(plan: Plan) -> Picture:
    """For a user's operator, whose tiling we cannot interpret, it shows only which cores are in use."""
    cores = plan.chip.cores if plan.chip else plan.cores_used
    canvas = Canvas(
        "Cores in use", f"{shortened(plan.operator, 60)} uses {plan.cores_used} of {counted(cores, 'core')}."
    )
    scale, top = Scale(0, cores), canvas.top
    for core in range(cores):
        fill = _SHADES[0] if core < plan.cores_used else PALE
        canvas.box(scale(core), top, scale(core + 0.9), top + 22, fill, f"core {core}")
    canvas.axis(scale, top + 26, "core")
    return canvas.finish(top + 56)


def draw_cut(plan: Plan, at_fault: int | None = None) -> Picture:
    """It enlarges the share of the core `at_fault`, or else those of the first core and the last."""
    cut = cut_of(plan)
    if cut is None:
        return _cores_in_use(plan)
    canvas = Canvas(_TITLE, describe_cut(cut))
    top = _turns(canvas, cut, canvas.top) if cut.turn < cut.rows else canvas.top
    strips = len({share.columns.start for share in cut.shares})
    across = Scale(0, cut.turn)
    down = Scale(0, cut.columns, top, top + (34 if cut.columns == 1 else min(max(13 * strips, 64), 220)))
    _cores(canvas, cut, across, down)
    if cut.columns > 1:
        canvas.text(LEFT - 14, down.low + 10, "column 0", "end", fill=GREY, font_size=10)
        canvas.text(LEFT - 14, down.high - 2, f"{cut.columns - 1:,}", "end", fill=GREY, font_size=10)
    canvas.text(LEFT - 14, (down.low + down.high) / 2 + 4, "cores", "end", fill=GREY)

    middle, last = (LEFT + RIGHT) / 2, len(cut.shares) - 1
    ends = {0: (LEFT, middle - 12), last: (middle + 12, RIGHT)} if last else {0: (LEFT, RIGHT)}
    ends = {at_fault: (LEFT, RIGHT)} if at_fault is not None and at_fault <= last else ends
    below = down.high + 22
    for core, (low, high) in ends.items():
        share = cut.shares[core]
        above = across(share.rows.start), across(share.rows.stop)
        canvas.box(above[0], down(share.columns.start), above[1], down(share.columns.stop), "none", stroke=TEAL)
        _funnel(canvas, below, (low, high) if extent(share.rows) == cut.turn else above, (low, high))
        _tiles(canvas, cut, core, share, low, high, below + _GAP)
    canvas.axis(across, down.high + 1, "element" if cut.columns == 1 else "row")
    canvas.text(LEFT - 14, below + _GAP + 18, "tiles", "end", fill=GREY)
    return canvas.finish(below + _GAP + (72 if cut.columns == 1 else 116))
