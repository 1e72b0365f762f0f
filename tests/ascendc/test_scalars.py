"""Scalar arithmetic: its checks, and the narrow floats."""

import ml_dtypes
import numpy as np
import pytest

from ascendsim import lang

from .snippets import located_notes, mark, only, out

pytestmark = pytest.mark.usefixtures("compiler")


def test_signed_overflow_is_a_finding_with_its_operands(cpp):
    kernel = cpp("__gm__ int32_t* y, int32_t rows", "\ny[0] = rows * 65536;  // here\n")
    finding = only(lang.launch(kernel, 1, out(1, np.int32), -40000).findings, "integer_wrap")
    assert mark(finding.location) == "here"
    assert "-40000 * 65536 overflows int32_t" in finding.message
    assert not lang.launch(kernel, 1, out(1, np.int32), 3).findings


@pytest.mark.parametrize("operator", ["/", "%"])
def test_division_by_zero_halts_at_its_line(cpp, operator):
    run = lang.launch(cpp("uint32_t tile", f"\nuint32_t tiles = 100u {operator} tile;  // here\n"), 1, 0)
    (finding,) = run.findings
    assert mark(finding.location) == "here"
    assert "division by zero" in finding.message


def test_wraps_and_narrowing_are_notes_or_the_run_says_that_they_are_unchecked(cpp, compiler):
    kernel = cpp(
        "uint32_t total, uint32_t done",
        """
        uint32_t left = total - done;  // wrap
        uint8_t repeats = done;  // narrow
        uint8_t meant = static_cast<uint8_t>(done);
        """,
    )
    run = lang.launch(kernel, 1, 5, 300)
    assert not run.findings
    if compiler == "g++":
        assert "is off" in only(run.notes, "integer_wrap").message
    else:
        assert [(mark(it.location), it.message) for it in run.notes] == [
            ("wrap", "5 - 300 wraps to 4294967001 in uint32_t"),
            ("narrow", "300 does not fit uint8_t, and wraps to 44"),
        ]
    assert not located_notes(lang.launch(kernel, 1, 300, 5))


def test_an_index_past_a_local_array_halts(cpp):
    kernel = cpp("int count", "\nint sizes[4];\nfor (int i = 0; i < count; ++i) sizes[i] = i;  // here\n")
    finding = only(lang.launch(kernel, 1, 1000).findings, "out_of_bounds_write")
    assert mark(finding.location) == "here"
    assert "index 4" in finding.message


@pytest.mark.parametrize(("name", "dtype"), [("half", np.float16), ("bfloat16_t", ml_dtypes.bfloat16)])
def test_narrow_floats_round_each_step_as_numpy_does(cpp, name, dtype):
    kernel = cpp(
        "__gm__ float* x, __gm__ T* every, __gm__ T* rounded, __gm__ float* widened, __gm__ T* chained, int count",
        """
        for (int i = 0; i < count; ++i) {
            rounded[i] = x[i];
            widened[i] = every[i];
            chained[i] = every[i] * rounded[i] + every[count - 1 - i];
        }
        """,
        defines={"T": name},
    )
    every = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    rng = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        ties = (every.astype(np.float32)[:-1:2] + every.astype(np.float32)[1::2]) / 2
        x = np.concatenate([ties, rng.integers(0, 1 << 32, ties.size, np.uint32).view(np.float32)])
        expected = x.astype(dtype), every.astype(np.float32), every * x.astype(dtype) + every[::-1]
    outputs = out(x.size, dtype), out(x.size), out(x.size, dtype)
    run = lang.launch(kernel, 1, x, every, *outputs, x.size, check=False)
    for got, wanted in zip(run.outputs, expected, strict=True):
        is_number = ~np.isnan(wanted.astype(np.float32))
        assert np.array_equal(np.isnan(got.astype(np.float32)), ~is_number)
        assert got[is_number].tobytes() == wanted[is_number].tobytes()


def test_the_scalar_units_functions(cpp):
    expected = {
        "ScalarGetCountOfValue<1>(0xF0F)": 8,
        "ScalarGetCountOfValue<0>(0xF0F)": 56,
        "ScalarGetSFFValue<1>(28)": 2,
        "ScalarGetSFFValue<1>(0)": -1,
        "ScalarCountLeadingZero(0x0FFFFFFFFFFFFFFF)": 4,
        "CountBitsCntSameAsSignBit(0x0F00000000000000)": 3,
        "(ScalarCast<float, int32_t, RoundMode::CAST_ROUND>(2.5f))": 3,
        "(ScalarCast<float, int32_t, RoundMode::CAST_RINT>(2.5f))": 2,
        "(ScalarCast<float, int32_t, RoundMode::CAST_FLOOR>(-2.5f))": -3,
        "(ScalarCast<float, int32_t, RoundMode::CAST_CEIL>(1e20f))": 2**31 - 1,
        "(ScalarCast<float, half, RoundMode::CAST_ODD>(2049.0f))": 2050,
        "NumericLimits<half>::Max()": 65504,
        "AlignUp(33, 32)": 64,
        "Ceil(33, 32)": 2,
        "sqrt(16.0f) + abs(-1.0f) + max(1, 2)": 7,
    }
    body = "".join(f"y[{at}] = {it};\n" for at, it in enumerate(expected))
    run = lang.launch(cpp("__gm__ int64_t* y", body), 1, out(len(expected), np.int64))
    assert dict(zip(expected, run.outputs[0].tolist(), strict=True)) == expected
