import numpy as np
import pytest

from ascendsim.lang import CAST_CEIL, CAST_FLOOR, CAST_RINT
from tests.machine.vectors import (
    A950,
    BF16,
    any_bits,
    apply,
    assert_same,
    attempt,
    blank,
    execute,
    holed,
    holes,
    ordinary,
    positions,
)

COUNT = 150
A, B, OLD = (ordinary("f2", COUNT, seed) for seed in (1, 2, 3))
WIDE_A, WIDE_B, WIDE_OLD = (it.astype("f8") for it in (A, B, OLD))


def saturated(values, dtype):
    return np.rint(values.astype("f8")).clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


@pytest.mark.parametrize(
    ("name", "operands", "exact"),
    [
        ("axpy", (A, 1.5), WIDE_A * 1.5 + WIDE_OLD),
        ("fused_mul_add", (A, B), WIDE_A * WIDE_OLD + WIDE_B),
        ("mul_add_relu", (A, B), np.maximum(WIDE_A * WIDE_OLD + WIDE_B, 0)),
        ("add_relu", (A, B), np.maximum(WIDE_A + WIDE_B, 0)),
        ("sub_relu", (A, B), np.maximum(WIDE_A - WIDE_B, 0)),
        ("abs_sub", (A, B), abs(WIDE_A - WIDE_B)),
        ("leaky_relu", (A, 0.375), np.where(A < 0, WIDE_A * 0.375, A)),
        ("prelu", (A, B), np.where(A < 0, WIDE_A * WIDE_B, A)),
        ("neg", (A,), -WIDE_A),
        ("subs", (A, 3), WIDE_A - 3),
        ("rsubs", (A, 3), 3 - WIDE_A),
        ("divs", (A, 3), WIDE_A / 3),
        ("rdivs", (A, 3), 3 / WIDE_A),
        ("reciprocal", (A,), 1 / WIDE_A),
        ("truncate", (A, CAST_FLOOR), np.floor(WIDE_A)),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_the_result_is_rounded_once(name, operands, exact):
    assert_same(apply(name, OLD, *operands, COUNT, chip=A950), exact.astype("f2"))


def test_axpy_by_repeats_into_a_wider_dtype():
    expected, at = holed(OLD.astype("f4"), 1), positions(2, range(50), 4)
    expected[at] += A[positions(2, range(50), 2, 1, 5)].astype("f4") * 2
    assert_same(apply("axpy", holed(OLD.astype("f4"), 1), A, 2, 50, 2, (1, 1, 8, 5)), expected)


def test_axpy_rounds_twice_in_bfloat16():
    a, old = A.astype(BF16), OLD.astype(BF16)
    assert_same(apply("axpy", old, a, 1.5, COUNT, chip=A950), a * BF16.type(1.5) + old)


def test_fused_casts_saturate():
    a, b = A * 40, B * 9
    assert_same(apply("add_relu_cast", blank(COUNT, "i1"), a, b, COUNT), saturated(np.maximum(a + b, 0), "i1"))
    assert_same(apply("mul_cast", blank(COUNT, "u1"), a, b, COUNT), saturated(a * b, "u1"))
    a, b = ordinary("f4", COUNT, 1), ordinary("f4", COUNT, 2)
    assert_same(apply("sub_relu_cast", blank(COUNT, "f2"), a, b, COUNT), np.maximum(a - b, 0).astype("f2"))
    assert "does not make int16 from float16" in execute("mul_cast", blank(COUNT, "i2"), A, B, COUNT).text


def test_the_950s_mixed_forms():
    difference = (A.astype("f4") - B.astype("f4")).astype("f8")
    assert_same(apply("exp_sub", blank(COUNT), A, B, COUNT, chip=A950), np.exp(difference).astype("f4"))
    ties = np.array([1024.5, -1024.5], "f4")
    assert apply("muls_cast", blank(2, "f2"), ties, 2, 2, chip=A950).tolist() == [2050, -2050]


@pytest.mark.parametrize(("dtype", "wide"), [("i4", "i8"), ("u4", "u8")])
def test_mull(dtype, wide):
    a, b = any_bits(dtype, 70, 1), any_bits(dtype, 70, 2)
    outcome = execute("mull", blank(70, dtype), blank(70, dtype), a, b, 70, chip=A950)
    assert outcome.kinds == []
    assert_same(np.ma.stack(outcome.buffers[:2], 1).ravel(), (a.astype(wide) * b).view(dtype))


def scaled(scale, name, *arguments, **keywords):
    def body(core, *buffers):
        core.set_deq_scale(scale)
        getattr(core, name)(*buffers, *arguments[len(buffers) :])

    outcome = attempt(body, *[it for it in arguments if isinstance(it, np.ndarray)], **keywords)
    assert outcome.kinds == [], outcome.text
    return outcome.buffers


WORDS = np.random.default_rng(0).integers(-(10**6), 10**6, COUNT).astype("i4")


def test_a_cast_from_int32_to_float16_is_scaled():
    result, _ = scaled(0.01, "cast", blank(COUNT, "f2"), WORDS, CAST_RINT, COUNT)
    assert_same(result, (WORDS.astype("f4") * np.float32(np.float16(0.01))).astype("f2"))


def test_add_deq_relu_spoils_its_sources_on_the_910b():
    arguments = 2**-6, "add_deq_relu", blank(COUNT, "f2"), WORDS, WORDS[::-1], COUNT
    result, first, second = scaled(*arguments)
    assert_same(result, np.maximum((WORDS + WORDS[::-1]) / 64, 0).astype("f2"))
    assert (holes(first), holes(second)) == (list(range(COUNT)), list(range(COUNT // 2)))
    assert holes(scaled(*arguments, chip=A950)[1]) == []


@pytest.mark.parametrize("high_half", [False, True])
def test_cast_dequant_fills_half_of_each_block(high_half):
    shorts = np.arange(-200, 200, 5, dtype="i2")

    def body(core, dst, src):
        core.set_deq_scale_and_offset(0.75, -3, True)
        core.cast_dequant(dst, src, 80, high_half=high_half)

    expected = blank(160, "i1").reshape(5, 2, 16)
    expected[:, int(high_half)] = saturated(np.rint(shorts * 0.75) - 3, "i1").reshape(5, 16)
    assert_same(attempt(body, blank(160, "i1"), shorts).buffers[0], expected.ravel())
    assert "sign mode" in attempt(body, blank(160, "u1"), shorts).text
    assert "needs a scale" in execute("cast_dequant", blank(160, "u1"), shorts, 80).text


def test_cast_dequant_by_a_table():
    def body(core, dst, src, table):
        core.set_deq_table(table)
        core.cast_dequant(dst, src, 16, uses_table=True)

    table = np.arange(16, dtype="f4").view("u4").astype("u8") | 2 << 37
    assert attempt(body, blank(16, "u1"), np.full(16, 3, "i2"), table).buffers[0].tolist() == list(range(2, 50, 3))


def test_four_bit_integers_go_two_to_a_byte():
    values = ordinary("f2", 300) * 2
    wholes = np.ceil(values).clip(-8, 7).astype("i1")
    packed = holed(wholes[::2] & 15 | wholes[1::2] << 4, 2)
    assert_same(apply("cast_to_int4", blank(150, "i1"), holed(values, 5), CAST_CEIL, 300), packed)
    assert_same(apply("cast_to_int4", blank(128, "i1"), values, CAST_CEIL, 128, 2, (1, 1, 2, 8)), packed.data[:128])
    assert_same(apply("cast_from_int4", blank(300, "f2"), packed, 300), holed(wholes.astype("f2"), 4, 5))
    assert "even count" in execute("cast_from_int4", blank(300, "f2"), packed, 7).text
