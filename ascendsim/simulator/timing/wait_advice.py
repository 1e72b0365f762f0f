"""Advice on waits: those that order nothing, those that hold up too much, and those that keep pipes apart."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from ...findings import Location
from ...profiles import Advice, AdviceKind
from ..target.pipes import ALL, PIPE_NAMES, PIPES, S
from .observed import Observed, SourceLine
from .profiler import SET_FLAG, plain_name
from .tallies import WIDE

_MOST_NARROW_WAITS = 3  # that are offered in place of a wide one
_LEAST_TURNS = 6  # of two pipes in each block, for a loop over tiles


def advise(kind: AdviceKind, message: str, lines: Iterable[SourceLine]) -> Advice:
    """At the first of these lines."""
    locations = tuple(dict.fromkeys(it.location for it in lines if it.location))
    return Advice(kind=kind, message=message, location=next(iter(locations), None), others=locations[1:])


def _groups(observed: Observed) -> list[list[SourceLine]]:
    """Sets and waits that can only be removed together, since they use one flag or are on one line of the source."""
    lines = [it for it in observed.lines if it.tally.site]
    leaders = {it.number: it.number for it in observed.lines}

    def leader(number: int) -> int:
        while leaders[number] != number:
            number = leaders[number]
        return number

    first_at: dict[Location | None, int] = {}
    for line in lines:
        for other in (line.tally.parent, first_at.setdefault(line.location, line.number)):
            leaders[leader(line.number)] = leader(other)
    groups = defaultdict(list)
    for line in observed.lines:
        groups[leader(line.number)].append(line)
    return list(groups.values())


def _spelled(pairs: Iterable[tuple[int, int]]) -> str:
    return " and ".join(
        f"{PIPE_NAMES[later]} after {'its own earlier work' if earlier == later else PIPE_NAMES[earlier]}"
        for earlier, later in pairs
    )


def needless_waits(observed: Observed) -> Iterator[Advice]:
    """A wait that no work follows, such as a barrier at the end of a kernel, costs nothing and is left alone."""
    tallies = observed.tallies
    for group in _groups(observed):
        waits = [it for it in group if it.tally.bit]
        is_removable = all(it.tally.bit or plain_name(it.instruction) == SET_FLAG for it in group)
        bits = sum({it.tally.bit for it in waits})
        if is_removable and bits & tallies.followed and not bits & tallies.needed:
            what = "it" if len(waits) == len(group) else "it, with the other calls on its flag"
            message = (
                f"{waits[0].instruction} orders nothing in this run: no later access depends on what it waits for, or "
                f"another wait already sees to that. If the same holds for your other shapes, remove {what}"
            )
            yield advise(AdviceKind.NEEDLESS_WAIT, message, [*waits, *group])


def wide_waits(observed: Observed) -> Iterator[Advice]:
    tallies, dialect = observed.tallies, observed.profiler.dialect
    at_location: dict[Any, list[SourceLine]] = defaultdict(list)
    for line in observed.where(lambda it: it.tier == WIDE):
        at_location[line.location].append(line)
    for lines in at_location.values():
        rows = [(it.tally.bit.bit_length() - 1) * PIPES for it in lines]
        pairs = [
            (earlier, later)
            for earlier in range(PIPES)
            for later in range(PIPES)
            if any(tallies.ordered[row + later] >> earlier & 1 for row in rows)
        ]
        is_barrier = lines[0].tally.source == ALL
        is_known = 0 < len(pairs) <= _MOST_NARROW_WAITS and all(earlier != ALL for earlier, _ in pairs)
        if is_known and (is_barrier or all(later != S for _, later in pairs)):
            names = [(PIPE_NAMES[earlier], PIPE_NAMES[later]) for earlier, later in pairs]
            repairs = [
                dialect.barrier(first) if first == second else dialect.wait(first, second) for first, second in names
            ]
            message = (
                f"{lines[0].instruction} holds up every pipe, but this run needs it only to put {_spelled(pairs)}; "
                f"use {' and '.join(repairs)}"
            )
            yield advise(AdviceKind.WIDE_WAIT, message, lines)


def serial_pipes(observed: Observed) -> Iterator[Advice]:
    least = _LEAST_TURNS * int(observed.profiler.blocks.sum())
    apart = [pair for pair, overlaps in observed.overlaps.items() if not overlaps and observed.turns(*pair) >= least]
    if not apart:
        return
    # The wait to blame is one by which a pipe that comes early in a tile's life waits for a later one.
    first_use = {it.tally.pipe: it.number for it in reversed(observed.lines) if it.tally.instructions}
    waits = [
        it
        for it in observed.lines
        if it.tally.stalled and (it.tally.source == ALL or tuple(sorted((it.tally.source, it.tally.pipe))) in apart)
    ]
    waits.sort(key=lambda it: (first_use.get(it.tally.source, 0) < first_use.get(it.tally.pipe, 0), -it.tally.stalled))
    first, *rest = (f"{PIPE_NAMES[first]} and {PIPE_NAMES[second]}" for first, second in apart)
    if waits and waits[0].tally.source == ALL:
        cause = (
            f"{waits[0].instruction} drains every pipe for each tile. Wait only for the buffer that is needed, and use"
        )
    else:
        cause = "each tile waits for the one before. Use"
    message = (
        f"{', nor do '.join([f'{first} never overlap', *rest])}: {cause} double buffering, with two buffers for each "
        "stage, so that one tile is copied while another is computed"
    )
    message += ". Memory bandwidth is already the limit here, so expect little gain" * observed.is_memory_bound
    yield advise(AdviceKind.NO_OVERLAP, message, waits[:1] or observed.where(lambda it: it.busy)[:1])
