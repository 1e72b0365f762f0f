"""Draws hazard.svg, from a kernel that lacks a wait."""

from pathlib import Path

import numpy as np

from ascendsim.lang import MTE2, MTE3, Output, V, kernel, launch

PICTURE = Path(__file__).with_suffix(".svg")


@kernel(compiled=False)
def double(core, x, y, size):
    loads = core.queue(MTE2, V, 2, size, x.dtype)
    out = core.buffer(size, x.dtype)
    for start in range(0, x.size, size):
        tile = loads.alloc()
        core.data_copy_pad(tile, x[start:], size)
        loads.enque(tile)
        tile = loads.deque()
        core.muls(out, tile, 2.0, size)
        loads.free(tile)
        core.set_flag(V, MTE3)
        core.wait_flag(V, MTE3)
        core.data_copy_pad(y[start:], out, size)


def draw() -> str:
    x = np.ones(1024, np.float32)
    return launch(double, 1, x, Output(x.shape, x.dtype), 256).picture("pipes").svg + "\n"


if __name__ == "__main__":
    PICTURE.write_text(draw(), encoding="utf-8")
