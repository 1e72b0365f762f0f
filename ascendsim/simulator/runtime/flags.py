"""Flags between cores, and the order that atomics give. A signal is a number that `checks.order` gave out, or 0."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ...findings import Finding, Kind
from ..checks.deadlock import listed
from ..checks.order import join_signals, precedes
from ..state.requests import Ask
from ..state.sites import Site
from ..target.cores import VECTOR_CORES_PER_AI_CORE, Mix
from ..target.pipes import (
    ALL,
    ALL_OF_A_KIND,
    BARRIER_FLAG,
    CROSS_CORE_FLAGS,
    CUBE_AND_ONE_VECTOR,
    CUBE_AND_VECTORS,
    MOST_PENDING_SETS,
    S,
)
from .cores import CoreRunner
from .ledger import Ledger


def _joined(runner: CoreRunner, first: int, second: int) -> int:
    return int(join_signals.call(runner.state.address, first, second)[0]) if first and second else first or second


class Flag(NamedTuple):
    number: int
    is_one_to_one: bool  # the flags of mode 4 are apart from those of the other modes

    def __str__(self) -> str:
        return (
            "the barrier" if self.number == BARRIER_FLAG else f"flag {self.number}{' of mode 4' * self.is_one_to_one}"
        )


class Route(NamedTuple):
    """Once each of the senders has set it, `flag` goes up by one on each of the receivers."""

    senders: Sequence[int]
    receivers: Sequence[int]
    flag: Flag


class Wait(NamedTuple):
    pipe: int
    stamp: int
    site: Site | None


@dataclass
class Counter:
    """One flag of one core."""

    pending: deque[int] = field(default_factory=deque)  # a signal for each set that no wait has taken
    sets: int = 0
    last_setter: Site | None = None
    waits: deque[Wait] = field(default_factory=deque)  # from the one that makes room for the next set that needs it
    waiter: CoreRunner | None = None
    has_overflowed: bool = False


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


class CrossCoreFlags:
    def __init__(self, mix: Mix, blocks: int) -> None:
        self._mix, self._cores = mix, range(blocks * mix.size)
        self._unmatched: defaultdict[Route, dict[int, deque[int]]] = defaultdict(dict)  # by sender, its early sets
        self._counters: defaultdict[int, defaultdict[Flag, Counter]] = defaultdict(lambda: defaultdict(Counter))

    @cached_property
    def _vector_cores(self) -> Sequence[int]:
        return tuple(it for it in self._cores if it % self._mix.size) if self._mix.cubes else self._cores

    def _route(self, core: int, mode: int, number: int) -> Route:
        mix = self._mix
        size = mix.size if mix.cubes else VECTOR_CORES_PER_AI_CORE
        neighbours = self._cores[core - core % size :][:size]
        cube, vectors = neighbours[: mix.cubes], neighbours[mix.cubes :]
        if mode == CUBE_AND_ONE_VECTOR:
            if core in vectors:
                return Route((core,), cube, Flag(number + CROSS_CORE_FLAGS * vectors.index(core), True))
            position, number = divmod(number, CROSS_CORE_FLAGS)
            return Route(cube, vectors[position : position + 1], Flag(number, True))
        if mode == CUBE_AND_VECTORS:
            return Route(*((cube, vectors) if core in cube else (vectors, cube)), Flag(number, False))
        of_its_kind = self._cores[:: mix.size] if core in cube else self._vector_cores
        members = of_its_kind if mode == ALL_OF_A_KIND else vectors
        return Route(members, members, Flag(number, False))

    def set(self, runner: CoreRunner) -> None:
        request, core = runner.state.request, runner.state.id
        route = self._route(core, request.mode, request.flag)
        unmatched = self._unmatched[route]
        unmatched.setdefault(core, deque()).append(request.signal)
        if len(unmatched) < len(route.senders):
            return
        signal = 0
        for sender in route.senders:
            signal = _joined(runner, signal, unmatched[sender].popleft())
            if not unmatched[sender]:
                del unmatched[sender]
        for receiver in route.receivers:
            counter = self._counters[receiver][route.flag]
            counter.pending.append(signal)
            counter.sets, counter.last_setter = counter.sets + 1, runner.site
            if counter.sets > MOST_PENDING_SETS and not counter.has_overflowed:
                self._check_room(runner, receiver, route.flag, signal)
            if counter.waiter:
                counter.waiter.wake()
                counter.waiter = None

    def _check_room(self, runner: CoreRunner, receiver: int, flag: Flag, signal: int) -> None:
        """Set n fits the counter in every order only if it comes after wait n - 15."""
        counter, state = self._counters[receiver][flag], runner.state
        wait = counter.waits.popleft() if counter.waits else None
        if wait and (not signal or precedes.call(state.address, receiver, wait.pipe, wait.stamp, signal)[0] & 1):
            return
        counter.has_overflowed, site = True, runner.site
        name = self._mix.name(receiver, runner.plan.kernel.dialect.block)
        message = (
            f"{site.instruction if site else 'a call'} makes set {counter.sets} of {flag} for {name}, and nothing "
            f"orders it after wait {counter.sets - MOST_PENDING_SETS} there; the flag's counter holds "
            f"{MOST_PENDING_SETS}, so wait for an answer from that core, on another flag, at least every "
            f"{MOST_PENDING_SETS} sets"
        )
        finding = Finding(
            kind=Kind.FLAG_OVERFLOW,
            message=message,
            core=state.id,
            location=site and site.location,
            other=wait.site.location if wait and wait.site else None,
            stack=site.stack if site else (),
        )
        runner.ledger.add(finding, key=(Kind.FLAG_OVERFLOW, site))

    @staticmethod
    def _awaited(runner: CoreRunner) -> Flag:
        return Flag(runner.state.request.flag, runner.state.request.mode == CUBE_AND_ONE_VECTOR)

    def wait(self, runner: CoreRunner) -> int:
        state = runner.state
        counter = self._counters[state.id][self._awaited(runner)]
        if not counter.pending:
            counter.waiter = runner
            runner.block(Ask.WAIT_CROSS_CORE_FLAG)
        if not counter.has_overflowed:
            counter.waits.append(
                Wait(ALL if state.request.pipe == S else state.request.pipe, state.serial, runner.site)
            )
        return counter.pending.popleft()

    def _absentees(self, runner: CoreRunner, flag: Flag) -> str:
        mix, noun = self._mix, runner.plan.kernel.dialect.block
        for route, unmatched in self._unmatched.items():
            if route.flag == flag and runner.state.id in route.receivers and unmatched:
                absent = set(route.senders) - unmatched.keys()
                roles = sorted({core % mix.size for core in absent})
                blocks = {role: {core // mix.size for core in absent if core % mix.size == role} for role in roles}
                names = (
                    mix.noun(role, noun).replace("block", "its block")
                    if numbers == {runner.state.block} and mix.size > 1
                    else listed(mix.noun(role, noun), numbers)
                    for role, numbers in blocks.items()
                )
                return f"{' and '.join(names)} did not set"
        return f"no {noun} has set since its last wait"

    def describe_wait(self, runner: CoreRunner) -> str:
        flag, counters = self._awaited(runner), self._counters[runner.state.id]
        had = [
            f"{_counted(it.sets, 'set')} of {other}{f' ({len(it.pending)} not waited for)' * bool(it.pending)}"
            for other, it in sorted(counters.items())
            if it.sets and (other == flag or it.pending)
        ]
        return f"for {flag}, which {self._absentees(runner, flag)}" + f", after {' and '.join(had)}" * bool(had)

    def note_unawaited(self, ledger: Ledger) -> None:
        """At the end of a launch. The vendor asks for a wait for each set, and does not say what a lone one does."""
        for core, counters in self._counters.items():
            for flag, counter in counters.items():
                if counter.pending and (site := counter.last_setter):
                    message = (
                        f"{site.instruction} leaves {_counted(len(counter.pending), 'set')} of {flag} that "
                        f"{self._mix.name(core, 'core')} never waits for"
                    )
                    note = Finding(kind=Kind.UNMATCHED_FLAG, message=message, location=site.location, stack=site.stack)
                    ledger.add(note, is_note=True, key=(Kind.UNMATCHED_FLAG, site))


class Releases:
    """For each element that atomics have released, a signal for all of those."""

    def __init__(self) -> None:
        self._signals: dict[int, int] = {}

    def acquire(self, runner: CoreRunner) -> int:
        return self._signals.get(runner.state.request.target, 0)

    def release(self, runner: CoreRunner) -> None:
        request = runner.state.request
        self._signals[request.target] = _joined(runner, self.acquire(runner), request.signal)
