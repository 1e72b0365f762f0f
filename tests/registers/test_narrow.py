"""The formats of 8 and 4 bits, against ml_dtypes. One kernel holds every cast."""

import ml_dtypes
import numpy as np
import pytest
import torch
from ml_dtypes import bfloat16

from ascendsim import ascendc, lang
from ascendsim.simulator.target.narrow_formats import HIFLOAT8, NARROW_FORMATS

from ..ascendc.snippets import PREAMBLE
from .frame import A5

SOURCE = """
#include "simt_api/asc_fp8.h"
template <class T> constexpr uint32_t PAIRED = sizeof(T) == 1 && !IsSameType<T, fp8_e4m3fn_t>::value &&
    !IsSameType<T, fp8_e5m2_t>::value && !IsSameType<T, hifloat8_t>::value && !IsSameType<T, fp8_e8m0_t>::value ? 2 : 1;

template <class To, class From, RoundMode mode>
__simd_vf__ inline void InRegisters(__ubuf__ To* y, __ubuf__ From* x, uint32_t count) {
    using namespace Reg;
    static constexpr CastTrait TRAIT = {RegLayout::ZERO, SatMode::SAT, MaskMergeMode::ZEROING, mode};
    using Wide = std::conditional_t<sizeof(To) == 1, From, To>;
    constexpr uint32_t LANES = 256 / sizeof(Wide), BYTES = LANES / PAIRED<To> / PAIRED<From>;
    RegTensor<From> a;
    RegTensor<To> b;
    MaskReg all = CreateMask<Wide>();
    for (uint32_t i = 0; i < count / LANES; ++i) {
        if constexpr (sizeof(To) == 1) {
            LoadAlign(a, x + i * LANES);
            Cast<To, From, TRAIT>(b, a, all);
            StoreAlign<To, BYTES == 64 ? StoreDist::DIST_PACK4_B32 : StoreDist::DIST_PACK_B16>(y + i * BYTES, b, all);
        } else {
            LoadAlign<From, BYTES == 64 ? LoadDist::DIST_UNPACK4_B8 : LoadDist::DIST_UNPACK_B8>(a, x + i * BYTES);
            Cast<To, From, TRAIT>(b, a, all);
            StoreAlign(y + i * LANES, b, all);
        }
    }
}

__simt_vf__ inline void InThreads(__gm__ uint16_t* y, __gm__ float* x, uint32_t count) {
    for (uint32_t i = threadIdx.x; 2 * i < count; i += blockDim.x) {
        uint16_t bits = __asc_cvt_float2_to_fp8x2(make_float2(x[2 * i], x[2 * i + 1]), __ASC_SATFINITE, __ASC_E5M2);
        volatile float8_e5m2x2_t* pairs = (volatile float8_e5m2x2_t*)y;
        pairs[i] = *(volatile float8_e5m2x2_t*)&bits;
        fp8_e5m2_t first = pairs[i].x;
        pairs[i].x = first;
    }
}

template <class To, class From, RoundMode mode>
__aicore__ inline void Convert(GM_ADDR x, GM_ADDR y, uint32_t count, int way) {
    LocalTensor<uint8_t> in(TPosition::VECIN, 0, 65536), out(TPosition::VECOUT, 65536, 65536);
    DataCopy(in, Global(x), count * sizeof(From) / PAIRED<From>);
    Order<HardEvent::MTE2_V>();
    if (way == 0) Cast(out.ReinterpretCast<To>(), in.ReinterpretCast<From>(), mode, count);
    if (way == 1) asc_vf_call<InRegisters<To, From, mode>>((To*)out.GetPhyAddr(), (From*)in.GetPhyAddr(), count);
    if (way == 2) DumpTensor(in.ReinterpretCast<From>(), 0, 4);
    Order<HardEvent::V_MTE3>();
    DataCopy(Global(y), out, count * sizeof(To) / PAIRED<To>);
}

__global__ __aicore__ void test(GM_ADDR x, GM_ADDR y, uint32_t count, int which, int way, bool saturates) {
    if (saturates) SetCtrlSpr<60, 60>(0);
    if (way == 3) return asc_vf_call<InThreads>(dim3(8), (uint16_t*)y, (float*)x, count);
    CASES
}
"""
TYPES = {
    "float": np.float32,
    "half": np.float16,
    "bfloat16_t": bfloat16,
    "fp8_e4m3fn_t": ml_dtypes.float8_e4m3fn,
    "fp8_e5m2_t": ml_dtypes.float8_e5m2,
    "fp8_e8m0_t": ml_dtypes.float8_e8m0fnu,
    "fp4x2_e2m1_t": ml_dtypes.float4_e2m1fn,
    "int4x2_t": ml_dtypes.int4,
    "hifloat8_t": np.uint8,
}
PAIRS = [("fp8_e4m3fn_t", "float"), ("fp8_e5m2_t", "float"), ("fp4x2_e2m1_t", "bfloat16_t"), ("int4x2_t", "half")]
CASES = [
    *((narrow, wide, "RINT") for narrow, wide in PAIRS),
    *((wide, narrow, "NONE") for narrow, wide in PAIRS),
    *(("fp4x2_e2m1_t", "bfloat16_t", mode) for mode in ("FLOOR", "CEIL", "ROUND", "TRUNC")),
    *(("hifloat8_t", "float", mode) for mode in ("ROUND", "HYBRID", "RINT")),
    ("float", "hifloat8_t", "NONE"),
    ("fp8_e8m0_t", "bfloat16_t", "NONE"),
    ("bfloat16_t", "fp8_e8m0_t", "NONE"),
    ("fp8_e5m2_t", "half", "RINT"),
]
TENSORS, REGISTERS, PRINTED, THREADS = range(4)


