"""Time a register softmax and a SIMT gather of 4M elements, with checks on, beside torch's operators on one thread."""

import resource
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from timing import best_times, print_header, print_row, restart_on_a_warm_heap

from ascendsim import ascendc, lang

Case = tuple[Callable[[], torch.Tensor], tuple[object, ...]]  # the peer, and the kernel's arguments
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


def cpu_time() -> float:
    """With that of the child processes in which the kernels run."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def softmax(x: np.ndarray) -> Case:
    return partial(torch.softmax, torch.from_numpy(x), -1), (x, lang.Output(x.shape, x.dtype), *x.shape)


def gather(x: np.ndarray) -> Case:
    flat, at = x.ravel(), np.random.default_rng(1).integers(0, x.size, x.size, np.int32)
    peer = partial(torch.index_select, torch.from_numpy(flat), 0, torch.from_numpy(at))
    return peer, (flat, at, lang.Output(x.size, x.dtype), x.size)


def measure(source: Path, make: Callable[[np.ndarray], Case], x: np.ndarray) -> None:
    kernel, (peer, arguments), (_, tenth) = ascendc.kernel(source, make.__name__), make(x), make(x[: len(x) // 10])
    whole, part = (partial(lang.launch, kernel, BLOCKS, *it, chip=CHIP) for it in (arguments, tenth))
    run = whole()
    assert not run.findings and np.allclose(run.outputs[0], peer(), rtol=1e-5, atol=0)
    ours, smaller, theirs = best_times(whole, part, peer, rounds=5, clock=cpu_time)
    times = f"{ours * 1e3:.0f} ms", f"{theirs * 1e3:.1f} ms"
    print_row(make.__name__, *times, f"{ours / theirs:.0f}×", f"{ours / smaller:.1f}×")


def main() -> None:
    torch.set_num_threads(1)
    x = np.random.default_rng(0).standard_normal((ROWS, WIDTH), np.float32)
    print_header("kernel", "simulator", "torch", "ratio", "against a tenth of the work")
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "kernels.cpp")
        source.write_text(SOURCE)
        for make in (softmax, gather):
            measure(source, make, x)


if __name__ == "__main__":
    restart_on_a_warm_heap()
    main()
