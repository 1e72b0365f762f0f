"""The SIMT template: a thread works out each element's addresses, and reads straight from global memory."""

from typing import NamedTuple

import numpy as np

from ...language import ASCEND_950, MTE3, Core, Tensor, V, Value, helper, kernel, uint8, uint32, uint64
from .addresses import RECURSIVE, STATIC_POWER_OF_TWO, STRIDED, STRUCTURED_MAGIC, thread_count
from .program import COMPUTE, OUTPUT, WORK, Section
from .steps import WIDTHS, copy_out, offset_of, own_tiles
from .tables import Reduction, Share, Tables
from .thread_job import AT_INDEX_OFFSET, AT_POSITION, ThreadTiling

_thread_count = helper(thread_count)


class Addressing(NamedTuple):
    policy: int
    bits: int
    divisors: np.ndarray


@helper
def locate(core: Core, policy: int, bits: int, divisors: np.ndarray, position: int) -> tuple[int, int]:
    """The offset of a position's index, and the offset in x that index 0 would read."""
    dtype, mask = (uint32, 2**32 - 1) if bits == 32 else (uint64, -1)
    if policy <= RECURSIVE:
        index_offset, base, rest = 0, 0, position
        for at in range(len(divisors)):
            divisor = divisors[at]
            quotient = core.uint_div(rest, divisor.magic, divisor.shift, dtype)
            coordinate, rest = rest - quotient * divisor.extent & mask, quotient
            base += coordinate * divisor.x_stride
            index_offset += coordinate * divisor.index_stride
        return index_offset & mask if policy == STRIDED else position, base & mask

    span, inner = divisors[0], divisors[1]
    if policy == STATIC_POWER_OF_TWO:
        outer = position >> span.shift
    else:
        outer = core.uint_div(position, span.magic, span.shift, dtype)
    if policy == STRUCTURED_MAGIC:
        within = position - core.uint_div(position, inner.magic, inner.shift, dtype) * inner.extent
    else:
        within = position & inner.extent - 1
    return position, outer * span.x_stride + within & mask


@helper
def _evaluate(core: Core, steps: np.ndarray, section: Section, values: list[Value]) -> None:
    for at in range(section.start, section.stop):
        step = steps[at]
        if step.kind == COMPUTE:
            values[step.target] = core.scalar_op(
                step.code, values[step.target], values[step.first], values[step.second]
            )
        else:
            values[step.target] = core.value(step.code, uint64)


@kernel(architecture=ASCEND_950, auto_sync=False, per_dtype=True)
def simt(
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
    tiling: ThreadTiling,
    reduction: Reduction,
    share: Share,
    addressing: Addressing,
) -> None:
    arrays, results = (x, index, o1, o2, o3, o4, o5, o6, o7, o8), reduction.outer * reduction.inner
    steps, loads, dimensions = tables.steps, tables.loads, tables.dimensions
    policy, bits, divisors = addressing
    mask, values = 2**32 - 1 if bits == 32 else -1, [core.value(0, uint64)] * len(tables.places)
    outputs = core.queue(V, MTE3, 1, tables.buffer_bytes[OUTPUT], uint8, name="outputs")
    work = core.buffer(tables.buffer_bytes[WORK], uint8, "work").reinterpret_cast(WIDTHS[tiling.width])

    # Without a reduction a tile is one element, and the threads start once for all of a core's.
    first, end = own_tiles(core, share)
    reduces, tile_elements = reduction.length > 1, results * reduction.length
    count = tile_elements if reduces else end - first
    for tile in range(first, end if reduces else first + 1):
        target = work if reduces else output[first:]
        for item in core.simt(_thread_count(count, bits), count):
            position = tile * tile_elements + item
            index_offset, base = locate(core, policy, bits, divisors, position)
            if tiling.is_plain:
                chosen = index.load(index_offset).item()
                target.set_value(item, x.load(int(base) + chosen * tiling.axis_stride & mask))
                continue
            for at in range(len(loads)):
                load = loads[at]
                if load.amount == AT_INDEX_OFFSET or load.amount == AT_POSITION:
                    offset = position if load.amount == AT_POSITION else index_offset
                else:
                    offset = offset_of(dimensions, load.start, load.stop, position)
                values[load.slot] = arrays[load.array].load(offset)
            if tiling.indexing.lanes:
                _evaluate(core, steps, tiling.indexing, values)
            values[tiling.gathered] = x.load(int(base) + values[tiling.indices].item() * tiling.axis_stride & mask)
            if tiling.after.lanes:
                _evaluate(core, steps, tiling.after, values)
            target.set_value(item, values[tiling.result])
        if reduces:
            folded = outputs.alloc()
            core.fold_op(reduction.fold, work, work, (reduction.outer, reduction.length, reduction.inner))
            core.vector_op(reduction.finish, folded, work, work, results)
            copy_out(core, outputs, folded, output[tile * results :], results)
