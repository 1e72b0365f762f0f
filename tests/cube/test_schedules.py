"""Seeded schedules reorder the cube's copies only where the chip may."""

import numpy as np

from ascendsim.lang import L0A, Output

from .matrices import contents, launch, numbers, product

A, B = BOTH = numbers((2, 16, 16), np.float16)


def test_two_unordered_fixpipes_land_in_either_order():
    def run(core, a, b, c):
        for sums in [product(core, it, b, 16, 16, 16) for it in (a, b)]:
            core.fixpipe(c, sums, 16, 16, 16, 16)

    runs = (launch(run, A, B, Output((16, 16), np.float32), schedule=seed) for seed in range(4))
    assert len({it.outputs[0].tobytes() for it in runs}) > 1


def test_loads_into_l0_land_in_program_order():
    def twice(core, local, source):
        core.load_fractals(local, source, 1)
        core.load_fractals(local, source[256:], 1)

    assert all((contents(twice, BOTH, 256, L0A, schedule=seed) == B.ravel()).all() for seed in range(8))
