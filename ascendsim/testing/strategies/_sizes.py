"""Sizes and positions that fall on the edges of tiles and cores."""

from collections.abc import Iterable
from numbers import Integral

from hypothesis import strategies as st

from ...results import Plan

_NUDGES = st.sampled_from((0, 1, -1, 0, 1, -1, 2, -2, 3))


def one_in(draw: st.DrawFn, chances: int) -> bool:
    """Shrinks to False."""
    return draw(st.sampled_from((False,) * (chances - 1) + (True,)))


def snapped(draw: st.DrawFn, size: int, least: int, most: int, edges: Iterable[int]) -> int:
    """`size`, or a number on or beside the nearest multiple of one of the `edges`."""
    usable = sorted({edge for edge in edges if 1 < edge <= most + 1})
    # As many choices are drawn with an edge as without, so that shrinking can drop the edge and keep the rest.
    edge, nudge = draw(st.sampled_from([0] * (1 + len(usable) // 2) + usable)), draw(_NUDGES)
    if edge:
        size = max(1, min(round(size / edge), most // edge)) * edge + nudge
    return max(least, min(size, most))


def draw_size(draw: st.DrawFn, least: int, most: int, edges: Iterable[int] = ()) -> int:
    """Every order of magnitude is about as likely as another. `least` wins if it is more than `most`."""
    span = max(0, most - least)
    bits = draw(st.sampled_from(range(span.bit_length() + 1)))
    return snapped(draw, least + draw(st.integers(0, min(span, 2**bits))), least, most, edges)


@st.composite
def _sizes(draw: st.DrawFn, least: int, most: int, edges: tuple[int, ...]) -> int:
    return draw_size(draw, least, most, edges)


def sizes(min_value: int, max_value: int, *, edges: Iterable[int] = ()) -> st.SearchStrategy[int]:
    """Sizes of every order of magnitude, most of them on or beside a multiple of one of the `edges`."""
    if not 0 <= min_value <= max_value:
        raise ValueError(f"min_value must be from 0 to max_value, {max_value}, not {min_value}")
    return _sizes(min_value, max_value, tuple(edges))


def draw_positions(draw: st.DrawFn, size: int, edges: Iterable[int], least: int = 0) -> list[int]:
    """A few places in an array, counted from either end."""
    drawn = draw(st.lists(st.tuples(sizes(0, size - 1, edges=edges), st.booleans()), min_size=least, max_size=4))
    return [size - 1 - position if from_end else position for position, from_end in drawn]


def edges_of(plan: Plan | None) -> list[int]:
    """The numbers that tiling chose, among which are the lengths of its tiles and of the cores' shares."""
    return [int(value) for value in plan.tiling.values() if isinstance(value, Integral)] if plan else []


def draw_shape(draw: st.DrawFn, size: int) -> tuple[int, ...]:
    """A shape of `size` elements, most often with one axis."""
    rank, divisor = draw(st.sampled_from((1, 1, 1, 1, 2, 3, 0))), draw(st.integers(1, 8))
    first = max(factor for factor in range(1, divisor + 1) if size % factor == 0)
    return {0: () if size == 1 else (size,), 1: (size,), 2: (first, size // first), 3: (size // first, 1, first)}[rank]
