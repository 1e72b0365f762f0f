"""Products with MX scales, and with a sparse B."""

import ml_dtypes
import numpy as np
import pytest

from ascendsim import lang
from ascendsim.lang import ALL, L0A, L0B, L0C, Output

from .matrices import ON_910B, ON_950, kinds, launch, loaded, numbers, nz, zz

M, N, K = 32, 16, 128


def narrow(shape, dtype):
    """The bytes of a matrix, and its values."""
    values = numbers(shape, np.float32).astype(dtype)
    bits = values.view(np.uint8)
    return bits[:, ::2] | bits[:, 1::2] << 4 if dtype == ml_dtypes.float4_e2m1fn else bits, values.astype(np.float64)


def in_pairs(scales):
    return scales.reshape(-1, 16, K // 64, 2).transpose(0, 2, 1, 3).ravel()


def scaled_product(core, a, a_scales, b, b_scales, c, form, pairs):
    left, right, sums = loaded(core, a, L0A), loaded(core, b, L0B), core.buffer(M * N, np.float32, memory=L0C)
    sides = left.side_buffer(), right.side_buffer()
    for side, scales, lines in zip(sides, (a_scales, b_scales), (M, N), strict=True):
        core.load_mx_scales(side, loaded(core, scales), lines // 16, pairs, K // 64, K // 64)
    core.pipe_barrier(ALL)
    core.mmad_mx(sums, left, sides[0], right, sides[1], M, N, K, (form, form))
    core.pipe_barrier(ALL)
    core.fixpipe(c, sums, M, N, M, N)


def run_scaled(dtype, form, pairs=K // 64):
    (a, left), (b, right) = narrow((M, K), dtype), narrow((N, K), dtype)
    a_powers, b_powers = (numbers((lines, K // 32), np.int8) % 5 - 2 for lines in (M, N))
    a_scales, b_scales = (in_pairs(it.view(np.uint8) + np.uint8(127)) for it in (a_powers, b_powers))
    c = Output((M, N), np.float32)
    run = launch(scaled_product, nz(a), a_scales, nz(b), b_scales, c, form, pairs, chip=ON_950)
    return run, (left * 2.0 ** a_powers.repeat(32, 1)) @ (right * 2.0 ** b_powers.repeat(32, 1)).T


@pytest.mark.parametrize(
    ("dtype", "form"), [(ml_dtypes.float8_e4m3fn, lang.FLOAT8_E4M3), (ml_dtypes.float4_e2m1fn, lang.FLOAT4_E2M1)]
)
def test_each_32_elements_along_k_have_their_own_scale(dtype, form):
    run, expected = run_scaled(dtype, form)
    assert not run.findings
    np.testing.assert_allclose(run.outputs[0], expected, atol=1e-4)


def test_scales_that_were_not_loaded_make_the_sums_undefined():
    assert kinds(run_scaled(ml_dtypes.float8_e4m3fn, lang.FLOAT8_E4M3, pairs=1)[0]) == {"uninitialized"}


def test_a_sparse_b_is_spread_by_its_indices():
    def run(core, a, b, indices, c):
        left, right = loaded(core, a, L0A), core.buffer(b.size, np.int8, memory=L0B)
        side, sums = right.side_buffer(), core.buffer(M * N, np.int32, memory=L0C)
        core.load_sparse(right, side, loaded(core, b), loaded(core, indices), b.size // 512)
        core.pipe_barrier(ALL)
        core.mmad_sparse(sums, left, right, side, M, N, K)
        core.pipe_barrier(ALL)
        core.fixpipe(c, sums, M, N, M, N)

    a, kept = numbers((M, K), np.int8), numbers((N, K // 2), np.int8)
    places = np.sort(numbers((N, K // 4, 4), np.float32).argsort()[..., :2])
    b = np.zeros((N, K // 4, 4), int)
    np.put_along_axis(b, places, kept.reshape(places.shape), -1)
    indices = ((places - [0, 1]).reshape(N, -1, 4) << [0, 2, 4, 6]).sum(-1).astype(np.uint8)
    done = launch(run, zz(a), nz(kept), nz(indices, 8), Output((M, N), np.int32), chip=ON_910B)
    assert not done.findings
    np.testing.assert_array_equal(done.outputs[0], a @ b.reshape(N, K).T)
