"""The SIMD template: each tile's window of x is copied into the UB, and gathered there. SK's gather stage is it too."""

import numpy as np

from ...language import ASCEND_950, MTE2, MTE3, Core, S, Tensor, V, helper, int32, int64, kernel, uint8, uint32
from ..waits import wait
from .program import INPUTS, OUTPUT, REGISTERS, WINDOW, WORK
from .steps import WIDTHS, Tensors, copy_in, copy_out, offset_of, operand_at, own_tiles, run_steps
from .tables import Reduction, Share, Tables
from .tile_jobs import EMBEDDING, GATHER_API, REGISTER, GatherTiling

_LOW_WORD = 2**32 - 1


@helper
def _build_offsets(offsets: Tensor, indices: Tensor, dimensions: np.ndarray, tiling: GatherTiling) -> None:
    """The scalar loop. It divides once for each row, along which both walks advance evenly."""
    index_row, window_row = dimensions[tiling.index_walk[0]], dimensions[tiling.window_walk[0]]
    length, index_step, window_step = min(index_row.extent, window_row.extent), index_row.stride, window_row.stride
    for start in range(0, tiling.tile_elements, length):
        first_index = offset_of(dimensions, tiling.index_walk[0], tiling.index_walk[1], start)
        first_inner = offset_of(dimensions, tiling.window_walk[0], tiling.window_walk[1], start)
        for at in range(length):
            chosen = indices.get_value(first_index + at * index_step) & _LOW_WORD
            offset = chosen * tiling.axis_stride + int(first_inner + at * window_step)
            offsets.set_value(start + at, offset << tiling.width & _LOW_WORD)


@helper
def _gather(core: Core, buffers: Tensors, tables: Tables, tiling: GatherTiling) -> None:
    """The variants that gather a whole tile at once."""
    dtype = WIDTHS[tiling.width]
    window = buffers[WINDOW].reinterpret_cast(dtype)
    gathered = operand_at(buffers, tables.places[tiling.gathered], 0).reinterpret_cast(dtype)
    offsets = operand_at(buffers, tables.places[tiling.offsets], 0).reinterpret_cast(uint32)
    if tiling.variant != GATHER_API:
        indices = operand_at(buffers, tables.places[tiling.indices], 0)
        indices = indices.reinterpret_cast(int64 if tiling.has_wide_indices else int32)
        wait(core, V, S)
        if tiling.variant == EMBEDDING:
            width = tiling.axis_stride
            for row in range(tiling.tile_elements // width):
                core.data_copy(gathered[row * width :], window[indices.get_value(row) * width :], width)
            return
        _build_offsets(offsets, indices, tables.dimensions, tiling)
        wait(core, S, V)
    core.gather(gathered, window, offsets, 0, tiling.tile_elements)


@kernel(architecture=ASCEND_950, auto_sync=False, per_dtype=True)
def simd(
    core: Core,
    output: Tensor,
    x: Tensor,
    index: Tensor,
    o1: Tensor,
    o2: Tensor,
    o3: Tensor,
    o4: Tensor,
    o5: Tensor,
    o6: Tensor,
    o7: Tensor,
    o8: Tensor,
    tables: Tables,
    tiling: GatherTiling,
    reduction: Reduction,
    share: Share,
    strayed: np.ndarray,
) -> None:
    arrays, results = (x, index, o1, o2, o3, o4, o5, o6, o7, o8), reduction.outer * reduction.inner
    windows = core.queue(MTE2, V, 1, tables.buffer_bytes[WINDOW] >> tiling.width, WIDTHS[tiling.width], name="window")
    inputs = core.queue(MTE2, V, 1, tables.buffer_bytes[INPUTS], uint8, name="inputs")
    outputs = core.queue(V, MTE3, 1, tables.buffer_bytes[OUTPUT], uint8, name="outputs")
    work = core.buffer(tables.buffer_bytes[WORK], uint8, "work")
    registers = core.buffer(tables.buffer_bytes[REGISTERS], uint8, "registers")

    first, end = own_tiles(core, share)
    for tile in range(first, end):
        window = windows.alloc().set_size(tiling.window_elements)
        buffers = window.reinterpret_cast(uint8), inputs.alloc(), work, outputs.alloc(), registers
        copy_in(core, buffers, arrays, tables, tile, 1)
        windows.enque(window)
        inputs.enque(buffers[INPUTS])
        buffers = windows.deque().reinterpret_cast(uint8), inputs.deque(), work, buffers[OUTPUT], registers

        sections = tiling.setup, tiling.before, tiling.indexing, tiling.after
        for phase in range(0 if tile == first else 1, 4):
            if phase == 3 and tiling.variant != REGISTER:
                _gather(core, buffers, tables, tiling)
            start, stop, lanes = sections[phase]
            if lanes and not run_steps(core, buffers, tables, start, stop, lanes):
                strayed[0] = True
        windows.free(buffers[WINDOW])
        inputs.free(buffers[INPUTS])

        if reduction.length > 1:
            values = operand_at(buffers, tables.places[tiling.values], 0)
            core.fold_op(reduction.fold, values, values, (reduction.outer, reduction.length, reduction.inner))
            core.vector_op(reduction.finish, buffers[OUTPUT], values, values, results)
        copy_out(core, outputs, buffers[OUTPUT], output[tile * results :], results)
