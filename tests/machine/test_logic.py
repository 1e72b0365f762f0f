import numpy as np
import pytest

from ascendsim.lang import GT
from tests.machine.vectors import A950, any_bits, apply, assert_same, attempt, blank, execute, holed, holes


@pytest.mark.parametrize("dtype", ["i2", "u8"])
def test_and_or_not(dtype):
    a, b, out = any_bits(dtype, 99, 1), any_bits(dtype, 99, 2), blank(99, dtype)
    assert_same(apply("bitwise_and", out, a, b, 99, chip=A950), a & b)
    assert_same(apply("bitwise_or", out, a, b, 99, chip=A950), a | b)
    assert_same(apply("bitwise_not", out, a, 99, chip=A950), ~a)
    assert_same(apply("ands", out, a, 0x1234, 99, chip=A950), a & 0x1234)
    assert_same(apply("ors", out, a, 0x1234, 99, chip=A950), a | 0x1234)


def test_the_910b_counts_the_halves_of_four_byte_integers():
    a, b = any_bits("u4", 16, 1), any_bits("u4", 16, 2)
    assert_same(apply("bitwise_and", blank(16, "u4"), a, b, 16), holed(a & b, *range(8, 16)))
    assert "does not take uint32" in execute("bitwise_and", a, a, b, 16, 1).text
    assert "needs a 950" in execute("ands", a.view("u2"), a.view("u2"), 1, 8).text


def test_a_defined_bit_can_settle_an_undefined_one():
    unknown, known = blank(3, "u2"), np.array([0, 0xFFFF, 0xFF], "u2")
    assert apply("bitwise_and", blank(3, "u2"), unknown, known, 3).tolist() == [0, None, None]
    assert apply("bitwise_or", blank(3, "u2"), unknown, known, 3).tolist() == [None, 0xFFFF, None]


@pytest.mark.parametrize(("count", "undefined"), [(13, []), (14, [13])])
def test_masks_that_are_combined_keep_their_defined_bits(count, undefined):
    def body(core, dst, padded, whole, first, second):
        core.compare_scalar(first, padded, 0, GT, 64)
        core.compare_scalar(second, whole, 0, GT, 64)
        core.bitwise_and(second, first, second, 4)
        core.bitwise_not(second, second, 4)
        core.select_scalar(dst, second, whole, 0, count)

    ones = np.ones(64, "f4")
    outcome = attempt(body, blank(count), holed(ones, *range(13, 64)), ones, blank(4, "u2"), blank(4, "u2"))
    assert (outcome.kinds, holes(outcome.buffers[0])) == ([], undefined)


@pytest.mark.parametrize("dtype", ["i2", "u4"])
@pytest.mark.parametrize("bits", [0, 5, 16])
def test_shift_right(dtype, bits):
    a = any_bits(dtype, 64)
    assert_same(apply("shift_right", blank(64, dtype), a, bits, 64), (a.astype("i8") >> bits).astype(dtype))
    carried = a.astype("i8") + (2**bits // 2 if dtype == "i2" else 0)
    assert_same(apply("shift_right", blank(64, dtype), a, bits, 64, 1, round_en=True), (carried >> bits).astype(dtype))


def test_shifts_by_a_tensor():
    a, distances = any_bits("u4", 40), np.arange(40, dtype="i4")
    wide = a.astype("u8"), distances.astype("u8")
    assert_same(apply("shift_left_by", a, a, distances, 40, chip=A950), (wide[0] << wide[1]).astype("u4"))
    assert_same(apply("shift_right_by", a, a, distances, 40, chip=A950), (wide[0] >> wide[1]).astype("u4"))
    assert "signed integers" in execute("shift_left_by", a, a, a, 40, chip=A950).text
