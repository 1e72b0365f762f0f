"""Each way in which an instruction moves or computes a number, followed from its result back to the inputs."""

import numpy as np
import pytest

from ascendsim import lang
from tests.explain.replaying import replayed, unfollowed
from tests.machine.vectors import A910, A950

SIZE = 320


def selected(core, y, a, b, work):
    core.compare(work.reinterpret_cast(lang.uint8), a, b, lang.LT, SIZE)
    core.select(y, work.reinterpret_cast(lang.uint8), a, b, SIZE)


def selected_or_scalar(core, y, a, b, work):
    core.compare(work.reinterpret_cast(lang.uint8), a, b, lang.LT, SIZE)
    core.select_scalar(y, work.reinterpret_cast(lang.uint8), a, b.load(3), SIZE)


def gathered(core, y, a, b, work):
    offsets = work.reinterpret_cast(lang.int32)
    core.arith_progression(offsets, 4 * (SIZE - 1), -4, SIZE)
    core.gather(y, a, offsets.reinterpret_cast(lang.uint32), 0, SIZE)


def rounded_to_half(core, y, a, b, work):
    core.cast(work.reinterpret_cast(lang.float16), a, lang.CAST_RINT, SIZE)
    core.cast(y, work.reinterpret_cast(lang.float16), lang.CAST_NONE, SIZE)


def accumulated(core, y, a, b, work):
    core.data_copy(y, b, SIZE)
    core.mul_add_dst(y, a, b, SIZE)


def halves_swapped(core, y, a, b, work):
    for at in range(16):
        y.reinterpret_cast(lang.uint16).set_value(at, a.reinterpret_cast(lang.uint16).load(at ^ 2))


def scalar_sums(core, y, a, b, work):
    for at in range(8):
        y.set_value(at, core.value(a.load(at), lang.float16) + b.load(at))


# The body, and how many elements of y it writes.
BODIES = {
    "sub": (lambda core, y, a, b, work: core.sub(y, a, b, SIZE), SIZE),
    "div": (lambda core, y, a, b, work: core.div(y, a, b, SIZE), SIZE),
    "muls": (lambda core, y, a, b, work: core.muls(y, a, b.load(5), SIZE), SIZE),
    "relu": (lambda core, y, a, b, work: core.relu(y, a, SIZE), SIZE),
    "sqrt": (lambda core, y, a, b, work: (core.abs(y, a, SIZE), core.sqrt(y, y, SIZE)), SIZE),
    "strides": (lambda core, y, a, b, work: core.mul(y, a, b, 64, 5, lang.BinaryRepeatParams(src1_rep_stride=0)), SIZE),
    "duplicate": (lambda core, y, a, b, work: core.duplicate(y, a.load(9), SIZE), SIZE),
    "brcb": (lambda core, y, a, b, work: core.brcb(y, a, 2), 128),
    "gather_pattern": (lambda core, y, a, b, work: core.gather_pattern(y, a, 2, SIZE), SIZE // 2),
    "pair_reduce_sum": (lambda core, y, a, b, work: core.pair_reduce_sum(y, a, 2, 64), 64),
    "block_reduce_sum": (lambda core, y, a, b, work: core.block_reduce_sum(y, a, 2, 61), 16),
    "block_reduce_max": (lambda core, y, a, b, work: core.block_reduce_max(y, a, 2, 64), 16),
    "whole_reduce_sum": (lambda core, y, a, b, work: core.whole_reduce_sum(y, a, 50, 5), 5),
    "whole_reduce_min": (lambda core, y, a, b, work: core.whole_reduce_min(y, a, 64, 1), 1),
    "reduce_sum": (lambda core, y, a, b, work: core.reduce_sum(y, a, work, 300), 1),
    "reduce_sum of rows": (lambda core, y, a, b, work: core.reduce_sum(y, a, work, 150), 1),
    "reduce_max": (lambda core, y, a, b, work: core.reduce_max(y, a, work, 300), 1),
    **{body.__name__: (body, SIZE) for body in (selected, selected_or_scalar, gathered, rounded_to_half, accumulated)},
    **{body.__name__: (body, 8) for body in (halves_swapped, scalar_sums)},
}


def launch(body, count, arrays, chip):
    @lang.kernel(compiled=False)
    def wrapper(core, a, b, y):
        buffers = [core.buffer(SIZE, a.dtype, name) for name in ("result", "first", "second", "work")]
        core.data_copy(buffers[1], a, SIZE)
        core.data_copy(buffers[2], b, SIZE)
        core.pipe_barrier(lang.ALL)
        body(core, *buffers)
        core.pipe_barrier(lang.ALL)
        core.data_copy_pad(y, buffers[0], count)

    run = lang.launch(wrapper, 1, *arrays.values(), lang.Output(count, arrays["a"].dtype), chip=chip)
    assert not run.findings
    return run


@pytest.mark.parametrize("chip", [A910, A950])
@pytest.mark.parametrize("name", BODIES)
def test_instruction(name, chip):
    body, count = BODIES[name]
    arrays = dict(zip("ab", np.random.default_rng(1).normal(0, 3, (2, SIZE)).astype(np.float32), strict=True))
    run = launch(body, count, arrays, chip)
    for position in {*range(0, count, 37), count - 1}:
        explanation = run.explain(position)
        assert replayed(explanation, arrays) == run.outputs[0][position].tobytes()
        assert explanation.inputs
        assert all(step.operation == "constant" and step.result == 0 for step in unfollowed(explanation))


def test_sort_is_followed_and_its_positions_are_opaque():
    arrays = dict(zip("ab", np.random.default_rng(1).permutation(2 * SIZE).astype("i4").reshape(2, -1), strict=True))
    keys = launch(lambda core, y, a, b, work: core.sort(y, work.reinterpret_cast("u4"), a, SIZE), SIZE, arrays, A950)
    assert keys.explain(0).inputs == (("a", (arrays["a"].argmin(),)),)

    order = launch(lambda core, y, a, b, work: core.sort(work, y.reinterpret_cast("u4"), a, SIZE), SIZE, arrays, A950)
    (step,) = unfollowed(order.explain(0))
    assert (step.operation, step.instruction, step.result) == ("opaque", "sort", arrays["a"].argmin())
    assert step.note == "computed from bytes 0 to 1279 of first"


def test_an_opaque_write_outlives_the_next_alloc():
    def body(core, y, a, b, work):
        queue = core.queue(lang.MTE2, lang.V, 1, 8, a.dtype)
        core.arith_progression(y, 5, 1, 8)
        queue.free(queue.alloc())

    (step,) = unfollowed(launch(body, 8, dict.fromkeys("ab", np.zeros(SIZE, "f4")), A910).explain(2))
    assert (step.operation, step.instruction, step.result) == ("opaque", "arith_progression", 7)


def test_sigmoid_leads_back_to_its_input():
    arrays = dict.fromkeys("ab", np.linspace(-3, 3, SIZE, dtype="f4"))
    run = launch(lambda core, y, a, b, work: core.sigmoid(y, a, SIZE), SIZE, arrays, A910)
    assert run.explain(7).inputs == (("a", (7,)),)
