"""One core's instructions in program order, each in its pipe's column, with the waits and a hazard between them."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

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
    WIDTH,
    Canvas,
    Picture,
    remark,
    shortened,
)
from .loops import Loop, Row, fold

# Those that a run uses are drawn in this order, which data flows in. Any other follows them, in grey.
_STYLES = {
    "S": ("scalar", VIOLET),
    "MTE2": ("copy in", TEAL),
    "MTE1": ("feed cube", "#3d7f2e"),
    "M": ("cube", "#a8397f"),
    "FIX": ("cube out", "#7a5a3a"),
    "V": ("vector", BLUE),
    "MTE3": ("copy out", AMBER),
}
_EVERY_PIPE = "ALL"
_FIRST_LANE, _WIDEST_LANE, _ALL_LANES, _ROW = 58, 104, 470, 19
_BRACKETS, _PLACE = 46, 96  # pixels beside the lanes, for the loops and for a file's name
_SMALL_LETTER, _CODE_LETTER = 6.3, 6.1
_MOST_ROWS, _CONTEXT = 36, 8


def _shown(count: int, parties: Sequence[int]) -> list[int]:
    """The rows that fit the picture: those around the two instructions at fault, or else the first ones."""
    if parties and parties[-1] - parties[0] > _MOST_ROWS - _CONTEXT:
        return [at for party in parties for at in range(max(0, party - _CONTEXT), min(count, party + _CONTEXT))]
    end = min(count, parties[-1] + _CONTEXT // 2 if parties else _MOST_ROWS)
    return list(range(max(0, end - _MOST_ROWS), end))


def _waits(steps: Sequence[Issued]) -> Iterator[tuple[int, int]]:
    """The positions of each flag's set and of the wait that takes it."""
    raised = {}
    for at, step in enumerate(steps):
        flag = step.source, step.target, step.event
        if step.flag == "set":
            raised[flag] = at
        elif flag in raised:
            yield raised.pop(flag), at


def _orders_pipes(step: Issued) -> bool:
    """Whether it moves no data. A name is spelled as its kernel's language spells it."""
    name = step.name.lower().replace("_", "")
    return bool(step.flag) or any(it in name for it in ("alloc", "enque", "deque", "free", "barrier", "syncall"))


class _Lanes:
    """A column for each pipe in use, and then the source."""

    def __init__(self, canvas: Canvas, steps: Sequence[Issued]) -> None:
        used = dict.fromkeys(step.pipe for step in steps if step.pipe != _EVERY_PIPE)
        self.canvas, self.pipes = canvas, [it for it in _STYLES | used if it in used] or [_EVERY_PIPE]
        self.width = min(_WIDEST_LANE, _ALL_LANES / len(self.pipes))
        self.right = _FIRST_LANE + self.width * len(self.pipes)
        self.source = self.right + _BRACKETS + 10

    def middle(self, pipe: str) -> float:
        return _FIRST_LANE + self.width * (self.pipes.index(pipe) + 0.5 if pipe in self.pipes else len(self.pipes) / 2)

    def columns(self, top: float, bottom: float) -> None:
        for pipe in self.pipes:
            (role, colour), x, half = _STYLES.get(pipe, ("", GREY)), self.middle(pipe), self.width / 2 - 4
            self.canvas.box(x - half, top, x + half, bottom, PALE, data_part="pipe")
            self.canvas.text(x, top - 19, shortened(pipe, 8), "middle", fill=colour, font_weight=600)
            self.canvas.text(x, top - 5, role, "middle", fill=colour, font_size=11)

    def arrow(self, start: tuple[str, float], end: tuple[str, float], colour: str, **style: object) -> None:
        """From the side of one instruction to the side of a later one, along the gap between two columns."""
        source, target, half = self.middle(start[0]), self.middle(end[0]), self.width / 2
        side = 1 if source >= target else -1
        leaves = source + (half - 7) * (side if source == target else -side)
        gap, tip = target + side * (half + 1.5), target + side * (half - 7)
        self.canvas.line(leaves, start[1], gap, start[1], gap, end[1], tip + side * 5, end[1], stroke=colour, **style)
        self.canvas.path(("M", tip, end[1], "l", side * 6, -3.5, "v7z"), fill=colour)

    def instruction(self, step: Issued, repeats: int, y: float) -> None:
        canvas, x, orders = self.canvas, self.middle(step.pipe), _orders_pipes(step)
        colour = RED if step.marked else _STYLES.get(step.pipe, ("", GREY))[1]
        half = self.width * (1 if step.pipe in self.pipes else len(self.pipes)) / 2 - 7
        canvas.box(x - half, y - 7.5, x + half, y + 7.5, "white" if orders else colour, step.name, rx=3, stroke=colour)
        name = shortened(step.name, int(2 * half / _SMALL_LETTER))
        canvas.text(x, y + 3.5, name, "middle", font_size=10, fill=colour if orders else "white")
        if repeats > 1:
            canvas.text(self.source - 6, y + 3.5, f"×{repeats:,}", "end", font_size=10, data_part="repeats")
        if step.location:
            file = str(step.location).rpartition(":")[0].removesuffix(".py")  # or a notebook's cell
            file = shortened(file[::-1], 11)[::-1]  # a project's files all start with the operator's name
            canvas.text(self.source, y + 3.5, f"{file}:{step.location.line}", font_size=10, fill=GREY)
            source = shortened(step.location.source, int((WIDTH - self.source - _PLACE - 4) / _CODE_LETTER))
            style = {"font_size": 10, "font_family": MONOSPACE, "fill": RED if step.marked else INK}
            canvas.text(self.source + _PLACE, y + 3.5, source, **style)  # type: ignore[arg-type]

    def bracket(self, loop: Loop, depth: int, top: float, bottom: float, y: float) -> None:
        x = self.right + 4 + 4 * (2 - min(depth, 2))
        self.canvas.line(x - 4, top - 6, x, top - 6, x, bottom + 6, x - 4, bottom + 6, stroke=INK, data_part="loop")
        self.canvas.text(x + 3, y + 3.5, f"×{loop.turns:,}", font_size=10, font_weight=600, data_part="turns")


