"""Flags between cores, and the order that atomics give. A signal is a number that `checks.order` gave out, or 0."""

from collections import defaultdict, deque

from ..checks.deadlock import listed
from ..checks.order import join_signals
from ..state.requests import Ask
from ..target.cores import VECTOR_CORES_PER_AI_CORE
from ..target.pipes import ALL_VECTOR_CORES
from .cores import CoreRunner


def _joined(runner: CoreRunner, first: int, second: int) -> int:
    return int(join_signals.call(runner.state.address, first, second)[0]) if first and second else first or second


class CrossCoreFlags:
    def __init__(self, blocks: int) -> None:
        self._blocks = blocks
        # By flag and members: each member's sets that the others have yet to match.
        self._unmatched: defaultdict[tuple[int, range], dict[int, deque[int]]] = defaultdict(dict)
        self._ready: defaultdict[tuple[int, int], deque[int]] = defaultdict(deque)  # by flag and block
        self._waiting: dict[tuple[int, int], CoreRunner] = {}

    def _members(self, mode: int, block: int) -> range:
        first = block - block % VECTOR_CORES_PER_AI_CORE
        every = range(self._blocks)
        return every if mode == ALL_VECTOR_CORES else every[first : first + VECTOR_CORES_PER_AI_CORE]

    def set(self, runner: CoreRunner) -> None:
        request, block = runner.state.request, runner.state.id
        flag, members = request.flag, self._members(request.mode, block)
        unmatched = self._unmatched[flag, members]
        unmatched.setdefault(block, deque()).append(request.signal)
        if len(unmatched) < len(members):
            return
        signal = 0
        for member in members:
            signal = _joined(runner, signal, unmatched[member].popleft())
            if not unmatched[member]:
                del unmatched[member]
        for member in members:
            self._ready[flag, member].append(signal)
            if waiter := self._waiting.pop((flag, member), None):
                waiter.wake()

    def wait(self, runner: CoreRunner) -> int:
        key = runner.state.request.flag, runner.state.id
        if not self._ready[key]:
            self._waiting[key] = runner
            runner.block(Ask.WAIT_CROSS_CORE_FLAG)
        return self._ready[key].popleft()

    def describe_wait(self, runner: CoreRunner) -> str:
        flag, noun = runner.state.request.flag, runner.plan.kernel.dialect.block
        for (number, members), unmatched in self._unmatched.items():
            if number == flag and runner.state.id in members and unmatched:
                return f"for flag {flag}, which {listed(noun, set(members) - unmatched.keys())} did not set"
        return f"for flag {flag}, which no {noun} has set since its last wait"


class Releases:
    """For each element that atomics have released, a signal for all of those."""

    def __init__(self) -> None:
        self._signals: dict[int, int] = {}

    def acquire(self, runner: CoreRunner) -> int:
        return self._signals.get(runner.state.request.target, 0)

    def release(self, runner: CoreRunner) -> None:
        request = runner.state.request
        self._signals[request.target] = _joined(runner, self.acquire(runner), request.signal)
