"""A replay for `explain`: each lane carries the tag of the step that made it, and each step is traced."""

from typing import NamedTuple

from ..ir import building, dtypes
from ..ir.building import broadcast, builder, constant, lanewise
from ..ir.dtypes import int1, int32, int64
from ..ir.graph import Across, Axis, Node, Region, operand
from .companions import MOVES, Companions, add_operand
from .flows import inflows, spread

_NAMES = {"sub": "subtract", "mul": "multiply", "div": "divide", "fma": "multiply_add"}


class Step(NamedTuple):
    """The detail of a `machine` node, whose operands are the value and then the tags of the operation's operands."""

    name: str
    result: dtypes.dtype
    source: dtypes.dtype


def _step(name: str, value: Node, source: dtypes.dtype, *tags: Node) -> Node:
    return builder().add("machine", [value, *tags], int64, value.shape, Step(name, value.dtype, source))


def _unroll_dots(region: Region) -> None:
    """Make each product a loop of multiply-adds, in the order in which its fast code sums."""
    graph, nodes, region.nodes = builder(), region.nodes, []
    with graph.inside(region):
        for node in nodes:
            for inner in node.regions:
                _unroll_dots(inner)
            if node.op == "dot":
                graph.move_to(node)
                node.op, node.operands = "buffer", (_sum_of_products(*node.operands),)
            region.nodes.append(node)


def _sum_of_products(left: Node, right: Node, start: Node) -> Node:
    graph, rank, zero = builder(), len(start.shape), constant(0, int32)
    total, term = building.variable(start), building.variable(zero)
    building.assign([total, term], [start, zero])
    with graph.inside(Region()) as condition:
        condition.yields = [lanewise("lt", int1, term, constant(left.shape[-1], int32))]
    with graph.inside(Region()) as body:
        factors = [
            building.view(
                block,
                start.shape,
                [Axis(None if at == summed else at) for at in range(rank)],
                [term if at == summed else zero for at in range(rank)],
            )
            for block, summed in ((left, rank - 1), (right, rank - 2))
        ]
        following = lanewise("add", int32, term, constant(1, int32))
        building.assign([total, term], [lanewise("fma", start.dtype, *factors, total), following])
    graph.add("loop", (), detail="finite").regions = condition, body
    return total


class _Tags(Companions):
    kind = int64

    def neutral(self, node: Node) -> Node:
        return broadcast(_step("constant", building.uniform(node), node.dtype), node.shape)

    def derive(self, node: Node) -> None:
        if node.op in ("load", "atomic"):
            node.results += (builder().detached("result", int64, node.shape),)
            self.made[node.results[0]] = node.results[1]
        elif isinstance(node.detail, Across):
            self.made[node.results[0]] = self.neutral(node.results[0])
        elif node.op in MOVES:
            self.made[node] = self.moved(node)
        elif node.op == "select":
            self.made[node] = lanewise("select", int64, node.operands[0], *map(self.of, node.operands[1:]))
        elif node.op not in ("store", "python", "if"):
            name = node.detail if node.op == "libm" else _NAMES.get(node.op, node.op)
            self.made[node] = _step(name, node, node.operands[0].dtype, *map(self.of, node.operands))

    def use(self, node: Node) -> None:
        if node.op in ("store", "atomic") and (value := operand(node, "value")):
            add_operand(node, "tags", building.buffer(self.of(value)))


def add_tags(body: Region) -> None:
    if not body.nodes:
        return
    with building.Builder(body.nodes[0].location).active():
        _unroll_dots(body)
    seeds = [it for it in body.walk() if it.op in ("load", "store", "atomic")]
    _Tags(body, spread(inflows(body), seeds, lambda it: True)).run()
