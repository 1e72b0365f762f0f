"""Making blocks, and moving their lanes about."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...findings import Kind
from ..ir import building, dtypes
from ..ir.building import builder, constant
from ..ir.dtypes import int32, int64
from ..ir.graph import Axis, Node, Shape
from .tensor import METHODS, Block, cast, method, tensor, to_tensor, where


def _integers(given: Sequence[Any]) -> tuple[int, ...]:
    """The integers among a call's arguments, whether it is written `f(1, 2)` or `f((1, 2))`."""
    return tuple(map(operator.index, given[0] if len(given) == 1 and isinstance(given[0], tuple | list) else given))


def as_shape(*given: Any) -> Shape:
    shape = _integers(given)
    if any(extent < 1 for extent in shape):
        raise ValueError(f"every extent of a block must be at least 1, but the shape is {list(shape)}")
    return shape


def as_axis(axis: int, rank: int) -> int:
    if not -rank <= operator.index(axis) < rank:
        raise ValueError(f"axis {axis} is out of range for a block of rank {rank}")
    return axis % rank


def _grid_query(op: str, axis: int) -> Block:
    if operator.index(axis) not in (0, 1, 2):
        raise ValueError(f"the axis of {op} must be 0, 1 or 2, not {axis}")
    return tensor(builder().add(op, (), int32, (), int(axis)))


def program_id(axis: int) -> Block:
    return _grid_query("program_id", axis)


def num_programs(axis: int) -> Block:
    return _grid_query("num_programs", axis)


def arange(start: int, end: int) -> Block:
    start, end = _integers((start, end))
    if not 0 <= start < end:
        raise ValueError(f"arange needs 0 <= start < end, but they are {start} and {end}")
    lanes: Block = tensor(building.iota((end - start,), 0))
    return lanes + start if start else lanes


def full(shape: Sequence[int], value: Block, dtype: dtypes.dtype) -> Block:
    if not isinstance(dtype, dtypes.dtype):
        raise TypeError(f"dtype must be one of Triton's dtypes, not {dtype!r}")
    filling = item(cast(value, dtype)).node if isinstance(value, tensor) else constant(value, dtype.scalar)
    return tensor(building.broadcast(filling, as_shape(shape)))


def zeros(shape: Sequence[int], dtype: dtypes.dtype) -> Block:
    return full(shape, 0, dtype)


def zeros_like(input: Block) -> Block:
    return zeros(input.shape, input.dtype)


@method
def broadcast_to(input: Block, *shape: Any, **named: Any) -> Block:
    return tensor(building.broadcast(to_tensor(input).node, as_shape(*shape, *named.values())))


def broadcast(input: Block, other: Block) -> tuple[Block, Block]:
    shape = building.common_shape(to_tensor(input).shape, to_tensor(other).shape)
    return broadcast_to(input, shape), broadcast_to(other, shape)


@method
def reshape(input: Block, *shape: Any, can_reorder: bool = False, **named: Any) -> Block:
    wanted = as_shape(*shape, *named.values())
    if math.prod(wanted) != input.numel:
        raise ValueError(f"a block of shape {list(input.shape)} cannot be reshaped to {list(wanted)}")
    return tensor(building.reshape(input.node, wanted))


view = METHODS["view"] = reshape


@method
def item(input: Block) -> Block:
    return reshape(input, ())


@method
def ravel(x: Block, can_reorder: bool = False) -> Block:
    return reshape(x, x.numel)


@method
def expand_dims(input: Block, axis: int | Sequence[int]) -> Block:
    input = to_tensor(input)
    return reshape(input, np.expand_dims(np.broadcast_to(0, input.shape), _integers([axis])).shape)


@method
def permute(input: Block, *dims: Any, **named: Any) -> Block:
    order = _integers([*dims, *named.values()])
    if sorted(order) != list(range(len(input.shape))):
        raise ValueError(f"{list(order)} is not a permutation of the axes of a block of shape {list(input.shape)}")
    axes = [Axis(order.index(at)) for at in range(len(order))]
    return tensor(building.view(input.node, tuple(input.shape[at] for at in order), axes))


@method
def trans(input: Block, *dims: Any, **named: Any) -> Block:
    lead = max(0, len(input.shape) - 2)
    return permute(input, _integers([*dims, *named.values()]) or (*range(lead), lead + 1, lead))


def _offsets(*offsets: int) -> list[Node]:
    return [constant(it, int32) for it in offsets]


@method
def flip(x: Block, dim: int | None = None) -> Block:
    flipped = as_axis(-1 if dim is None else dim, len(x.shape))
    axes = [Axis(at, -1 if at == flipped else 1) for at in range(len(x.shape))]
    starts = _offsets(*((extent - 1) * (at == flipped) for at, extent in enumerate(x.shape)))
    return tensor(building.view(x.node, x.shape, axes, starts))


def _assemble(shape: Shape, *pieces: tuple[Block, Sequence[Node], Sequence[int]]) -> Block:
    """Each piece is a block, with its offset and its step along each axis."""
    kinds = [str(block.dtype) for block, _, _ in pieces]
    if len(set(kinds)) > 1:
        raise TypeError(f"the blocks must have one dtype, not {' and '.join(kinds)}")
    operands = [node for block, offsets, _ in pieces for node in (block.node, *offsets)]
    steps = tuple(tuple(steps) for _, _, steps in pieces)
    return tensor(builder().add("assemble", operands, operands[0].dtype, shape, steps))


