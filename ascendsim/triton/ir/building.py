"""The graph under construction, and the nodes that everything else is made from."""

import contextlib
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from ...findings import Location
from .dtypes import dtype, int1, int32
from .graph import Axis, Combining, Node, Region, Shape, is_in_memory

MAX_LANES = 1 << 20  # Triton's own limit for one block
MAX_NODES = 200_000
_SHARED = ("constant", "iota", "view", "buffer")  # one node serves every use with the same operands
_BUILDER: ContextVar["Builder | None"] = ContextVar("builder", default=None)


class Builder:
    def __init__(self, location: Location) -> None:
        self.location = location
        self.stack: tuple[Location, ...] = ()
        self.region = Region()
        self.is_combining = False
        self._made: ChainMap[Any, Node] = ChainMap()
        self._count = 0

    @contextlib.contextmanager
    def active(self) -> Iterator["Builder"]:
        token = _BUILDER.set(self)
        try:
            yield self
        finally:
            _BUILDER.reset(token)

    @contextlib.contextmanager
    def inside(self, region: Region) -> Iterator[Region]:
        outer, self.region, self._made = self.region, region, self._made.new_child()
        try:
            yield region
        finally:
            self.region, self._made = outer, self._made.parents

    def move_to(self, node: Node) -> None:
        """What is added next belongs to this node's line."""
        self.location, self.stack = node.location, node.stack

    def detached(self, op: str, kind: dtype, shape: Shape = ()) -> Node:
        """A result or a parameter, which belongs to another node."""
        return Node(op, (), kind, shape, self.location)

    def add(self, op: str, operands: Sequence[Node], kind: dtype = int1, shape: Shape = (), detail: Any = None) -> Node:
        node = Node(op, tuple(operands), kind, shape, self.location, detail, stack=self.stack)
        if op in _SHARED:
            known = self._made.setdefault((op, node.operands, kind, shape, detail), node)
            if known is not node:
                return known
        if node.size > MAX_LANES:
            raise ValueError(f"a block of shape {list(shape)} has more than Triton's limit of {MAX_LANES} lanes")
        self._count += 1
        if self._count > MAX_NODES:
            raise ValueError(f"the kernel unrolls to more than {MAX_NODES:,} operations; use range for static_range")
        self.region.nodes.append(node)
        return node


def builder() -> Builder:
    if (current := _BUILDER.get()) is None:
        raise RuntimeError("Triton's language works only inside a function under @triton.jit")
    return current


def constant(value: float, kind: dtype) -> Node:
    """Its `detail` is its bits."""
    if kind.is_floating():
        with np.errstate(over="ignore"):
            bits = int(np.array(float(value)).astype(kind.numpy).view(f"u{kind.itemsize}"))
    else:
        bits = int(bool(value) if kind.is_bool() else value) % (1 << kind.primitive_bitwidth)
    return builder().add("constant", (), kind, (), bits)


def constant_value(node: Node) -> Any:
    """The number in every lane, or None where that is not known."""
    node = uniform(node)
    if node.op != "constant":
        return None
    return np.array(node.detail, f"u{node.dtype.itemsize}").view(node.dtype.numpy).item()


def uniform(node: Node) -> Node:
    """The scalar that fills a block, or else the block."""
    return node.operands[0] if node.op == "view" and not node.detail else node


def view(source: Node, shape: Shape, axes: Sequence[Axis], offsets: Sequence[Node] = ()) -> Node:
    if not uniform(source).shape:
        source, axes, offsets = uniform(source), (), ()
    if shape == source.shape and not offsets and all(it == Axis(at) for at, it in enumerate(axes)):
        return source
    return builder().add("view", (source, *offsets), source.dtype, shape, tuple(axes))


def broadcast(source: Node, shape: Shape) -> Node:
    lead = len(shape) - len(source.shape)
    if lead < 0 or any(have not in (1, want) for have, want in zip(source.shape, shape[lead:], strict=True)):
        raise ValueError(f"a block of shape {list(source.shape)} cannot be broadcast to {list(shape)}")
    axes = [Axis(lead + at if extent == shape[lead + at] else None) for at, extent in enumerate(source.shape)]
    return view(source, shape, axes)


