"""When each pipe of a core works, and when it is held up."""

from collections.abc import Sequence

from ...profiles import Profile, Span
from ...simulator.target.pipes import PIPE_NAMES
from .canvas import AMBER, BLUE, GREY, LEFT, LETTER, PALE, RIGHT, TEAL, VIOLET, Canvas, Picture, Scale, remark

_MOST_SPANS = 120  # a few tiles, which is what shows whether pipes overlap
_ROW, _BAR, _WAIT = 34, 20, 6
_NANOSECONDS = 1000
_COLOURS = dict(zip(PIPE_NAMES, (GREY, BLUE, TEAL, AMBER, *[VIOLET] * len(PIPE_NAMES)), strict=False))


def pipes_of(spans: Sequence[Span]) -> list[str]:
    """In the order of their first work, which is the order in which a tile passes through them."""
    return list(dict.fromkeys(it.pipe for it in sorted(spans, key=lambda it: it.waits_for is not None)))


def label_of(span: Span) -> str:
    awaited = "everything" if span.waits_for == "ALL" else span.waits_for
    return f"{span.instruction} waits for {awaited}" if awaited else span.instruction


def draw_timeline(profile: Profile) -> Picture:
    timeline = profile.timeline
    title, spans = f"Estimated timeline of core {timeline.core}", timeline.spans[:_MOST_SPANS]
    if not spans:
        return remark(title, "No pipe of this core has any work that the simulator can see.")
    caption = "A bar is an instruction. A thin bar is a wait, in the colour of the pipe that is waited for."
    if len(spans) < len(timeline.spans):
        rest = f"the first {len(timeline.spans):,}" if timeline.is_capped else f"all {len(timeline.spans):,}"
        caption += f" These are the first {len(spans)} spans; the Perfetto trace has {rest}."
    caption += " The times are a model's." if profile.microseconds else " Trust the order, and not the lengths."
    canvas, pipes = Canvas(title, caption), pipes_of(spans)
    scale = Scale(0, round(max(it.end for it in spans) * _NANOSECONDS) + 1)
    tops = {pipe: canvas.top + _ROW * row for row, pipe in enumerate(pipes)}
    for pipe, top in tops.items():
        canvas.box(LEFT, top, RIGHT, top + _BAR, PALE)
        canvas.text(LEFT - 14, top + 14, pipe, "end", fill=_COLOURS[pipe], font_weight=600)
    for span in spans:
        left, right, top = scale(span.start * _NANOSECONDS), scale(span.end * _NANOSECONDS), tops[span.pipe]
        tip = label_of(span) + (f", {span.location}" if span.location else "")
        inset, colour = (_BAR - _WAIT) / 2 if span.waits_for else 0, _COLOURS[span.waits_for or span.pipe]
        canvas.box(left, top + inset, right - 0.6, top + _BAR - inset, colour, tip, opacity=0.5 if inset else 1)
        if not inset and right - left > LETTER * len(span.instruction):
            canvas.text((left + right) / 2, top + 14, span.instruction, "middle", fill="white", font_size=11)
    bottom = canvas.top + _ROW * len(pipes)
    canvas.axis(scale, bottom - 6, "ns")
    return canvas.finish(bottom + 22)
