"""A user's operators: a copy in tiles, with planted faults. Plain Python, so nothing is compiled for them."""

import os
import threading

import numpy as np
from hypothesis import strategies as st

import ascendsim
from ascendsim import lang
from ascendsim.testing.strategies import sizes

TILE = 8


@lang.kernel(compiled=False)
def copy(core, x, y, share, fault):
    for start in range(core.id * share, min(x.size, (core.id + 1) * share), TILE):
        end = min(start + TILE, (core.id + 1) * share, x.size)
        for at in range(start, end):
            stale = fault == "wrong" and core.id > 0 and at == start
            y.set_value(at, x.get_value(at - 1 if stale else at))
        if fault == "overrun" and end == x.size and end - start == TILE - 1:
            x.get_value(end)
        core.data_cache_clean_and_invalid(y[start:])


def tiling(chip, x):
    if x.size == 13:
        raise ValueError("x has 13 elements")
    cores = min(chip.cores, -(-x.size // TILE))
    share = -(-x.size // cores // TILE) * TILE if cores > 1 else x.size
    return ascendsim.Plan(
        cores_used=cores, path="one" if cores == 1 else "many", tiling={"share": share + -share % TILE}
    )


def make(fault):
    def launch(device, plan, x):
        if fault == "dies" and x.size == 17:
            os._exit(1)
        if fault == "raises" and x.size > 20:
            raise KeyError("[bold]planted\x1b[0m\n'''")
        if fault == "sleeps" and x.size > 20:
            threading.Event().wait()
        y = device.output("y", x.shape, x.dtype)
        device.launch(copy, plan.cores_used, device.input("x", x), y, plan.tiling["share"], fault)
        return device.read(y)

    return lang.operator(fault, reference=lambda x: x.copy(), tiling=tiling, launch=launch)


sound, wrong, overrun, raises, dies, sleeps = map(make, ("sound", "wrong", "overrun", "raises", "dies", "sleeps"))
cases = sizes(1, 100, edges=[TILE]).map(lambda size: {"x": np.arange(size, dtype=np.int64)})
no_cases = st.integers()
