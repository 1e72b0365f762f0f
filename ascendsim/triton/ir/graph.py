"""Nodes, and the regions that hold them in the order that they run.

A node's `op` is one of these, or else an operation on each lane, whose operands have its shape or are scalars:

constant, argument, program_id, num_programs, iota
view       its first operand under other indices: for each axis, `detail` has an `Axis` and a later operand an offset
buffer     its operand's lanes in memory; `reshape` shows a buffer's lanes in another shape
take       the lanes of a buffer at flat positions
assemble   a buffer that each piece is written into: `detail` has the steps of each, and its offsets follow it
variable   a value that `assign` nodes set; `detail` of an `assign` holds the variables, which change together
if, loop   two regions: then and else, or the condition and the body
reduce, scan   along `detail.axis`, with a region that combines two lanes; their values are `results`
dot, barrier
load, store, atomic   whose operands are named by `Access`
python     calls `detail` with its operands and then its `results`, as arrays
machine    calls the machine's routine that `detail` names, for each lane
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ...findings import Location
from . import dtypes

Shape = tuple[int, ...]
ACCESSES = ("load", "store", "atomic")


@dataclass(eq=False, slots=True)
class Node:
    op: str
    operands: tuple["Node", ...]
    dtype: dtypes.dtype
    shape: Shape
    location: Location
    detail: Any = None
    regions: tuple["Region", ...] = ()
    results: tuple["Node", ...] = ()
    stack: tuple[Location, ...] = ()  # the calls of jit functions that led to its line, innermost first

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(eq=False, slots=True)
class Region:
    """A combining region has a pair of `parameters`, the earlier lane and the later, for each value that it yields."""

    nodes: list[Node] = field(default_factory=list)
    yields: list[Node] = field(default_factory=list)
    parameters: list[tuple[Node, Node]] = field(default_factory=list)

    def walk(self) -> Iterator[Node]:
        for node in self.nodes:
            yield node
            for region in node.regions:
                yield from region.walk()

    def copy(self, copies: dict[Node, Node] | None = None) -> "Region":
        """For a pass to change."""
        made: dict[Node, Node] = {} if copies is None else copies

        def twin(node: Node) -> Node:
            if node not in made:
                detail = tuple(map(twin, node.detail)) if node.op == "assign" else node.detail
                made[node] = replace(node, operands=tuple(map(twin, node.operands)), detail=detail)
                made[node].regions = tuple(it.copy(made) for it in node.regions)
                made[node].results = tuple(map(twin, node.results))
            return made[node]

        pairs = [(twin(earlier), twin(later)) for earlier, later in self.parameters]
        return Region(list(map(twin, self.nodes)), list(map(twin, self.yields)), pairs)


class Axis(NamedTuple):
    """How a view indexes one axis of its source: `step` times the view's own axis `follows`, plus an offset."""

    follows: int | None
    step: int = 1


class Combining(NamedTuple):
    axis: int
    commutes: bool = False
    reverse: bool = False


@dataclass(frozen=True)
class Across:
    """The detail of a `python` node whose result depends on every lane along an axis of its operand."""

    function: Callable[..., None]
    axis: int

    def __call__(self, *arguments: Any) -> None:
        self.function(*arguments)


@dataclass(frozen=True, slots=True)
class Access:
    """The detail of a load, a store or an atomic. `roles` names its operands.

    They are among: pointer, mask, value, expected (of atomic_cas), exact (the pointer, had no integer wrapped) and
    tags (of the value, in a replay).
    A load or an atomic has the result `value`, and may have a second, which says of each lane whether it is undefined.
    """

    name: str
    roles: tuple[str, ...]
    zero_padded: bool = True
    is_volatile: bool = False
    acquires: bool = False
    releases: bool = False


def operand(access: Node, role: str) -> Node | None:
    roles = access.detail.roles
    return access.operands[roles.index(role)] if role in roles else None


def is_in_memory(node: Node) -> bool:
    return bool(node.shape) and node.op in ("buffer", "reshape", "assemble", "variable", "result", "dot")
