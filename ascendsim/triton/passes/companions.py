"""Passes that give some values a companion, which goes with them through branches, loops and reductions.

Companions are ordinary nodes, so code generation knows nothing of them, and a kernel pays only for those that it uses.
"""

from dataclasses import replace

from ..ir import building, dtypes
from ..ir.building import Builder, builder
from ..ir.graph import Node, Region

MOVES = ("view", "buffer", "reshape", "take", "assemble")


def add_operand(access: Node, role: str, node: Node) -> None:
    access.operands += (node,)
    access.detail = replace(access.detail, roles=(*access.detail.roles, role))


class Companions:
    """`accompanied` are the values that have one. A subclass says what an operation does to it."""

    kind: dtypes.dtype

    def __init__(self, body: Region, accompanied: set[Node]) -> None:
        self.body, self.accompanied = body, accompanied
        self.made: dict[Node, Node] = {}

    def neutral(self, node: Node) -> Node:
        """What stands in for the companion of a value that has none."""
        raise NotImplementedError

    def derive(self, node: Node) -> None:
        """Called after a node, to put its companion, or those of its results, into `made`."""
        raise NotImplementedError

    def use(self, node: Node) -> None:
        """Called before a node, to act on the companions of its operands."""

    def end_condition(self, loop: Node) -> None:
        """Called at the end of the region that computes a loop's condition."""

    def of(self, node: Node) -> Node:
        return self.made.get(node) or self.neutral(node)

    def moved(self, node: Node) -> Node:
        """The companion of a node that only moves lanes."""
        if node.op == "view":
            return building.view(self.of(node.operands[0]), node.shape, node.detail, node.operands[1:])
        if node.op == "buffer":
            return self.of(node.operands[0])
        if node.op == "reshape":
            return building.reshape(self.of(node.operands[0]), node.shape)
        if node.op == "take":
            operands = [building.buffer(self.of(node.operands[0])), node.operands[1]]
        else:
            operands = [it if at % (len(node.shape) + 1) else self.of(it) for at, it in enumerate(node.operands)]
        return builder().add(node.op, operands, self.kind, node.shape, node.detail)

    def run(self) -> None:
        if self.accompanied:
            with Builder(self.body.nodes[0].location).active():
                self._rewrite(self.body, None)

    def _rewrite(self, region: Region, owner: Node | None) -> None:
        graph, nodes, region.nodes = builder(), region.nodes, []
        with graph.inside(region):
            for node in nodes:
                graph.move_to(node)
                self._visit(node)
            if owner and owner.op == "loop" and region.yields:
                graph.move_to(owner)
                self.end_condition(owner)
            elif owner and region.parameters:
                region.yields += [self.of(region.yields[at]) for at in self._positions(owner)]

    def _positions(self, combining: Node) -> list[int]:
        return [at for at, result in enumerate(combining.results) if result in self.accompanied]

    def _visit(self, node: Node) -> None:
        graph = builder()
        self.use(node)
        if node.op == "assign":
            pairs = [pair for pair in zip(node.detail, node.operands, strict=True) if pair[0] in self.accompanied]
            node.detail += tuple(self.made[variable] for variable, _ in pairs)
            node.operands += tuple(self.of(value) for _, value in pairs)
        elif node.op in ("reduce", "scan"):
            for at in self._positions(node):
                pair = graph.detached("parameter", self.kind), graph.detached("parameter", self.kind)
                self.made |= zip(node.regions[0].parameters[at], pair, strict=True)
                self.made[node.results[at]] = graph.detached("result", self.kind, node.results[at].shape)
                node.regions[0].parameters.append(pair)
                node.operands += (self.of(node.operands[at]),)
                node.results += (self.made[node.results[at]],)
        for region in node.regions:
            self._rewrite(region, node)
        graph.move_to(node)
        graph.region.nodes.append(node)
        if node.op == "variable" and node in self.accompanied:
            self.made[node] = graph.add("variable", (), self.kind, node.shape)
        elif node in self.accompanied:
            self.derive(node)
