"""The load on each core."""

from rich.filesize import decimal

from ...results import Run
from ..terminal import counted
from .canvas import AMBER, BLUE, GREY, LEFT, RIGHT, TEAL, Canvas, Picture, Scale, remark, round_step

_TITLE = "Load on each core"
_CHARTS = (
    ("instructions", BLUE, "{:,}".format),
    ("copied in from global memory", TEAL, decimal),
    ("copied out to global memory", AMBER, decimal),
)
_HEIGHT = 44


def draw_load(run: Run) -> Picture:
    if not run.loads:
        return remark(_TITLE, "No core ran.")
    work, cores = [load.instructions for load in run.loads], run.plan.chip.cores if run.plan.chip else len(run.loads)
    busy = sum(map(bool, work))
    caption = f"{busy} of {counted(cores, 'core')} ran."
    if busy and round(max(work) * busy / sum(work), 2) > 1:
        caption += f" The busiest, core {work.index(max(work))}, ran {max(work) * busy / sum(work):.2f} times the mean."
    canvas = Canvas(_TITLE, f"{caption} These are counts, not times.")

    scale, base = Scale(0, cores), canvas.top - 10
    for (name, colour, spell), values in zip(_CHARTS, zip(*run.loads, strict=True), strict=True):
        if not (most := max(values)):
            continue
        base += _HEIGHT + 26
        canvas.text(LEFT, base - _HEIGHT - 6, name, fill=colour)
        canvas.text(LEFT - 8, base - _HEIGHT + 9, spell(most), "end", fill=GREY, font_size=11)
        canvas.line(LEFT, base - _HEIGHT, RIGHT, base - _HEIGHT, stroke_dasharray="2 3")
        canvas.line(LEFT, base, RIGHT, base)
        for core, value in enumerate(values):
            if value:
                top = base - _HEIGHT * value / most
                canvas.box(scale(core + 0.1), top, scale(core + 0.9), base, colour, f"core {core}: {spell(value)}")
    canvas.text(LEFT - 14, base + 16, "core", "end", fill=GREY)
    for core in range(0, cores, round_step(cores / 20)):
        canvas.text(scale(core + 0.5), base + 16, core, "middle", fill=GREY)
    return canvas.finish(base + 28)
