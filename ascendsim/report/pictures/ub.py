"""The layout of one core's Unified Buffer."""

from ...results import Buffer, Layout
from ..terminal import counted
from .canvas import BLUE, GREY, INK, LIGHT_RED, PALE, RED, TEAL, Canvas, Picture, Scale, remark, shortened

_MOST_ROWS = 32
_ROW = 18
_BARS = 300, 860


def _overview(canvas: Canvas, end: int, capacity: int) -> float:
    """The whole UB, over an enlargement of the part that is in use."""
    scale, top = Scale(0, capacity, *_BARS), canvas.top
    canvas.text(288, top + 10, "the whole UB", "end", fill=GREY)
    canvas.box(scale.low, top, scale.high, top + 12, PALE)
    canvas.box(scale.low, top, scale(end), top + 12, BLUE)
    canvas.path(("M", scale.low, top + 12, "H", scale(end), "L", scale.high, top + 38, "H", scale.low, "Z"), fill=PALE)
    return top + 40


def draw_ub(core: int, layout: Layout) -> Picture:
    title, buffers, capacity = f"The UB of core {core}", [it for it in layout.buffers if it.bytes], layout.capacity
    if not buffers:
        return remark(title, "The kernel places no buffer in it.")
    end = max(offset + size for _, offset, size in buffers)
    verdict = f"which is {end - capacity:,} too many" if end > capacity else f"or {end / capacity:.1%}"
    canvas = Canvas(title, f"{counted(len(buffers), 'buffer')}: {end:,} of {capacity:,} bytes, {verdict}.")
    if len(buffers) > _MOST_ROWS:
        start = buffers[_MOST_ROWS - 1].offset
        buffers[_MOST_ROWS - 1 :] = [Buffer(f"{len(buffers) - _MOST_ROWS + 1:,} more", start, end - start)]

    enlarged = 2 * end < capacity
    scale = Scale(0, end if enlarged else max(end, capacity), *_BARS)
    top = _overview(canvas, end, capacity) if enlarged else canvas.top + 10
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
        canvas.text(max(scale(capacity), scale.low + 90), top - 6, "end of the UB", "end", fill=GREY)
    canvas.axis(scale, bottom, "")
    return canvas.finish(bottom + 30)
