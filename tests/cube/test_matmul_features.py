"""The Matmul object's types, callbacks and configurations. One kernel has them all, to be built once."""

import ml_dtypes
import numpy as np
import pytest

from ascendsim import lang

from .matrices import ON_950, numbers

M, N, K = 32, 48, 128
PARAMETERS = "int feature, GM_ADDR a, GM_ADDR b, GM_ADDR scales, GM_ADDR c"
PARTS = """
    #include "lib/matmul_intf.h"
    #include "tiling/tiling_api.h"
    constexpr int M = 32, N = 48, K = 128;
    template <class T, TPosition POSITION = TPosition::GM>
    using Plain = MatmulType<POSITION, CubeFormat::ND, T>;
    using Scaled = MatmulTypeWithScale<TPosition::GM, TPosition::GM, CubeFormat::ND, fp8_e4m3fn_t>;
    constexpr MatmulConfig RELU = {.doNorm = true, .enableRelu = true};
    constexpr MatmulConfig DUAL = {.doNorm = true, .enableMixDualMaster = true};

    __aicore__ inline void CopyA(const LocalTensor<int8_t>& l1, const __gm__ void* a, int row, int column, int m, int k,
                                 uint64_t, uint64_t) {
        DataCopy(l1.ReinterpretCast<half>(), Global((__gm__ half*)a)[row * 16 * K + column * 64],
                 Nd2NzParams(1, m, k, 0, K, m, 1, 0));
    }

    __aicore__ inline void CopyOut(const __gm__ void* c, const LocalTensor<int8_t>& sums, const void* fields, uint64_t,
                                   uint64_t) {
        auto tile = static_cast<const DataCopyOutParams*>(fields);
        FixpipeParamsV220 relu(tile->oriNSize, tile->burstLen / 2, 16, tile->dstStride, true);
        Fixpipe(Global((__gm__ float*)c), sums.ReinterpretCast<float>(), relu);
    }

    __aicore__ inline TCubeTiling Tiling() {
        matmul_tiling::MultiCoreMatmulTiling host;
        host.SetDim(1), host.SetShape(M, N, K), host.SetOrgShape(M, N, K), host.SetFixSplit(16, 16);
        TCubeTiling tiling;
        host.GetTiling(tiling);
        tiling.baseK = 64;
        return tiling;
    }

    __aicore__ inline void RunOnTheCube(GM_ADDR a, GM_ADDR b, GM_ADDR c) {
        TCubeTiling tiling = Tiling();
        MatmulImpl<Plain<half>, Plain<half>, Plain<float>, Plain<float>, CFG_NORM, MatmulCallBackFunc<CopyOut>> mm;
        mm.Init(&tiling);
        mm.SetTensorA(Global((__gm__ half*)a));
        mm.SetTensorB(Global((__gm__ half*)b));
        mm.IterateAll(Global((__gm__ float*)c));
    }

    template <class Operand, class Result = Plain<float>, const auto& CONFIG = CFG_NORM, auto copyA = nullptr>
    __aicore__ inline void Run(GM_ADDR a, GM_ADDR b, GM_ADDR c, auto prepare) {
        TCubeTiling tiling = Tiling();
        TPipe pipe;
        Matmul<Operand, Operand, Result, Plain<float>, CONFIG, MatmulCallBackFunc<nullptr, copyA>> mm;
        REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);
        if (GetSubBlockIdx() && !CONFIG.enableMixDualMaster) return;
        mm.SetTensorA(Global((__gm__ typename Operand::T*)a));
        mm.SetTensorB(Global((__gm__ typename Operand::T*)b));
        prepare(mm);
        mm.IterateAll(Global((__gm__ typename Result::T*)c));
    }
"""
BODY = """
    auto nothing = [](auto&) {};
    auto mx = [&](auto& mm) {
        mm.SetTensorScaleA(Global((__gm__ fp8_e8m0_t*)scales));
        mm.SetTensorScaleB(Global((__gm__ fp8_e8m0_t*)scales), true);
    };
    auto halve = [](auto& mm) { mm.SetQuantScalar(0x3F000000); };
    if (feature == 0) Run<Plain<half>, Plain<float>, RELU>(a, b, c, nothing);
    if (feature == 1) Run<Plain<half>, Plain<float>, DUAL>(a, b, c, nothing);
    if (feature == 2) Run<Plain<half>, Plain<float>, CFG_NORM, CopyA>(a, b, c, nothing);
    if (feature == 3) Run<Plain<half>, Plain<fp8_e4m3fn_t>>(a, b, c, halve);
    if (feature == 4) Run<Plain<hifloat8_t>>(a, b, c, nothing);
    if (feature == 5) Run<Scaled>(a, b, c, mx);
    if (feature == 6) RunOnTheCube(a, b, c);
"""
RELU, DUAL_MASTER, COPY_IN, INTO_FLOAT8, HIFLOAT8, MX, COPY_OUT = range(7)
HIFLOAT8_BITS = np.array([0x90, 0x88, 0x00, 0x08, 0x10], np.uint8)  # of -2 to 2


def test_features(cpp, any_compiler):
    kernel = cpp(PARAMETERS, BODY, PARTS)
    a, b, powers = (numbers(shape, np.int8) % 5 - 2 for shape in ((M, K), (K, N), (N, K // 32)))
    plain, factors = a.astype(float) @ b, 2.0 ** powers.repeat(32, 1)

    def result(feature, encode=lambda it: it.astype(np.float16), dtype=np.float32):
        scales = powers.view(np.uint8) + np.uint8(127)
        run = lang.launch(kernel, 1, feature, encode(a), encode(b), scales, lang.Output((M, N), dtype), chip=ON_950)
        assert not run.findings
        return run.outputs[0]

    def float8(values):
        return values.astype(np.float32).astype(ml_dtypes.float8_e4m3fn).view(np.uint8)

    assert result(RELU) == pytest.approx(np.maximum(plain, 0))
    assert result(DUAL_MASTER) == pytest.approx(plain)
    assert result(COPY_IN) == pytest.approx(plain)
    assert result(COPY_OUT) == pytest.approx(np.maximum(plain, 0))
    assert (result(INTO_FLOAT8, dtype=np.uint8) == float8(plain / 2)).all()
    assert result(HIFLOAT8, lambda it: HIFLOAT8_BITS[it + 2]) == pytest.approx(plain)
    assert result(MX, float8) == pytest.approx((a * factors[:M]) @ (b * factors.T))