def cat(input: Block, other: Block, can_reorder: bool = False, dim: int = 0) -> Block:
    rank = len(input.shape)
    axis = as_axis(dim, rank)
    shape = list(input.shape)
    if len(other.shape) != rank or any(shape[at] != other.shape[at] for at in range(rank) if at != axis):
        raise ValueError(f"blocks of shapes {shape} and {list(other.shape)} cannot be joined along axis {axis}")
    later = _offsets(*(shape[at] * (at == axis) for at in range(rank)))
    shape[axis] += other.shape[axis]
    return _assemble(tuple(shape), (input, _offsets(0) * rank, [1] * rank), (other, later, [1] * rank))


def join(a: Block, b: Block) -> Block:
    first, second = (expand_dims(it, -1) for it in broadcast(a, b))
    return cat(first, second, dim=-1)


def interleave(a: Block, b: Block) -> Block:
    pairs = join(a, b)
    return reshape(pairs, (*pairs.shape[:-2], math.prod(pairs.shape[-2:])))


@method
def split(a: Block) -> tuple[Block, ...]:
    if a.shape[-1:] != (2,):
        raise ValueError(f"split needs a last extent of 2, but the shape is {list(a.shape)}")
    lead = len(a.shape) - 1
    axes = [*map(Axis, range(lead)), Axis(None)]
    return tuple(tensor(building.view(a.node, a.shape[:-1], axes, _offsets(*[0] * lead, it))) for it in (0, 1))


def _within(name: str, start: Block, reach: int, extent: int, kind: Kind = Kind.OUT_OF_BOUNDS_READ) -> Block:
    """An index from which `reach` lanes lie inside an axis. Any other is reported, and 0 takes its place."""
    if reach > extent:
        raise ValueError(f"{name} spans {reach} lanes of an axis that has {extent}")
    start = to_tensor(start)
    if not start.dtype.is_int():
        raise TypeError(f"the indices of {name} must be integers, not {start.dtype}")
    known = building.constant_value(start.node)
    if known is not None and 0 <= known <= extent - reach:
        return cast(start, int32)
    start = cast(start, int64)
    outside = (start < 0) | (start > extent - reach)

    def report(program: Any, starts: np.ndarray, flags: np.ndarray) -> None:
        first = starts[flags][0]
        lanes = f"lane {first}" if reach == 1 else f"lanes {first} to {first + reach - 1}"
        program.report(kind, f"{name} takes {lanes} of an axis that has {extent}")

    with building.when_any(outside.node):
        building.call_python(report, [start.node, outside.node])
    return cast(where(outside, 0, start), int32)


def _window(name: str, whole: Block, offsets: Any, sizes: Shape, steps: Shape, kind: Kind) -> list[Node]:
    if not len(whole.shape) == len(offsets) == len(sizes) == len(steps) or min(steps, default=0) < 0:
        raise ValueError(
            f"{name} needs an offset, a size and a stride of at least 0 for each of {len(whole.shape)} axes"
        )
    return [
        _within(name, item(to_tensor(start)), (size - 1) * step + 1, extent, kind).node
        for start, size, step, extent in zip(offsets, sizes, steps, whole.shape, strict=True)
    ]


@method
def extract_slice(ful: Block, offsets: Sequence[Block], sizes: Sequence[int], strides: Sequence[int]) -> Block:
    shape, steps = as_shape(sizes), _integers([strides])
    starts = _window("extract_slice", ful, offsets, shape, steps, Kind.OUT_OF_BOUNDS_READ)
    return tensor(building.view(ful.node, shape, [Axis(*it) for it in enumerate(steps)], starts))


@method
def insert_slice(
    ful: Block, sub: Block, offsets: Sequence[Block], sizes: Sequence[int], strides: Sequence[int]
) -> Block:
    shape, steps, rank = as_shape(sizes), _integers([strides]), len(ful.shape)
    starts = _window("insert_slice", ful, offsets, shape, steps, Kind.OUT_OF_BOUNDS_WRITE)
    return _assemble(ful.shape, (ful, _offsets(0) * rank, [1] * rank), (reshape(sub, shape), starts, steps))


@method
def get_element(src: Block, indice: Sequence[Block]) -> Block:
    ones = (1,) * len(src.shape)
    starts = _window("get_element", src, indice, ones, ones, Kind.OUT_OF_BOUNDS_READ)
    return tensor(building.view(src.node, (), [Axis(None)] * len(ones), starts))


def take_along(src: Block, index: Block, axis: int) -> Block:
    """`index` is int32, and in range."""
    position: Block = 0
    for at, extent in enumerate(src.shape):
        position = position * extent + (index if at == axis else tensor(building.iota(index.shape, at)))
    return tensor(builder().add("take", [building.buffer(src.node), position.node], src.dtype, index.shape))


@method
def gather(src: Block, index: Block, axis: int) -> Block:
    rank = len(src.shape)
    axis = as_axis(axis, rank)
    if len(index.shape) != rank or any(index.shape[at] != src.shape[at] for at in range(rank) if at != axis):
        raise ValueError(f"gather along axis {axis} cannot index {list(src.shape)} with {list(index.shape)}")
    return take_along(src, _within("tl.gather", index, 1, src.shape[axis]), axis)


tensor.T = property(trans)  # type: ignore[attr-defined]
