"""Time a profile beside the checked run that it replays."""

import time
from functools import partial

import numpy as np
from timing import print_header, print_row, restart_on_a_warm_heap

import ascendsim
from ascendsim import lang
from ascendsim.lang import MTE2, MTE3, V

TARGET = 3
ROUNDS = 5


@lang.kernel
def add(core, x, y, z, tile, is_scalar):
    x_in, y_in = core.queue(MTE2, V, 2, tile, x.dtype), core.queue(MTE2, V, 2, tile, x.dtype)
    z_out = core.queue(V, MTE3, 2, tile, x.dtype)
    for start in range(core.id * tile, x.size, core.blocks * tile):
        a, b = x_in.alloc(), y_in.alloc()
        core.data_copy(a, x[start:], tile)
        core.data_copy(b, y[start:], tile)
        x_in.enque(a)
        y_in.enque(b)
        a, b, c = x_in.deque(), y_in.deque(), z_out.alloc()
        if is_scalar:
            for lane in range(tile):
                c.set_value(lane, a.get_value(lane) + b.get_value(lane))
        else:
            core.add(c, a, b, tile)
        z_out.enque(c)
        x_in.free(a)
        y_in.free(b)
        c = z_out.deque()
        core.data_copy(z[start:], c, tile)
        z_out.free(c)


def seconds(call):
    """Of the processor, and the least of a few rounds."""
    times = []
    for _ in range(ROUNDS):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def measure(name, simulate):
    checked, profiled = seconds(simulate), seconds(simulate().profile)
    print_row(
        name,
        f"{checked * 1000:.1f} ms",
        f"{profiled / checked:.1f}× ({'**over** ' * (profiled > TARGET * checked)}{TARGET})",
    )


if __name__ == "__main__":
    restart_on_a_warm_heap()
    print_header("kernel", "checked run", "profile (target)")
    for size, tile, is_scalar in (
        (1 << 16, 256, False),
        (1 << 24, 4096, False),
        (1 << 22, 64, False),
        (1 << 20, 4096, True),
    ):
        x = np.ones(size, np.float32)
        name = f"{'scalar ' * is_scalar}add of {size:,} float32 in tiles of {tile}"
        measure(name, partial(lang.launch, add, 48, x, x, lang.Output(x.shape, x.dtype), tile, is_scalar))
    chance = np.random.default_rng(0)
    x = chance.standard_normal(1 << 23, np.float32)
    measure("masked_select of 8,388,608 float32", partial(ascendsim.simulate, "masked_select", x, x > 0))
    var, index = np.zeros((1 << 18, 4), np.float32), chance.permutation(1 << 18).astype(np.int32)
    measure(
        "scatter_update of 262,144 rows of 4, by SIMT", partial(ascendsim.simulate, "scatter_update", var, index, var)
    )
