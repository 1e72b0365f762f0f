"""One core's instructions in program order, each in its pipe's column, with the waits and a hazard between them."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...findings import Finding
from ...results import Issued
from .canvas import (
    AMBER,
    BLUE,
    GREY,
    INK,
    LIGHT_RED,
    MONOSPACE,
    PALE,
    RED,
    TEAL,
    VIOLET,
    Canvas,
    Picture,
    remark,
    shortened,
)

_COLOURS = {"S": VIOLET, "MTE2": TEAL, "V": BLUE, "MTE3": AMBER}
_ROLES = {"S": "scalar", "MTE2": "copy in", "V": "vector", "MTE3": "copy out"}
_ORDERING = ("alloc", "enque", "deque", "free", "pipe_barrier", "sync_all")
_FIRST_LANE, _LANE, _SOURCE, _ROW = 46, 104, 474, 19
_MOST_ROWS, _CONTEXT = 36, 8


class _Row(NamedTuple):
    step: Issued
    repeats: int


def _shown(count: int, parties: Sequence[int]) -> list[int]:
    """The rows that fit: those about the parties, or else the first."""
    if parties and parties[-1] - parties[0] > _MOST_ROWS - _CONTEXT:
        return [at for party in parties for at in range(max(0, party - _CONTEXT), min(count, party + _CONTEXT))]
    end = min(count, parties[-1] + _CONTEXT // 2 if parties else _MOST_ROWS)
    return list(range(max(0, end - _MOST_ROWS), end))


def _waits(rows: Sequence[_Row]) -> Iterator[tuple[int, int]]:
    """Each wait's row, after that of the flag that it takes."""
    raised = {}
    for at, (step, _) in enumerate(rows):
        flag = step.source, step.target, step.event
        if step.flag == "set":
            raised[flag] = at
        elif flag in raised:
            yield raised.pop(flag), at


def _middle(pipe: str) -> float:
    return _FIRST_LANE + _LANE * (list(_COLOURS).index(pipe) + 0.5 if pipe in _COLOURS else len(_COLOURS) / 2)


def _arrow(canvas: Canvas, start: tuple[str, float], end: tuple[str, float], colour: str, **style: object) -> None:
    """From the side of one instruction to the side of a later one, along the gap between two columns."""
    source, target, half = _middle(start[0]), _middle(end[0]), _LANE / 2
    side = 1 if source >= target else -1
    leaves = source + (half - 7) * (side if source == target else -side)
    gap, tip = target + side * (half + 1.5), target + side * (half - 7)
    canvas.line(leaves, start[1], gap, start[1], gap, end[1], tip + side * 5, end[1], stroke=colour, **style)
    canvas.path(("M", tip, end[1], "l", side * 6, -3.5, "v7z"), fill=colour)


def _instruction(canvas: Canvas, row: _Row, y: float) -> None:
    step, x, marked = row.step, _middle(row.step.pipe), row.step.marked
    colour = RED if marked else _COLOURS.get(step.pipe, INK)
    orders = step.flag or step.name in _ORDERING
    half = 45 if step.pipe in _COLOURS else 2 * _LANE - 7
    name = f"{step.name} ×{row.repeats}" if row.repeats > 1 else step.name
    canvas.box(x - half, y - 7.5, x + half, y + 7.5, "white" if orders else colour, name, rx=3, stroke=colour)
    canvas.text(x, y + 3.5, shortened(name, 16), "middle", font_size=10, fill=colour if orders else "white")
    if step.location:
        file = str(step.location).rpartition(":")[0].removesuffix(".py")  # or a notebook's cell, as findings name it
        place = f"{shortened(file, 11)}:{step.location.line}"
        canvas.text(_SOURCE, y + 3.5, place, font_size=10, fill=GREY)
        source = shortened(step.location.source, 50)
        canvas.text(_SOURCE + 92, y + 3.5, source, font_size=10, font_family=MONOSPACE, fill=RED if marked else INK)


def draw_pipes(core: int, steps: Sequence[Issued], finding: Finding | None) -> Picture:
    title = f"The pipes of core {core}"
    rows = [_Row(step, len(list(alike))) for step, alike in itertools.groupby(steps)]
    if not rows:
        return remark(title, "It issued nothing to a pipe.")
    parties = [at for at, row in enumerate(rows) if row.step.marked]
    shown = _shown(len(rows), parties)
    caption = "Program order runs down. The pipes work at once; an arrow is a flag that makes one wait for another."
    if finding and parties:
        caption += f" In red: {finding.message}."
    canvas = Canvas(title, caption)

    top = canvas.top + 12
    heights = {at: top + _ROW * (place + 0.7 + (at - place > shown[0])) for place, at in enumerate(shown)}
    bottom = heights[shown[-1]] + _ROW * 0.7
    canvas.text(_FIRST_LANE - 8, top - 6, "tile", "end", fill=GREY)
    for pipe, colour in _COLOURS.items():
        canvas.box(_middle(pipe) - 48, top, _middle(pipe) + 48, bottom, PALE)
        canvas.text(_middle(pipe), top - 6, f"{pipe}: {_ROLES[pipe]}", "middle", fill=colour, font_weight=600)
    for at in parties:
        canvas.box(8, heights[at] - _ROW / 2, 872, heights[at] + _ROW / 2, LIGHT_RED, data_part="finding")
    for before, at in zip([None, *shown], shown, strict=False):
        if before is not None and at > before + 1:
            skipped = sum(row.repeats for row in rows[before + 1 : at])
            canvas.text(_SOURCE, heights[at] - _ROW + 3.5, f"… {skipped:,} more …", font_size=10, fill=GREY)
        if rows[at].step.tile >= 0 and (before is None or rows[before].step.tile != rows[at].step.tile):
            canvas.text(_FIRST_LANE - 8, heights[at] + 4, rows[at].step.tile, "end", fill=GREY)
        _instruction(canvas, rows[at], heights[at])

    def end(at: int) -> tuple[str, float]:
        return rows[at].step.pipe, heights[at]

    for first, second in _waits(rows):
        if first in heights and second in heights:
            _arrow(canvas, end(first), end(second), INK, data_part="wait")
    if len(parties) == 2:
        _arrow(canvas, end(parties[0]), end(parties[1]), RED, stroke_width=1.6, stroke_dasharray="4 3")
    if shown[-1] < len(rows) - 1:
        canvas.text(_SOURCE, (bottom := bottom + 10), "… and so on", font_size=10, fill=GREY)
    return canvas.finish(bottom + 12)
