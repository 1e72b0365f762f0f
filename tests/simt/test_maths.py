"""A thread's maths library, against Python's."""

import math
from statistics import NormalDist

import numpy as np

from ascendsim import lang

from ..ascendc.snippets import mark, only, out

A5 = "Ascend950PR_9589"
NORMAL = NormalDist()
FLOATS = {
    "expf(x)": math.exp,
    "Simt::Log1p(x)": math.log1p,
    "rsqrtf(x)": lambda x: x**-0.5,
    "sinpif(5 * x)": lambda x: math.sin(math.pi * float(5 * np.float32(x))),
    "cospif(x + 0)": lambda x: math.cos(math.pi * x),
    "erfinvf(-x)": lambda x: NORMAL.inv_cdf((1 - x) / 2) / math.sqrt(2),
    "normcdfinvf(x)": NORMAL.inv_cdf,
    "normcdff(x)": NORMAL.cdf,
    "erfcxf(x)": lambda x: math.exp(x * x) * math.erfc(x),
    "cyl_bessel_i0f(8 * x)": lambda x: np.i0(8 * x),
    "rnorm3df(x, 2, 3)": lambda x: 1 / math.hypot(x, 2, 3),
    "hexp(half(x))": lambda x: np.float16(math.exp(np.float16(x))),
    "__high2float(__haddx2(make_half2(1, x), make_half2(2, 1)))": lambda x: np.float16(x) + np.float16(1),
}
EXACT = {
    "__float2int_rd(-2.5f)": -3,
    "__float2int_rna(2.5f)": 3,
    "__float2int_rn(2.5f)": 2,
    "__float2uint_rz(-1.0f)": 0,
    "__int2float_ru(16777217)": 16777218,
    "__ull2float_rz(~0ull) / 0x1p40f": 2**24 - 1,
    "__float2half_rz(2051.0f)": 2050,
    "__float2half_rn_sat(1e9f)": 65504,
    "__float2bfloat16_ru(257.0f)": 258,
    "Simt::Cast<int32_t, float, RoundMode::CAST_CEIL>(0.25f)": 1,
    "Simt::UintDiv(1000u, 0x24924925u, 3u)": 1000 // 7,
    "[] { uint64_t m, s; GetUintDivMagicAndShift(m, s, 77ul); return Simt::UintDiv(1ul << 30, m, s); }()": 2**30 // 77,
    "hrcp(half(4)) + 1.0f / bfloat16_t(2) + __hfma(half(2), half(3), half(1))": 7.75,
    "__mul_i32toi64(0x80000000u, 4u) >> 32": 2,
    "__clz(uint16_t{1})": 31,
    "__mulhi(-3, 1 << 30)": -1,
    "__clz(5) + 100 * __ffs(8)": 429,
    "__brev(6u) >> 28": 6,
    "__byte_perm(0x11223344, 0x55667788, 0x0071) & 0xFFFF": 0x5533,
    "isnan(ASCRT_NAN_F) + __hltu(half(ASCRT_NAN_F), half(0))": 2,
}


def test_functions_and_conversions(cpp, compiler):
    stores = "".join(f"y[{at}] = {call};\n" for at, call in enumerate([*FLOATS, *EXACT]))
    width = len(FLOATS) + len(EXACT)
    body = f"float x = xs[threadIdx.x];\ny += {width} * threadIdx.x;\n{stores}"
    x = np.float32([1e-7, 0.03, 0.41, 0.77, 0.999])
    kernel = cpp("float* xs, float* y", body, '#include "simt_api/asc_fp16.h"', threads=len(x))
    run = lang.launch(kernel, 1, x, out((len(x), width)), chip=A5)
    assert not run.findings
    for value, row in zip(x.tolist(), run.outputs[0], strict=True):
        np.testing.assert_allclose(row[: len(FLOATS)], [float(it(value)) for it in FLOATS.values()], rtol=2e-7)
        assert row[len(FLOATS) :].tolist() == list(EXACT.values())


def test_results_that_are_stored_through_pointers_are_checked(cpp, any_compiler):
    kernel = cpp("float* y, int at", "\nsincosf(0, y, y + at);  // here\n", threads=1)
    assert lang.launch(kernel, 1, out(2), 1, chip=A5).outputs[0].tolist() == [0, 1]
    assert mark(only(lang.launch(kernel, 1, out(2), 2, chip=A5).findings, "out_of_bounds_write").location) == "here"


def test_short_vectors_compute_by_component(cpp, compiler):
    body = """
        float4 v = make_float4(1, 2, 3, 4);
        v += 2 * v - v / 2.f;
        int3 n = make_int3(1, 2, 3) * make_int3(4, 5, 6) + 1;
        y[0] = v.x, y[1] = v.w, y[2] = n.z;
    """
    run = lang.launch(cpp("float* y", body, threads=1), 1, lang.Output(3, np.float32), chip="Ascend950PR_9589")
    assert run.outputs[0].tolist() == [2.5, 10, 19]
