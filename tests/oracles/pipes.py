"""One core's copies, vector instructions and scalar accesses, with most of the waits that they need."""

import itertools
import random

import numpy as np

from ascendsim import lang
from tests.oracles.programs import PIPES, Instruction, Pipes, Source, line_pairs, summary, without_shortcuts

BLOCK, BUFFER, GLOBAL, TABLE = 8, 384, 256, 32  # in float32 elements
NAMES = "abc"


class Program:
    """`strict` orders nothing for auto-sync and only excuses its pairs. `lax` has every wait that it could add."""

    def __init__(self, seed):
        self.pick = pick = random.Random(seed)
        self.source, self.auto_sync, self.is_950 = Source("x, g, offsets"), pick.random() < 0.3, pick.random() < 0.5
        self.strict, self.lax = (Pipes(("S", "V") if self.is_950 else ("S",)) for _ in range(2))
        self.flags, self.history = {}, []
        self.possible, self.certain = set(), set()
        self.care = pick.choice([0.7, 0.95, 1])
        self.table = [pick.randrange(pick.choice([8, 40, 128])) for _ in range(TABLE)]
        self.source.add(f"table = core.placed(65536, {TABLE}, uint32, 'table')")
        self.source.add(f"core.data_copy(table, offsets, {TABLE}); core.pipe_barrier(ALL)")
        self.make_buffers()
        steps = [self.load, self.store, self.vector, self.repeats, self.gather, self.scalar, self.flag, self.reset]
        for step in pick.choices(steps, [5, 4, 4, 2, 2, 3, 3, 0.4], k=pick.randrange(2, 14)):
            step()
        for key in list(self.flags):
            self.wait_flag(*key)

    def make_buffers(self):
        if self.pick.random() < 0.3:
            self.starts = {name: BLOCK * self.pick.randrange(24) for name in NAMES}
            for name, start in self.starts.items():
                self.source.add(f"{name} = core.placed({4 * start}, {BUFFER}, float32, '{name}')")
            return
        order = self.pick.sample(NAMES, len(NAMES))
        self.starts = {name: BUFFER * at for at, name in enumerate(order)}
        for name in order:
            self.source.add(f"{name} = core.buffer({BUFFER}, float32, '{name}')")

    def reset(self):
        self.source.add("core.reset()")
        self.make_buffers()

    def operand(self):
        """Its text and its first element in the UB. Some start so late that they run into the next buffer."""
        name, offset = self.pick.choice(NAMES), BLOCK * self.pick.choice([0, 0, 1, 2, 3, 5, 9, 46])
        return f"{name}[{offset}:]", self.starts[name] + offset

    def set_flag(self, source, target, event):
        self.source.add(f"core.set_flag({source}, {target}, {event})")
        self.flags[source, target, event] = self.strict.signal(source), self.lax.signal(source)

    def wait_flag(self, source, target, event):
        self.source.add(f"core.wait_flag({source}, {target}, {event})")
        for pipes, signal in zip((self.strict, self.lax), self.flags.pop((source, target, event)), strict=True):
            pipes.wait(target, signal)

    def flag(self):
        key = self.pick.choice(list(self.flags)) if self.flags and self.pick.random() < 0.6 else None
        key = key or (*self.pick.sample(PIPES, 2), self.pick.randrange(2))
        (self.wait_flag if key in self.flags else self.set_flag)(*key)

    def order(self, source, target):
        style = self.pick.random()
        if style < 0.1:
            self.source.add("core.pipe_barrier(ALL)")
            self.strict.drain()
            self.lax.drain()
        elif source == target:
            self.source.add(f"core.pipe_barrier({source})")
            for pipes in (self.strict, self.lax):
                pipes.wait(source, pipes.signal(source))
        else:
            detour = [self.pick.choice([it for it in PIPES if it not in (source, target)])] if style < 0.3 else []
            route = [source, *detour, target]
            for pair in itertools.pairwise(route):
                self.set_flag(*pair, 7)
                self.wait_flag(*pair, 7)

    def is_excused(self, old, new):
        return self.auto_sync and ("S" in (old.pipe, new.pipe) or old.pipe == new.pipe == "V")

    def issue(self, text, pipe, reads=(), writes=(), updates=()):
        new = Instruction(pipe, set(reads), dict.fromkeys(writes), set(updates))
        for old in reversed(self.history):
            is_open = old not in self.strict.done_before(pipe) and not self.is_excused(old, new)
            if is_open and new.clashes(old) and self.pick.random() < self.care:
                self.order(old.pipe, pipe)
        new.line, clashing = self.source.add(text), [old for old in self.history if new.clashes(old)]
        for old in [it for it in clashing if self.is_excused(it, new) and it not in self.lax.done_before(pipe)]:
            self.lax.wait(pipe, self.lax.signal(old.pipe))
        for pipes, found in ((self.strict, self.possible), (self.lax, self.certain)):
            pipes.issue(new)
            unordered = (old for old in clashing if old not in new.after and not self.is_excused(old, new))
            found.update(frozenset((old.line, new.line)) for old in unordered)
        self.history.append(new)

    def rows(self):
        rows, length = self.pick.choice([1, 1, 2, 3, 17, 20]), self.pick.choice([3, 8, 8, 11])
        return rows, length if rows < 17 else min(length, BLOCK), self.pick.choice([0, 1]), self.pick.choice([0, 1, 4])

    @staticmethod
    def spread(memory, start, rows, length, pitch):
        return [(memory, start + row * pitch + at) for row in range(rows) for at in range(length)]

    def load(self):
        (text, start), (rows, length, local_gap, gap) = self.operand(), self.rows()
        tensor, first, padded = self.pick.choice("xxg"), self.pick.randrange(12), -(-length // BLOCK) * BLOCK
        self.issue(
            f"core.data_copy_pad({text}, {tensor}[{first}:], CopyParams({rows}, {4 * length}, {4 * gap}, {local_gap}))",
            "MTE2",
            self.spread(tensor, first, rows, length, length + gap),
            self.spread("UB", start, rows, padded, padded + BLOCK * local_gap),
        )

    def store(self):
        (text, start), (rows, length, local_gap, gap) = self.operand(), self.rows()
        first, padded, is_atomic = self.pick.randrange(12), -(-length // BLOCK) * BLOCK, self.pick.random() < 0.3
        copy = f"core.data_copy_pad(g[{first}:], {text}, CopyParams({rows}, {4 * length}, {local_gap}, {4 * gap}))"
        stored = self.spread("g", first, rows, length, length + gap)
        self.issue(
            f"core.set_atomic_add(float32); {copy}; core.set_atomic_none()" if is_atomic else copy,
            "MTE3",
            self.spread("UB", start, rows, length, padded + BLOCK * local_gap),
            *(((), stored) if is_atomic else (stored,)),
        )

    def vector(self):
        dst, count = self.operand(), self.pick.choice([1, 8, 13, 40])
        sources = [self.pick.choice([dst, self.operand(), self.operand()]) for _ in range(self.pick.randrange(3))]
        name, scalar = [("duplicate", "1.0, "), ("adds", "1.0, "), ("add", "")][len(sources)]
        self.issue(
            f"core.{name}({', '.join(text for text, _ in [dst, *sources])}, {scalar}{count})",
            "V",
            [place for _, start in sources for place in self.spread("UB", start, 1, count, 0)],
            self.spread("UB", dst[1], 1, count, 0),
        )

    def repeats(self):
        dst, repeats, mask = self.operand(), self.pick.choice([1, 2]), self.pick.choice([2**64 - 1, 0xF0F, 2**63 + 6])
        src, strides = self.pick.choice([dst, self.operand()]), [self.pick.choice([1, 2]) for _ in range(2)]

        def lanes(start, block_stride):
            enabled = [(repeat, lane) for repeat in range(repeats) for lane in range(64) if mask >> lane & 1]
            return [
                ("UB", start + BLOCK * (16 * at + lane // BLOCK * block_stride) + lane % BLOCK) for at, lane in enabled
            ]

        text = f"core.adds({dst[0]}, {src[0]}, 1.0, ({mask}, 0), {repeats}, ({strides[0]}, {strides[1]}, 16, 16))"
        self.issue(text, "V", lanes(src[1], strides[1]), lanes(dst[1], strides[0]))

    def gather(self):
        dst, src, count = self.operand(), self.operand(), self.pick.choice([1, 4, TABLE])
        picked = [("UB", src[1] + it) for it in self.table[:count]]
        self.issue(
            f"core.gather({dst[0]}, {src[0]}, table, 0, {count})", "V", picked, self.spread("UB", dst[1], 1, count, 0)
        )

    def scalar(self):
        (text, start), index = self.operand(), self.pick.randrange(16)
        text, place = ("g", ("g", index)) if self.pick.random() < 0.25 else (text, ("UB", start + index))
        if self.pick.random() < 0.5:
            self.issue(f"{text}.load({index})", "S", reads=[place])
        else:
            self.issue(f"{text}.set_value({index}, {len(self.history)}.5)", "S", writes=[place])

    def run(self):
        kernel = self.source.kernel(auto_sync=self.auto_sync, architecture=lang.ASCEND_950 if self.is_950 else None)
        x = np.arange(GLOBAL, dtype=np.float32)
        return lang.launch(kernel, 1, x, lang.InOut(-x), 4 * np.array(self.table, np.uint32))


def check(seed, with_twin=True):
    """Returns whether the program has a hazard."""
    program = Program(seed)
    run = program.run()
    context = f"seed {seed}\n{program.source}\n" + "\n".join(map(str, run.findings))
    assert not {"hang", "unmatched_flag", "race"} & {it.kind for it in run.findings}, context
    # This oracle knows no values, so it cannot tell a hazard from two stores of the same bits.
    reported = line_pairs(run.findings, "pipe_hazard") | line_pairs(run.notes, "race")
    assert reported <= program.possible, f"a false alarm: {context}"
    assert reported or not program.certain, f"a miss of {program.certain}: {context}"
    if program.certain and not program.auto_sync:
        assert min(map(max, reported)) == min(map(max, program.certain)), f"the first is missed: {context}"
    if with_twin:
        with without_shortcuts():
            assert summary(program.run()) == summary(run), f"the slow twin differs: {context}"
    return bool(reported)
