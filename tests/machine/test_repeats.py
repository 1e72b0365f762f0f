import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendsim.lang import MASK_PLACEHOLDER, BinaryRepeatParams, UnaryRepeatParams
from tests.machine.vectors import (
    A950,
    apply,
    assert_same,
    attempt,
    blank,
    execute,
    holed,
    mask_of,
    ordinary,
    positions,
)


@given(st.data(), st.sampled_from(["f2", "f4"]), st.integers(0, 4))
def test_any_mask_and_strides(data, dtype, repeats):
    a, b = holed(ordinary(dtype, 2000, 1), 5, 70, 300), ordinary(dtype, 2000, 2)
    width = 256 // a.itemsize
    count = data.draw(st.none() | st.integers(1, width))
    lanes = range(count) if count else sorted(data.draw(st.sets(st.integers(0, width - 1), min_size=1)))
    blocks = data.draw(st.tuples(st.integers(1, 3), st.integers(0, 3), st.integers(0, 3)))
    steps = data.draw(st.tuples(st.integers(8 * blocks[0], 25), st.integers(0, 25), st.integers(0, 25)))
    out, one, two = (positions(repeats, lanes, a.itemsize, *it).ravel() for it in zip(blocks, steps, strict=True))
    expected = blank(2000, dtype)
    expected[out] = a[one] - b[two]
    strides = BinaryRepeatParams(*blocks, *steps)
    assert_same(apply("sub", blank(2000, dtype), a, b, count or mask_of(lanes), repeats, strides), expected)


def test_a_zero_stride_accumulates_from_repeat_to_repeat():
    rows, strides = ordinary("f4", 256), BinaryRepeatParams(dst_rep_stride=0, src1_rep_stride=0)
    outcome = attempt(lambda core, sums, rows: core.add(sums, rows, sums, 64, 4, strides), np.zeros(64, "f4"), rows)
    assert outcome.kinds == []
    assert_same(outcome.buffers[0], rows.reshape(4, 64).cumsum(0)[-1])


def test_the_placeholder_takes_the_mask_that_was_set():
    def body(core, a, b, c):
        core.set_vector_mask((0b101, 0))
        core.duplicate(a, 1, MASK_PLACEHOLDER, 2)
        core.reset_mask()
        core.duplicate(b, 1, MASK_PLACEHOLDER, 1)
        core.set_mask_count()
        core.set_vector_mask(70)
        core.duplicate(c, 1, MASK_PLACEHOLDER, 1)
        core.set_mask_norm()

    written = [np.flatnonzero(~it.mask).tolist() for it in attempt(body, *[blank(128)] * 3).buffers]
    assert written == [[0, 2, 64, 66], list(range(64)), list(range(70))]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((65, 1), "mask of 1 to 64 lanes"),
        ((64, 256), "repeats 0 to 255 times, not 256"),
        ((64, 1, BinaryRepeatParams()), "takes 4 strides, not 6"),
        ((64, 2, UnaryRepeatParams()), "reads b1[64:128], but that buffer has 64"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    assert message in execute("abs", blank(128), np.ones(64, "f4"), *arguments).text


def test_the_narrowest_and_widest_dtypes_have_no_repeat_form():
    ones = np.ones(32, "i8")
    assert "8-byte elements only with a count" in execute("add", ones, ones, ones, 32, 1, chip=A950).text


def test_a_destination_may_trail_its_source_but_not_lead_it():
    values = np.arange(200, dtype="f4")
    trailing = attempt(lambda core, a: core.adds(a, a[64:], 1, 128), values)
    assert (trailing.kinds, trailing.buffers[0][:128].tolist()) == ([], list(range(65, 193)))
    assert "may not partly overlap" in attempt(lambda core, a: core.adds(a[64:], a, 1, 128), values).text
