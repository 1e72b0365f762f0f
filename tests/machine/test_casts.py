import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

from ascendsim.lang import CAST_CEIL, CAST_FLOOR, CAST_NONE, CAST_ODD, CAST_RINT, CAST_ROUND, CAST_TRUNC
from tests.machine.vectors import A950, BF16, any_bits, apply, assert_same, blank, execute, holed, holes

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
TO_WHOLE = {
    CAST_RINT: round,
    CAST_FLOOR: math.floor,
    CAST_CEIL: math.ceil,
    CAST_TRUNC: math.trunc,
    CAST_ROUND: lambda x: math.trunc(x + Fraction(1 if x > 0 else -1, 2)),
    CAST_ODD: lambda x: x if x.denominator == 1 else math.floor(x) | 1,
    CAST_NONE: round,
}
ROUNDING = [CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC]


def exact_cast(value, source, target, mode):
    if target.kind in "iu":
        info = np.iinfo(target)
        whole = 0 if value != value else value if math.isinf(value) else TO_WHOLE[mode](Fraction(value))
        return min(max(whole, info.min), info.max)
    if value == 0 or not math.isfinite(value):
        return value
    info, exact = ml_dtypes.finfo(target), Fraction(value)
    exponent = abs(exact.numerator).bit_length() - exact.denominator.bit_length()
    quantum = 1 if source == target else Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    size = float(abs(TO_WHOLE[mode](exact / quantum) * quantum))
    if size > float(info.max):
        inward = mode in (CAST_TRUNC, CAST_ODD, CAST_FLOOR if value > 0 else CAST_CEIL)
        size = float(info.max) if inward else math.inf
    return math.copysign(size, value)


def samples(dtype):
    """Random bits, the same with low bits cleared so that many are ties, and small halves."""
    values = any_bits(dtype, 400)
    bits = values.view(f"u{dtype.itemsize}")
    ties = [(bits[:100] >> low << low).view(dtype) for low in (2, 7, 12, 15, 37) if low < 8 * dtype.itemsize]
    return np.concatenate([values, *ties, (np.arange(-24, 24) / 4).astype(dtype), np.array([65519.0]).astype(dtype)])


def cases(modes, *pairs):
    dtypes = [[np.dtype(BF16 if name == "bf" else name) for name in pair.split(">")] for pair in pairs]
    return [(source, target, mode) for source, target in dtypes for mode in modes]


@pytest.mark.parametrize(
    ("source", "target", "mode"),
    cases(ROUNDING, "f4>f2", "f4>bf", "f4>f4", "f4>i4", "f2>i1", "i8>f4")
    + cases([CAST_NONE, CAST_ODD], "f4>f2")
    + cases([CAST_RINT, CAST_CEIL], "i2>f2", "i4>f4", "bf>f2", "f2>bf", "f4>i8", "f2>u1")
    + cases([CAST_NONE], "f2>f4", "bf>f4", "i1>f2", "i8>i4", "i4>u1", "i4>i8", "u4>i2"),
    ids=str,
)
def test_against_exact_arithmetic(source, target, mode):
    values = samples(source)
    numbers = values.tolist() if source.kind in "iu" else values.astype("f8").tolist()
    expected = np.array([exact_cast(number, source, target, mode) for number in numbers], target)
    outcome = execute("cast", blank(values.size, target), values, mode, values.size, chip=A950)
    assert set(outcome.kinds) <= {"lossy_cast"}
    assert_same(outcome.buffers[0], expected)


def test_a_pair_or_a_mode_that_the_chip_lacks_is_named():
    ones = np.ones(8, "f4")
    assert (
        "910B has no cast from int8 to int32" in execute("cast", blank(8, "i4"), ones.astype("i1"), CAST_NONE, 8).text
    )
    assert "CAST_TRUNC, not CAST_NONE" in execute("cast", blank(8, BF16), ones, CAST_NONE, 8).text
    assert "takes CAST_NONE, not CAST_RINT" in execute("cast", blank(8), ones.astype("f2"), CAST_RINT, 8).text
    assert "no rounding mode" in execute("cast", blank(8, "f2"), ones, 7, 8).text


def test_an_integer_that_loses_its_value_is_a_finding_unless_it_is_padding():
    indices = np.array([1, 2**31, 3], "i8")
    assert "changes b1[1] from 2147483648" in execute("cast", blank(3, "i4"), indices, CAST_NONE, 3).text
    assert holes(apply("cast", blank(3, "i4"), holed(indices, 1), CAST_NONE, 3)) == [1]


def test_a_repeat_has_the_lanes_of_the_wider_dtype():
    halves = np.arange(192, dtype="f2")
    assert_same(apply("cast", blank(192), halves, CAST_NONE, 64, 3, (1, 1, 8, 4)), halves.astype("f4"))
    assert "1 to 64 lanes" in execute("cast", blank(192), halves, CAST_NONE, 128, 1).text
