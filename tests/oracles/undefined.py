"""Instructions that move and combine elements, beside an array that says which elements are undefined."""

import random

import numpy as np

from ascendsim import lang
from ascendsim.lang import GT, MTE2, V, float32, uint8, uint32
from tests.oracles.programs import summary, without_shortcuts

BLOCK, SIZE, BUFFERS = 8, 192, 4


class Program:
    """It runs as the kernel. After each step the simulator's undefined elements must be its own."""

    def __init__(self, seed):
        self.seed, self.uses_undefined = seed, False

    def __call__(self, core, x, y, workspace):
        self.core, self.x, self.y, self.workspace = core, x, y, workspace
        self.pick = pick = random.Random(self.seed)
        self.queue = core.queue(MTE2, V, 1, SIZE, float32, name="queued")
        self.tensors = [self.queue.alloc(), *(core.buffer(SIZE, float32, f"buffer{at}") for at in range(1, BUFFERS))]
        self.mask, self.table = core.buffer(32, uint8, "mask"), core.buffer(64, uint32, "table")
        self.starts = [SIZE * at for at in range(BUFFERS)]
        self.bad, self.bad_workspace = np.ones(SIZE * BUFFERS, bool), np.ones(SIZE, bool)
        self.bad_bits, self.log = np.ones(64, bool), []
        if pick.random() < 0.3:
            self.starts.append(BLOCK * pick.randrange(1, 3 * SIZE // BLOCK))
            self.tensors.append(core.placed(4 * self.starts[-1], SIZE, float32, "view"))
        for at in pick.sample(range(BUFFERS), pick.randrange(BUFFERS + 1)):
            count = pick.choice([64, 100, SIZE])
            core.duplicate(self.tensors[at], at, count)
            self.bad[self.starts[at] :][:count] = False
        steps = [self.load, self.add, self.copy, self.round_trip, self.select, self.compact, self.gather, self.reduce]
        for step in pick.choices([*steps, self.scalar, self.realloc, self.use], k=pick.randrange(2, 10)):
            self.log.append(step.__name__)
            step()
            for tensor, start in zip(self.tensors, self.starts, strict=True):
                wrong = np.flatnonzero(np.ma.getmaskarray(tensor.numpy()) != self.bad[start : start + SIZE])
                assert not wrong.size, f"seed {self.seed}: after {self.log}, elements {wrong} from {start}"

    def operand(self, count):
        """A tensor, and its part of `bad`."""
        at, offset = self.pick.randrange(len(self.tensors)), BLOCK * self.pick.choice([0, 0, 1, 4, 11])
        return self.tensors[at][offset:], self.bad[self.starts[at] + offset :][:count]

    def load(self):
        count, padding = self.pick.choice([3, 8, 29, 64]), self.pick.choice([0, 0, 1])
        dst, bad = self.operand(-(-(count + padding) // BLOCK) * BLOCK)
        value = self.pick.choice([None, 0.0])
        self.core.data_copy_pad(dst, self.x[self.pick.randrange(9) :], count, 0, padding, value)
        bad[:count], bad[count:] = False, value is None or not padding

    def add(self):
        count = self.pick.choice([1, 13, 64])
        (dst, bad), (first, bad_first), (second, bad_second) = (self.operand(count) for _ in range(3))
        accumulates = self.pick.random() < 0.3
        (self.core.mul_add_dst if accumulates else self.core.add)(dst, first, second, count)
        bad[:] = bad_first | bad_second | (bad & accumulates)

    def copy(self):
        count = self.pick.choice([8, 40, 96])
        (dst, bad), (src, bad_src) = self.operand(count), self.operand(count)
        self.core.data_copy(dst, src, count)
        bad[:] = bad_src.copy()

    def round_trip(self):
        count, start, back = self.pick.choice([5, 32]), self.pick.randrange(8), self.pick.randrange(8)
        (src, bad_src), (dst, bad) = self.operand(count), self.operand(16)
        self.core.data_copy_pad(self.workspace[start:], src, count)
        self.bad_workspace[start : start + count] = bad_src
        self.core.data_copy_pad(dst, self.workspace[back:], 16)
        bad[:] = self.bad_workspace[back : back + 16]

    def compare(self):
        if self.pick.random() < 0.9:
            src, self.bad_bits[:] = self.operand(64)
            self.core.compare_scalar(self.mask, src, self.pick.choice([-1.0, 1.5, 9.0]), GT, 64)
        return np.unpackbits(self.mask.numpy().data[:8], bitorder="little").view(bool)

    def select(self):
        bits, count = self.compare(), self.pick.choice([5, 64])
        (dst, bad), (first, bad_first), (second, bad_second) = (self.operand(count) for _ in range(3))
        self.core.select(dst, self.mask, first, second, count)
        bad[:] = np.where(bits[:count], bad_first, bad_second) | self.bad_bits[:count]

    def compact(self):
        bits, count = self.compare(), self.pick.choice([3, 29, 64])
        (dst, bad), (src, bad_src) = self.operand(count), self.operand(count)
        kept = self.core.gather_mask(dst, src, self.mask, count)
        bad[:kept] = bad_src[bits[:count]]
        self.uses_undefined |= self.bad_bits[:count].any()

    def gather(self):
        positions = [self.pick.randrange(self.pick.choice([8, 100])) for _ in range(self.pick.choice([1, 9]))]
        for lane, position in enumerate(positions):
            self.table.set_value(lane, 4 * position)
        (dst, bad), (src, bad_src) = self.operand(len(positions)), self.operand(100)
        self.core.gather(dst, src, self.table, 0, len(positions))
        bad[:] = bad_src[positions]

    def reduce(self):
        count, kind = self.pick.choice([5, 24, 64]), self.pick.choice(["sum", "max", "blocks"])
        (dst, bad), (src, bad_src) = self.operand(BLOCK), self.operand(count)
        if kind == "blocks":
            self.core.block_reduce_max(dst, src, 1, count)
            results = [bad_src[start : start + BLOCK].any() for start in range(0, count, BLOCK)]
        else:
            (self.core.whole_reduce_sum if kind == "sum" else self.core.whole_reduce_max)(dst, src, count, 1)
            results = [bad_src.any()] * (1 if kind == "sum" else 2)
        bad[: len(results)] = results

    def scalar(self):
        (dst, bad), (src, bad_src), at = self.operand(64), self.operand(64), self.pick.randrange(63)
        dst.set_value(at, src.load(at) + src.load(at + 1))
        bad[at] = bad_src[at] | bad_src[at + 1]

    def realloc(self):
        self.queue.free(self.tensors[0])
        self.tensors[0], self.bad[:SIZE] = self.queue.alloc(), True

    def use(self):
        count = self.pick.choice([1, 1, 20])
        src, bad = self.operand(count)
        self.uses_undefined |= bad.any()
        if count == 1:
            src.get_value(0)
        else:
            self.core.data_copy_pad(self.y, src, count)

    def run(self):
        kernel = lang.kernel(lambda core, x, y, workspace: self(core, x, y, workspace), compiled=False)
        x = np.arange(SIZE, dtype=np.float32) % 5
        return lang.launch(kernel, 1, x, lang.InOut(x), lang.Workspace(SIZE, np.float32))


def check(seed, with_twin=True):
    """Returns whether the program uses an undefined value. Its pipes are not ordered, which this oracle ignores."""
    program = Program(seed)
    run = program.run()
    is_reported = any(it.kind == "uninitialized" for it in run.findings)
    assert is_reported == program.uses_undefined, f"seed {seed}: {program.log}\n" + "\n".join(map(str, run.findings))
    if with_twin:
        with without_shortcuts():
            assert summary(Program(seed).run()) == summary(run), f"the slow twin differs: seed {seed}"
    return is_reported
