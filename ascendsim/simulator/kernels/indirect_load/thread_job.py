"""The program that each SIMT thread runs."""

from typing import NamedTuple

import numpy as np

from ....signatures.expressions import widened
from .graph import Graph, peel
from .program import OUTPUT, REGISTERS, WORK, Program, Section, width_of
from .tile_jobs import Job

# The offset at which a thread reads an array. Only the repaired kernel has the last.
AT_POSITION, AT_INDEX_OFFSET, BY_OWN_STRIDES = range(3)


class ThreadTiling(NamedTuple):
    axis_stride: int
    width: int  # log2 of the bytes of a result
    indexing: Section
    after: Section
    # Slots.
    indices: int
    gathered: int
    result: int
    is_plain: bool  # nothing but the load of an index, and the gather


def tile_boundary(graph: Graph) -> int:
    return graph.reduced[0] if graph.reduced else len(graph.shape)


def _offset_kind(graph: Graph, name: str) -> int:
    return AT_INDEX_OFFSET if name in graph.indexing.layouts else AT_POSITION


def misread_operands(graph: Graph) -> list[str]:
    """Those whose strides are not the ones that a thread reads them by."""
    assumed = {AT_POSITION: graph.after.result, AT_INDEX_OFFSET: graph.indexing.layouts["index"]}
    layouts = {**graph.indexing.layouts, **graph.after.layouts}
    return [name for name, layout in layouts.items() if not layout.steps_like(assumed[_offset_kind(graph, name)])]


def simt_job(graph: Graph, bits: int, repaired: bool) -> Job:
    program, post, names = Program(0), graph.after.expression, {}
    mended = misread_operands(graph) if repaired else []
    for name, layout in {**graph.indexing.layouts, **graph.after.layouts}.items():
        register, walk = program.reserve(REGISTERS, 0, graph.dtypes[name]), program.walk(layout.shape, layout.strides)
        names[name] = program.load(
            name, register, walk, BY_OWN_STRIDES if name in mended else _offset_kind(graph, name)
        )

    index = program.compute(graph.indexing.expression, names)
    index = program.keep(program.cast(index, np.dtype(np.uint64)) if bits == 64 else index)  # or the mask narrows it
    indexing = program.section(1)
    gathered = program.reserve(REGISTERS, 0, graph.dtypes["x"])
    y = program.compute(peel(graph.before.expression)[1], {"y": gathered})
    dtype = widened(post.dtype) if graph.reduced else post.dtype
    result = program.cast(program.compute(post, names | {"y": y}), dtype)

    outer, length, inner = graph.fold_extents(tile_boundary(graph))
    if graph.reduced:
        program.reserve(WORK, outer * length * inner, dtype)
        program.reserve(OUTPUT, outer * inner, post.dtype)
    stride = graph.before.layouts["x"].strides[graph.axis]
    slots, is_plain = (index.slot, gathered.slot, result.slot), not program.steps and len(program.loads) == 1
    tiling = ThreadTiling(
        stride, width_of(dtype), indexing, program.section(1), *slots, is_plain and result == gathered
    )
    return Job(program, tiling, post.dtype, graph.elements_from(0) // length)
