"""Which blocks are kept in memory, and where. Every other is a formula, computed in the loop that uses it."""

from collections import Counter
from dataclasses import dataclass, field

from ..ir.graph import ACCESSES, Node, Region, is_in_memory

_ALIGNMENT = 64
_WORTH_KEEPING = 6  # instructions for each vector
_DEEPEST_FORMULA = 48
_COSTS = {"exp": 16, "exp2": 16, "libm": 200, "mod": 8, "floordiv": 8, "div": 4, "sqrt": 4, "rsqrt": 8, "take": 8}
_INDEXING = ("add", "sub", "mul", "shl", "cast")

Key = tuple[Node, str]  # a node, and "" for its value or the name of some space that it works in


def _own_cost(node: Node) -> int:
    is_index = node.op in _INDEXING and not any(it.dtype.is_floating() for it in (node, *node.operands))
    return 0 if is_index or node.op in ("view", "iota") else _COSTS.get(node.op, 1)


@dataclass
class _Life:
    size: int
    first: int
    last: int
    loops: int  # around its definition


@dataclass
class Buffers:
    """`offsets` count bytes in a program's scratch memory."""

    offsets: dict[Key, int] = field(default_factory=dict)
    size: int = 0


class Lives:
    """When each buffer is first and last needed, counted in nodes."""

    def __init__(self, body: Region) -> None:
        self.lives: dict[Key, _Life] = {}
        self._uses = Counter(it for node in body.walk() for it in set(node.operands))
        self._repeated: set[Node] = set()
        self._mark_repeated(body, {}, 0)
        self._formulas: dict[Node, tuple[int, int, frozenset[Key]]] = {}  # cost, depth, and the buffers that it reads
        self._time = 0
        self._open_loops: list[set[Key]] = []
        self._visit(body)

    def _mark_repeated(self, region: Region, depths: dict[Node, int], loops: int) -> None:
        """The nodes that would be computed many times for each lane: in a later loop, or under a broadcast."""
        for node in region.nodes:
            depths[node] = loops
            is_broadcast = node.op == "view" and node.size > node.operands[0].size
            self._repeated.update(it for it in node.operands if is_broadcast or depths.get(it, loops) < loops)
            for inner in node.regions:
                self._mark_repeated(inner, depths, loops + (node.op == "loop"))

    def _reserve(self, node: Node, size: int, name: str = "") -> None:
        self.lives[node, name] = _Life(size, self._time, self._time, len(self._open_loops))

    def _reads(self, node: Node) -> frozenset[Key]:
        if node in self._formulas:
            return self._formulas[node][2]
        return frozenset([(node, "")] if (node, "") in self.lives else [])

    def _touch(self, key: Key) -> None:
        life = self.lives[key]
        life.last = self._time
        if life.loops < len(self._open_loops):
            self._open_loops[life.loops].add(key)

    def _becomes_formula(self, node: Node, reads: frozenset[Key]) -> bool:
        if node.op == "reshape":
            self._formulas[node] = 0, 0, reads
        elif node.shape and not (is_in_memory(node) or node.op in (*ACCESSES, "machine")):
            parts = [self._formulas[it] for it in set(node.operands) if it in self._formulas]
            cost, depth = _own_cost(node) + sum(it[0] for it in parts), 1 + max((it[1] for it in parts), default=0)
            is_reused = self._uses[node] > 1 or node in self._repeated
            if depth <= _DEEPEST_FORMULA and not (is_reused and cost >= _WORTH_KEEPING):
                self._formulas[node] = cost, depth, reads
        return node in self._formulas

    def _visit(self, region: Region) -> None:
        for node in region.nodes:
            self._time += 1
            reads = frozenset[Key]().union(*map(self._reads, node.operands))
            if self._becomes_formula(node, reads):
                continue
            if node.op in ACCESSES:
                self._reserve(node, 16 * max(node.shape, default=1), "addresses")
            elif node.op == "buffer" or node.shape:
                self._reserve(node, node.size * node.dtype.itemsize)
            for result in node.results:
                self._reserve(result, result.size * result.dtype.itemsize)
            if node.op == "assign":
                reads |= {(it, "") for it in node.detail if it.shape}
                self._reserve(node, sum(aligned(it) for it in node.detail if it.shape), "next")
            elif node.op in ("reduce", "scan"):
                reads = reads.union(*(self._reads(it) for inner in node.regions[0].nodes for it in inner.operands))
            for key in reads:
                self._touch(key)
            if node.op in ("if", "loop"):
                self._visit_regions(node)

    def _visit_regions(self, node: Node) -> None:
        if node.op == "loop":
            self._open_loops.append(set())
        for region in node.regions:
            self._visit(region)
        for key in self._open_loops.pop() if node.op == "loop" else ():  # the next pass needs them again
            self.lives[key].last = self._time


def aligned(node: Node) -> int:
    return -(-node.size * node.dtype.itemsize // _ALIGNMENT) * _ALIGNMENT


def place_buffers(body: Region) -> Buffers:
    """First fit, so that buffers whose lives have ended are used again while they are in the host's cache."""
    buffers, taken = Buffers(), list[tuple[int, int, int]]()
    for key, life in Lives(body).lives.items():
        taken = sorted(it for it in taken if it[2] >= life.first)
        size, offset = -(-life.size // _ALIGNMENT) * _ALIGNMENT, 0
        for start, end, _ in taken:
            if start - offset >= size:
                break
            offset = max(offset, end)
        taken.append((offset, offset + size, life.last))
        buffers.offsets[key], buffers.size = offset, max(buffers.size, offset + size)
    return buffers
