"""Random mixed kernels: the cube's pipes and memories, and flags in every mode, against the naive happens-before."""

import itertools
import random

import numpy as np

from ascendsim import lang
from tests.oracles.programs import Instruction, Pipes, Source, line_pairs

PROGRAMS = 300
CUBE_PIPES, VECTOR_PIPES = ("S", "MTE2", "MTE1", "M", "FIX"), ("S", "V", "MTE2", "MTE3")
SLOTS, TILE, CORES_IN_BLOCK = 2, 256, 3
BUFFERS = {"l1": "float16", "l0a": "float16", "l0b": "float16", "l0c": "float32", "ub": "float16"}
# Each instruction: its text, its pipe, and the tensors that it reads and that it writes.
CUBE_STEPS = [
    ("copy_to_fractals({l1}, {g}, 16, 16, 16, 16)", "MTE2", ["g"], "l1"),
    ("load_fractals({l0a}, {l1}, 1)", "MTE1", ["l1"], "l0a"),
    ("load_fractals({l0b}, {l1}, 1, transposes=True)", "MTE1", ["l1"], "l0b"),
    ("mmad({l0c}, {l0a}, {l0b}, 16, 16, 16)", "M", ["l0a", "l0b"], "l0c"),
    ("fixpipe({g}, {l0c}, 16, 16, 16, 16)", "FIX", ["l0c"], "g"),
    ("fixpipe({l1}, {l0c}, 16, 16, 16, 16, FRACTAL_NZ)", "FIX", ["l0c"], "l1"),
]
VECTOR_STEPS = [
    ("data_copy({ub}, {g}, 256)", "MTE2", ["g"], "ub"),
    ("data_copy({g}, {ub}, 256)", "MTE3", ["ub"], "g"),
    ("duplicate({ub}, 1.0, 256)", "V", [], "ub"),
]


class Program:
    """The cores' lines are written in one legal order, so that no wait comes before its sets."""

    def __init__(self, seed):
        self.pick = pick = random.Random(seed)
        self.blocks, self.care = pick.choice([1, 2]), pick.choice([0.8, 0.95, 1])
        self.cores = range(self.blocks * CORES_IN_BLOCK)
        self.pipes = [
            Pipes(("S", "V", "MTE1"), VECTOR_PIPES if core % CORES_IN_BLOCK else CUBE_PIPES) for core in self.cores
        ]
        self.source, self.history, self.unordered = Source("g"), [], set()
        for name, dtype in BUFFERS.items():
            self.source.add(f"{name} = core.buffer({SLOTS * TILE}, {dtype}, '{name}', memory={name.upper()})")
        for _ in range(pick.randrange(3, 16)):
            self.step(pick.choice([*self.cores, 0, 0]))

    def add(self, core, text):
        return self.source.add(f"if core.id == {core}: core.{text}")

    def any_pipe(self, core):
        return self.pick.choice(self.pipes[core].names[1:])

    def within(self, core, source, target):
        if source == target:
            self.add(core, f"pipe_barrier({source})")
        else:
            self.add(core, f"set_flag({source}, {target}); core.wait_flag({source}, {target})")
        self.pipes[core].wait(target, self.pipes[core].signal(source))

    def flag(self, mode, senders, receivers, source, target):
        """`source` and `target` are each a core and its pipe. The others that take part use any."""
        # Modes 0, 1 and 2 count on the same flags, so each has numbers of its own: else a wait may take another's set.
        signal, number = set(), 4 * min(mode, 3) + self.pick.randrange(4)
        for core in senders:
            pipe = source[1] if core == source[0] else self.any_pipe(core)
            second = 16 * (mode == 4 and target[0] % CORES_IN_BLOCK == 2)
            self.add(core, f"cross_core_set_flag({mode}, {pipe}, {number + second})")
            signal |= self.pipes[core].signal(pipe)
        for core in receivers:
            pipe = self.pick.choice(["S", target[1] if core == target[0] else self.any_pipe(core)])
            second = 16 * (mode == 4 and source[0] % CORES_IN_BLOCK == 2)
            self.add(core, f"cross_core_wait_flag({number + second}, {pipe}, {mode})")
            self.pipes[core].wait(pipe, signal)

    def order(self, source, target):
        (first, _), (second, _) = source, target
        cube, are_vectors = first - first % CORES_IN_BLOCK, [it % CORES_IN_BLOCK > 0 for it in (first, second)]
        vectors, is_near = [cube + 1, cube + 2], cube <= second < cube + CORES_IN_BLOCK
        if first == second:
            self.within(first, source[1], target[1])
        elif are_vectors[0] == are_vectors[1]:
            kind = [it for it in self.cores if (it % CORES_IN_BLOCK > 0) == are_vectors[0]]
            mode, members = (1, vectors) if is_near and self.pick.random() < 0.7 else (0, kind)
            self.flag(mode, members, members, source, target)
        elif not is_near:
            relay = cube + self.pick.choice([1, 2]) * are_vectors[1]
            for pair in itertools.pairwise([source, (relay, self.any_pipe(relay)), target]):
                self.order(*pair)
        elif self.pick.random() < 0.5:
            self.flag(4, [first], [second], source, target)
        else:
            self.flag(2, *((vectors, [cube]) if are_vectors[0] else ([cube], vectors)), source, target)

    def step(self, core):
        text, pipe, reads, written = self.pick.choice(VECTOR_STEPS if core % CORES_IN_BLOCK else CUBE_STEPS)
        slots = {name: self.pick.randrange(SLOTS) for name in (*reads, written)}
        places = {name: (name, slot, name != "g" and core) for name, slot in slots.items()}
        new = Instruction(pipe, {places[name] for name in reads}, {places[written]: None}, core=core)
        for old in reversed(self.history):
            if new.clashes(old) and old not in self.pipes[core].done_before(pipe) and self.pick.random() < self.care:
                wrong_pipe = self.any_pipe(old.core) if self.pick.random() > self.care else old.pipe
                self.order((old.core, wrong_pipe), (core, pipe))
        new.line = self.add(core, text.format(**{name: f"{name}[{TILE * slot}:]" for name, slot in slots.items()}))
        self.pipes[core].issue(new)
        self.unordered |= {
            frozenset((it.line, new.line)) for it in self.history if new.clashes(it) and it not in new.after
        }
        self.history.append(new)


def check(seed):
    program = Program(seed)
    kernel = program.source.kernel(mix=(1, 2), architecture=lang.ASCEND_950, auto_sync=False)
    run = lang.launch(kernel, program.blocks, lang.InOut(np.arange(SLOTS * TILE, dtype=np.float16)))
    context = f"seed {seed}\n{program.source}\n" + "\n".join(map(str, run.findings))
    assert {it.kind for it in run.findings} <= {"pipe_hazard", "race", "uninitialized"}, context
    # This oracle knows no values, so it cannot tell a race from two stores of the same bits, which is a note.
    reported = line_pairs(run.findings, "pipe_hazard") | line_pairs((*run.findings, *run.notes), "race")
    assert reported <= program.unordered, f"a false alarm: {context}"
    assert reported or not program.unordered, f"a miss of {program.unordered}: {context}"
    return bool(reported)


def test_no_miss_and_no_false_alarm():
    assert 0.15 < sum(map(check, range(PROGRAMS))) / PROGRAMS < 0.85, "the programs must be of both kinds"
