"""Random programs as source text, one instruction a line, and the naive happens-before that judges them."""

import contextlib
from collections import defaultdict
from dataclasses import dataclass, field
from unittest import mock

from ascendsim import lang
from ascendsim.simulator.runtime import device, scheduler
from ascendsim.simulator.state.cores import THOROUGH

FILE = "<random program>"
PIPES = ("S", "V", "MTE2", "MTE3")


class Source:
    def __init__(self, parameters):
        self.lines = [f"def program(core, {parameters}):"]

    def add(self, text, depth=1):
        """Returns the line's number."""
        self.lines.append("    " * depth + text)
        return len(self.lines)

    def kernel(self, **options):
        namespace = {name: getattr(lang, name) for name in lang.__all__}
        exec(compile("\n".join(self.lines), FILE, "exec"), namespace)
        return lang.kernel(namespace["program"], compiled=False, **options)

    def __str__(self):
        return "\n".join(f"{number:3} {line}" for number, line in enumerate(self.lines, 1))


@dataclass(eq=False)
class Instruction:
    """It reads and writes places, which are anything hashable. `writes` has their values, or None if unknown."""

    pipe: str
    reads: set = field(default_factory=set)
    writes: dict = field(default_factory=dict)
    updates: set = field(default_factory=set)  # atomically
    core: int = 0
    line: int = 0
    after: frozenset = frozenset()  # every instruction that is done before it starts

    def clashes(self, other):
        """The places at which the order of the two matters."""
        found = set()
        for first, second in ((self, other), (other, self)):
            found |= first.reads & (second.writes.keys() | second.updates)
            found |= first.updates & second.writes.keys()
        both = self.writes.keys() & other.writes.keys()
        return found | {it for it in both if self.writes[it] is None or self.writes[it] != other.writes[it]}


class Pipes:
    """One core's pipes, each with the set of all instructions that it has waited for."""

    def __init__(self, in_order=("S",), pipes=PIPES):
        self.in_order, self.names = in_order, pipes
        self.issued, self.awaited = defaultdict(set), defaultdict(set)

    def done_before(self, pipe):
        scalar_reads = {it for it in self.issued["S"] if not it.writes}
        return frozenset(self.awaited[pipe] | scalar_reads | (self.issued[pipe] if pipe in self.in_order else set()))

    def issue(self, instruction):
        instruction.after = self.done_before(instruction.pipe)
        self.issued[instruction.pipe].add(instruction)

    def signal(self, pipe):
        return self.done_before(pipe) | self.issued[pipe]

    def wait(self, pipe, signal):
        for held in self.names if pipe == "S" else (pipe,):
            self.awaited[held] |= signal

    def drain(self):
        for pipe in self.names:
            self.wait("S", self.signal(pipe))


def line_pairs(findings, kind):
    return {frozenset((it.location.line, it.other.line)) for it in findings if it.kind == kind}


def summary(run):
    return {(it.kind, it.location, it.other) for it in run.findings}


@contextlib.contextmanager
def without_shortcuts():
    """The slow twin of every fast path: each access goes through the access layer, alone, and each log is replayed."""
    with mock.patch.object(device, "CHECKING", THOROUGH):
        yield


@contextlib.contextmanager
def with_short_logs():
    with mock.patch.object(scheduler, "LONGEST_LOG", 1):
        yield


@contextlib.contextmanager
def with_early_shortcuts(streak=0):
    """Batches, and the sweep's choice of entries, from the start of a run, and not only once it has grown long."""
    with mock.patch.multiple(scheduler, ACCESSES_BEFORE_BATCHES=0, STREAK_FOR_BATCHES=streak, LONGEST_LOG=1023):
        yield


def compared_run(program, compare, seed, with_twin):
    """Its run, which `compare` holds to the oracle. The twins have no fast paths, early ones, and short logs."""
    run = program.run()
    compare(program, run, f"seed {seed}")
    if with_twin:
        with without_shortcuts():
            assert summary(program.run()) == summary(run), f"the slow twin differs: seed {seed}"
        with with_early_shortcuts():
            compare(program, program.run(), f"seed {seed} with early shortcuts")
        with with_short_logs():
            compare(program, program.run(), f"seed {seed} with short logs")
    return run
