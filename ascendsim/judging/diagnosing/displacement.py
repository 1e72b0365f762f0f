"""Runs of elements that are right, but for another place: a shift, a stale tile, or a misplaced run."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..verdicts import Pattern
from ..wording import counted
from .evidence import MOST_DETAILS, Claim, Evidence, Suspects
from .likeness import MARGIN_BITS, Likeness
from .places import holds, merged

_LONGEST_PROBE = 256
_LONGEST_PROOF = 4096
_OFFSETS_FOR_A_PROBE = 3
_MOST_MISSES = 4
_ELEMENTS_COMPARED = 1 << 27  # in all, which bounds the number of offsets in a large output
_LEAST_TILE = 8


class _Stretch(NamedTuple):
    """Wrong elements that are right for their position plus `offset`. So are those about them, for `reach` in all."""

    offset: int
    positions: np.ndarray
    reach: range

    @property
    def length(self) -> int:
        return int(self.positions[-1] - self.positions[0]) + 1


def _offsets(evidence: Evidence, alike: Likeness, start: int) -> list[int]:
    """The nearest of the offsets at which the longest run from `start` recurs in a right output."""
    offsets: list[int] = []
    for right in evidence.rights:
        sources = np.flatnonzero(alike(evidence.observed[start : start + 1], right))
        sources = sources[sources != start]
        for step in range(1, min(_LONGEST_PROBE, evidence.observed.size - start)):
            inside = sources[sources + step < right.size]
            going_on = inside[alike(evidence.observed[start + step : start + step + 1], right[inside + step])]
            if sources.size <= 1 or not going_on.size:
                break
            sources = going_on
        offsets += (sources[np.argsort(abs(sources - start), kind="stable")[:_OFFSETS_FOR_A_PROBE]] - start).tolist()
    return list(dict.fromkeys(offsets))


def _stretches(evidence: Evidence, suspects: Suspects, offset: int) -> list[_Stretch]:
    """Those at this offset that chance does not explain."""
    start, stop = max(0, -offset), min(evidence.observed.size, evidence.expected.size - offset)
    fits = np.zeros(max(evidence.observed.size, evidence.expected.size), bool)
    for right in evidence.rights:
        fits[start:stop] |= suspects.alike(evidence.observed[start:stop], right[start + offset : stop + offset])
    edges = np.flatnonzero(np.diff(fits, prepend=False, append=False)).reshape(-1, 2)
    matched = suspects.positions[fits[suspects.positions]]
    spans = matched.searchsorted(edges)
    opening = np.arange(matched.size) - np.repeat(spans[:, 0], np.diff(spans)[:, 0]) < _LONGEST_PROOF
    witnesses, weights = matched[opening], np.zeros(matched.size)
    # Neighbours in a sorted output differ by a rounding, so an exact match on one is worth a bit.
    is_gross, least = np.isin(witnesses, suspects.gross), not suspects.alike.slack
    weights[opening] = np.where(is_gross, suspects.alike.bits(evidence.observed[witnesses]), least)
    proofs = np.diff(np.append(0, weights.cumsum())[spans])[:, 0]
    needed = math.log2(2 * abs(offset) * suspects.positions.size) + MARGIN_BITS
    proved = (proofs >= needed) & (np.diff(spans)[:, 0] > 1)
    pairs = zip(spans[proved].tolist(), edges[proved].tolist(), strict=True)
    return [_Stretch(offset, matched[slice(*span)], range(*edge)) for span, edge in pairs]


def _search(evidence: Evidence, suspects: Suspects) -> Iterator[_Stretch]:
    """Each probe starts at the first suspect that is left. After a miss, it starts further on."""
    misses = 0
    for _ in range(max(2 * _MOST_MISSES, _ELEMENTS_COMPARED // (8 * evidence.size + (1 << 19)))):
        seeds = suspects.gross if suspects.gross.size or suspects.alike.slack else suspects.positions
        if misses == _MOST_MISSES or not seeds.size:
            return
        offsets = _offsets(evidence, suspects.alike, int(seeds[seeds.size * misses // _MOST_MISSES]))
        options = [_stretches(evidence, suspects, offset) for offset in offsets]
        if not (best := max(options, key=lambda found: sum(it.positions.size for it in found), default=[])):
            misses += 1
            continue
        yield from best
        taken = np.concatenate([it.positions for it in best])
        positions, gross = (it[~np.isin(it, taken)] for it in (suspects.positions, suspects.gross))
        suspects = Suspects(positions, gross, suspects.alike)


def _pattern(evidence: Evidence, group: list[_Stretch]) -> Pattern | None:
    """Of the stretches at one offset. It is None for single rows, which `rows` says more about."""
    longest, width = max(group, key=lambda it: it.length), evidence.places.width
    distance, first = abs(longest.offset), int(longest.positions[0])
    row = range(first - first % width, first - first % width + width)
    is_row = longest.positions[-1] in row and longest.reach.start <= row.start and longest.reach.stop >= row.stop
    if is_row and distance % width == 0:
        return None
    targets = np.concatenate([it.positions for it in group])
    if evidence.provenance.is_stale(targets, targets + longest.offset):
        return Pattern.STALE_TILE
    if longest.length > distance:
        return Pattern.SHIFT
    # Without the kernel's own tiles, a tile is any run that repeats the one before it, or the one before that.
    repeats = any(longest.length <= distance // buffers <= len(longest.reach) for buffers in (1, 2))
    is_cut_short = longest.reach.stop == evidence.observed.size and 2 * len(longest.reach) > distance
    if longest.offset < 0 and distance >= _LEAST_TILE and (repeats or is_cut_short):
        return Pattern.STALE_TILE
    return Pattern.MISPLACED


def _with_its_seam(evidence: Evidence, stretch: _Stretch) -> np.ndarray:
    """A shift leaves a gap at one end. If it reaches the end of the output, it may also change the length."""
    start, stop = stretch.reach.start + min(stretch.offset, 0), stretch.reach.stop + max(stretch.offset, 0)
    return evidence.wrong[slice(*evidence.wrong.searchsorted((start, stop)))]


def _describe_shift(evidence: Evidence, stretch: _Stretch) -> str:
    places, distance, positions = evidence.places, abs(stretch.offset), _with_its_seam(evidence, stretch)
    by_rows = places.width > 1 and distance % places.width == 0
    noun, count, name = (
        ("row", distance // places.width, places.row) if by_rows else ("element", distance, places.element)
    )
    first, last = (int(it) // (places.width if by_rows else 1) for it in positions[[0, -1]])
    amount = ("one" if count == 1 else str(count)) + f" row{'s' * (count > 1)}" * by_rows
    to_the_end = stretch.reach.stop + max(stretch.offset, 0) >= evidence.size
    extent = f"from {noun} {name(first)}" + ("" if to_the_end else f" to {name(last)}")
    cause = (
        f"{counted(count, noun)} {'was' if count == 1 else 'were'} {'dropped' if stretch.offset > 0 else 'inserted'}"
    )
    return f"it is shifted by {amount} {extent}, as if {cause} there"


def _describe_copy(evidence: Evidence, stretch: _Stretch) -> str:
    span = np.arange(stretch.positions[0], stretch.positions[-1] + 1)
    return f"{holds(evidence.places.describe(span))} what belongs in {evidence.places.describe(span + stretch.offset)}"


def find_displaced(evidence: Evidence, suspects: Suspects) -> Iterator[Claim]:
    by_offset: dict[int, list[_Stretch]] = defaultdict(list)
    by_pattern: dict[Pattern, list[_Stretch]] = defaultdict(list)
    for stretch in _search(evidence, suspects):
        by_offset[stretch.offset].append(stretch)
    for group in by_offset.values():
        if pattern := _pattern(evidence, group):
            by_pattern[pattern] += group

    for pattern, stretches in by_pattern.items():
        stretches.sort(key=lambda it: it.positions[0])
        is_shift = pattern == Pattern.SHIFT
        parts = [_with_its_seam(evidence, it) if is_shift else it.positions for it in stretches]
        clauses = [(_describe_shift if is_shift else _describe_copy)(evidence, it) for it in stretches[:MOST_DETAILS]]
        message = clauses[0] + (", which is a stale earlier tile" if pattern == Pattern.STALE_TILE else "")
        message += f", and likewise in {counted(len(stretches) - 1, 'more place')}" * (len(stretches) > 1)
        yield Claim(pattern, merged(parts), message, tuple(clauses) if len(clauses) > 1 else ())
