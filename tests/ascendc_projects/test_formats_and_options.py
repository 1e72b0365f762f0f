"""The formats that a call names, and the options that a repository builds a kernel with."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import ascendsim
from ascendsim import ascendc, lang

FOLDER = Path(__file__).parent / "repository/norm/count_channels"
X = np.zeros((2, 3, 4, 5), np.float32)


@pytest.fixture
def count(any_compiler):
    op = ascendc.operator(FOLDER)
    return lambda chip="Ascend950PR_9589", **rest: ascendsim.simulate(
        op, X, y=lang.Output(1, "int32"), chip=chip, **rest
    )


@pytest.mark.parametrize(("formats", "expected"), [(None, 30), ({"x": "NHWC"}, 50), ({"x": "NC1HWC0"}, 480)])
def test_a_format_reaches_the_tiling_and_chooses_the_kernel(count, formats, expected):
    run = count(formats=formats)
    assert (run.outputs[0].item(), list(run.findings)) == (expected, [])


@pytest.mark.parametrize(
    ("formats", "error", "message"),
    [
        ("NHWC", TypeError, "formats must be a mapping"),
        ({"z": "NHWC"}, ValueError, "the tensors of CountChannels are x, y"),
        ({"x": "nhwc"}, ValueError, r"formats\['x'\] must be a format's name"),
        ({"x": "FRACTAL_NZ"}, TypeError, "takes x in NC1HWC0, ND; not"),
    ],
)
def test_a_bad_format_is_refused(count, formats, error, message):
    with pytest.raises(error, match=message):
        count(formats=formats)


def test_a_build_that_flushes_no_cache_loses_a_scalar_store(count):
    (finding,) = count("Ascend910B2").findings
    assert "DataCacheCleanAndInvalid" in finding.message and "STEP" in finding.location.source


def test_an_input_that_the_kernel_updates_must_be_named(any_compiler):
    x, call = X - 1, {"y": lang.Output(1, "int32"), "chip": "Ascend950PR_9589"}
    (finding,) = ascendsim.simulate(ascendc.operator(FOLDER), x, **call).findings
    assert (finding.kind, finding.tensor) == ("out_of_bounds_write", "x")
    run = ascendsim.simulate(ascendc.operator(FOLDER, updates=["x"]), x, **call)
    assert not run.findings and (run.outputs[1].flat[:2].tolist(), x.flat[0]) == ([0, -1], -1)
    with pytest.raises(ValueError, match=r"not outputs \(x\), not 'y'"):
        ascendc.operator(FOLDER, updates="y")
    with pytest.raises(TypeError, match=r"updates=\['x'\]"):
        ascendsim.simulate(ascendc.operator(FOLDER), lang.InOut(x), **call)


def test_a_kernel_sees_two_int4_in_each_byte(any_compiler, edited):
    kernel = "op_kernel/count_channels.cpp"
    folder = edited(
        "repository/norm/count_channels",
        ("op_host/count_channels_def.cpp", "ge::DT_INT32, ge::DT_INT32", "ge::DT_INT4, ge::DT_INT4"),
        (kernel, "*(__gm__ int32_t*)y =", "static_assert(AscendC::IsSameType<DTYPE_Y, AscendC::int4b_t>::value); *y ="),
    )
    run = ascendsim.simulate(ascendc.operator(folder), X, y=lang.Output(2, ml_dtypes.int4), chip="Ascend950PR_9589")
    assert not run.findings and run.outputs[0].tolist() == [-2, 1]  # 30 is 0x1E
