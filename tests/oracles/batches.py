"""Loops over single elements among other instructions. Their oracle is the machine, checking each access alone."""

import random

import numpy as np

from ascendsim import lang
from tests.oracles.programs import Source, with_early_shortcuts, without_shortcuts

SIZE = 320  # in int32 elements, and more than a batch holds
VIEWS = ["{}"] * 8 + ["{}[3:]", "{}.reinterpret_cast(int16)", "{}.reinterpret_cast(int64)"]


class Program:
    def __init__(self, seed):
        self.pick = pick = random.Random(seed)
        self.source, self.care = Source("x, g, w, y"), pick.choice([0.5, 1, 1])
        self.blocks, self.schedule = pick.choice([1, 1, 2, 3]), pick.choice([None, None, pick.randrange(100)])
        self.auto_sync, self.streak = pick.random() < 0.3, pick.choice([0, 0, 1, 5])
        self.source.add(f"queue = core.queue(MTE2, V, 1, {SIZE}, int32); a = queue.alloc()")
        self.source.add(f"b = core.buffer({SIZE}, int32, 'b')")
        self.source.add(
            f"c = core.buffer({SIZE}, int32, 'c')" if pick.random() < 0.7 else "c = core.placed(32, 400, int32)"
        )
        self.source.add(
            f"core.arith_progression(a, 0, 4, {SIZE}); core.duplicate(b, 0, {pick.choice([SIZE, SIZE, 9])})"
        )
        self.source.add(f"core.pipe_barrier(ALL); core.data_copy(w, b, {SIZE}); core.sync_all()")
        for _ in range(pick.randrange(2, 7)):
            pick.choices([self.threads, self.scalars, self.instruction], [4, 2, 3])[0]()
            if pick.random() < self.care:
                self.source.add(pick.choice(["core.pipe_barrier(ALL)", "core.sync_all()"]))

    def instruction(self):
        pick = self.pick
        first, second, count = (
            *(f"{it}[{8 * pick.randrange(3)}:]" for it in pick.sample("abc", 2)),
            pick.choice([8, 24]),
        )
        choices = [
            f"core.data_copy({first}, {pick.choice('xgw')}, {count})",
            f"core.data_copy({pick.choice('gwy')}[{pick.randrange(9)} + 40 * core.id :], {first}, {count})",
            f"core.adds({first}, {second}, 1, {count})",
            f"core.gather(b, c, a.reinterpret_cast(uint32), 0, {count})",
        ]
        self.source.add("queue.free(a); a = queue.alloc()" if pick.random() < 0.1 else pick.choice(choices))

    def body(self, tensors, items, more):
        pick = self.pick
        scattered = [pick.randrange(items + 4) for _ in range(16)]
        indices = ["item", "item", "item + 1", "item // 3", "2 * item", "item % 2", f"{items} - item", "5", *more]
        indices += [f"{scattered}[item % 16] + item // 16", f"{SIZE - 6} + item", "item + 40 * core.id"]
        tensors, usual = pick.sample(tensors, pick.choice([1, 2, 2])), pick.choice(indices)
        self.source.add("held = 7", 2)
        for _ in range(pick.randrange(1, 4)):
            tensor, index = pick.choice(tensors), usual if pick.random() < 0.6 else pick.choice(indices)
            view, value = pick.choice(VIEWS).format(tensor), pick.choice(["0", "item % 2", "item + core.id", "held"])
            when = pick.choice(["True", "True", "True", "item % 3 == 0", "item % 7 != 5", f"item > {items // 2}"])
            choices = [f"held = {view}.load({index})", f"held = {view}.get_value({index}) % 9"]
            choices += [f"{view}.set_value({index}, {value})"] * 3
            choices += [f"held = core.atomic_add({tensor}, {index}, 1)"] * bool(more)
            self.source.add(f"if {when}: {pick.choice(choices)}", 2)
        if pick.random() < 0.15:
            tensor = pick.choice([it for it in tensors if it in "abc"] or "a")
            rare = [f"{tensor}.set_size(8)", f"{tensor}.all_below(4, 9)", "core.placed(0, 8, int32)", f"repr({tensor})"]
            self.source.add(f"if item == {pick.randrange(items)}: {pick.choice(rare)}", 2)

    def items(self):
        return 300 if self.pick.random() < 0.03 else self.pick.randrange(4, 30)

    def threads(self):
        threads, items = self.pick.choice([1, 2, 3, 8, 64]), self.items()
        self.source.add(f"for item in core.simt({threads}, {items}):")
        self.body("abcggwy", items, [f"item % {threads}"])

    def scalars(self):
        items = self.items()
        self.source.add(f"for item in range({items}):")
        self.body("aabbccggwy", items, [])

    def run(self):
        kernel = self.source.kernel(architecture=lang.ASCEND_950, auto_sync=self.auto_sync)
        x, fresh = np.arange(SIZE, dtype=np.int32) % 5, (SIZE, np.int32)
        tensors = x, lang.InOut(-x), lang.Workspace(*fresh), lang.Output(*fresh)
        return lang.launch(kernel, self.blocks, *tensors, schedule=self.schedule)


def said(entries):
    return {(it.kind, it.location, it.tensor, it.other) for it in entries}


def outcome(run):
    """A scalar loop's write-back is logged after all its stores, so it may meet fewer of the older stores."""
    findings = {it[:-1] if it[0] == "scalar_cache" else it for it in said(run.findings)}
    return findings, said(run.notes), [it.tobytes() for it in run.outputs]


def check(seed, with_twin=True):
    """Returns whether the program has a race between threads or cores."""
    program = Program(seed)
    with with_early_shortcuts(program.streak):
        run = program.run()
        with without_shortcuts():
            twin = program.run()
    context = "\n".join(map(str, [f"seed {seed}", program.source, *run.findings, "and alone:", *twin.findings]))
    assert outcome(run) == outcome(twin), context
    assert said(run.findings) <= said(twin.findings), context
    return any(it.kind == "race" for it in run.findings)
