"""Each type of Transpose, from the host's tiling to the result."""

import subprocess

import numpy as np
import pytest

from ascendsim.ascendc import driver

from .calls import finding, normal, out, results

SHAPE = BATCHES, HEADS, ROWS, WIDTH = 2, 2, 32, 48
BY_HEADS = np.arange(np.prod(SHAPE), dtype=np.int16).reshape(SHAPE)
SWAPPED = BY_HEADS.swapaxes(1, 2)
JOINED = SWAPPED.reshape(BATCHES, ROWS, HEADS * WIDTH)


def fractals(matrices):
    return matrices.reshape(*matrices.shape[:-1], -1, 16).swapaxes(-3, -2)


# By the number of the type: the source, the result and the shape for the tiling.
TYPES = {
    1: (fractals(BY_HEADS), SWAPPED, SHAPE),
    2: (fractals(BY_HEADS), fractals(SWAPPED), SHAPE),
    3: (fractals(JOINED), fractals(BY_HEADS), SHAPE),
    4: (fractals(JOINED), BY_HEADS, SHAPE),
    5: (fractals(BY_HEADS), JOINED, SHAPE),
    6: (fractals(BY_HEADS), fractals(JOINED), SHAPE),
    7: (BY_HEADS, BY_HEADS.reshape(-1, WIDTH).T, (BY_HEADS.size // WIDTH, WIDTH)),
}
PROGRAM = """
#include <cstdio>
#include "tikicpulib.h"
#include "tiling/tiling_api.h"
using namespace AscendC;
using Tiling = ConfusionTransposeTiling;

__global__ __aicore__ void transpose(int16_t* data, uint32_t room, TransposeType type, Tiling tiling) {
    GlobalTensor<int16_t> global;
    global.SetGlobalBuffer(data);
    LocalMemAllocator<> ub;
    auto src = ub.Alloc<int16_t>(COUNT), dst = ub.Alloc<int16_t>(COUNT);
    DataCopy(src, global, COUNT);
    PipeBarrier<PIPE_ALL>();
    Transpose(dst, src, ub.Alloc<uint8_t>(room + 32), type, tiling);
    PipeBarrier<PIPE_ALL>();
    DataCopy(global, dst, COUNT);
}

void run(uint32_t type, ge::Shape shape) {
    uint32_t most, least;
    Tiling tiling;
    GetTransposeMaxMinTmpSize(shape, sizeof(int16_t), type, most, least);
    GetTransposeTilingInfo(shape, least, sizeof(int16_t), type, tiling);
    auto data = static_cast<int16_t*>(GmAlloc(COUNT * sizeof(int16_t)));
    if (std::fread(data, sizeof(int16_t), COUNT, stdin))
        ICPU_RUN_KF(transpose, 1, data, least, TransposeType(type), tiling);
    std::fwrite(data, sizeof(int16_t), COUNT, stdout);
}
"""


def test_each_type_with_the_hosts_tiling(tmp_path, any_compiler):
    source, program = tmp_path / "transposes.asc", tmp_path / "transposes"
    calls = "".join(f"run({kind}, ge::Shape({{{str(it[2])[1:-1]}}}));" for kind, it in TYPES.items())
    source.write_text(f"{PROGRAM}int main() {{ {calls} }}")
    driver.run([str(source), f"-DCOUNT={BY_HEADS.size}", "-o", str(program)])
    given, expected = (b"".join(it[side].tobytes() for it in TYPES.values()) for side in (0, 1))
    assert subprocess.run([program], input=given, capture_output=True, check=True).stdout == expected


def test_heads_that_are_not_whole_fractals_have_undefined_padding():
    joined = normal(16, 16)

    def split(core, x, y, whole):
        heads = core.buffer(2 * 16 * 16, x.dtype)
        core.regroup_heads(heads, x, (1, 2, 16, 8))
        core.data_copy(y, heads, 256 if whole else (32, 1, 1, 0))

    heads = results(lambda *it: split(*it, whole=False), joined, out((2, 16, 8)))
    assert (heads == joined.reshape(16, 2, 8).swapaxes(0, 1)).all()
    assert finding(lambda *it: split(*it, whole=True), joined, out(256)).startswith("uninitialized")


@pytest.mark.parametrize("order", [(0, 0), (0, 1, 2)])
def test_an_order_that_is_no_permutation_is_refused(order):
    assert "cannot put the axes" in finding(lambda core, x, y: core.permute(y, x, (2, 4), order), normal(8), out(8))
