"""The slice of a trace that one element depends on, found backwards from it.

Memory holds bytes, so a number may be a `part` of what an event wrote, or `join` the halves that two events wrote.
"""

from dataclasses import dataclass, field

import numpy as np

from ...explanations import Element
from ..access import trace
from ..access.trace import offset_of
from ..runtime.recorder import Allocation
from ..state.loops import ACCUMULATING, ONLY_SCALAR, form_of, source_of, target_of
from ..state.sites import site_at
from ..target.dtypes import NUMPY_DTYPES
from .host import Arguments, Source
from .log import Event, Log
from .operations import UNARY, operation_name
from .products import factors_of

MAX_STEPS = 2_000_000


@dataclass(eq=False, slots=True)
class Node:
    """A step without its numbers. Its bits are known, or are those that `probe`, a (time, place, bytes), will find.

    A move has no `dtype`, and takes its operand's. `reads` is the dtype in which an operation takes its operands.
    """

    operation: str
    size: int
    dtype: np.dtype | None = None
    event: Event | None = None
    probe: tuple[int, int, int] | None = None
    bits: int | None = None
    element: Element | None = None
    note: str | None = None
    byte: int = 0
    operands: list["Node"] = field(default_factory=list)
    reads: list[np.dtype] = field(default_factory=list)


def _dtypes(event: Event) -> tuple[np.dtype, np.dtype]:
    return NUMPY_DTYPES[target_of(event.loop)], NUMPY_DTYPES[source_of(event.loop)]


def _instruction(event: Event) -> str:
    site = site_at(event.site)
    return site.instruction if site else ""


def _part(whole: Node, byte: int, size: int) -> Node:
    if size == whole.size:
        return whole
    return Node("part", size, byte=byte, operands=[whole], note=f"from byte {byte}")


