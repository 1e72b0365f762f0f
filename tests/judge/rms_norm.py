"""An RMSNorm as a user would write it: right, but not with the reference's bits."""

import numpy as np

from ascendsim import Plan, lang
from ascendsim.lang import MTE2, MTE3, V

EPSILON = 1e-6


@lang.kernel(compiled=False)
def rms_norm(core, x, y, rows, width, divisor):
    loads, stores = core.queue(MTE2, V, 2, width, x.dtype), core.queue(V, MTE3, 2, width, x.dtype)
    work, total = core.buffer(width, x.dtype), core.buffer(1, x.dtype)
    for row in range(core.id, rows, core.blocks):
        tile = loads.alloc()
        core.data_copy_pad(tile, x[row * width :], width)
        loads.enque(tile)
        tile, out = loads.deque(), stores.alloc()
        core.mul(out, tile, tile, width)
        core.reduce_sum(total, out, work, width)
        core.muls(out, tile, (float(total.get_value(0)) / divisor + EPSILON) ** -0.5, width)
        loads.free(tile)
        stores.enque(out)
        out = stores.deque()
        core.data_copy_pad(y[row * width :], out, width)
        stores.free(out)


def reference(x):
    return x / np.sqrt((x * x).mean(axis=1, keepdims=True) + x.dtype.type(EPSILON))


def operator(miscount=0, reference=reference, **tolerance):
    """With a `miscount`, it divides by the wrong width."""

    def launch(device, plan, x):
        y = device.output("y", x.shape, x.dtype)
        device.launch(rms_norm, plan.cores_used, device.input("x", x), y, *x.shape, x.shape[1] + miscount)
        return device.read(y)

    def tiling(chip, x):
        return Plan(cores_used=min(4, len(x)))

    return lang.operator("rms_norm", reference=reference, tiling=tiling, launch=launch, **tolerance)


def rows(count=8, width=200, dtype=np.float32):
    return np.random.default_rng(count).standard_normal((count, width)).astype(dtype)
