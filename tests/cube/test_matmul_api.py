"""The Matmul object with the tiling that the host's classes choose, against NumPy."""

import numpy as np
import pytest

from ascendsim import lang

HEADERS = '#include "lib/matmul_intf.h"\n#include "tiling/tiling_api.h"\n'
PARAMETERS = "GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR c, int m, int n, int k, bool flipsA, bool flipsB"
SETUP = """
    GlobalTensor<half> aGm, bGm;
    GlobalTensor<float> biasGm, cGm;
    aGm.SetGlobalBuffer((__gm__ half*)a), bGm.SetGlobalBuffer((__gm__ half*)b);
    biasGm.SetGlobalBuffer((__gm__ float*)bias), cGm.SetGlobalBuffer((__gm__ float*)c);
    matmul_tiling::MultiCoreMatmulTiling host;
    host.EnableBias(true);
    host.SetDim(CORES), host.SetShape(m, n, k), host.SetOrgShape(m, n, k), host.SetFixSplit(32, 16);
    TCubeTiling tiling;
    host.GetTiling(tiling);
    using Half = MatmulType<TPosition::GM, CubeFormat::ND, half, true>;
    using Float = MatmulType<TPosition::GM, CubeFormat::ND, float>;
    TPipe pipe;
    Matmul<Half, Half, MatmulType<RESULT, CubeFormat::ND, float>, Float> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);
    if (GetBlockIdx() >= tiling.usedCoreNum) return;
    int down = (m + tiling.singleCoreM - 1) / tiling.singleCoreM;
    int row = GetBlockIdx() % down * tiling.singleCoreM, column = GetBlockIdx() / down * tiling.singleCoreN;
    mm.SetTail(std::min(tiling.singleCoreM, m - row), std::min(tiling.singleCoreN, n - column));
    mm.SetTensorA(aGm[flipsA ? row : row * k], flipsA);
    mm.SetTensorB(bGm[flipsB ? column * k : column], flipsB);
    mm.SetBias(biasGm[column]);
"""
IN_ONE_CALL = "mm.IterateAll(cGm[row * n + column]); mm.End();"
THROUGH_THE_UB = """
    TQue<TPosition::VECOUT, 1> results;
    pipe.InitBuffer(results, 1, 32 * 16 * sizeof(float));
    for (int first = 0; mm.Iterate(); first += 32 * 16) {
        LocalTensor<float> tile = results.AllocTensor<float>();
        mm.GetTensorC(tile, 0, true);
        Relu(tile, tile, 32 * 16);
        results.EnQue(tile);
        DataCopy(cGm[first], results.DeQue<float>(), 32 * 16);
        results.FreeTensor(tile);
    }
"""


def kernel_of(cpp, body, cores=4, result="GM", **defines):
    return cpp(
        PARAMETERS, SETUP + body, HEADERS, defines={"CORES": str(cores), "RESULT": f"TPosition::{result}", **defines}
    )


def launch(kernel, blocks, m, n, k, flips_a=False, flips_b=False, missing_rows=0):
    random = np.random.default_rng(m)
    a, b = (random.integers(-4, 5, shape).astype(np.float16) for shape in ((m, k), (k, n)))
    bias = random.integers(-9, 9, n).astype(np.float32)
    stored = [np.ascontiguousarray(it.T if flips else it) for it, flips in ((a[missing_rows:], flips_a), (b, flips_b))]
    run = lang.launch(kernel, blocks, *stored, bias, lang.Output((m, n), np.float32), m, n, k, flips_a, flips_b)
    return run, a.astype(np.float32) @ b + bias


@pytest.mark.parametrize(("blocks", "defines"), [(2, {}), (4, {"ASCENDC_CUBE_ONLY": "1"})], ids=["clients", "cube"])
def test_any_shape_and_either_transposition(cpp, any_compiler, blocks, defines):
    kernel = kernel_of(cpp, IN_ONE_CALL, **defines)
    for case in [(64, 64, 64), (1, 1, 1), (77, 35, 19, True), (33, 100, 300, False, True), (50, 17, 33, True, True)]:
        run, expected = launch(kernel, blocks, *case)
        assert not run.findings
        np.testing.assert_array_equal(run.outputs[0], expected)


def test_a_short_operand_is_out_of_bounds_at_the_users_call(cpp, any_compiler):
    run, _ = launch(kernel_of(cpp, IN_ONE_CALL), 2, 64, 64, 64, missing_rows=1)
    assert run.findings[0].kind == "out_of_bounds_read"
    assert "IterateAll" in run.findings[0].message


def test_tiles_one_by_one_into_the_ub(cpp, compiler):
    run, expected = launch(kernel_of(cpp, THROUGH_THE_UB, cores=1, result="VECIN"), 1, 96, 16, 40)
    assert not run.findings
    np.testing.assert_array_equal(run.outputs[0], np.maximum(expected, 0))
