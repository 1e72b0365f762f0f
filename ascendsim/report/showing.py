"""What a result prints in a terminal."""

import io
import math
from collections.abc import Iterator

import numpy as np
from rich.console import Console, Group, RenderableType
from rich.text import Text

from ..display import Displayed
from ..judging.verdicts import Verdict
from ..profiles import Comparison, Profile
from ..results import Plan, Run
from .cuts import alike_cores, cut_of, describe_cut
from .pictures.grid import cell_edges
from .profiles import render_comparison, render_profile
from .terminal import counted, fields, plain, render_plan, render_run, render_verdict, section, spaced

_MOST_GROUPS = 6
_STRIP_CELLS = 64
_TEXT_COLUMNS = 100


def _render_cut(plan: Plan) -> list[RenderableType]:
    if (cut := cut_of(plan)) is None:
        return []
    groups = alike_cores(cut)
    rows = [(f"cores {it[0]}-{it[-1]}" if len(it) > 1 else f"core {it[0]}", share) for it, share in groups]
    if len(rows) > _MOST_GROUPS:
        rows[_MOST_GROUPS - 2 : -1] = [("…", "")]
    return [section("How the input is cut", plain(describe_cut(cut)), fields(rows))]


def _render_mismatches(verdict: Verdict) -> Iterator[RenderableType]:
    """A strip for each output: a full mark where all of a stretch differs, and a light one where some does."""
    for output, (shape, positions) in enumerate(verdict._offending):
        if positions.size:
            size = max(math.prod(shape), int(positions[-1]) + 1)
            edges = cell_edges(size, min(size, _STRIP_CELLS))
            shares = np.diff(positions.searchsorted(edges)) / np.diff(edges)
            strip = Text.assemble(*(("X" if it == 1 else "x", "bold red") if it else (".", "dim") for it in shares))
            yield section(f"Where, among the {counted(size, 'element')} of output {output}", strip)


def render(result: Displayed) -> RenderableType:
    match result:
        case Plan():
            return spaced(render_plan(result), *_render_cut(result))
        case Run():
            return render_run(result)
        case Profile():
            return render_profile(result)
        case Comparison():
            return render_comparison(result)
        case Verdict():
            return spaced(render_verdict(result), *_render_mismatches(result))
    return Group(*map(plain, str(result).split("\n")))


def as_text(result: Displayed) -> str:
    text = io.StringIO()
    Console(file=text, width=_TEXT_COLUMNS, color_system=None, force_jupyter=False).print(render(result))
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())
