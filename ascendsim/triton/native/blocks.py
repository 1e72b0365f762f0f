"""Blocks as loops over vectors of lanes."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from ..ir.dtypes import dtype
from ..ir.graph import Node, Shape
from ..passes.buffers import Buffers
from ..passes.linearity import row_axis
from . import lanes
from .assembly import Assembly, Slot, Value, literal, vector
from .floats import lane_of

WIDTH = 16  # lanes in a vector. It decides the order of sums, so it is the same on every host
SCRATCH = Value("%scratch", "ptr")


class Position(NamedTuple):
    """The index along one axis: `start` in a vector's first lane, and `step` more in each later one."""

    start: Any  # a number, or an i64
    step: int = 0


class Index(NamedTuple):
    axes: tuple[Position, ...] = ()
    width: int = 1

    def replacing(self, axis: int, start: Any, width: int | None = None) -> "Index":
        """With `width`, the vector runs along this axis."""
        position = Position(start, int(bool(width and width > 1)))
        return Index((*self.axes[:axis], position, *self.axes[axis + 1 :]), width or self.width)


def stored_lane(kind: dtype) -> str:
    return "i8" if kind.is_bool() else lane_of(kind)


class Blocks:
    """The values of nodes. `scalars` holds those that are computed once, where they are defined."""

    def __init__(self, buffers: Buffers, step_of: Callable[[Node, Sequence[Value]], Value]) -> None:
        self.code, self.buffers, self._step_of = Assembly(), buffers, step_of
        self.scalars: dict[Node, Value] = {}
        self.variables: dict[Node, Slot] = {}
        self._known: dict[tuple[Node, Index], Value] = {}

    def address(self, node: Node, purpose: str = "") -> Value:
        while node.op == "reshape":
            node = node.operands[0]
        return self.code.offset(SCRATCH, self.buffers.offsets[node, purpose])

    def scaled(self, start: Any, factor: int, offset: Any = 0) -> Any:
        """start * factor + offset, of numbers or of i64s"""
        if isinstance(start, Value) and factor != 1:
            start = self.code.op("mul nsw", start, factor)
        elif not isinstance(start, Value):
            start *= factor
        if isinstance(start, Value) or isinstance(offset, Value):
            return offset if start == 0 else start if offset == 0 else self.code.op("add nsw", start, offset)
        return start + offset

    def _lanes(self, position: Position, width: int, lane: str) -> Value:
        start = position.start if isinstance(position.start, Value) else literal(position.start, "i64")
        start = self.code.resize(start, lane)
        return (
            self.code.op("add", start, vector([position.step * it for it in range(width)], lane))
            if position.step
            else start
        )

    def element(self, base: Value, node: Node, index: Index, shape: Shape | None = None) -> tuple[Value, int]:
        """The address of the lanes at an index, and how many they are. Lanes that are not adjacent get a vector."""
        start: Any = 0
        step = 0
        for position, extent in zip(index.axes, shape or node.shape, strict=True):
            start, step = self.scaled(start, extent, position.start), step * extent + position.step
        if step not in (0, 1):
            start = self._lanes(Position(start, step), index.width, "i32")
        return self.code.offset(base, start, stored_lane(node.dtype)), index.width if step else 1

    def fetch(self, address: Value, kind: dtype, width: int = 1) -> Value:
        value = self.code.load(address, stored_lane(kind), width)
        return self.code.compare("ne", value, 0) if kind.is_bool() else value

    def write(self, base: Value, node: Node, index: Index, value: Value) -> None:
        address, width = self.element(base, node, index)
        if value.width > width:  # every lane has one place, and the last wins
            value = self.code.lane(value, value.width - 1)
        self.code.store(self.code.widen(self.code.cast("zext", value, stored_lane(node.dtype)), width), address)

    def viewed(self, index: Index, axes: Sequence[Any], offsets: Sequence[Node]) -> Index:
        starts: list[Any] = [self.code.resize(self.value(it), "i64", signed=True) for it in offsets] + [0] * len(axes)
        positions = [
            Position(start)
            if follows is None
            else Position(self.scaled(index.axes[follows].start, step, start), index.axes[follows].step * step)
            for (follows, step), start in zip(axes, starts, strict=False)
        ]
        return Index(tuple(positions), index.width if any(it.step for it in positions) else 1)

    def value(self, node: Node, index: Index = Index()) -> Value:  # noqa: B008
        """It is a scalar if the lanes are all the same."""
        if not node.shape:
            return self.variables[node].get() if node.op == "variable" else self.scalars[node]
        if (node, index) not in self._known:
            if node.op == "reshape" or (node, "") in self.buffers.offsets:
                address, width = self.element(self.address(node), node, index)
                self._known[node, index] = self.fetch(address, node.dtype, width)
            else:
                self._known[node, index] = self.compute(node, index)
        return self._known[node, index]

    def compute(self, node: Node, index: Index = Index()) -> Value:  # noqa: B008
        if node.op == "constant":
            return lanes.constant(node.detail, node.dtype)
        if node.op == "iota":
            return self._lanes(index.axes[0], index.width, "i32")
        if node.op == "view":
            return self.value(node.operands[0], self.viewed(index, node.detail, node.operands[1:]))
        if node.op == "take":
            positions = self.value(node.operands[1], index)
            addresses = self.code.offset(self.address(node.operands[0]), positions, stored_lane(node.dtype))
            return self.fetch(addresses, node.dtype, positions.width)
        values = [self.value(it, index) for it in node.operands]
        if node.op == "buffer":
            return values[0]
        if node.op == "machine":
            return self._step_of(node, values)
        return lanes.operate(self.code, node.op, node.dtype, node.operands[0].dtype, node.detail, *values)

    @contextlib.contextmanager
    def forgetting(self) -> Iterator[None]:
        """Values that are computed within it are not reused after it, where they may not exist."""
        known = self._known
        self._known = dict(known)
        yield
        self._known = known

    @contextlib.contextmanager
    def rows(self, shape: Shape, *skipped: int) -> Iterator[Index]:
        """Loops over every axis but those."""
        with contextlib.ExitStack() as loops:
            loops.enter_context(self.forgetting())
            starts = [
                0 if at in skipped else loops.enter_context(self.code.counting(0, it)) for at, it in enumerate(shape)
            ]
            yield Index(tuple(map(Position, starts)))

    def vectors(self, row: Index, axis: int, end: int, start: int = 0, width: int = WIDTH) -> Iterator[Index]:
        """Yield an index inside a loop over an axis's whole vectors, and then one for the lanes that are left."""
        whole = end - (end - start) % width
        for first, last, step in ((start, whole, width), (whole, end, end - whole)):
            if first < last:
                with self.forgetting(), self.code.counting(first, last, step) as position:
                    yield row.replacing(axis, position, step)

    def each(self, shape: Shape) -> Iterator[Index]:
        axis = row_axis(shape)
        with self.rows(shape, axis) as row:
            yield from self.vectors(row, axis, shape[axis]) if shape else [row]

    def fill(self, base: Value, node: Node, is_defining: bool = False) -> None:
        """Put a node's lanes in memory."""
        for index in self.each(node.shape):
            self.write(base, node, index, (self.compute if is_defining else self.value)(node, index))
