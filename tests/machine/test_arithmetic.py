import inspect
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

from ascendsim import lang
from tests.machine.vectors import (
    A910,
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
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
N = 4099
EVERY_HALF = np.arange(2**16, dtype="u2").view("f2").reshape(2, -1)
BINARY = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "max": np.maximum, "min": np.minimum}
FUNCTIONS = {"exp": np.exp, "ln": np.log, "sqrt": np.sqrt, "rsqrt": lambda x: 1 / np.sqrt(x)}


def flushed(values):
    return np.where(
        abs(values) < ml_dtypes.finfo(values.dtype).smallest_normal, np.copysign(0 * values, values), values
    )


def rounded(function, values):
    return function(values.astype("f8")).astype("f4").astype(values.dtype)


@pytest.mark.parametrize("name", BINARY)
@pytest.mark.parametrize("dtype", ["f2", "f4", BF16, "i2", "u8"], ids=str)
def test_two_tensors(name, dtype):
    a, b = any_bits(dtype, N, 1), any_bits(dtype, N, 2)
    assert_same(apply(name, blank(N, dtype), a, b, N, chip=A950), BINARY[name](a, b))


@pytest.mark.parametrize("name", ["add", "mul", "max", "min"])
@pytest.mark.parametrize(("dtype", "scalar"), [("f2", 0.1), ("i4", -77)])
def test_a_scalar_is_first_rounded_to_the_dtype(name, dtype, scalar):
    a = any_bits(dtype, N)
    assert_same(apply(f"{name}s", blank(N, dtype), a, scalar, N), BINARY[name](a, np.dtype(dtype).type(scalar)))


@pytest.mark.parametrize("dtype", ["f2", "i4"])
def test_abs_and_relu(dtype):
    a = any_bits(dtype, N)
    assert_same(apply("abs", blank(N, dtype), a, N, chip=A950), abs(a))
    assert_same(apply("relu", blank(N, dtype), a, N), np.where(a <= 0, a.dtype.type(0), a))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(name):
    for values in (*EVERY_HALF, any_bits("f4", N), ordinary("f4", N)):
        result = apply(name, blank(values.size, values.dtype), values, values.size)
        assert_same(result, rounded(FUNCTIONS[name], values))


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_only_the_950_flushes_subnormals_in_division(dtype):
    a, b = any_bits(dtype, N, 1), any_bits(dtype, N, 2)
    assert_same(apply("div", blank(N, dtype), a, b, N), a / b)
    assert_same(apply("div", blank(N, dtype), a, b, N, chip=A950), flushed(flushed(a) / flushed(b)))


@pytest.mark.parametrize("dtype", ["i4", "i8", "u8"])
def test_integer_division_truncates(dtype):
    a, b = any_bits(dtype, 500, 1), any_bits(dtype, 500, 2) >> np.arange(500, dtype=dtype) % 31
    b[b == 0] = 3
    expected = [int(Fraction(int(x), int(y))) for x, y in zip(a, b, strict=True)]
    assert apply("div", blank(500, dtype), a, b, 500, chip=A950).tolist() == expected


def test_sigmoid_and_silu_round_at_each_of_the_librarys_steps():
    x = ordinary("f2", N)
    denominator = rounded(np.exp, -x) + np.float16(1)
    assert_same(apply("sigmoid", blank(N, "f2"), x, N), 1 / denominator)
    assert_same(apply("silu", blank(N, "f2"), x, N), x / denominator)
    widened = (1 / (rounded(np.exp, -x.astype("f4")) + 1)).astype("f2")
    assert_same(apply("sigmoid", blank(N, "f2"), x, N, chip=A950), widened)
    assert "separate destination" in attempt(lambda core, x: core.silu(x, x, N), x).text


@pytest.mark.parametrize(("target", "source"), [("f4", "f4"), ("f2", "f2"), ("f4", "f2")])
def test_mul_add_dst_rounds_once(target, source):
    a, b = ordinary(source, 600, 1), ordinary(source, 600, 2)
    old = (ordinary("f8", 600) / 100 - a * b).astype(target)
    result = apply("mul_add_dst", old, a, b, 600).data
    for x, y, z, got in zip(a.tolist(), b.tolist(), old.tolist(), result, strict=True):
        exact = Fraction(x) * Fraction(y) + Fraction(z)
        errors = [abs(Fraction(float(it)) - exact) for it in (got, *np.nextafter(got, np.array([-99, 99], target)))]
        assert errors[0] == min(errors)


