"""How a built-in operator's plan divides its input among cores and tiles."""

import contextlib
import itertools

from ..operators import OPERATORS
from ..results import Plan
from ..simulator.kernels.cuts import Cut, Share
from ..simulator.kernels.integers import ceil_div
from .terminal import counted


def cut_of(plan: Plan) -> Cut | None:
    operator = OPERATORS.get(plan.operator)
    if operator and operator.cut and plan.path != "empty":
        # A user's operator may have the name of ours, with fields of its own.
        with contextlib.suppress(KeyError, TypeError, AttributeError):
            return operator.cut(plan)
    return None


def extent(stretch: range) -> int:
    return stretch.stop - stretch.start


def _tiles(stretch: range, noun: str) -> str:
    tiles = ceil_div(extent(stretch), stretch.step)
    if tiles == 1:
        return counted(extent(stretch), noun)
    last = extent(stretch) - (tiles - 1) * stretch.step
    shorter = f", the last of {last:,}" if last < stretch.step else ""
    return f"{counted(extent(stretch), noun)} in {tiles:,} tiles of {stretch.step:,}{shorter}"


def describe_share(cut: Cut, share: Share) -> list[str]:
    """A phrase for each axis."""
    if cut.columns == 1:
        return [_tiles(share.rows, "element")]
    return [_tiles(share.rows, "row"), _tiles(share.columns, "column")]


def describe_cut(cut: Cut) -> str:
    size = counted(cut.rows, "element") if cut.columns == 1 else f"{counted(cut.rows, 'row')} of {cut.columns:,}"
    sentence = f"{cut.array}: {size}, on {counted(len(cut.shares), 'core')}"
    if cut.turn < cut.rows:
        return f"{sentence}, which take one tile each in {ceil_div(cut.rows, cut.turn):,} turns."
    twice = sum(extent(share.rows) * extent(share.columns) for share in cut.shares) - cut.rows * cut.columns
    return f"{sentence}, whose blocks overlap by {counted(twice, 'element')} in all." if twice > 0 else f"{sentence}."


def alike_cores(cut: Cut) -> list[tuple[range, str]]:
    """Groups of neighbouring cores whose shares have the same description."""
    groups, start = [], 0
    for description, alike in itertools.groupby("; ".join(describe_share(cut, share)) for share in cut.shares):
        cores = range(start, start := start + len(list(alike)))
        groups.append((cores, description))
    return groups