@pytest.fixture(scope="module")
def cast(tmp_path_factory):
    path = tmp_path_factory.mktemp("narrow") / "casts.cpp"
    cases = (
        f"if (which == {at}) Convert<{to}, {of}, RoundMode::CAST_{mode}>(x, y, count, way);"
        for at, (to, of, mode) in enumerate(CASES)
    )
    path.write_text(PREAMBLE + SOURCE.replace("CASES", "\n".join(cases)))
    kernel = ascendc.kernel(path, "test")

    def launch(x, to, of, mode, way=REGISTERS, *, saturates=False, count=None):
        count = count or len(x)
        output = lang.Output(count, TYPES[to])
        return lang.launch(kernel, 1, x, output, count, CASES.index((to, of, mode)), way, saturates, chip=A5)

    return launch


pytestmark = pytest.mark.usefixtures("any_compiler")


def result(run):
    assert not run.findings
    return run.outputs[0]


def same(found, expected):
    found, expected = (np.asarray(it).astype(np.float64) for it in (found, expected))
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(np.signbit(found[found == 0]), np.signbit(expected[found == 0]))


def samples(dtype):
    """Numbers with six bits of fraction, so that there are ties for every format."""
    with np.errstate(invalid="ignore", over="ignore"):
        sizes = np.ldexp(1 + np.arange(64) / 64, np.arange(-26, 22)[:, None]).ravel()
        return np.concatenate([sizes, -sizes, np.resize([0, -0.0, np.inf, -np.inf, np.nan], 128)]).astype(dtype)


@pytest.mark.parametrize("way", [TENSORS, REGISTERS])
@pytest.mark.parametrize(("narrow", "wide"), PAIRS)
def test_casts_agree_with_ml_dtypes(cast, narrow, wide, way):
    x, dtype = samples(TYPES[wide]), TYPES[narrow]
    exact = x.astype(np.float64)
    if narrow == "int4x2_t":
        exact = np.clip(np.rint(np.nan_to_num(exact)), -8, 7)
    expected = (np.where(np.isnan(exact), 0, exact) if "4x2" in narrow else exact).astype(dtype)
    found = result(cast(x, narrow, wide, "RINT", way))
    assert found.dtype == dtype
    same(found, expected)
    same(result(cast(expected, wide, narrow, "NONE", way)), expected)


