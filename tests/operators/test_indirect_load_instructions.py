"""The machine's instructions that generated kernels use, and their checks."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendsim import Kind, lang
from ascendsim.lang import ASCEND_950, MTE2, MTE3, V, float32, opcode, uint32, uint64
from ascendsim.simulator.kernels.waits import wait

ADD = opcode("add", np.float32, np.float32)


def run_in_ub(body, count):
    """Run `body(core, result, values)`, where `values` has 16 lanes and only the first 12, 0 to 11, are defined."""

    @lang.kernel(architecture=ASCEND_950, compiled=False)
    def kernel(core, source, output):
        values, result = core.buffer(16, float32), core.buffer(16, float32)
        core.data_copy_strided(values, source, 12, 2)
        wait(core, MTE2, V)
        body(core, result, values)
        wait(core, V, MTE3)
        core.data_copy_pad(output, result, count)

    run = lang.launch(kernel, 1, np.arange(24, dtype=np.float32) / 2, lang.Output(count, np.float32))
    return run.outputs[0].tolist(), {finding.kind for finding in run.findings}


def test_a_fold_is_undefined_only_where_one_of_its_terms_is():
    def fold(core, result, values):
        core.fold_op(ADD, result, values, (4, 2, 2))

    assert run_in_ub(fold, 6) == ([2, 4, 10, 12, 18, 20], set())
    assert run_in_ub(fold, 7)[1] == {Kind.UNINITIALIZED}


@pytest.mark.parametrize(
    ("position", "size", "kinds"),
    [
        (11, 16, set()),
        (12, 16, {Kind.UNINITIALIZED}),
        (11, 11, {Kind.OUT_OF_BOUNDS_READ}),
        (2**32 - 1, 16, {Kind.OUT_OF_BOUNDS_READ, Kind.UNINITIALIZED}),
    ],
)
def test_gather_elements_checks_each_lane(position, size, kinds):
    def gather(core, result, values):
        positions = core.buffer(1, uint32)
        core.duplicate(positions, position, 1)
        core.gather_elements(result, values.set_size(size), positions, 1)

    output, found = run_in_ub(gather, 1)
    assert found == kinds
    assert position != 11 or output == [11]


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (lambda core, result, values: core.vector_op(3, result, values, values, 1), Kind.ILLEGAL_INSTRUCTION),
        (lambda core, result, values: core.vector_op(ADD, result, values[1:], values, 1), Kind.MISALIGNED),
        (lambda core, result, values: core.vector_op(ADD, result, values, values, 17), Kind.OUT_OF_BOUNDS_WRITE),
        (lambda core, result, values: core.fold_op(ADD, result, values, (1, 0, 1)), Kind.ILLEGAL_INSTRUCTION),
        (lambda core, result, values: core.fold_op(ADD, result, values, (2**40, 2**40, 1)), Kind.ILLEGAL_INSTRUCTION),
        (lambda core, result, values: core.fold_op(ADD, result, values, (1, 17, 1)), Kind.OUT_OF_BOUNDS_READ),
        (lambda core, result, values: core.data_copy_strided(result, values, 1, 1), Kind.ILLEGAL_INSTRUCTION),
    ],
)
def test_misuse_is_a_finding(body, kind):
    assert kind in run_in_ub(body, 1)[1]


@lang.kernel(architecture=ASCEND_950, compiled=False)
def divide(core, quotient, number, magic, shift, dtype):
    quotient.set_value(0, core.uint_div(number, magic, shift, dtype))


@given(st.sampled_from([uint32, uint64]), st.data())
def test_magic_division_is_exact_below_half_the_range(dtype, draws):
    bits = 8 * dtype.itemsize
    number, divisor = (draws.draw(st.integers(least, 2 ** (bits - 1) - 1)) for least in (0, 1))
    shift = (divisor - 1).bit_length()
    magic = 2**bits * (2**shift - divisor) // divisor + 1
    run = lang.launch(divide, 1, lang.Output(1, np.int64), number, magic, shift, dtype)
    assert (run.outputs[0].item(), run.findings) == (number // divisor, ())
