"""Loops that wait for another core by reading global memory.

A loop that keeps reading the same address, and stores nothing new, is suspected. Its reads are watched for a few
passes, and then it is blocked while others run. If it ends as soon as it reads other bytes, its lines are polls.
"""

import ctypes
from dataclasses import dataclass, field

from ..checks.race_log import kind_of
from ..jit.elements import size_log2
from ..state.inspection import array_at
from ..state.logs import READ, Access, Context
from ..state.regions import Region
from ..state.requests import Ask
from ..state.sites import label_name, site_at
from .cores import CoreRunner

FIRST_PATIENCE = 777  # passes; no round number, which a loop that ends by itself would be likely to have
_LATER_PATIENCE = 8  # once some block of the launch has been blocked
_WATCHED_PASSES = 3
_MOST_PASSES = 1 << 16  # between two turns of the other cores
_MOST_BYTES = 1 << 16  # of one read that are compared


@dataclass
class _Suspect:
    region: Region
    address: int
    sites: set[int] = field(default_factory=set)
    seen: dict[int, bytes] = field(default_factory=dict)
    was_blocked: bool = False
    saw_a_change: bool = False
    extra_passes: int = 0

    def earlier_sites(self, block: int) -> set[int]:
        """Those that have read the same address, such as the read that comes before a `while` loop."""
        log = self.region.log
        if not log.length:
            return set()
        entries = array_at(log.entries, Access, log.length)
        contexts = array_at(log.contexts, Context, log.context_length)
        are_reads = (entries["start"] == self.address - self.region.base) & (kind_of(entries["traits"]) == READ)
        readers = contexts[entries["context"][are_reads]]
        return set(readers["site"][readers["block"] == block].tolist())


class Polls:
    def __init__(self) -> None:
        self._suspects: dict[CoreRunner, _Suspect] = {}
        self._has_progressed = False
        self._extra_passes = self._steps_before_stall = 0

    def spun(self, runner: CoreRunner) -> None:
        """The loop has used up its patience."""
        spin, request = runner.state.spin, runner.state.request
        suspect = self._suspects.get(runner)
        if suspect is None:
            self._suspects[runner] = _Suspect(Region.from_address(request.region), request.target)  # type: ignore[arg-type]
        elif suspect.extra_passes:
            spin.passes, spin.patience, spin.is_watched, suspect.extra_passes = 0, suspect.extra_passes, 0, 0
            return
        else:
            self._has_progressed |= suspect.saw_a_change or not suspect.was_blocked
            suspect.was_blocked, suspect.saw_a_change, runner.plan.shared.patience = True, False, _LATER_PATIENCE
            runner.block(Ask.SPUN)
        spin.passes, spin.patience, spin.is_suspected, spin.is_watched = 0, _WATCHED_PASSES, 1, 1

    def end(self, runner: CoreRunner) -> None:
        spin, suspect = runner.state.spin, self._suspects.pop(runner)
        if suspect.saw_a_change and spin.is_watched:
            sites = map(site_at, suspect.sites | suspect.earlier_sites(runner.state.id))
            runner.plan.context.polls.update(filter(None, sites))
            runner.plan.shared.has_polls = 1
        spin.is_suspected = spin.is_watched = spin.plain_site = spin.target = spin.most_reads = 0
        self._has_progressed = True

    def is_poll(self, runner: CoreRunner) -> bool:
        """Whether the read that is about to be made comes after the stores that it sees."""
        state, suspect = runner.state, self._suspects.get(runner)
        if state.spin.is_declared and runner.site:
            runner.plan.context.polls.add(runner.site)
        if suspect and state.spin.is_watched:
            address = state.request.target
            content = ctypes.string_at(address, min(state.request.length, _MOST_BYTES))
            if not suspect.was_blocked:
                suspect.sites.add(state.site)
                suspect.seen[address] = content
            elif state.site in suspect.sites:
                suspect.saw_a_change |= suspect.seen.get(address, content) != content
                suspect.seen[address] = content
                return True
            else:
                self.end(runner)
        if runner.site in runner.plan.context.polls:
            return True
        state.spin.plain_site = state.site
        return False

    def wake(self, blocked: list[CoreRunner], budget: int) -> bool:
        """When no core can run. Returns False once they have spent a budget between them, with nothing changing."""
        steps = sum(runner.steps for runner in blocked)
        if self._has_progressed:
            self._has_progressed, self._extra_passes, self._steps_before_stall = False, 0, steps
        elif steps - self._steps_before_stall > budget:
            return False
        else:  # a loop that only looks like a poll must get to its end
            self._extra_passes = min(4 * self._extra_passes + _LATER_PATIENCE, _MOST_PASSES)
        for runner in blocked:
            self._suspects[runner].extra_passes = self._extra_passes
            runner.wake()
        return True

    def is_waiting(self, runner: CoreRunner) -> bool:
        return runner in self._suspects and self._suspects[runner].was_blocked

    def polled_element(self, runner: CoreRunner) -> str:
        region, address = self._suspects[runner].region, self._suspects[runner].address
        return f"{label_name(region.label)}[{(address - region.base) >> size_log2(region.code)}]"
