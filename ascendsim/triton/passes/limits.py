"""What the chip or its compiler cannot do, as far as the graph shows. `docs/triton.md` gives the sources."""

import math
from collections import defaultdict
from collections.abc import Iterator

from ...chips import ASCEND_950, Chip, ub_capacity
from ...findings import Finding, Kind
from ..ir.dtypes import float64, int64
from ..ir.graph import ACCESSES, Node, Region
from .buffers import Lives
from .flows import inflows, reach, spread

ROW_BYTES = 32  # the UB pads a block's last axis to this, unless the compiler can join its axes
L1_BYTES = 512 << 10  # where the operands of the cube are loaded
_CARRIERS = ("view", "buffer", "reshape", "cast", "select", "variable", "result")
_NOT_IN_LOOPS = ("or", "xor", "and", "xchg", "cas")


def _padded_bytes(node: Node) -> int:
    *rows, last = [extent for extent in node.shape if extent > 1] or [1]
    return math.prod(rows) * -(-last * node.dtype.itemsize // ROW_BYTES) * ROW_BYTES


def _finding(kind: Kind, message: str, node: Node) -> Finding:
    return Finding(kind=kind, message=message, location=node.location, stack=node.stack)


def _on_the_cube(body: Region) -> set[Node]:
    """The values that only go into a product, or come straight out of one, and so need not pass through the UB."""
    sources, dots = inflows(body), [it for it in body.walk() if it.op == "dot"]
    if not dots:
        return set()
    into = reach(dots, lambda node: sources[node] if node.op in (*_CARRIERS, "dot") else ())
    return into | spread(sources, dots, lambda node: node.op in (*_CARRIERS, "add", "store"))


def _block_sizes(body: Region, capacity: int) -> Iterator[tuple[Finding, bool]]:
    cube, overflows = _on_the_cube(body), False
    for node in body.walk():
        memory, room = ("L1", L1_BYTES) if node in cube else ("UB", capacity)
        if node.op in ACCESSES and (size := node.size * node.dtype.itemsize) > room:
            message = (
                f"{node.detail.name} moves a block of {list(node.shape)} {node.dtype}, which takes {size} bytes, "
                f"but the {memory} holds {room}; make the block smaller, and loop over it"
            )
            overflows = True
            yield _finding(Kind.UB_OVERFLOW, message, node), False
    changes: defaultdict[int, list[tuple[int, Node]]] = defaultdict(list)
    for (node, purpose), life in Lives(body).lives.items() if not overflows else ():
        if node.shape and not purpose and node not in cube and not node.dtype.is_bool():
            changes[life.first].append((_padded_bytes(node), node))
            changes[life.last + 1].append((-_padded_bytes(node), node))
    live = 0
    for time in sorted(changes):
        live += sum(size for size, _ in changes[time])
        if 2 * live > capacity:
            message = (
                f"the blocks that are live here take {live} bytes, and twice that with the compiler's double buffers, "
                f"but the UB holds {capacity}; it may not compile"
            )
            yield _finding(Kind.UB_OVERFLOW, message, changes[time][-1][1]), True
            return


def _unsupported(node: Node, in_loop: bool) -> str | None:
    if node.op in ACCESSES and (node.dtype == float64 or node.dtype.is_int_unsigned() or node.dtype.is_fp8()):
        return f"{node.detail.name} of {node.dtype}"
    if node.op == "atomic":
        operation = node.detail.name.removeprefix("tl.atomic_")
        if in_loop and operation in _NOT_IN_LOOPS:
            return f"{node.detail.name} inside a loop"
        if node.dtype == int64 and operation in ("add", "max", "min"):
            return f"{node.detail.name} of int64"
    return "% of int64 beyond ±2**24" if node.op == "mod" and node.dtype == int64 else None


def _features(region: Region, in_loop: bool = False) -> Iterator[tuple[Finding, bool]]:
    for node in region.nodes:
        if feature := _unsupported(node, in_loop):
            yield (
                _finding(Kind.ILLEGAL_INSTRUCTION, f"Triton-Ascend does not support {feature} on the 910B", node),
                True,
            )
        for inner in node.regions:
            yield from _features(inner, in_loop or node.op == "loop")


def chip_limits(body: Region, chip: Chip) -> list[tuple[Finding, bool]]:
    """Each finding, with whether it is only a note."""
    features = _features(body) if chip.architecture != ASCEND_950 else ()
    return list(dict.fromkeys([*_block_sizes(body, ub_capacity(chip)), *features]))
