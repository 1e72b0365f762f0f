"""The elements that went into one sum of a matrix product."""

import numpy as np

from ..access.products import SPAN, STEPS
from ..access.trace import PANEL
from ..target.memories import FRACTAL_ROWS
from .log import Event, Log


def factors_of(log: Log, product: Event, lane: int) -> list[int]:
    """The places of a[0], b[0], a[1], b[1] and so on, for that lane of its NZ sums."""
    strip, within = divmod(lane, product.second * FRACTAL_ROWS)
    row, column = within // FRACTAL_ROWS, strip * FRACTAL_ROWS + within % FRACTAL_ROWS
    panels = log.between(-1 - product.first, product.number)
    panels = panels[panels["kind"] == PANEL]
    is_right = STEPS.field("is_right")(panels["second"])
    lines = np.where(is_right, column, row) - SPAN.field("first_line")(panels["first"])
    places: tuple[dict[int, int], ...] = ({}, {})
    for at in np.flatnonzero((lines >= 0) & (lines < SPAN.field("lines")(panels["first"]))):
        origin, span, steps = (int(panels[name][at]) for name in ("target", "first", "second"))
        origin += int(lines[at]) * STEPS.field("line_step")(steps)
        for k in range(SPAN.field("depth")(span)):
            places[is_right[at]][SPAN.field("first_k")(span) + k] = origin + k * STEPS.field("k_step")(steps)
    return [side[k] for k in sorted(places[0].keys() & places[1].keys()) for side in places]
