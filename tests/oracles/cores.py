"""Cores that load, store and add to one tensor, between barriers and flags."""

import itertools
import random

import numpy as np

from ascendsim import lang
from tests.oracles.programs import (
    Instruction,
    Pipes,
    Source,
    compared_run,
    line_pairs,
)

BLOCK = 8
PATTERNS = np.array([[0] * BLOCK, [9] * BLOCK, [0, 0, 9, 9] * 2, [9] + [0] * 7], np.int32)
MOST_ROWS = 3


class Program:
    def __init__(self, seed):
        self.pick = pick = random.Random(seed)
        self.source, self.blocks, self.history = Source("x, g"), pick.choice([2, 2, 3, 4]), []
        self.schedule = pick.choice([None, None, pick.randrange(100)])
        self.cores = [Pipes() for _ in range(self.blocks)]
        self.pitch, self.has_flags = pick.choice([0, 2, 6, 12, 20]), pick.random() < 0.4
        self.mix = pick.choice([[1, 0, 0, 0], [3, 1, 0, 0], [3, 2, 2, 1], [1, 1, 4, 0], [1, 5, 0, 1]])
        self.patterns = pick.choice([[0], [0, 0, 0, 1], [0, 1, 2, 3]])
        self.source.add(f"tiles = core.buffer({PATTERNS.size * MOST_ROWS}, int32, 'tiles')")
        self.source.add(f"core.data_copy(tiles, x, {PATTERNS.size * MOST_ROWS}); core.pipe_barrier(ALL)")
        for _ in range(pick.randrange(2, 11)):
            pick.choices([self.access, self.wait, self.sync_all, self.flag], [10, 4, 1, 3 * self.has_flags])[0]()

    def on(self, core, text):
        return self.source.add(f"if core.id == {core}: {text}")

    def access(self):
        pick, core = self.pick, self.pick.randrange(self.blocks)
        first, rows = self.pitch * core + pick.randrange(4), pick.choice([1, 1, MOST_ROWS])
        length, gap, pattern = pick.randrange(1, 5), pick.randrange(2), pick.choice(self.patterns)
        places = {
            first + row * (length + gap) + at: PATTERNS[pattern, at] for row in range(rows) for at in range(length)
        }
        tile = f"tiles[{pattern * BLOCK * MOST_ROWS}:]"
        store = f"core.data_copy_pad(g[{first}:], {tile}, CopyParams({rows}, {4 * length}, 0, {4 * gap}))"
        load = (
            f"core.data_copy_pad(core.buffer(32, int32), g[{first}:], CopyParams({rows}, {4 * length}, {4 * gap}, 0))"
        )
        scalar = [
            (f"g.load({first})", Instruction("S", reads={first})),
            (f"g.set_value({first}, {PATTERNS[pattern, 0]})", Instruction("S", writes={first: PATTERNS[pattern, 0]})),
        ]
        choices = [
            (store, Instruction("MTE3", writes=places)),
            (load, Instruction("MTE2", reads=set(places))),
            (f"core.set_atomic_add(int32); {store}; core.set_atomic_none()", Instruction("MTE3", updates=set(places))),
            pick.choice(scalar),
        ]
        text, new = pick.choices(choices, self.mix)[0]
        new.core, new.line = core, self.on(core, text)
        self.cores[core].issue(new)
        self.history.append(new)

    def wait(self):
        core, (source, target) = self.pick.randrange(self.blocks), self.pick.sample(["S", "MTE2", "MTE3"], 2)
        if self.pick.random() < 0.5:
            source = target = "MTE3"
        flags = f"core.set_flag({source}, {target}); core.wait_flag({source}, {target})"
        self.on(core, "core.pipe_barrier(MTE3)" if source == target else flags)
        self.cores[core].wait(target, self.cores[core].signal(source))

    def sync_all(self):
        self.source.add("core.sync_all()")
        for pipes in self.cores:
            pipes.wait("S", set(self.history))

    def flag(self):
        """Every member sets it from some pipe. Some do more work, and some then wait on some pipe."""
        pick, flag, signal = self.pick, len(self.source.lines) % 16, set()
        mode, first = pick.randrange(2), 2 * pick.randrange((self.blocks + 1) // 2)
        members = range(self.blocks)[first : first + 2] if mode else range(self.blocks)
        for core in members:
            pipe = pick.choice(["MTE3", "MTE3", "MTE2", "S"])
            self.on(core, f"core.cross_core_set_flag({mode}, {pipe}, {flag})")
            signal |= self.cores[core].signal(pipe)
        if pick.random() < 0.3:
            self.access()
        for core in members:
            pipe = pick.choice(["S", "S", "MTE3", "MTE2"])
            self.on(core, f"core.cross_core_wait_flag({flag}, {pipe})")
            self.cores[core].wait(pipe, signal)

    def conflicts(self):
        found = {"race": set(), "pipe_hazard": set()}
        for old, new in itertools.combinations(self.history, 2):
            if old not in new.after and new.clashes(old):
                found["pipe_hazard" if old.core == new.core else "race"].add(frozenset((old.line, new.line)))
        return found

    def run(self):
        x, g = PATTERNS.repeat(MOST_ROWS, axis=0), lang.InOut(np.zeros(96, np.int32))
        return lang.launch(self.source.kernel(auto_sync=False), self.blocks, x, g, schedule=self.schedule)


def compare(program, run, context):
    conflicts = program.conflicts()
    context = f"{context}, schedule {program.schedule}, {conflicts}\n{program.source}\n" + "\n".join(
        map(str, run.findings)
    )
    reported = {kind: line_pairs(run.findings, kind) for kind in conflicts}
    assert {it.kind for it in run.findings} <= {*conflicts, "scalar_cache"}, context
    assert any(reported.values()) == any(conflicts.values()), f"a miss or a false alarm: {context}"
    for kind, pairs in conflicts.items():
        assert reported[kind] <= pairs, f"a false alarm: {context}"
        # Where cores take turns, one conflict can lie between the two parties of another, and is reported first.
        assert program.has_flags or reported[kind] or not pairs, f"a miss: {context}"


def check(seed, with_twin=True):
    """Returns whether the program has a race."""
    run = compared_run(Program(seed), compare, seed, with_twin)
    return any(it.kind == "race" for it in run.findings)