class Slicer:
    """Chains can be long, so a node's operands are found from a list of work, not by recursion."""

    def __init__(self, log: Log, arguments: Arguments) -> None:
        self._log, self._arguments = log, arguments
        self._nodes: dict[tuple[int, int, int], Node] = {}
        self._unexpanded: list[tuple[Node, Event, int]] = []

    def slice(self, place: int, size: int, time: int) -> tuple[Node, list[Node]]:
        """The node of these bytes as they were at `time`, and all the nodes that an event or an input stands for."""
        root = self._memory(place, size, time)
        while self._unexpanded:
            if len(self._nodes) > MAX_STEPS:
                raise MemoryError(f"this element takes more than {MAX_STEPS:,} steps; explain a smaller input")
            self._expand(*self._unexpanded.pop())
        return root, list(self._nodes.values())

    def _memory(self, place: int, size: int, time: int) -> Node:
        """Plain moves within a core are passed over."""
        log = self._log
        while event := log.last_write(place, size, time):
            offset = place - event.target
            if offset < 0 or offset + size > event.length:
                return self._halves(place, size, time)
            if event.kind == trace.STALE and not self._is_written(place, size, event.number):
                break
            if log.allocation(place) or event.kind not in (trace.COPY, trace.STORE):
                return self._written(event, place, size, time)
            if event.kind == trace.STORE:
                return _part(self._scalar(event.first), offset, size)
            place, time = event.first + offset, event.number
        allocation = log.allocation(place)
        if allocation and allocation.given is not None:
            return self._initial(allocation, place, size, time)
        node = Node("unwritten", size, probe=(time, place, size), element=log.element(place, size, time))
        node.note = "never written"
        return self._nodes.setdefault((-1, place, size), node)

    def _is_written(self, place: int, size: int, time: int) -> bool:
        while (event := self._log.last_write(place, size, time)) and event.kind == trace.STALE:
            time = event.number
        return event is not None

    def _halves(self, place: int, size: int, time: int) -> Node:
        return Node("join", size, operands=[self._memory(place + at, size // 2, time) for at in (0, size // 2)])

    def _written(self, event: Event, place: int, size: int, time: int) -> Node:
        computes = event.kind in (trace.LANES, trace.PAIRS, trace.SCAN, trace.PRODUCT)
        whole = _dtypes(event)[0].itemsize if computes else size
        byte = (place - event.target) % whole if computes else 0
        if byte + size > whole:
            return self._halves(place, size, time)
        key = event.number, place - byte, whole
        if key not in self._nodes:
            node = self._nodes[key] = Node("copy", whole, event=event, probe=(time, place - byte, whole))
            node.element = self._log.element(place - byte, whole, event.number)
            self._unexpanded.append((node, event, place - byte - event.target))
        return _part(self._nodes[key], byte, size)

    def _initial(self, allocation: Allocation, place: int, size: int, time: int) -> Node:
        """What the host put there."""
        assert allocation.given is not None
        name, given, taken = allocation.tensor.name, allocation.given, allocation.taken
        position, byte = divmod(offset_of(place), given.itemsize)
        source: Source | None
        if taken:
            source = self._arguments.source(name, taken[0], int(taken[1].flat[position]), byte)
        else:
            source = self._arguments.source(name, given, position, byte)
        whole, byte = (source.dtype.itemsize, source.byte) if source else (given.itemsize, byte)
        if byte + size > whole:
            return self._halves(place, size, time)
        key, probe = (-1, place - byte, whole), (time, place - byte, whole)
        if key not in self._nodes:
            held = self._log.element(place - byte, whole, time)
            if source is None:
                node = Node("host", whole, given.dtype, probe=probe, element=held, note="computed by the host's code")
            else:
                node = Node("input", whole, source.dtype, probe=probe, element=source.element)
                if taken:
                    self._nodes[-2, place - byte, whole] = node
                    node = Node("take", whole, element=held, operands=[node])
            self._nodes[key] = node
        return _part(self._nodes[key], byte, size)

    def _scalar(self, tag: int) -> Node:
        event = self._log[-1 - tag]
        dtype = _dtypes(event)[0]
        if event.kind == trace.LOAD:
            return self._memory(event.first, dtype.itemsize, event.number)
        key = event.number, 0, 0
        if key not in self._nodes:
            node = self._nodes[key] = Node("constant", dtype.itemsize, dtype, event, bits=event.target)
            self._unexpanded.append((node, event, 0))
        return self._nodes[key]

    def _operand(self, origin: int, offset: int, size: int, time: int) -> Node:
        """Of a tag, or of a place `offset` bytes on."""
        if origin > 0:
            return self._memory(origin + offset, size, time)
        scalar = self._scalar(origin)
        while scalar.size < size:  # a register's upper bits are zero
            scalar = Node("join", 2 * scalar.size, operands=[scalar, Node("constant", scalar.size, bits=0)])
        return _part(scalar, 0, size)

    def _expand(self, node: Node, event: Event, offset: int) -> None:
        """Find the operands of the node that lies `offset` bytes into what the event wrote."""
        kind, time = event.kind, event.number - event.lag
        if kind in (trace.COPY, trace.PICK, trace.STALE):
            node.operands = [self._memory(event.first + offset, node.size, time)]
            node.note = "left over from the buffer's last use" if kind == trace.STALE else None
        elif kind == trace.STORE:
            node.operands = [_part(self._scalar(event.first), offset, node.size)]
        elif kind == trace.CONSTANT:
            node.note = "a number from the kernel's scalar code, which the trace does not follow"
        elif kind == trace.FILL:
            node.operation, node.note = "constant", "the instruction's own"
        elif kind == trace.MISSING:
            node.operation, node.note = "unwritten", "read from outside the memory"
        elif kind == trace.REORDERED:
            node.operation, node.note = "opaque", "left by copies that nothing orders, in this schedule's order"
        elif kind == trace.WRITTEN:
            reads = self._log.reads_beside(event)
            node.operation, node.note = "opaque", f"computed from {reads or 'scalars alone'}"
        elif kind == trace.PRODUCT:
            self._expand_product(node, event, offset)
        else:
            self._expand_operation(node, event, offset // node.size)

    def _expand_product(self, node: Node, event: Event, offset: int) -> None:
        node.dtype, source = _dtypes(event)
        if event.first == trace.NO_TAG:
            node.operation, node.note = (
                "opaque",
                "a product of packed or sparse operands, which the trace does not follow",
            )
            return
        origins = [(event.target + offset, node.dtype)] * (form_of(event.loop) == ACCUMULATING)
        origins += [(place, source) for place in factors_of(self._log, event, offset // node.size)]
        node.operation, node.reads = "dot", [dtype for _, dtype in origins]
        node.operands = [self._memory(place, dtype.itemsize, event.number) for place, dtype in origins]

    def _expand_operation(self, node: Node, event: Event, lane: int) -> None:
        node.dtype, source = _dtypes(event)
        node.operation = operation_name(event.loop, _instruction(event))
        origins = [(event.first, lane, source), (event.second, lane, source)]
        if event.kind == trace.SCAN:
            node.operation, origins = "sum", [(event.first, term, source) for term in range(lane + 1)]
        elif event.kind == trace.PAIRS:
            origins = [(event.first, 2 * lane + term, source) for term in range(2)]
        elif event.kind == trace.CONVERSION:
            node.operation, origins = "convert", origins[:1]
        elif form_of(event.loop) == ONLY_SCALAR or (node.operation == "convert" and node.dtype == source):
            node.operation, node.dtype, origins = "copy", None, origins[1:]
        elif node.operation in UNARY or event.second == trace.NO_TAG:
            origins = origins[:1]
        elif form_of(event.loop) == ACCUMULATING:
            origins.append((event.length if event.kind == trace.COMPUTED else event.target, lane, node.dtype))
        node.operands = [self._operand(at, lane * it.itemsize, it.itemsize, event.number) for at, lane, it in origins]
        node.reads = [dtype for *_, dtype in origins] if node.dtype else []
