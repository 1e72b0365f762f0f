"""Kernels whose arguments make them slow in one way each. With the defaults they are their own fast twins."""

from typing import NamedTuple

import numpy as np

from ascendsim import Chip
from ascendsim.lang import ALL, ASCEND_910B, MTE2, MTE3, Output, V, kernel, launch

TWO_CORES = Chip(2, 196352, architecture=ASCEND_910B)


class Style(NamedTuple):
    tile: int = 4096
    buffers: int = 2
    skew: int = 0  # elements before the first tile of x
    gap: int = 64  # elements between the two sources' buffers
    bypasses: bool = True
    is_scalar: bool = False
    barrier: int = -1  # a pipe, for a barrier after each tile
    first_share: int = 0  # tiles of block 0, if not its even share
    shares_y: int = 0  # 1: every block reads all of y in one order; 2: each from a tile of its own


@kernel
def add(core, x, y, z, style):
    tile, tiles = style.tile, z.size // style.tile
    x_in = core.queue(MTE2, V, style.buffers, tile, x.dtype)
    core.buffer(style.gap, x.dtype)
    y_in = core.queue(MTE2, V, style.buffers, tile, x.dtype)
    z_out = core.queue(V, MTE3, style.buffers, tile, x.dtype)
    if style.bypasses:
        x.bypass_l2()
        y.bypass_l2()
    first, last = core.id * tiles // core.blocks, (core.id + 1) * tiles // core.blocks
    if style.first_share:
        first, last = (0, style.first_share) if core.id == 0 else (style.first_share, tiles)
    for number in range(first, last):
        a, b = x_in.alloc(), y_in.alloc()
        other = number if style.shares_y == 0 else (number - first + core.id * (style.shares_y - 1)) % (last - first)
        core.data_copy_pad(a, x[style.skew + number * tile :], tile)
        core.data_copy(b, y[other * tile :], tile)
        x_in.enque(a)
        y_in.enque(b)
        a, b, c = x_in.deque(), y_in.deque(), z_out.alloc()
        if style.is_scalar:
            for lane in range(tile):
                c.set_value(lane, a.get_value(lane) + b.get_value(lane))
        else:
            core.add(c, a, b, tile)
        z_out.enque(c)
        x_in.free(a)
        y_in.free(b)
        c = z_out.deque()
        core.data_copy(z[number * tile :], c, tile)
        z_out.free(c)
        if style.barrier >= 0:
            core.pipe_barrier(style.barrier)


def run_add(size=1 << 19, blocks=2, chip=TWO_CORES, **style):
    x = np.ones(size + 128, np.float32)
    run = launch(add, blocks, x, x[:size].copy(), Output(size, x.dtype), Style(**style), chip=chip)
    assert not run.findings
    return run


@kernel
def by_hand(core, x, y, is_wide):
    tile, result = core.buffer(4096, x.dtype), core.buffer(4096, x.dtype)
    core.data_copy(tile, x, 4096)
    if is_wide:
        core.pipe_barrier(ALL)
    else:
        core.set_flag(MTE2, V)
        core.wait_flag(MTE2, V)
    core.abs(result, tile, 4096)
    core.set_flag(V, MTE3)
    core.wait_flag(V, MTE3)
    core.data_copy(y, result, 4096)
    core.pipe_barrier(ALL)