@pytest.mark.parametrize(
    ("dtype", "shift", "expected"),
    [("u2", 1, 0x5554), ("i2", 1, 0xD554), ("i2", 3, 0xD550), ("u2", 16, 0), ("i2", 128, 0)],
)
def test_shift_left_gives_the_manuals_examples(dtype, shift, expected):
    result = apply("shift_left", blank(1, dtype), np.array([0xAAAA], "u2").view(dtype), shift, 1, chip=A950)
    assert result.data.view("u2")[0] == expected


def test_duplicate_writes_only_its_count():
    assert_same(apply("duplicate", blank(20, BF16), 1.5, 17), holed(np.full(20, 1.5, BF16), 17, 18, 19))


def test_undefined_lanes_stay_in_their_lanes():
    a, b = holed(np.ones(70, "f4"), 3), holed(np.ones(70, "f4"), 64)
    assert holes(apply("mul", blank(70), a, b, 69)) == [3, 64, 69]
    assert holes(apply("exp", blank(70), b, 70)) == [64]
    assert holes(apply("mul_add_dst", holed(np.ones(70, "f4"), 9), a, b, 70)) == [3, 9, 64]


@pytest.mark.parametrize(
    ("name", "dtype", "chip"),
    [("add", BF16, A910), ("add", "i8", A910), ("mul", "i1", A950), ("div", "i4", A910), ("div", BF16, A950)],
    ids=str,
)
def test_a_dtype_that_the_chip_lacks_is_refused(name, dtype, chip):
    a = np.ones(32, dtype)
    assert f"{name} does not take {a.dtype} on the" in execute(name, a, a, a, 32, chip=chip).text


def test_operands_are_checked():
    a = np.ones(16, "f4")
    assert "needs b2 as float32, not float16" in execute("add", a, a, a.astype("f2"), 16).text
    assert execute("add", a, a, a[:8], 16).kinds == ["out_of_bounds_read"]
    assert execute("exp", a[:8], a, 16).kinds == ["out_of_bounds_write"]
    assert "negative count" in execute("exp", a, a, -1).text
    assert attempt(lambda core, a: core.abs(a[1:], a[1:], 4), a).kinds == ["misaligned"]


def test_instructions_that_share_a_body_keep_their_own_help():
    assert list(inspect.signature(lang.Core.muls).parameters)[1:5] == ["dst", "src", "scalar", "count"]
    assert (lang.Core.muls.__name__, lang.Core.muls.__doc__) == ("muls", "dst = src * scalar")


def _many_instructions(core, x, y):
    a, b, bits = core.buffer(256, x.dtype), core.buffer(256, x.dtype), core.buffer(32, lang.uint8)
    core.data_copy(a, x, 256)
    core.pipe_barrier(lang.ALL)
    core.exp(src=a, dst=b, count=256)
    core.mul(b, a, b, 64, 4, lang.BinaryRepeatParams(1, 1, 1, 8, 0, 8))
    core.muls(b, b, 0.3, (5, 0), strides=lang.UnaryRepeatParams(src_rep_stride=16, dst_rep_stride=16), repeats=2)
    core.compare_scalar(bits, b, 0, lang.GT, 256)
    core.select(b, bits, b, a, 256, reuse_mask=True)
    core.reduce_max(b[2:], b, a, 256, cal_index=True)
    core.block_reduce_sum(b[8:], b[64:], 2, 64)
    core.pipe_barrier(lang.ALL)
    core.data_copy(y, b, 256)


def test_compiled_and_plain_kernels_agree():
    arguments = ordinary("f4", 256), lang.Output(256, "f4")
    compiled, plain = (lang.launch(lang.kernel(compiled=it)(_many_instructions), 1, *arguments) for it in (True, False))
    assert compiled.findings == plain.findings == ()
    assert compiled.counts == plain.counts
    assert_same(compiled.outputs[0], plain.outputs[0])
