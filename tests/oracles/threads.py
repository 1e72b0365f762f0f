"""SIMT loops whose threads load, store and add, in the UB and in global memory."""

import itertools
import random
from collections import defaultdict

import numpy as np

from ascendsim import lang
from tests.oracles.programs import (
    Instruction,
    Source,
    compared_run,
    line_pairs,
)

SIZE = 64


class Program:
    def __init__(self, seed):
        self.pick = pick = random.Random(seed)
        self.source, self.conflicts = Source("g"), set()
        self.schedule = pick.choice([None, pick.randrange(100)])
        self.starts = {"g": ("g", 0), "a": ("UB", 0), "b": ("UB", pick.choice([8, SIZE]))}
        if self.starts["b"][1] < SIZE:
            self.source.add(f"a, b = core.placed(0, {SIZE}, int32, 'a'), core.placed(32, {SIZE}, int32, 'b')")
        else:
            self.source.add(f"a, b = core.buffer({SIZE}, int32, 'a'), core.buffer({SIZE}, int32, 'b')")
        self.source.add(f"core.duplicate(a, 0, {SIZE}); core.duplicate(b, 0, {SIZE})")
        for _ in range(pick.choice([1, 1, 2])):
            self.loop()

    def loop(self):
        pick, touches = self.pick, defaultdict(list)
        threads, items = pick.choice([1, 2, 3, 4, 8]), pick.randrange(1, 13)
        own = [f"item + {pick.choice([0, 8])}", f"item % {threads}", f"2 * (item % {threads}) + item // {threads} % 2"]
        own += [f"12 * (item % {threads} % 5) + item // {threads}"]
        shared = ["0", "item // 2", "item + 1", f"{[pick.randrange(24) for _ in range(items)]}[item]"]
        tensors, usual = pick.choice(["g", "a", "ab", "abg"]), pick.choice(own)
        self.source.add(f"for item in core.simt({threads}, {items}):")
        for _ in range(pick.randrange(1, 5)):
            tensor, index = pick.choice(tensors), usual if pick.random() < 0.7 else pick.choice(own + shared)
            when = pick.choice(["True", "True", f"item == {pick.randrange(items)}", "item % 3 != 1"])
            kind, value = pick.choice(["reads", "writes", "updates"]), pick.choice(["0", "0", "9", "item % 2", "item"])
            texts = {
                "reads": f"{tensor}.load({index})",
                "writes": f"{tensor}.set_value({index}, {value})",
                "updates": f"core.atomic_add({tensor}, {index}, {value})",
            }
            line, (memory, start) = self.source.add(f"if {when}: {texts[kind]}", 2), self.starts[tensor]
            evaluate = eval(f"lambda item: ({when}, {index}, {value})")
            for item, (happens, offset, stored) in enumerate(map(evaluate, range(items))):
                if happens:
                    place = memory, start + offset
                    accessed = {kind: {place: stored} if kind == "writes" else {place}}
                    touches[place].append(Instruction("V", **accessed, core=item % threads, line=line))
        for first, second in (pair for some in touches.values() for pair in itertools.combinations(some, 2)):
            if first.core != second.core and first.clashes(second):
                self.conflicts.add(frozenset((first.line, second.line)))

    def run(self):
        kernel = self.source.kernel(architecture=lang.ASCEND_950, auto_sync=False)
        return lang.launch(kernel, 1, lang.InOut(np.zeros(SIZE, np.int32)), schedule=self.schedule)


def compare(program, run, context):
    context = f"{context}, schedule {program.schedule}\n{program.source}\n" + "\n".join(map(str, run.findings))
    assert all(it.kind == "race" and "thread -" not in it.message for it in run.findings), context
    assert line_pairs(run.findings, "race") <= program.conflicts, f"a false alarm: {context}"
    assert run.findings or not program.conflicts, f"a miss of {program.conflicts}: {context}"


def check(seed, with_twin=True):
    """Returns whether the program has a race."""
    run = compared_run(Program(seed), compare, seed, with_twin)
    return bool(run.findings)
