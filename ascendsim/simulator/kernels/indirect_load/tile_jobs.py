"""The programs of the kernels that work in the UB: SIMD, and the four stages of SK."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ....signatures.expressions import Expression, widened
from ..integers import round_up
from .graph import Graph, Side, peel
from .layouts import Layout, dense
from .program import COMPUTE, GATHER, INPUTS, OUTPUT, POSITION, WINDOW, WORK, Operand, Program, Range, Section, width_of

VARIANTS = ("register", "gather_api", "embedding", "scalar")
DENSE_VARIANTS = VARIANTS[:2]
REGISTER, GATHER_API, EMBEDDING, SCALAR = range(4)

REGISTER_LANES = 64
_STRETCHES = (1024, 256, REGISTER_LANES)  # lanes that a step runs at a time: whole registers, as many as fit
_UINT32 = np.dtype(np.uint32)
_Y = Expression("array", _UINT32, value="y")


class Job(NamedTuple):
    """One launch: its program, its kernel's tiling, and the array that it writes."""

    program: Program
    tiling: Any
    dtype: np.dtype
    size: int

    @property
    def ub_bytes(self) -> int:
        return sum(self.program.buffer_bytes)


class GatherTiling(NamedTuple):
    variant: int
    tile_elements: int
    window_elements: int
    width: int  # log2 of the bytes of an element in the window
    has_wide_indices: bool
    axis_stride: int  # in the window
    # Sections: before the first tile, then of each tile before, for and after the gather.
    setup: Section
    before: Section
    indexing: Section
    after: Section
    # Slots.
    indices: int
    offsets: int
    gathered: int
    values: int
    # From a position in the tile to its index, and to its offset in the window off the gather's axis.
    index_walk: Range
    window_walk: Range


class StageTiling(NamedTuple):
    steps: Section
    values: int
    totals: int


def fitted(build: Callable[[int], Job], elements: int, capacity: int) -> Job:
    """The job with the longest stretch that fits or, if none does, the shortest."""
    for lanes in _STRETCHES:
        job = build(min(lanes, round_up(elements, REGISTER_LANES)))
        if job.ub_bytes <= capacity:
            break
    return job


def _cut(graph: Graph) -> tuple[Expression, Expression]:
    """`input_expr` as what is applied to the window, and what moves behind the gather."""
    expression = graph.before.expression
    return (expression, _Y) if graph.elements_from(0) > math.prod(graph.before.result.shape) else peel(expression)


def _window_dtype(graph: Graph) -> np.dtype:
    inside = _cut(graph)[0]
    cast_moves = inside.operation == "array" and graph.elements_from(0) <= math.prod(graph.before.result.shape)
    return inside.dtype if cast_moves else widened(inside.dtype)


def simd_variant(graph: Graph, template: str | None) -> str:
    x, index = graph.before.result, graph.indexing.result
    if x.kind == index.kind == "dense":
        return "gather_api" if template == "simd_gather" else "register"
    width = graph.shape[-1]
    rows = len(graph.shape) == 2 and graph.axis == 0 and index.strides[0] > 0 and index.strides[1] == 0
    whole_blocks = width * _window_dtype(graph).itemsize % 32 == 0
    return "embedding" if rows and x.packed(0).strides == (width, 1) and whole_blocks else "scalar"


def simd_mode(graph: Graph) -> str:
    axis, inner = graph.axis, graph.elements_from(graph.axis + 1)
    if axis == len(graph.shape) - 1:
        return "direct"
    if graph.before.result.strides[axis + 1 :] != dense(graph.shape).strides[axis + 1 :]:
        return "strided"
    if inner.bit_count() > 1:
        return "generic"
    return "pow2_reuse" if inner <= REGISTER_LANES < graph.elements_from(axis) else "pow2"


def _with_constant(program: Program, operation: str, operand: Operand, number: int) -> Operand:
    return program.emit(COMPUTE, operation, _UINT32, operand, program.constant(np.uint32(number % 2**32)))


def _inner_offsets(program: Program, graph: Graph, mode: str) -> Operand:
    """Each lane's offset in the window at index 0."""
    if mode != "strided":
        positions, inner = program.emit(POSITION, "", _UINT32), graph.elements_from(graph.axis + 1)
        operation, number = ("remainder", inner) if mode == "generic" else ("and", inner - 1)
        return _with_constant(program, operation, positions, number)
    total = program.constant(np.uint32(0))
    for at in range(graph.axis + 1, len(graph.shape)):
        term = _with_constant(program, "divide", program.emit(POSITION, "", _UINT32), graph.elements_from(at + 1))
        term = _with_constant(program, "remainder", term, graph.shape[at])
        term = _with_constant(program, "multiply", term, graph.before.result.strides[at])
        total = program.emit(COMPUTE, "add", _UINT32, total, term)
    return total


