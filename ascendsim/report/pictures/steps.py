"""How one element was made: its steps on each core, and the values that cores hand to one another."""

import itertools

from ...explanations import Explanation, Step
from ..terminal import counted
from .canvas import AMBER, BLUE, GREY, INK, LEFT, PALE, RIGHT, RULE, Canvas, Picture, Scale, round_step

_MOST_ARROWS = 128
_MOST_LANES = 128
_MOVES = ("copy", "take")
_KINDS = ((GREY, "a move"), (BLUE, "an exact step"), (AMBER, "a step that rounds"))


def _kind(step: Step) -> int:
    return 2 if step.error else int(step.operation not in _MOVES)


def draw_steps(explanation: Explanation) -> Picture:
    steps = explanation.steps
    drawn = [at for at, step in enumerate(steps) if step.operation not in ("input", "constant")] or [len(steps) - 1]
    cores = sorted({steps[at].core for at in drawn}, key=lambda core: -1 if core is None else core)
    errors = [step.error for step in steps if step.error]
    caption = f"{counted(len(drawn), 'step')}, in the order that they ran, with a line from each to those that use it."
    if errors:
        caption += f" {len(errors):,} of them round, by at most {max(map(abs, errors)):.3g}."
    canvas = Canvas(f"How {str(explanation).partition(' = ')[0]} became {explanation.value!s}", caption)

    lanes = min(len(cores), _MOST_LANES)
    pitch = max(4, min(26, 300 // lanes))
    across = Scale(0, len(drawn), LEFT + 8, RIGHT - 8)
    lane = {core: canvas.top + pitch * (at * lanes // len(cores) + 0.5) for at, core in enumerate(cores)}
    places = {at: (float(round(across(place + 0.5))), lane[steps[at].core]) for place, at in enumerate(drawn)}
    bottom = canvas.top + pitch * lanes
    canvas.box(LEFT, canvas.top, RIGHT, bottom, PALE)
    for core in cores[:: round_step(16 * len(cores) / (pitch * lanes))]:
        canvas.text(LEFT - 8, lane[core] + 4, "host" if core is None else f"core {core}", "end", fill=GREY)
        canvas.line(LEFT - 4, lane[core], RIGHT, lane[core], stroke=RULE, stroke_width=0.5)

    links = dict.fromkeys(
        (places[source], places[at]) for at in drawn for source in steps[at].sources if source in places
    )
    along = [(start, end) for start, end in links if start[1] == end[1] and start != end]
    between = [(start, end) for start, end in links if start[1] != end[1]]
    canvas.path((f"M{start[0]:.0f} {start[1]:g}H{end[0]:.0f}" for start, end in along[: _MOST_LANES * 16]), stroke=BLUE)
    for start, end in between[:: len(between) // _MOST_ARROWS + 1]:
        # It meets both lanes at an angle, or it would seem to join the steps that it passes.
        middle = (start[1] + end[1]) / 2
        curve = "M", *start, "C", start[0], middle, end[0], middle, *end
        canvas.path(curve, stroke=INK, stroke_width=min(1.0, pitch / 12), fill="none", data_part="handed on")

    # Where steps share a pixel, one that rounds is on top.
    dots = sorted({(_kind(steps[at]), *places[at]) for at in drawn})
    size = max(3, min(9, pitch - 1, (RIGHT - LEFT) // len(drawn) - 2))
    for kind, alike in itertools.groupby(dots, key=lambda dot: dot[0]):
        outline = (f"M{x:g} {y:g}h0" for _, x, y in alike)
        colour, meaning = _KINDS[kind]
        canvas.path(outline, stroke=colour, stroke_width=size, stroke_linecap="round", data_part=meaning)
    legend = [_KINDS[kind] for kind in sorted({dot[0] for dot in dots})]
    canvas.legend(bottom + 22, legend)
    return canvas.finish(bottom + 36)
