"""Time a register softmax and a SIMT gather of 4M elements, with checks on, beside torch's operators on one thread."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
from timing import best_times, print_header, print_row, restart_on_a_warm_heap

from ascendsim import ascendc, lang

TARGET = 30
CHIP, BLOCKS = "Ascend950PR_9589", 8
ROWS, WIDTH = 1024, 4096
SOURCE = """
#include "kernel_operator.h"
using namespace AscendC;

__simd_vf__ inline void Softmax(__ubuf__ float* y, __ubuf__ float* x, uint16_t vectors) {
    Reg::RegTensor<float> it, peak, total;
    Reg::MaskReg all = Reg::CreateMask<float>();
    Reg::Duplicate(peak, -__builtin_inff());
    Reg::Duplicate(total, 0);
    for (uint16_t i = 0; i < vectors; ++i) {
        Reg::LoadAlign(it, x + 64 * i);
        Reg::Max(peak, peak, it, all);
    }
    Reg::ReduceMax(peak, peak, all);
    Reg::Duplicate(peak, peak, all);
    for (uint16_t i = 0; i < vectors; ++i) {
        Reg::LoadAlign(it, x + 64 * i);
        Reg::ExpSub(it, it, peak, all);
        Reg::Add(total, total, it, all);
        Reg::StoreAlign(y + 64 * i, it, all);
    }
    Reg::ReduceSum(total, total, all);
    Reg::Duplicate(total, total, all);
    Reg::LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::VEC_LOAD>();
    for (uint16_t i = 0; i < vectors; ++i) {
        Reg::LoadAlign(it, y + 64 * i);
        Reg::Div(it, it, total, all);
        Reg::StoreAlign(y + 64 * i, it, all);
    }
}

__global__ __aicore__ void softmax(__gm__ float* x, __gm__ float* y, uint32_t rows, uint32_t width) {
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer(x);
    yGm.SetGlobalBuffer(y);
    TPipe pipe;
    TQue<TPosition::VECIN, 2> inputs;
    TQue<TPosition::VECOUT, 2> outputs;
    pipe.InitBuffer(inputs, 2, width * sizeof(float));
    pipe.InitBuffer(outputs, 2, width * sizeof(float));
    for (uint32_t row = GetBlockIdx(); row < rows; row += GetBlockNum()) {
        LocalTensor<float> in = inputs.AllocTensor<float>(), out = outputs.AllocTensor<float>();
        DataCopy(in, xGm[row * width], width);
        inputs.EnQue(in);
        in = inputs.DeQue<float>();
        asc_vf_call<Softmax>((__ubuf__ float*)out.GetPhyAddr(), (__ubuf__ float*)in.GetPhyAddr(), width / 64);
        inputs.FreeTensor(in);
        outputs.EnQue(out);
        out = outputs.DeQue<float>();
        DataCopy(yGm[row * width], out, width);
        outputs.FreeTensor(out);
    }
}

__simt_vf__ __launch_bounds__(1024) inline void Pick(__gm__ float* x, __gm__ int32_t* at, __gm__ float* y, uint32_t n) {
    for (uint32_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) y[i] = x[at[i]];
}

__global__ __aicore__ void gather(__gm__ float* x, __gm__ int32_t* at, __gm__ float* y, uint32_t count) {
    asc_vf_call<Pick>(dim3(1024), x, at, y, count);
}
"""


def measure(source: Path, name: str, peer: partial[torch.Tensor], *arguments: object) -> None:
    launch = partial(lang.launch, ascendc.kernel(source, name), BLOCKS, *arguments, chip=CHIP)
    run = launch()
    assert not run.findings and np.allclose(run.outputs[0], peer(), rtol=1e-5, atol=0)
    ours, theirs = best_times(launch, peer, rounds=5)
    ratio = ours / theirs
    print_row(
        name,
        f"{ours * 1e3:.0f} ms",
        f"{theirs * 1e3:.1f} ms",
        f"{ratio:.0f}× ({'**over** ' * (ratio > TARGET)}{TARGET})",
    )


def main() -> None:
    torch.set_num_threads(1)
    random = np.random.default_rng(0)
    x = random.standard_normal((ROWS, WIDTH), np.float32)
    flat, at = x.ravel(), random.integers(0, x.size, x.size, np.int32)
    print_header("kernel", "simulator", "torch", "ratio (target)")
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "kernels.cpp")
        source.write_text(SOURCE)
        softmax = partial(torch.softmax, torch.from_numpy(x), -1)
        measure(source, "softmax", softmax, x, lang.Output(x.shape, x.dtype), ROWS, WIDTH)
        gather = partial(torch.index_select, torch.from_numpy(flat), 0, torch.from_numpy(at))
        measure(source, "gather", gather, flat, at, lang.Output(x.size, x.dtype), x.size)


if __name__ == "__main__":
    restart_on_a_warm_heap()
    main()
