"""softmax(a @ b) in one mixed kernel for the 910B: cube cores multiply, and their vector cores normalise the rows.

Everything has two slots, so that one tile is loaded while the one before is multiplied, and a third is normalised.
Each slot's event id is its number. A flag that says "this slot is free" is set once at the start, and awaited once more
at the end. The scores pass through global memory, since a 910B's cube core cannot reach the UB.
"""

import numpy as np

from ascendsim import lang
from ascendsim.lang import FIX, L0A, L0B, L0C, L1, MTE1, MTE2, MTE3, M, V, float16, float32, helper, kernel

TILE_M, TILE_K, COLUMNS = 32, 64, 128
SIDE = 16  # of a fractal of float16
FRACTAL = SIDE * SIDE
A_SIZE, B_SIZE, TILE = TILE_M * TILE_K, TILE_K * COLUMNS, TILE_M * COLUMNS
SLOTS, VECTOR_CORES = 2, 2
SHARE = TILE // VECTOR_CORES
CUBE_AND_VECTORS = 2  # the mode of the flags between cores
SCORES_READY, SLOT_FREE = 0, 1


@helper
def load_operands(core, a2, b2, a1, b1):
    """From NZ in L1 to the layouts that Mmad takes: ZZ for a, and ZN for b."""
    for row in range(TILE_M // SIDE):
        core.load_fractals(a2[row * SIDE * TILE_K :], a1[row * FRACTAL :], TILE_K // SIDE, TILE_M // SIDE)
    for row in range(TILE_K // SIDE):
        core.load_fractals(b2[row * SIDE * COLUMNS :], b1[row * FRACTAL :], COLUMNS // SIDE, TILE_K // SIDE, 0, True)


@helper
def multiply(core, a, b, scores, tiles, depth):
    a1 = core.buffer(SLOTS * A_SIZE, float16, memory=L1)
    b1 = core.buffer(SLOTS * B_SIZE, float16, memory=L1)
    a2 = core.buffer(SLOTS * A_SIZE, float16, memory=L0A)
    b2 = core.buffer(SLOTS * B_SIZE, float16, memory=L0B)
    sums = core.buffer(SLOTS * TILE, float32, memory=L0C)
    for slot in range(SLOTS):
        core.set_flag(MTE1, MTE2, slot)
        core.set_flag(M, MTE1, slot)
        core.set_flag(FIX, M, slot)
    steps = 0
    for tile in range(tiles):
        out = tile % SLOTS
        core.wait_flag(FIX, M, out)
        for k in range(0, depth, TILE_K):
            slot, steps = steps % SLOTS, steps + 1
            at_a, at_b = slot * A_SIZE, slot * B_SIZE
            core.wait_flag(MTE1, MTE2, slot)
            core.copy_to_fractals(a1[at_a:], a[tile * TILE_M * depth + k :], TILE_M, TILE_K, depth, TILE_M)
            core.copy_to_fractals(b1[at_b:], b[k * COLUMNS :], TILE_K, COLUMNS, COLUMNS, TILE_K)
            core.set_flag(MTE2, MTE1, slot)
            core.wait_flag(MTE2, MTE1, slot)
            core.wait_flag(M, MTE1, slot)
            load_operands(core, a2[at_a:], b2[at_b:], a1[at_a:], b1[at_b:])
            core.set_flag(MTE1, MTE2, slot)
            core.set_flag(MTE1, M, slot)
            core.wait_flag(MTE1, M, slot)
            core.mmad(sums[out * TILE :], a2[at_a:], b2[at_b:], TILE_M, COLUMNS, TILE_K, k > 0)
            core.set_flag(M, MTE1, slot)
        core.set_flag(M, FIX, out)
        core.wait_flag(M, FIX, out)
        if tile >= SLOTS:
            core.cross_core_wait_flag(SLOT_FREE)
        core.fixpipe(scores[out * TILE :], sums[out * TILE :], TILE_M, COLUMNS, TILE_M, COLUMNS)
        core.cross_core_set_flag(CUBE_AND_VECTORS, FIX, SCORES_READY)
        core.set_flag(FIX, M, out)
    for slot in range(SLOTS):
        core.wait_flag(MTE1, MTE2, slot)
        core.wait_flag(M, MTE1, slot)
        core.wait_flag(FIX, M, slot)


@helper
def normalise(core, y, scores, tiles):
    rows = core.buffer(SLOTS * SHARE, float32)
    total, work = core.buffer(8, float32), core.buffer(COLUMNS, float32)
    for slot in range(SLOTS):
        core.set_flag(MTE3, MTE2, slot)
    for tile in range(tiles):
        slot = tile % SLOTS
        share = rows[slot * SHARE :]
        core.cross_core_wait_flag(SCORES_READY)
        core.wait_flag(MTE3, MTE2, slot)
        core.data_copy(share, scores[slot * TILE + core.sub_block * SHARE :], SHARE)
        if tile + SLOTS < tiles:
            core.cross_core_set_flag(CUBE_AND_VECTORS, MTE2, SLOT_FREE)
        core.set_flag(MTE2, V, slot)
        core.wait_flag(MTE2, V, slot)
        for start in range(0, SHARE, COLUMNS):
            row = share[start:]
            core.reduce_max(total, row, work, COLUMNS)
            core.adds(row, row, -total.get_value(0), COLUMNS)
            core.exp(row, row, COLUMNS)
            core.reduce_sum(total, row, work, COLUMNS)
            core.muls(row, row, 1 / total.get_value(0), COLUMNS)
        core.set_flag(V, MTE3, slot)
        core.wait_flag(V, MTE3, slot)
        core.data_copy(y[tile * TILE + core.sub_block * SHARE :], share, SHARE)
        core.set_flag(MTE3, MTE2, slot)
    for slot in range(SLOTS):
        core.wait_flag(MTE3, MTE2, slot)


@kernel(mix=(1, VECTOR_CORES), architecture=lang.ASCEND_910B)
def matmul_softmax(core, a, b, y, scores, tiles, depth):
    """Each block takes `tiles` tiles of rows, and has its own slots of `scores`."""
    first, own = core.block * tiles, scores[core.block * SLOTS * TILE :]
    if core.is_cube:
        multiply(core, a[first * TILE_M * depth :], b, own, tiles, depth)
    else:
        normalise(core, y[first * TILE :], own, tiles)


def simulate(a, b, blocks, **settings):
    """`a` has a multiple of `blocks * TILE_M` rows and of TILE_K columns, and `b` has COLUMNS columns."""
    y, scores = lang.Output((len(a), COLUMNS), np.float32), lang.Workspace(blocks * SLOTS * TILE, np.float32)
    return lang.launch(matmul_softmax, blocks, a, b, y, scores, len(a) // (blocks * TILE_M), len(b), **settings)


def reference(a, b):
    scores = a.astype(np.float64) @ b.astype(np.float64)
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


if __name__ == "__main__":
    random = np.random.default_rng(0)
    a, b = (random.normal(0, 0.5, shape).astype(np.float16) for shape in ((512, 192), (192, COLUMNS)))
    run = simulate(a, b, blocks=4)
    print(f"{len(run.findings)} findings; the largest error is {np.abs(run.outputs[0] - reference(a, b)).max():.1e}")
