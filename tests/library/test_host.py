"""The host's sizes and tilings."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

import ascendsim
from ascendsim import ascendc
from ascendsim.ascendc import driver

from .calls import normal

# Each call with what the vendor's functions give on the 910B and on the 950.
SIZES = [
    ("GetSinMaxMinTmpSize(matrix, 4, true, most, least)", (6400, 512), (6400, 512)),
    ("GetErfMaxMinTmpSize(matrix, 2, false, most, least)", (12800, 2048), (12800, 2048)),
    ("GetPowerMaxMinTmpSize(matrix, ge::Shape({1}), false, 4, false, most, least)", (16256, 1536), (9600, 9600)),
    ("GetSumMaxMinTmpSize(8192, 4, false, most, least)", (512, 512), (512, 512)),
    (
        "GetReduceSumMaxMinTmpSize(matrix, ge::DT_FLOAT, ReducePattern::AR, true, false, most, least)",
        (2048, 2048),
        (2048, 2048),
    ),
    (
        "SortConfig config; config.hasDstIndex = true;"
        "GetSortMaxMinTmpSize(matrix, ge::DT_INT32, ge::DT_UINT32, false, config, most, least)",
        (12512, 12512),
        (12512, 12512),
    ),
    (
        "GetTopKMaxMinTmpSize(platform, 32, 8, false, false, TopKMode::TOPK_NSMALL, false, 4, most, least)",
        (4160, 4160),
        (3072, 3072),
    ),
    ("GetBroadCastMaxMinTmpSize(platform, ge::Shape({8, 1}), matrix, 4, false, most, least)", (3584, 3584), (0, 0)),
    (
        "most = GetSoftMaxMaxTmpSize(matrix, 4, false), least = GetSoftMaxMinTmpSize(matrix, 4, false)",
        (5504, 688),
        (5504, 4512),
    ),
    ("GetLayerNormMaxMinTmpSize(matrix, 4, false, true, false, most, least)", (7520, 864), (544, 544)),
    (
        "optiling::SoftMaxTiling tiling; SoftMaxTilingFunc(matrix, 4, 3 * 688, tiling); SoftMaxTiling seen;"
        "tiling.SaveToBuffer(&seen, sizeof seen); most = seen.splitM, least = seen.tailM",
        (3, 2),
        (3, 2),
    ),
]
PROGRAM = """
#include <cstdio>
enum { FLOAT, HALF, BLOCK };
#include "kernel_operator.h"
#include "tiling/tiling_api.h"
#include "lib/math/sin_tiling.h"
using namespace AscendC;
int main() {
    auto& platform = *platform_ascendc::PlatformAscendCManager::GetInstance();
    ge::Shape matrix({8, 100});
    uint32_t most, least;
"""


@pytest.mark.parametrize(("column", "architecture"), [(1, "dav-2201"), (2, "dav-3510")])
def test_sizes(tmp_path, any_compiler, column, architecture):
    source, program = tmp_path / "sizes.asc", tmp_path / "sizes"
    source.write_text(
        PROGRAM + "".join(f'{{ {it[0]}; std::printf("%u %u\\n", most, least); }}\n' for it in SIZES) + "}"
    )
    driver.run([str(source), f"--npu-arch={architecture}", "-o", str(program)])
    lines = subprocess.run([program], capture_output=True, text=True, check=True).stdout.splitlines()
    assert [tuple(map(int, line.split())) for line in lines] == [it[column] for it in SIZES]


def test_a_project_hands_the_librarys_tiling_to_its_kernel(any_compiler):
    def softmax(x):
        return np.exp(x) / np.exp(x).sum(1, keepdims=True)

    operator = ascendc.operator(Path(__file__).parent / "rows_softmax", reference=softmax, rtol=1e-6, atol=0)
    x = normal(5, 24)
    run = ascendsim.simulate(operator, x=x)
    assert not run.findings
    np.testing.assert_allclose(run.outputs[0], softmax(x), rtol=1e-6)