def _dense_offsets(program: Program, graph: Graph, indices: Operand, reused: Operand | None) -> Operand:
    program.watch(indices, graph.before.result.shape[graph.axis])
    offsets, mode = program.cast(indices, _UINT32), simd_mode(graph)
    if mode == "direct":
        return offsets
    offsets = _with_constant(program, "multiply", offsets, graph.before.result.strides[graph.axis])
    return program.emit(COMPUTE, "add", _UINT32, offsets, reused or _inner_offsets(program, graph, mode))


def _load_tiles(program: Program, graph: Graph, side: Side, buffer: int = INPUTS) -> dict[str, Operand]:
    """Copy each of a side's arrays, tile by tile, into the packed layout of its result."""
    held = side.result.packed(graph.axis).shape
    count, shape = math.prod(held), graph.shape[: graph.axis] + held
    return {
        name: program.load(
            name, program.reserve(buffer, count, graph.dtypes[name]), program.walk(shape, strides), count
        )
        for name, (_, _, strides) in side.layouts.items()
    }


def _fill_window(program: Program, graph: Graph) -> Operand:
    inside, dtype = _cut(graph)[0], _window_dtype(graph)
    if inside.operation == "array" and inside.dtype == dtype:
        return _load_tiles(program, graph, graph.before, WINDOW)["x"]
    window = program.reserve(WINDOW, graph.before.result.packed(graph.axis).span, dtype)
    program.store(program.compute(inside, _load_tiles(program, graph, graph.before)), window)
    return window


def _walks(program: Program, graph: Graph, window_strides: tuple[int, ...]) -> tuple[Range, Range]:
    tile, index = graph.shape[graph.axis :], graph.indexing.result.packed(graph.axis)
    return program.walk(tile, index.strides), program.walk(tile, (0, *window_strides[1:]))


