"""A tiled float16 matmul on cube cores, against torch's in float32 on one thread. Run it on an idle machine."""

import numpy as np
import torch
from timing import best_times, print_header, print_row, restart_on_a_warm_heap

from ascendsim import lang
from ascendsim.lang import FIX, L0A, L0B, L0C, L1, MTE1, MTE2, M, float16, float32, helper, kernel

SIZE, TILE_M, TILE_N, TILE_K, SIDE = 1024, 128, 256, 128, 16


@helper
def order(core, source, target):
    core.set_flag(source, target)
    core.wait_flag(source, target)


@kernel(mix=(1, 0), architecture=lang.ASCEND_910B)
def matmul(core, a, b, c):
    a1, a2 = core.buffer(TILE_M * TILE_K, float16, memory=L1), core.buffer(TILE_M * TILE_K, float16, memory=L0A)
    b1, b2 = core.buffer(TILE_K * TILE_N, float16, memory=L1), core.buffer(TILE_K * TILE_N, float16, memory=L0B)
    sums, row = core.buffer(TILE_M * TILE_N, float32, memory=L0C), core.block * TILE_M
    for column in range(0, SIZE, TILE_N):
        for k in range(0, SIZE, TILE_K):
            core.copy_to_fractals(a1, a[row * SIZE + k :], TILE_M, TILE_K, SIZE, TILE_M)
            core.copy_to_fractals(b1, b[k * SIZE + column :], TILE_K, TILE_N, SIZE, TILE_K)
            order(core, MTE2, MTE1)
            for first in range(0, TILE_M, SIDE):
                core.load_fractals(a2[first * TILE_K :], a1[first * SIDE :], TILE_K // SIDE, TILE_M // SIDE)
            for first in range(0, TILE_K, SIDE):
                core.load_fractals(b2[first * TILE_N :], b1[first * SIDE :], TILE_N // SIDE, TILE_K // SIDE, 0, True)
            order(core, MTE1, MTE2)
            order(core, MTE1, M)
            core.mmad(sums, a2, b2, TILE_M, TILE_N, TILE_K, k > 0)
            order(core, M, MTE1)
        order(core, M, FIX)
        core.fixpipe(c[row * SIZE + column :], sums, TILE_M, TILE_N, TILE_M, SIZE)
        order(core, FIX, M)


def main() -> None:
    torch.set_num_threads(1)
    a, b = np.random.default_rng(0).normal(size=(2, SIZE, SIZE)).astype(np.float16)
    left, right = torch.from_numpy(a).float(), torch.from_numpy(b).float()

    def simulate() -> lang.Run:
        return lang.launch(matmul, SIZE // TILE_M, a, b, lang.Output((SIZE, SIZE), np.float32))

    run = simulate()
    assert not run.findings
    np.testing.assert_allclose(run.outputs[0], left @ right, atol=1e-3)
    checked, native = best_times(simulate, lambda: left @ right, rounds=9)
    print_header("Matmul", "With checks", "torch", "Ratio")
    print_row(f"{SIZE}³", f"{checked * 1e3:.0f} ms", f"{native * 1e3:.0f} ms", f"{checked / native:.1f}")


if __name__ == "__main__":
    restart_on_a_warm_heap()
    main()
