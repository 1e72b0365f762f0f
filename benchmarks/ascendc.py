"""Time an Ascend C kernel beside its compiled Python twin, with checks on, and the way from an edit to a result.

Then see how time and memory grow, for that kernel and for one that goes through raw pointers.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scale import in_a_new_process, resident_bytes
from timing import WARM_HEAP, print_header, print_row, restart_on_a_warm_heap

from ascendsim import ascendc, lang
from ascendsim.lang import MTE2, MTE3, V

TARGET = 1.25
BLOCKS = 8
ROUNDS = 11
GROWTH, SCALED_WIDTH = 10, 1024
SOURCE = """
#include "kernel_operator.h"
using namespace AscendC;

extern "C" __global__ __aicore__ void softmax(GM_ADDR x, GM_ADDR y, uint32_t rows, uint32_t width) {
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float*)x);
    yGm.SetGlobalBuffer((__gm__ float*)y);
    TPipe pipe;
    TQue<TPosition::VECIN, 2> inputs;
    TQue<TPosition::VECOUT, 2> outputs;
    TBuf<TPosition::VECCALC> workBuf;
    pipe.InitBuffer(inputs, 2, width * sizeof(float));
    pipe.InitBuffer(outputs, 2, width * sizeof(float));
    pipe.InitBuffer(workBuf, (8 + width) * sizeof(float));
    LocalTensor<float> total = workBuf.Get<float>(), work = total[8];
    for (uint32_t row = GetBlockIdx(); row < rows; row += GetBlockNum()) {
        LocalTensor<float> in = inputs.AllocTensor<float>();
        DataCopy(in, xGm[row * width], width);
        inputs.EnQue(in);
        in = inputs.DeQue<float>();
        LocalTensor<float> out = outputs.AllocTensor<float>();
        ReduceMax(total, in, work, width);
        Adds(out, in, -total.GetValue(0), width);
        inputs.FreeTensor(in);
        Exp(out, out, width);
        ReduceSum(total, out, work, width);
        Muls(out, out, 1 / total.GetValue(0), width);
        outputs.EnQue(out);
        out = outputs.DeQue<float>();
        DataCopy(yGm[row * width], out, width);
        outputs.FreeTensor(out);
    }
}

extern "C" __global__ __aicore__ void reverse_rows(__gm__ float* x, __gm__ float* y, uint32_t rows, uint32_t width) {
    for (uint32_t row = GetBlockIdx(); row < rows; row += GetBlockNum()) {
        for (uint32_t at = 0; at < width; ++at) y[row * width + at] = x[row * width + width - 1 - at];
    }
}
"""


@lang.kernel(compiled=True)
def twin(core, x, y, rows, width):
    inputs, outputs = core.queue(MTE2, V, 2, width, x.dtype), core.queue(V, MTE3, 2, width, x.dtype)
    total = core.buffer(8 + width, x.dtype)
    work = total[8:]
    for row in range(core.id, rows, core.blocks):
        loaded = inputs.alloc()
        core.data_copy(loaded, x[row * width :], width)
        inputs.enque(loaded)
        loaded, out = inputs.deque(), outputs.alloc()
        core.reduce_max(total, loaded, work, width)
        core.adds(out, loaded, -total.get_value(0), width)
        inputs.free(loaded)
        core.exp(out, out, width)
        core.reduce_sum(total, out, work, width)
        core.muls(out, out, 1 / total.get_value(0), width)
        outputs.enque(out)
        out = outputs.deque()
        core.data_copy(y[row * width :], out, width)
        outputs.free(out)


def cpu_seconds(call: Callable[[], object]) -> float:
    """Of this process and of its children, in which launches and compilers run."""

    def used() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    start = used()
    call()
    return used() - start


def measure(source: Path, rows: int, width: int) -> None:
    x = np.random.default_rng(0).standard_normal((rows, width), np.float32)
    kernels = twin, ascendc.kernel(source, "softmax"), ascendc.kernel(source, "softmax", isolated=True)
    launches = [partial(lang.launch, it, BLOCKS, x, lang.Output(x.shape, x.dtype), rows, width) for it in kernels]
    runs = [launch() for launch in launches]
    assert all(not it.findings and it.outputs[0].tobytes() == runs[0].outputs[0].tobytes() for it in runs)
    python, *others = np.min([list(map(cpu_seconds, launches)) for _ in range(ROUNDS)], axis=0).tolist()
    usual, in_children = (it / python for it in others)
    verdict = f"{usual:.2f}× ({'**over** ' * (usual > TARGET)}{TARGET})"
    print_row(f"{rows} × {width}", f"{python * 1000:.1f} ms", verdict, f"{in_children:.2f}×")


def launcher(source: Path, entry: str, rows: int) -> Callable[[], object]:
    x, kernel = np.ones((rows, SCALED_WIDTH), np.float32), ascendc.kernel(source, entry, isolated=False)
    return partial(lang.launch, kernel, BLOCKS, x, lang.Output(x.shape, x.dtype), *x.shape)


def extra_memory(source: Path, entry: str, rows: int) -> float:
    """The peak above the input and the output, as a multiple of them."""
    launcher(source, entry, BLOCKS)()
    launch, output_bytes = launcher(source, entry, rows), rows * SCALED_WIDTH * np.float32().itemsize
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = resident_bytes("VmRSS")
    launch()
    return max(0, resident_bytes("VmHWM") - before - output_bytes) / (2 * output_bytes)


def measure_growth(source: Path, entry: str, rows: int) -> None:
    launches = [launcher(source, entry, rows * it) for it in (1, GROWTH)]
    small, large = np.min([list(map(cpu_seconds, launches)) for _ in range(3)], axis=0)
    memory = in_a_new_process(extra_memory, source, entry, rows * GROWTH)
    print_row(f"{entry}, {rows} × {SCALED_WIDTH}", f"{small * 1000:.0f} ms", f"{large / small:.1f}×", f"{memory:.2f}×")


def seconds_after_an_edit(source: Path) -> float:
    """In a new process, from its start to its end."""
    source.write_text(f"{SOURCE}\nint edited_at_{time.time_ns()};\n")
    script = (
        "import sys, numpy as np; from ascendsim import ascendc, lang; x = np.ones((8, 64), np.float32)\n"
        "lang.launch(ascendc.kernel(sys.argv[1], 'softmax'), 8, x, lang.Output(x.shape, x.dtype), 8, 64)"
    )
    return cpu_seconds(partial(subprocess.run, [sys.executable, "-P", "-c", script, source], check=True))


if __name__ == "__main__":
    restart_on_a_warm_heap()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "softmax.cpp"
        path.write_text(SOURCE)
        print_header("softmax of float32", "Python twin", "C++ (target)", "C++, `isolated=True`")
        for shape in ((64, 1024), (1024, 4096), (32768, 128)):
            measure(path, *shape)
        print(f"\nFrom an edit to its result: {min(seconds_after_an_edit(path) for _ in range(2)):.1f} s")
        for name in WARM_HEAP:  # or the process that measures memory would find it in use already
            del os.environ[name]
        print_header("work", "checked", "at ten times the rows (12×)", "the checks' memory (2×)")
        for work in (("softmax", 2048), ("reverse_rows", 256)):
            measure_growth(path, *work)