def _draw_loops(lanes: _Lanes, rows: Sequence[Row], heights: Mapping[int, float]) -> None:
    labelled = {heights[row.at] for row in rows if row.repeats > 1}
    for depth in reversed(range(max(len(row.loops) for row in rows))):
        for loop, members in itertools.groupby(rows, key=lambda row: row.loops[depth : depth + 1]):
            levels = [heights[row.at] for row in members]
            if loop:
                labelled.add(y := next((it for it in levels if it not in labelled), levels[-1] + _ROW / 2))
                lanes.bracket(loop[0], depth, levels[0], levels[-1], y)


def _tiles(steps: Sequence[Issued], row: Row) -> str:
    """The tile of a row or, within a loop over tiles, those of the loop."""
    first, last = (row.loops[0].first, row.loops[0].last) if row.loops else (row.at, row.at + row.repeats - 1)
    low, high = max(steps[first].tile, 0), steps[last].tile
    return "" if high < 0 else str(high) if high <= low else f"{low}–{high}"


def draw_pipes(core: int, steps: Sequence[Issued], in_red: str | None) -> Picture | None:
    """`in_red` says what the marked steps are. There is no picture if the core issued nothing."""
    if not steps:
        return None
    folded = fold(steps)
    parties = [at for at, row in enumerate(folded) if steps[row.at].marked]
    shown = _shown(len(folded), parties)
    rows = [folded[at] for at in shown]
    caption = "Program order runs down. The pipes work at once; an arrow is a flag that makes one wait for another."
    caption += " A bracket is a loop, drawn once." * any(row.loops for row in rows)
    canvas = Canvas(_title(core), caption + (f" In red: {in_red}." if in_red and parties else ""))
    lanes, top = _Lanes(canvas, steps), canvas.top + 26
    heights = {folded[at].at: top + _ROW * (place + 0.7 + (at - place > shown[0])) for place, at in enumerate(shown)}
    bottom = heights[rows[-1].at] + _ROW * 0.7

    canvas.text(_FIRST_LANE - 4, top - 5, "tile", "end", fill=GREY)
    lanes.columns(top, bottom)
    marked = [folded[at].at for at in parties]
    for at in marked:
        canvas.box(8, heights[at] - _ROW / 2, WIDTH - 8, heights[at] + _ROW / 2, LIGHT_RED, data_part="finding")
    for before, at in itertools.pairwise(shown):
        if at > before + 1:
            skipped = f"… {folded[at].at - folded[before + 1].at:,} more …"
            canvas.text(lanes.source, heights[folded[at].at] - _ROW + 3.5, skipped, font_size=10, fill=GREY)
    for tiles, alike in itertools.groupby(rows, key=lambda row: _tiles(steps, row)):
        canvas.text(_FIRST_LANE - 4, heights[next(alike).at] + 4, tiles, "end", fill=GREY, font_size=10)
    for row in rows:
        lanes.instruction(steps[row.at], row.repeats, heights[row.at])
    _draw_loops(lanes, rows, heights)

    def end(at: int) -> tuple[str, float]:
        return steps[at].pipe, heights[at]

    for first, second in _waits(steps):
        if first in heights and second in heights:
            lanes.arrow(end(first), end(second), INK, data_part="wait")
    if len(marked) == 2:
        lanes.arrow(end(marked[0]), end(marked[1]), RED, stroke_width=1.6, stroke_dasharray="4 3")
    if shown[-1] < len(folded) - 1:
        canvas.text(lanes.source, (bottom := bottom + 10), "… and so on", font_size=10, fill=GREY)
    return canvas.finish(bottom + 12)


def _title(core: int) -> str:
    return f"The pipes of core {core}"


def no_pipes(core: int) -> Picture:
    return remark(_title(core), "It issued nothing to a pipe.")