@pytest.mark.parametrize("way", [TENSORS, REGISTERS, THREADS])
def test_saturation_follows_the_control_register(cast, way):
    x = samples(np.float32)
    clipped = np.clip(np.where(np.isnan(x), 0, x), -57344, 57344)
    for saturates, exact in ((True, clipped), (False, x)):
        found = result(cast(x, "fp8_e5m2_t", "float", "RINT", way, saturates=saturates))
        same(found, exact.astype(ml_dtypes.float8_e5m2))


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("FLOOR", [2, -3, 0, 6, 1.5]),
        ("CEIL", [3, -2, 0.5, 6, 1.5]),
        ("ROUND", [3, -3, 0.5, 6, 1.5]),
        ("TRUNC", [2, -2, 0, 6, 1.5]),
    ],
)
def test_rounding_modes(cast, mode, expected):
    x = np.resize([2.5, -2.5, 0.25, 7, 1.5], 128).astype(bfloat16)
    same(result(cast(x, "fp4x2_e2m1_t", "bfloat16_t", mode))[:5], expected)


def test_hifloat8(cast):
    values = result(cast(np.arange(256, dtype=np.uint8), "float", "hifloat8_t", "NONE"))
    known = {0x00: 0, 0x01: 2.0**-22, 0x08: 1, 0x18: 0.5, 0x2E: 14, 0x6E: 32768, 0x7F: 1.5 * 2.0**-15, 0xEF: -np.inf}
    assert {bits: values[bits] for bits in known} == known
    assert np.isnan(values[0x80]) and len(set(values.tolist())) == 256
    assert result(cast(values, "hifloat8_t", "float", "ROUND")).tolist() == list(range(256))

    just_over = (np.float32(17).view(np.uint32) + np.array([0x10, 0x3FFF], np.uint32)).view(np.float32)
    x = np.resize([*just_over, 1.0625, 2.0**-23, -(2.0**-24), 40960], 64).astype(np.float32)
    for mode, expected in (("ROUND", [16, 16]), ("HYBRID", [20, 16])):
        found = np.take(NARROW_FORMATS[HIFLOAT8].values, result(cast(x, "hifloat8_t", "float", mode)))
        assert found[:6].tolist() == [*expected, 1.125, 2.0**-22, 0, np.inf]


def test_a_scale_is_the_exponent_of_a_bfloat16(cast):
    x = np.resize([1.75, -8, 2.0**-100, np.nan], 128).astype(bfloat16)
    scales = result(cast(x, "fp8_e8m0_t", "bfloat16_t", "NONE"))
    same(scales[:4], [1, 8, 2.0**-100, np.nan])
    same(result(cast(scales, "bfloat16_t", "fp8_e8m0_t", "NONE")), scales)


def test_a_cast_that_the_chip_lacks_is_a_finding(cast):
    (pair,) = cast(np.ones(128, np.float16), "fp8_e5m2_t", "half", "RINT").findings
    (mode,) = cast(np.ones(64, np.float32), "hifloat8_t", "float", "RINT").findings
    assert "no cast from float16 to float8_e5m2" in pair.message
    assert "takes CAST_ROUND, CAST_HYBRID, not CAST_RINT" in mode.message


def test_torch_packs_its_pairs_and_a_dump_shows_numbers(cast, capsys):
    pairs = torch.full((64,), 0xD1, dtype=torch.uint8).view(torch.float4_e2m1fn_x2)
    wide = result(cast(pairs, "bfloat16_t", "fp4x2_e2m1_t", "NONE", count=128))
    assert wide[:2].tolist() == [0.5, -3]
    back = result(cast(wide, "fp4x2_e2m1_t", "bfloat16_t", "RINT"))
    assert back.dtype == pairs.dtype and torch.equal(back.view(torch.uint8), pairs.view(torch.uint8))
    cast(pairs, "bfloat16_t", "fp4x2_e2m1_t", "NONE", PRINTED, count=128)
    assert "[0.5, -3.0, 0.5, -3.0]" in capsys.readouterr().out
