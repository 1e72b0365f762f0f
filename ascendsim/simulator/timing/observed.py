"""A finished replay's tallies, in the form that the estimate and the advice read."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from ...findings import Location
from ..checks.order import pair_of
from ..state.sites import site_at
from ..target.memories import BLOCK
from ..target.pipes import ALL, PIPES, S
from .profiler import Profiler
from .tallies import Line

_LEAST_UNORDERED = 0.1  # of two pipes' turns; a few at the start or the end of a loop do not make them overlap
_MEMORY_BOUND = 0.8  # of the time, for the traffic alone


class SourceLine(NamedTuple):
    number: int
    instruction: str
    location: Location | None
    tally: Line


class Observed:
    """`library` names the high-level calls that ran, each of which is many instructions on the chip.

    `has_polls` says that cores order their work through memory, and `is_complete` that no launch has halted.
    """

    def __init__(self, profiler: Profiler, library: Collection[str], *, has_polls: bool, is_complete: bool) -> None:
        self.profiler, self.tallies, self.rates = profiler, profiler.tallies, profiler.rates
        self.library, self.has_polls, self.is_complete = library, has_polls, is_complete
        self.cores = max(1, int((profiler.blocks > 0).sum()))
        self.time = sum(map(max, profiler.launches))  # without the cost of launching
        self.pipe_times = profiler.busy.max(axis=0).tolist()

    @cached_property
    def lines(self) -> list[SourceLine]:
        tallies = [Line.from_buffer_copy(it.tobytes()) for it in self.profiler.lines[: self.tallies.line_count]]
        sites = (site_at(it.site) for it in tallies)
        return [
            SourceLine(number, site.instruction if site else "other", site.location if site else None, tally)
            for number, (tally, site) in enumerate(zip(tallies, sites, strict=True))
        ]

    def total(self, name: str, lines: Iterable[SourceLine] | None = None) -> int:
        return sum(getattr(it.tally, name) for it in (self.lines if lines is None else lines))

    def where(self, holds: Callable[[Line], object]) -> list[SourceLine]:
        """The busiest first."""
        return sorted((it for it in self.lines if holds(it.tally)), key=lambda it: -it.tally.busy)

    def written_bytes(self, memory: int) -> int:
        return int.from_bytes(self.profiler.local_written[memory].tobytes()).bit_count() * BLOCK

    @property
    def scalar_share(self) -> float:
        return self.pipe_times[S] / max(self.time, 1)

    @property
    def is_memory_bound(self) -> bool:
        return sum(it.memory for it in self.profiler.launches) > _MEMORY_BOUND * self.time

    @cached_property
    def busiest_pipe(self) -> int:
        """Where memory is the limit, the pipes that copy slow each other down by more than their clocks show."""
        copying = {it.tally.pipe for it in self.lines if it.tally.copies}
        return max(sorted(copying) if self.is_memory_bound else range(PIPES), key=self.pipe_times.__getitem__)

    def turns(self, first: int, second: int) -> int:
        """How often one of two pipes has taken over from the other."""
        return self.tallies.meetings[pair_of(first, second)] + self.tallies.meetings[pair_of(second, first)]

    @cached_property
    def overlaps(self) -> dict[tuple[int, int], bool]:
        unordered = self.tallies.unordered
        return {
            (first, second): unordered[pair_of(first, second)] + unordered[pair_of(second, first)]
            > _LEAST_UNORDERED * self.turns(first, second)
            for first in range(PIPES)
            for second in range(first + 1, PIPES)
            if not {S, ALL} & {first, second} and self.turns(first, second)
        }
