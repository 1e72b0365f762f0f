"""Fractal layouts in NumPy, and a way to run a few cube instructions on them."""

import numpy as np

from ascendsim import lang
from ascendsim.lang import ALL, L0A, L0B, L0C, L1

ON_910B, ON_950 = "Ascend910B2", "Ascend950PR_9589"
CHIPS = ON_910B, ON_950


def numbers(shape, dtype, seed=0):
    random = np.random.default_rng([seed, *shape])
    return (random.integers(-128, 128, shape) if np.dtype(dtype).kind == "i" else random.normal(size=shape)).astype(
        dtype
    )


def up(count, unit=16):
    return -(-count // unit) * unit


def fractals(matrix, width=None):
    """Indexed by a fractal's row and column, and then within it. The padding is zero."""
    width = width or 32 // matrix.itemsize
    padded = np.pad(matrix, [(0, -length % unit) for length, unit in zip(matrix.shape, (16, width), strict=True)])
    return padded.reshape(-1, 16, padded.shape[1] // width, width).transpose(0, 2, 1, 3)


def zz(matrix):
    return fractals(matrix).ravel()


def nz(matrix, width=None):
    return fractals(matrix, width).transpose(1, 0, 2, 3).ravel()


def launch(function, *arguments, mix=(1, 0), blocks=1, **settings):
    return lang.launch(lang.kernel(function, mix=mix, compiled=False), blocks, *arguments, **settings)


def loaded(core, source, memory=L1):
    """The bytes of a global tensor, in one of the cube's memories."""
    staging = core.buffer(source.size, source.dtype, memory=L1)
    core.data_copy_pad(staging, source, source.size)
    core.pipe_barrier(ALL)
    if memory == L1:
        return staging
    local = core.buffer(source.size, source.dtype, memory=memory)
    core.load_fractals(local, staging, source.size * source.itemsize // 512)
    core.pipe_barrier(ALL)
    return local


def operands(a, b, chip):
    """As Mmad takes them on that chip."""
    return (zz if chip == ON_910B else nz)(a), nz(b.T)


def product(core, a, b, m, n, k, dtype=np.float32, **options):
    sums = core.buffer(up(m) * up(n), dtype, memory=L0C)
    core.mmad(sums, loaded(core, a, L0A), loaded(core, b, L0B), m, n, k, **options)
    core.pipe_barrier(ALL)
    return sums


def contents(function, source, count, memory=L0A, **settings):
    """What `function(core, local, source in L1)` leaves in `count` elements of a memory. Undefined ones are masked."""
    seen = []

    def run(core, source):
        local = core.buffer(count, source.dtype, memory=memory)
        function(core, local, loaded(core, source))
        seen.append(local.numpy())

    assert launch(run, source, **settings).findings == ()
    return seen[0]


def kinds(run):
    return {str(finding.kind) for finding in run.findings}
