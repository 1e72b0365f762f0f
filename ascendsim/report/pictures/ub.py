"""The layout of one core's Unified Buffer, and of the cube unit's memories."""

from collections.abc import Sequence

from ...results import Buffer, Layout
from ..terminal import counted
from .canvas import BLUE, GREY, INK, LIGHT_RED, PALE, RED, TEAL, Canvas, Picture, Scale, remark, shortened

_MOST_ROWS = 32
_ROW = 18
_BARS = 300, 860


def _overview(canvas: Canvas, top: float, end: int, layout: Layout) -> float:
    """The whole memory, over an enlargement of the part that is in use."""
    scale = Scale(0, layout.capacity, *_BARS)
    canvas.text(288, top + 10, f"the whole {layout.memory}", "end", fill=GREY)
    canvas.box(scale.low, top, scale.high, top + 12, PALE)
    canvas.box(scale.low, top, scale(end), top + 12, BLUE)
    canvas.path(("M", scale.low, top + 12, "H", scale(end), "L", scale.high, top + 38, "H", scale.low, "Z"), fill=PALE)
    return top + 40


def _end_of(layout: Layout) -> int:
    return max(offset + size for _, offset, size in layout.buffers)


def _summary(layout: Layout) -> str:
    end, capacity = _end_of(layout), layout.capacity
    verdict = f"which is {end - capacity:,} too many" if end > capacity else f"or {end / capacity:.1%}"
    return f"{counted(len(layout.buffers), 'buffer')}: {end:,} of {capacity:,} bytes, {verdict}."


def _draw_memory(canvas: Canvas, top: float, layout: Layout) -> float:
    """Returns where it ends."""
    buffers, capacity, end = list(layout.buffers), layout.capacity, _end_of(layout)
    if len(buffers) > _MOST_ROWS:
        start = buffers[_MOST_ROWS - 1].offset
        buffers[_MOST_ROWS - 1 :] = [Buffer(f"{len(buffers) - _MOST_ROWS + 1:,} more", start, end - start)]

    enlarged = 2 * end < capacity
    scale = Scale(0, end if enlarged else max(end, capacity), *_BARS)
    top = _overview(canvas, top, end, layout) if enlarged else top + 10
    bottom = top + _ROW * len(buffers) + 2
    for x, heading in ((220, "offset"), (288, "bytes")):
        canvas.text(x, top - 5, heading, "end", fill=GREY)
    canvas.box(scale.low, top, scale.high, bottom, PALE)
    if end > capacity:
        canvas.box(scale(capacity), top, scale.high, bottom, LIGHT_RED)
    names = list(dict.fromkeys(name for name, _, _ in buffers))
    for row, (name, offset, size) in enumerate(buffers):
        y, outside = top + _ROW * row, offset + size > capacity
        canvas.text(16, y + 14, shortened(name, 20), fill=RED if outside else INK)
        canvas.text(220, y + 14, f"{offset:,}", "end", fill=GREY)
        canvas.text(288, y + 14, f"{size:,}", "end")
        colour, tip = RED if outside else (BLUE, TEAL)[names.index(name) % 2], f"{name}: {size:,} bytes"
        part = "outside" if outside else "inside"
        canvas.box(scale(offset), y + 4, scale(offset + size), y + _ROW - 2, colour, tip, data_part=part)
    if not enlarged:
        canvas.line(scale(capacity), top - 3, scale(capacity), bottom, stroke=INK)
        canvas.text(max(scale(capacity), scale.low + 90), top - 6, f"end of the {layout.memory}", "end", fill=GREY)
    canvas.axis(scale, bottom, "")
    return bottom + 30


def draw_ub(core: int, layouts: Sequence[Layout]) -> Picture:
    if not layouts:
        return remark(f"The UB of core {core}", "The kernel places no buffer in it.")
    if len(layouts) == 1:
        canvas = Canvas(f"The {layouts[0].memory} of core {core}", _summary(layouts[0]))
        return canvas.finish(_draw_memory(canvas, canvas.top, layouts[0]))
    caption = " ".join(f"{it.memory} has {_summary(it)}" for it in layouts)
    canvas = Canvas(f"The local memories of core {core}", caption)
    top: float = canvas.top
    for layout in layouts:
        canvas.text(16, top + 12, layout.memory, font_weight=600)
        top = _draw_memory(canvas, top + 8, layout) + 6
    return canvas.finish(top)
