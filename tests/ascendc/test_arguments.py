"""Python's values as C++ arguments."""

import struct

import numpy as np
import pytest

from ascendsim import ascendc, lang

from .snippets import floats, out

TILING = """
    enum class Mode : uint8_t { PLAIN, FUSED };
    struct Base { uint16_t rows; };
    namespace optiling {
    struct Tiling : Base {
        int64_t total;
        struct { float scale; half bias; } affine;
        uint32_t shape[2][2];
        Mode mode;
        bool last;
    };
    }
    using optiling::Tiling;
    void Show(const Tiling& t, double* y) {
        y[0] = t.rows, y[1] = t.total, y[2] = t.affine.scale, y[3] = t.affine.bias;
        y[4] = t.shape[1][0], y[5] = t.shape[1][1], y[6] = (int)t.mode, y[7] = t.last;
    }
"""
FIELDS = {
    "rows": 3,
    "total": -(2**40),
    "affine": {"scale": 0.5, "bias": 1.5},
    "shape": [[1, 2], [4]],
    "mode": 1,
    "last": True,
}
SHOWN = [3, -(2**40), 0.5, 1.5, 4, 0, 1, 1]


@pytest.mark.parametrize(
    ("parameter", "body"),
    [
        ("Tiling tiling", "Show(tiling, y);"),
        ("__gm__ Tiling* tiling", "Show(*tiling, y);"),
        ("GM_ADDR tiling", "REGISTER_TILING_DEFAULT(Tiling); GET_TILING_DATA(data, tiling); Show(data, y);"),
    ],
)
def test_a_struct_takes_a_mapping_or_bytes(cpp, compiler, parameter, body):
    kernel = cpp(f"{parameter}, double* y", body, TILING)
    for tiling in (FIELDS, struct.pack("Hqfe2x4IB?6x", 3, -(2**40), 0.5, 1.5, 1, 2, 4, 0, 1, True)):
        run = lang.launch(kernel, 1, tiling, out(8, np.float64))
        assert not run.findings
        assert run.outputs[0].tolist() == SHOWN


def test_scalars_and_null_pointers(cpp, compiler):
    kernel = cpp(
        "int8_t a, uint64_t b, float c, half d, bfloat16_t e, bool f, GM_ADDR absent, double* y",
        "y[0] = a, y[1] = b, y[2] = c, y[3] = d, y[4] = e, y[5] = f, y[6] = absent == nullptr;",
    )
    run = lang.launch(kernel, 1, -5, 2**63, np.float32(0.25), 2, -1.5, True, None, out(7, np.float64))
    assert run.outputs[0].tolist() == [-5, 2**63, 0.25, 2, -1.5, 1, 1]


def test_a_tuple_of_arrays_is_a_tensor_list(cpp, compiler):
    kernel = cpp(
        "GM_ADDR inputs, __gm__ float* y",
        """
        ListTensorDesc list(inputs);
        for (uint32_t i = 0; i < list.GetSize(); ++i) {
            uint64_t shape[2];
            TensorDesc<float> desc;
            desc.SetShapeAddr(shape);
            list.GetDesc(desc, i);
            y[i] = list.GetDataPtr<float>(i)[desc.GetShape(0) * desc.GetShape(1) - 1];
        }
        """,
    )
    run = lang.launch(kernel, 1, (floats(6).reshape(2, 3), floats(20).reshape(5, 4), floats(3)), out(3))
    assert not run.findings
    assert run.outputs[0].tolist() == [5, 19, 2]


def test_torch_tensors_go_in_and_come_out(cpp, any_compiler):
    torch = pytest.importorskip("torch")
    kernel = cpp("__gm__ bfloat16_t* x", "x[1] = x[0] + x[1];")
    (result,) = lang.launch(kernel, 1, lang.InOut(torch.tensor([1.5, 2], dtype=torch.bfloat16))).outputs
    assert torch.equal(result, torch.tensor([1.5, 3.5], dtype=torch.bfloat16))


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ((floats(1), 1), TypeError, r"test\(x, count, tiling\) was launched with 2"),
        ((3, 1, FIELDS), TypeError, "x is a pointer"),
        ((np.zeros(1), 1, FIELDS), TypeError, "x points at float32 in C.., but its array is float64"),
        ((floats(1), 256, FIELDS), ValueError, "count is a uint8 in C.., which holds 0 to 255, and not 256"),
        ((floats(1), 1.5, FIELDS), TypeError, "count .* takes an integer"),
        ((floats(1), floats(1), FIELDS), TypeError, "count .* not an array"),
        ((floats(1), 1, FIELDS | {"row": 1}), ValueError, "no field 'row'; did you mean rows"),
        ((floats(1), 1, {"rows": 1}), ValueError, "lacks a value for total, affine"),
        ((floats(1), 1, FIELDS | {"shape": [[1, 2, 3]]}), ValueError, r"tiling.shape\[0\] is an array of 2"),
        ((floats(1), 1, b"short"), ValueError, "48 bytes, not 5"),
    ],
)
def test_a_wrong_argument_is_named(tmp_path_factory, any_compiler, arguments, error, words):
    path = tmp_path_factory.getbasetemp() / "wrong_arguments.cpp"
    path.write_text(f'#include "kernel_operator.h"\n{TILING}\nvoid test(float* x, uint8_t count, Tiling tiling) {{}}')
    with pytest.raises(error, match=words):
        lang.launch(ascendc.kernel(path, "test"), 1, *arguments)


def test_a_kernel_may_be_in_the_vendors_namespace(tmp_path, compiler):
    source = tmp_path / "inside.cpp"
    source.write_text(
        '#include "kernel_operator.h"\n'
        "namespace AscendC { template <int n> __global__ __aicore__ void put(__gm__ int32_t* y) { *y = n; } }\n"
    )
    run = lang.launch(ascendc.kernel(source, "AscendC::put<5>"), 1, lang.Output(1, np.int32))
    assert run.outputs[0].tolist() == [5]