def common_shape(*shapes: Shape) -> Shape:
    distinct = set(shapes) - {()}
    if len(distinct) < 2:
        return distinct.pop() if distinct else ()
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise ValueError(f"the shapes {' and '.join(str(list(it)) for it in shapes)} are not compatible") from None


def lanewise(op: str, kind: dtype, *operands: Node, detail: Any = None) -> Node:
    """An operation on each lane. What is the same in every lane is computed once."""
    shape = common_shape(*(it.shape for it in operands))
    operands = tuple(broadcast(it, shape) if it.shape else it for it in map(uniform, operands))
    if any(it.shape for it in operands):
        return builder().add(op, operands, kind, shape, detail)
    return broadcast(builder().add(op, operands, kind, (), detail), shape)


def convert(node: Node, kind: dtype) -> Node:
    return node if node.dtype == kind else lanewise("cast", kind, node)


def buffer(node: Node) -> Node:
    return node if is_in_memory(node) else builder().add("buffer", (node,), node.dtype, node.shape)


def reshape(source: Node, shape: Shape) -> Node:
    kept = [at for at, extent in enumerate(shape) if extent != 1]
    if not uniform(source).shape or [it for it in source.shape if it != 1] == [shape[at] for at in kept]:
        followed = iter(kept)
        return view(source, shape, [Axis(None if it == 1 else next(followed, None)) for it in source.shape])
    return builder().add("reshape", (buffer(source),), source.dtype, shape)


def iota(shape: Shape, axis: int) -> Node:
    """Each lane's index along an axis."""
    return view(builder().add("iota", (), int32, (shape[axis],)), shape, [Axis(axis)])


def variable(like: Node) -> Node:
    return builder().add("variable", (), like.dtype, like.shape)


def assign(variables: Sequence[Node], values: Sequence[Node]) -> None:
    builder().add("assign", values, detail=tuple(variables))


def combine(op: str, sources: Sequence[Node], how: Combining, pair: Callable[..., Sequence[Node]]) -> tuple[Node, ...]:
    """A reduction or a scan. `pair` takes the earlier lane of each source, and then the later one of each."""
    graph, shape = builder(), sources[0].shape
    with graph.inside(Region()) as region:
        region.parameters = [
            (graph.detached("parameter", it.dtype), graph.detached("parameter", it.dtype)) for it in sources
        ]
        outer, graph.is_combining = graph.is_combining, True
        region.yields = list(pair(*(it[side] for side in (0, 1) for it in region.parameters)))
        graph.is_combining = outer
    node = graph.add(op, sources, detail=how)
    shape = shape if op == "scan" else shape[: how.axis] + shape[how.axis + 1 :]
    node.regions, node.results = (region,), tuple(graph.detached("result", it.dtype, shape) for it in sources)
    return node.results


def fold(op: str, source: Node, axis: int | None = None) -> Node:
    """Reduce with an operation whose order does not matter, along one axis or along all."""
    for at in reversed(range(len(source.shape))) if axis is None else [axis]:
        (source,) = combine("reduce", [source], Combining(at, True), lambda a, b: [lanewise(op, a.dtype, a, b)])
    return source


def call_python(function: Callable[..., None], operands: Sequence[Node], *results: Node) -> tuple[Node, ...]:
    """`function` gets the running program, and then arrays."""
    builder().add("python", [buffer(it) for it in operands], detail=function).results = results
    return results


@contextlib.contextmanager
def when_any(condition: Node) -> Iterator[None]:
    """The nodes of a check, which run only where it fails."""
    graph, then = builder(), Region()
    if graph.is_combining:
        raise TypeError("an operation that is checked as it runs is not modelled inside a combining function")
    graph.add("if", [fold("or", condition)], detail="check").regions = then, Region()
    with graph.inside(then):
        yield
