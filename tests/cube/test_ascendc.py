"""The cube unit's basic API, and kernels with several kinds of core, in Ascend C."""

import numpy as np
import pytest

from ascendsim import ascendc, lang

from .matrices import ON_950

SIDE = 16
A, B = np.random.default_rng(0).integers(-4, 5, (2, SIDE, SIDE)).astype(np.float16)
PRODUCT = A.astype(np.float32) @ B
PARAMETERS = "GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR y"
PARTS = """
    template <HardEvent LOADED = HardEvent::MTE2_MTE1>
    __aicore__ inline void Multiply(GM_ADDR a, GM_ADDR b, GM_ADDR c) {
        LocalTensor<half> l1(TPosition::A1, 0, 512), left(TPosition::A2, 0, 256), right(TPosition::B2, 0, 256);
        LocalTensor<float> sums(TPosition::CO1, 0, 256);
        Nd2NzParams fractal(1, 16, 16, 0, 16, 16, 1, 0);
        DataCopy(l1, Global((__gm__ half*)a), fractal);
        DataCopy(l1[256], Global((__gm__ half*)b), fractal);
        Order<LOADED>();
        LoadData(left, l1, LoadData2DParams(0, 1, 1, 0, 0, false, 0));
        LoadData(right, l1[256], LoadData2DParams(0, 1, 1, 0, 0, true, 0));
        Order<HardEvent::MTE1_M>();
        Mmad(sums, left, right, MmadParams(16, 16, 16, 0, false, true));
        Order<HardEvent::M_FIX>();
        Fixpipe(Global((__gm__ float*)c), sums, FixpipeParamsV220(16, 16, 16, 16, false));
    }
    __aicore__ inline void Double(GM_ADDR c, GM_ADDR y) {
        uint32_t count = 256 / GetTaskRatio(), first = GetBlockIdx() * count;
        LocalTensor<float> rows(TPosition::VECIN, 0, count);
        DataCopy(rows, Global((__gm__ float*)c)[first], count);
        Order<HardEvent::MTE2_V>();
        Muls(rows, rows, 2.0f, count);
        Order<HardEvent::V_MTE3>();
        DataCopy(Global((__gm__ float*)y)[first], rows, count);
    }
"""
CUBE = "Multiply(a, b, c); CrossCoreSetFlag<2, PIPE_FIX>(3);"
VECTOR = "CrossCoreWaitFlag(3); Double(c, y);"


def launch(kernel):
    c, y = np.zeros((2, SIDE, SIDE), np.float32)
    return lang.launch(kernel, 1, A, B, lang.InOut(c), lang.InOut(y))


def test_a_product_on_a_cube_core(cpp, compiler):
    run = launch(cpp(PARAMETERS, "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY); Multiply(a, b, c);", PARTS))
    assert not run.findings
    np.testing.assert_array_equal(run.outputs[0], PRODUCT)


def test_a_flag_from_the_wrong_pipe_is_a_hazard_between_the_two_lines(cpp, any_compiler):
    run = launch(cpp(PARAMETERS, "Multiply<HardEvent::MTE3_MTE1>(a, b, c);", PARTS))
    assert {it.kind for it in run.findings} == {"pipe_hazard"}
    assert all(word in run.findings[0].message for word in ("LoadData", "DataCopy", "MTE2_MTE1"))


@pytest.mark.parametrize(
    "body",
    [
        f"if ASCEND_IS_AIC {{ {CUBE} }} if ASCEND_IS_AIV {{ {VECTOR} }}",
        f"KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1); if (g_coreType == AIC) {{ {CUBE} }} else {{ {VECTOR} }}",
        f"\n#ifdef __DAV_C220_CUBE__\n{CUBE}\n#else\n{VECTOR}\n#endif\n",
        "Multiply(a, b, c); SyncAll<false>(); Double(c, y);",
    ],
    ids=["by tests", "one to one", "by macros", "each call on its own kind of core"],
)
def test_a_mixed_kernel(cpp, any_compiler, body):
    run = launch(cpp(PARAMETERS, body, PARTS))
    assert not run.findings
    np.testing.assert_array_equal(run.outputs[1], 2 * PRODUCT)


@pytest.mark.parametrize(("old", "new", "kind"), [("PIPE_FIX", "PIPE_M", "race"), ("(3); D", "(4); D", "hang")])
def test_a_wrong_flag_between_the_cores(cpp, any_compiler, old, new, kind):
    body = f"if ASCEND_IS_AIC {{ {CUBE} }} else {{ {VECTOR} }}".replace(old, new)
    assert {it.kind for it in launch(cpp(PARAMETERS, body, PARTS)).findings} == {kind}


def test_each_kernel_of_a_file_has_the_cores_that_its_attribute_names(tmp_path, any_compiler):
    path = tmp_path / "kinds.cpp"
    body = "(__gm__ int* y) { y[16 * (g_coreType == AscendC::AIC ? 0 : 1 + AscendC::GetSubBlockIdx())] = 1; }\n"
    heads = {"c": "__global__ __cube__", "v": "__vector__ __global__", "m": "__global__ __mix__(1, 2)"}
    path.write_text('#include "kernel_operator.h"\n' + "".join(f"{it} void {name}{body}" for name, it in heads.items()))
    for name, expected in {"c": [1, 0, 0], "m": [1, 1, 1], "v": [0, 1, 0]}.items():
        run = lang.launch(ascendc.kernel(path, name), 1, lang.InOut(np.zeros(48, np.int32)))
        assert run.outputs[0][::16].tolist() == expected


def test_a_950s_packed_parameters_and_its_unit_between_matrices(cpp, any_compiler, capsys):
    body = """
        LocalTensor<half> l1(TPosition::A1, 0, 512), left(TPosition::A2, 0, 256), right(TPosition::B2, 0, 256);
        LocalTensor<float> sums(TPosition::CO1, 0, 512);
        DataCopy(l1, Global((__gm__ half*)a), 256);
        DataCopy(l1[256], Global((__gm__ half*)b), 256);
        Order<HardEvent::MTE2_MTE1>();
        Load2DBitModeParam load;
        load.SetMStep(1), load.SetKStep(1);
        LoadData<TPosition::A2, TPosition::A1>(left, l1, load);
        load.SetIfTranspose(true);
        LoadData<TPosition::B2, TPosition::B1>(right, l1[256], load);
        Order<HardEvent::MTE1_M>();
        MmadBitModeParams shape(MmadParams(16, 16, 16, 0, false, true));
        Mmad(sums, left, right, shape);
        Mmad(sums[256], left, right, shape);
        Order<HardEvent::M_FIX>();
        Fixpipe(Global((__gm__ float*)c), sums, FixpipeParamsV220(16, 16, 16, 16, false, NoQuant, 0, 2, 16, 256));
        DumpTensor(sums, 7, 512);
    """
    kernel = cpp("GM_ADDR a, GM_ADDR b, GM_ADDR c", body)
    run = lang.launch(kernel, 1, A, B, lang.Output((2, SIDE, SIDE), np.float32), chip=ON_950)
    assert not run.findings
    np.testing.assert_array_equal(run.outputs[0], [PRODUCT, PRODUCT])
    assert capsys.readouterr().out.count("position=L0C") == 1


def test_sums_that_were_given_no_address_lie_at_the_start_of_l0c(cpp, any_compiler):
    run = launch(cpp(PARAMETERS, "Multiply(a, b, c);", PARTS.replace("sums(TPosition::CO1, 0, 256)", "sums")))
    assert not run.findings and any("L0C" in it.message for it in run.notes)
    np.testing.assert_array_equal(run.outputs[0], PRODUCT)
