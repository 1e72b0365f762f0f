import operator

import numpy as np
import pytest

from ascendsim.lang import EQ, GE, GT, LE, LT, NE, BinaryRepeatParams, GatherMaskParams, UnaryRepeatParams, uint8
from tests.machine.vectors import (
    A910,
    A950,
    any_bits,
    apply,
    assert_same,
    attempt,
    blank,
    execute,
    holed,
    holes,
    mask_of,
    ordinary,
    positions,
)

RELATIONS = {LT: operator.lt, GT: operator.gt, EQ: operator.eq, LE: operator.le, GE: operator.ge, NE: operator.ne}
FLAGS = np.random.default_rng(0).random(512) < 0.5


def packed(flags):
    return np.packbits(flags.ravel(), bitorder="little")


@pytest.mark.parametrize("mode", RELATIONS)
@pytest.mark.parametrize("dtype", ["f4", "u8"])
def test_compare(mode, dtype):
    a, b = any_bits(dtype, 203, 1), any_bits(dtype, 203, 2)
    b[::3] = a[::3]
    assert_same(apply("compare", blank(26, "u1"), a, b, mode, 203, chip=A950), packed(RELATIONS[mode](a, b)))


def test_the_910b_compares_whole_repeats_and_integers_only_for_equality():
    a = ordinary("f4", 100)
    outcome = execute("compare_scalar", blank(13, "u1"), a, 0.5, GT, 100)
    assert_same(outcome.buffers[0], holed(packed(a > 0.5), *range(8, 13)))
    assert "leaves out the last 36 lanes" in outcome.text
    assert "does not take int32" in execute("compare_scalar", blank(8, "u1"), a.astype("i4"), 0, GT, 64).text


@pytest.mark.parametrize("chip", [A910, A950])
def test_only_the_950_heeds_the_mask_of_a_comparison(chip):
    a, b = ordinary("f4", 400, 1), ordinary("f4", 64, 2)
    heeded = np.arange(64) < (20 if chip == A950 else 64)
    left = a[positions(3, range(64), 4, 2, 16)]
    result = apply("compare", blank(24, "u1"), a, b, LT, 20, 3, BinaryRepeatParams(1, 2, 1, 8, 16, 0), chip=chip)
    assert_same(result, packed((left < b) & heeded))
    result = apply("compare_scalar", blank(24, "u1"), a, 1, LT, 20, 3, UnaryRepeatParams(1, 2, 8, 16), chip=chip)
    assert_same(result, packed((left < 1) & heeded))


def test_select():
    a, b = ordinary("f2", 301, 1), ordinary("f2", 301, 2)
    assert_same(apply("select", blank(301, "f2"), packed(FLAGS), a, b, 301), np.where(FLAGS[:301], a, b))
    assert_same(apply("select_scalar", blank(301, "f2"), packed(FLAGS), a, 7, 301), np.where(FLAGS[:301], a, 7))
    reused = apply("select", blank(301, "f2"), packed(FLAGS[:128]), a, b, 301, reuse_mask=True)
    assert_same(reused, np.where(np.resize(FLAGS[:128], 301), a, b))


def test_select_by_repeats():
    a, b, lanes = ordinary("f4", 400, 1), ordinary("f4", 64, 2), [1, 2, 3, 7, 8, 9, 30, 63]
    expected, at = blank(192), positions(3, lanes, 4)
    expected[at] = np.where(FLAGS[at], a[positions(3, lanes, 4, 2, 16)], b[lanes])
    assert_same(apply("select", blank(192), packed(FLAGS), a, b, mask_of(lanes), 3, (1, 2, 1, 8, 16, 0)), expected)


def test_select_is_undefined_only_where_its_choice_is():
    a, b = holed(np.ones(16, "f4"), 0, 1), holed(np.ones(16, "f4"), 2, 3)
    assert holes(apply("select", blank(16), np.array([0b0101, 0], "u1"), a, b, 16)) == [0, 3]
    assert holes(apply("select_scalar", blank(16), holed(np.array([1, 0], "u1"), 1), a, 0, 10)) == [0, *range(8, 16)]


@pytest.mark.parametrize(("count", "kinds"), [(13, []), (14, ["uninitialized"])])
def test_the_bits_of_padding_matter_only_if_they_are_consumed(count, kinds):
    def body(core, dst, src, bits):
        core.compare_scalar(bits, src, 0, GT, 64)
        return core.gather_mask(dst, src, bits, count)

    assert attempt(body, blank(64), holed(np.ones(64, "f4"), *range(13, 64)), blank(8, uint8.dtype)).kinds == kinds


@pytest.mark.parametrize("dtype", ["i1", "f2", "i4"])
def test_gather_mask(dtype):
    values = holed(any_bits(dtype, 333), *range(100, 110))
    outcome = execute("gather_mask", blank(333, dtype), values, packed(FLAGS), 333, chip=A950)
    assert (outcome.kinds, outcome.returned) == ([], FLAGS[:333].sum())
    assert_same(outcome.buffers[0][: outcome.returned], values[FLAGS[:333]])


def test_gather_mask_by_repeats():
    values = np.arange(600, dtype="i4")
    outcome = execute("gather_mask", blank(200, "i4"), values, packed(FLAGS), 70, GatherMaskParams(2, 2, 20, 1))
    expected = values[positions(2, range(70), 4, 2, 20)][FLAGS.reshape(2, 256)[:, :70]]
    assert_same(outcome.buffers[0][: outcome.returned], expected)


@pytest.mark.parametrize(
    ("pattern", "start", "step"), [(1, 0, 2), (2, 1, 2), (3, 0, 4), (4, 1, 4), (5, 2, 4), (6, 3, 4), (7, 0, 1)]
)
def test_gather_pattern(pattern, start, step):
    values = np.arange(128, dtype="i4")
    outcome = execute("gather_pattern", blank(128, "i4"), values, pattern, 0, GatherMaskParams(repeat_times=2))
    assert_same(outcome.buffers[0][: outcome.returned], values[start::step])


def test_bad_arguments_are_named():
    a = np.ones(64, "f4")
    assert "pattern from 1 to 7, not 8" in execute("gather_pattern", a, a, 8, 64).text
    assert "6, which is no comparison" in execute("compare", blank(8, "u1"), a, a, 6, 64).text
    assert execute("gather_mask", blank(8), a, np.full(8, 255, "u1"), 64).kinds == ["out_of_bounds_write"]