def simd_job(graph: Graph, variant_name: str, lanes: int) -> Job:
    program, variant, tile = Program(lanes), VARIANTS.index(variant_name), graph.elements_from(graph.axis)
    held, index_count = graph.before.result.packed(graph.axis), graph.indexing.result.packed(graph.axis).span
    outer, length, inner = graph.fold_extents(graph.axis)
    post, moved = graph.after.expression, _cut(graph)[1]
    values = program.reserve(OUTPUT, outer * inner, post.dtype)
    if graph.reduced:
        values = program.reserve(WORK, tile, widened(post.dtype))

    reuses = variant_name in DENSE_VARIANTS and simd_mode(graph) == "pow2_reuse"
    reused = program.keep(_inner_offsets(program, graph, "pow2")) if reuses else None
    setup = program.section(lanes)
    window = _fill_window(program, graph)
    before = program.section(held.span)

    index_tiles = _load_tiles(program, graph, graph.indexing)
    indices = offsets = program.compute(graph.indexing.expression, index_tiles)
    if variant == REGISTER:
        gathered = program.emit(GATHER, "", window.dtype, _dense_offsets(program, graph, indices, reused))
    elif variant == GATHER_API:
        in_bytes = _with_constant(
            program, "multiply", _dense_offsets(program, graph, indices, reused), window.dtype.itemsize
        )
        offsets = program.slot(INPUTS, program.places[index_tiles["index"].slot].offset, _UINT32)
        program.store(in_bytes, offsets)
    else:
        if graph.indexing.expression.operation != "array":
            computed, indices = indices, program.reserve(WORK, index_count, indices.dtype)
            program.store(computed, indices)
        offsets = program.reserve(WORK, tile if variant == SCALAR else 0, _UINT32)
    # The register variant never leaves its registers, so all its steps are one section.
    indexing = Section(0, 0, 0) if variant == REGISTER else program.section(index_count)

    if variant != REGISTER:
        untouched = moved.operation == post.operation == "array" and window.dtype == values.dtype
        gathered = values if untouched else program.reserve(WORK, tile, window.dtype)
    if gathered != values:
        y = program.keep(program.compute(moved, {"y": gathered}))
        program.store(program.compute(post, _load_tiles(program, graph, graph.after) | {"y": y}), values)
    tiling = GatherTiling(
        variant,
        tile,
        held.span,
        width_of(window.dtype),
        indices.dtype.itemsize == 8,
        held.strides[0],
        setup,
        before,
        indexing,
        program.section(tile),
        indices.slot,
        offsets.slot,
        gathered.slot,
        values.slot,
        *_walks(program, graph, held.strides),
    )
    return Job(program, tiling, post.dtype, graph.elements_from(0) // length)


def _stage(side: Side, dtypes: dict[str, np.dtype], dtype: np.dtype, reduced: tuple[int, ...], lanes: int) -> Job:
    """An expression over whole arrays. Its reduced axes are walked last, so that each result's terms come in a row."""
    program, shape = Program(lanes), side.result.shape
    order = sorted(range(len(shape)), key=reduced.__contains__)
    names = {}
    for name, layout in side.layouts.items():
        walk = program.walk([shape[at] for at in order], [layout.strides[at] for at in order])
        names[name] = program.load(name, program.reserve(INPUTS, lanes, dtypes[name]), walk, 1)
    values = totals = program.reserve(OUTPUT, lanes, dtype)
    if reduced:
        values, totals = (program.reserve(WORK, lanes, widened(dtype)) for _ in range(2))
    program.store(program.compute(side.expression, names), values)
    size = math.prod(shape[at] for at in order if at not in reduced)
    return Job(program, StageTiling(program.section(lanes), values.slot, totals.slot), dtype, size)


def _keeping_strides(side: Side) -> Side:
    """Arrays that share their strides are worked through as they lie in memory, gaps and all."""
    if set(side.layouts.values()) != {side.result}:
        return side
    flat = dense((side.result.span,))
    return Side(side.expression, dict.fromkeys(side.layouts, flat), flat)


def _sk_gather(graph: Graph, dtype: np.dtype, index_dtype: np.dtype) -> Job:
    """The scalar variant, on a window that is one run of the first stage's workspace."""
    program, axis, x, tile = Program(REGISTER_LANES), graph.axis, graph.before.result, graph.elements_from(graph.axis)
    run = Layout("strided", (x.shape[axis], *graph.shape[axis + 1 :]), x.strides[axis:]).span
    walk = program.walk((*graph.shape[:axis], run), (*x.strides[:axis], 1))
    program.load("x", program.reserve(WINDOW, run, dtype), walk, run)
    held = graph.indexing.result.packed(axis)
    walk = program.walk(graph.shape[:axis] + held.shape, graph.indexing.result.strides)
    indices = program.load("index", program.reserve(INPUTS, held.span, index_dtype), walk, held.span)
    offsets, gathered = program.reserve(WORK, tile, _UINT32), program.reserve(OUTPUT, tile, dtype)
    nothing = program.section(0)
    tiling = GatherTiling(
        SCALAR,
        tile,
        run,
        width_of(dtype),
        index_dtype.itemsize == 8,
        x.strides[axis],
        nothing,
        nothing,
        nothing,
        nothing,
        indices.slot,
        offsets.slot,
        gathered.slot,
        gathered.slot,
        *_walks(program, graph, x.strides[axis:]),
    )
    return Job(program, tiling, dtype, graph.elements_from(0))


def sk_jobs(graph: Graph, capacity: int) -> tuple[Job, Job, Job, Job]:
    """The gather reads the first two stages' workspaces as x and index, and the last stage reads the gather's as y."""
    before, after = graph.before.expression, graph.after
    dtype = before.dtype if before.operation == "array" else widened(before.dtype)
    dtypes, index_dtype = {**graph.dtypes, "y": dtype}, graph.indexing.expression.dtype

    def stage(side: Side, result: np.dtype, reduced: tuple[int, ...] = ()) -> Job:
        return fitted(lambda lanes: _stage(side, dtypes, result, reduced, lanes), side.result.span, capacity)

    return (
        stage(_keeping_strides(graph.before), dtype),
        stage(_keeping_strides(graph.indexing), index_dtype),
        _sk_gather(graph, dtype, index_dtype),
        stage(after._replace(layouts={**after.layouts, "y": after.result}), after.expression.dtype, graph.reduced),
    )


def simd_jobs(graph: Graph, variant: str, capacity: int) -> tuple[Job]:
    elements = max(graph.elements_from(graph.axis), graph.before.result.packed(graph.axis).span)
    return (fitted(lambda lanes: simd_job(graph, variant, lanes), elements, capacity),)
