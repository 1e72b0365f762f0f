"""What the kernels share: copying a tile in, running steps over it, and copying it out."""

import numpy as np

from ...language import Core, Queue, Tensor, helper, int32, uint8, uint16, uint32, uint64
from .program import COMPUTE, FILL, GATHER, POSITION, WINDOW, Place
from .tables import Share, Tables

WIDTHS = (uint8, uint16, uint32, uint64)  # by log2 of their bytes

Tensors = tuple[Tensor, ...]


@helper
def own_tiles(core: Core, share: Share) -> tuple[int, int]:
    return core.id * share.per_core, min(share.total, (core.id + 1) * share.per_core)


@helper
def offset_of(dimensions: np.ndarray, start: int, stop: int, position: int) -> int:
    offset = 0
    for at in range(start, stop - 1):
        offset += position % dimensions[at].extent * dimensions[at].stride
        position //= dimensions[at].extent
    return offset + position * dimensions[stop - 1].stride


@helper
def operand_at(buffers: Tensors, place: Place, lane: int) -> Tensor:
    """The bytes of a slot, from that lane of the tile."""
    return buffers[place.buffer][place.offset + lane * place.advance :]


@helper
def copy_in(core: Core, buffers: Tensors, arrays: Tensors, tables: Tables, first: int, count: int) -> None:
    """Read `count` tiles of each array through its strides, row by row."""
    for at in range(len(tables.loads)):
        load = tables.loads[at]
        array, row = arrays[load.array], tables.dimensions[load.start]
        target = operand_at(buffers, tables.places[load.slot], 0).reinterpret_cast(array.dtype)
        done, total = 0, count * load.amount
        while done < total:
            position = first * load.amount + done
            source = array[offset_of(tables.dimensions, load.start, load.stop, position) :]
            length = min(total - done, row.extent - position % row.extent)
            if length == total and row.stride == 1:
                core.data_copy_pad(target, source, length)
            else:
                core.data_copy_strided(target, source, length, row.stride, done)
            done += length


@helper
def run_steps(core: Core, buffers: Tensors, tables: Tables, start: int, stop: int, lanes: int) -> bool:
    """Returns whether every index that a step watched was in range."""
    in_range = True
    for lane in range(0, lanes, tables.lanes):
        count = min(tables.lanes, lanes - lane)
        for at in range(start, stop):
            step = tables.steps[at]
            target = operand_at(buffers, tables.places[step.target], lane).reinterpret_cast(WIDTHS[step.width])
            first = operand_at(buffers, tables.places[step.first], lane)
            if step.kind == COMPUTE:
                core.vector_op(step.code, target, first, operand_at(buffers, tables.places[step.second], lane), count)
            elif step.kind == FILL:
                core.duplicate(target, step.code, count)
            elif step.kind == POSITION:
                core.arith_progression(target.reinterpret_cast(int32), lane, 1, count)
            elif step.kind == GATHER:
                window = buffers[WINDOW].reinterpret_cast(target.dtype)
                core.gather_elements(target, window, first.reinterpret_cast(uint32), count)
            elif not target.all_below(count, step.code):
                in_range = False
    return in_range


@helper
def copy_out(core: Core, results: Queue, tile: Tensor, output: Tensor, count: int) -> None:
    results.enque(tile)
    tile = results.deque()
    core.data_copy_pad(output, tile.reinterpret_cast(output.dtype), count)
    results.free(tile)
