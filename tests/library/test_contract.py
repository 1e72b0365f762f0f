"""What all library calls share: scratch space, undefined values, hazards, and bad operands."""

import numpy as np
import pytest

from ascendsim import lang

from .calls import A2, A5, finding, launch, normal, out, results

X = normal(256)


def test_scratch_that_is_too_small():
    def body(size):
        return lambda core, x, y: core.sin(y, x, 256, scratch=core.buffer(size, lang.uint8, "room"))

    assert finding(body(736), X, out(256)) == (
        "out_of_bounds_write: sin needs 768 bytes of scratch space from room[0] on, but it was given 736"
    )
    assert not launch(body(768), X, out(256)).findings
    assert not launch(body(32), X, out(256), chip=A5).findings


def test_scratch_is_left_undefined_only_as_far_as_the_call_can_use_it():
    def body(start):
        def run(core, x, room, y):
            core.tanh(core.buffer(64, x.dtype), x, 64, scratch=room)
            core.adds(y, room[start:], 0, 8)

        return run

    assert "in which tanh at" in finding(body(56), X, X, out(8))
    assert (results(body(64), X, X, out(8)) == X[64:72]).all()


def test_a_reused_source_is_left_undefined():
    def body(core, x, y):
        core.reduce_sum_along(core.buffer(8, x.dtype), x, (2, 128), 1, reuse_source=True)
        core.adds(y, x, 0, 8)

    assert "intermediate results" in finding(body, X, out(8))


def test_a_result_may_lie_in_a_reused_source():
    def body(core, x, y):
        core.reduce_max_along(x, x, (2, 128), 1, reuse_source=True)
        core.adds(y, x, 0, 2)

    assert (results(body, X, out(2)) == X.reshape(2, 128).max(1)).all()


def test_scratch_over_an_operand():
    assert "in its scratch space" in finding(lambda core, x, y: core.tanh(y, x, 256, scratch=x), X, out(256))


def test_no_room_left_in_the_ub():
    def body(core, x, y):
        core.buffer(192 * 1024 - 1024 - 32 - 128, lang.uint8)
        core.sum(y, x, (1, 256))

    assert finding(body, X, out(1)).startswith("ub_overflow: sum needs 32 bytes of scratch space")


def test_a_tensor_above_the_buffers_is_lost_to_a_call_without_scratch():
    def body(core, x, y):
        above = core.placed(core.used_bytes(), 8, x.dtype)
        core.duplicate(above, 1, 8)
        core.erf(y, x, 8)
        core.adds(y, above, 0, 8)

    assert "in which erf at" in finding(body, X, out(8))


@pytest.mark.parametrize("row", [0, 1])
def test_an_undefined_element_spoils_only_its_own_row(row):
    def body(core, y):
        x, shares = core.buffer(32, y.dtype), core.buffer(32, y.dtype)
        core.duplicate(x, 1, 31)
        core.pipe_barrier(lang.V)
        core.softmax(shares, x, (2, 16))
        core.adds(y, shares[16 * row :], 0, 8)

    assert [it.kind for it in launch(body, out(8)).findings] == ["uninitialized"] * row


def test_a_missing_wait_before_a_call():
    @lang.kernel(compiled=False, auto_sync=False)
    def kernel(core, x, y):
        tile, result = core.buffer(256, x.dtype), core.buffer(256, x.dtype)
        core.data_copy(tile, x, 256)
        core.erf(result, tile, 256)

    (hazard,) = lang.launch(kernel, 1, X, X.copy()).findings
    assert hazard.kind == "pipe_hazard" and "core.erf" in hazard.location.source


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda core, x, y: core.sin(y, x, 257), "out_of_bounds_read: sin reads operand0[0:257]"),
        (lambda core, x, y: core.sin(y, x, 2**62), "out_of_bounds_read"),
        (lambda core, x, y: core.sin(y, x, -1), "negative count, -1"),
        (lambda core, x, y: core.sin(y, x[1:], 8), "misaligned"),
        (lambda core, x, y: core.sin(y, core.buffer(8, lang.float16), 8), "as float32, not float16"),
        (lambda core, x, y: core.sin(core.buffer(8, lang.int32), x, 8), "does not take int32"),
        (lambda core, x, y: core.sin(y, x, 8, scratch=3), "needs a tensor for scratch"),
        (lambda core, x, y: core.hypot(y, x, x, 8), "910B"),
        (lambda core, x, y: core.power(y, x, None, 8), "needs a number for src1"),
        (lambda core, x, y: core.power(y, 2, 3, 2**60), "out_of_bounds_write"),
        (lambda core, x, y: core.softmax(y, x, (2, 12)), "multiple of 32 bytes, not 12 elements"),
        (lambda core, x, y: core.softmax(y, x, (2, 16, 8)), "rows of 16 that are padded to 8"),
        (lambda core, x, y: core.softmax(y, x, (2, 0)), "rows with no elements"),
        (lambda core, x, y: core.softmax(y, x, 16), "takes the shape (rows, columns)"),
        (lambda core, x, y: core.softmax(y, x, (2, 16), sums=1.0), "needs a tensor for sums"),
        (lambda core, x, y: core.sum(y, x, (2**40, 2**40)), "out_of_bounds_read"),
        (lambda core, x, y: core.broadcast(y, x, (4, 8), (2, 8)), "cannot make the shape (4, 8) from (2, 8)"),
        (lambda core, x, y: core.broadcast(y, x, (2**40, 2**40), (1, 1)), "out_of_bounds_write"),
        (lambda core, x, y: core.reduce_sum_along(y, x, (4, 8), 2), "not axis 2"),
    ],
)
def test_bad_operands(call, message):
    assert message in finding(call, X, out(256))


def test_a_count_of_nothing_touches_nothing():
    assert not launch(lambda core, x: core.sin(x[256:], x, 0), X).findings
    assert not launch(lambda core, x: core.softmax(x[256:], x, (0, 8)), X).findings


@lang.kernel
def powers(core, x, y, count):
    tile, result = core.buffer(count, x.dtype), core.buffer(count, x.dtype)
    core.data_copy(tile, x, count)
    core.pipe_barrier(lang.ALL)
    core.power(result, tile, 2, count, scratch=core.buffer(2048, lang.uint8))
    core.clamp(result, result, count, None, core.value(1.5, x.dtype))
    core.softmax(result, result, (count // 8, 8))
    core.pipe_barrier(lang.ALL)
    core.data_copy(y, result, count)


@pytest.mark.parametrize("chip", [A2, A5])
def test_a_compiled_kernel(chip):
    run = lang.launch(powers, 1, X, out(256), 256, chip=chip)
    powers_ = np.exp(np.minimum(X * X, 1.5).reshape(-1, 8))
    assert not run.findings and not run.notes
    np.testing.assert_allclose(run.outputs[0], (powers_ / powers_.sum(1, keepdims=True)).ravel(), rtol=1e-6)
    assert "rates for the calls of the high-level API" in run.profile().reason


def test_an_explanation_follows_a_call_to_its_inputs():
    run = launch(lambda core, x, y: core.tanh(y, x, 256), X, out(256))
    assert "tanh" in str(run.explain(3))
