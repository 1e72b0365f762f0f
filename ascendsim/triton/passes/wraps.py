"""Integer wrap in an address: each pointer is computed again in 64 bits, and its access compares the two."""

from ..ir import building
from ..ir.building import lanewise
from ..ir.dtypes import int64
from ..ir.graph import ACCESSES, Node, Region
from .companions import Companions, add_operand
from .flows import inflows, spread

_LINEAR = ("add", "sub", "mul", "shl")


def _is_offset(node: Node) -> bool:
    """Narrow unsigned integers are left out, since indices into tables wrap in them on purpose."""
    kind = node.dtype
    return kind.is_ptr() or kind.is_int_signed() or (kind.is_int() and kind.primitive_bitwidth >= 32)


def keeps_value(node: Node) -> bool:
    """Whether a node means what it would with unbounded integers. `%`, `&` and most narrowing casts mean to wrap."""
    if node.op == "cast":
        source, target = node.operands[0].dtype, node.dtype
        changes_sign = source.is_int_signed() != target.is_int_signed() and target.itemsize <= min(source.itemsize, 4)
        return (
            not source.is_floating()
            and target.itemsize >= min(source.itemsize, 4)
            and not changes_sign
            and _is_offset(node)
        )
    return _is_offset(node) and node.op in (*_LINEAR, "view", "select", "variable", "buffer", "reshape")


def _can_wrap(node: Node) -> bool:
    is_narrowing = node.op == "cast" and node.dtype.itemsize < node.operands[0].dtype.itemsize
    return node.dtype.itemsize < 8 and (node.op in _LINEAR or is_narrowing) and keeps_value(node)


class _Exact(Companions):
    kind = int64

    def neutral(self, node: Node) -> Node:
        return building.convert(node, int64)

    def derive(self, node: Node) -> None:
        if node.op == "cast":
            self.made[node] = self.of(node.operands[0])
        elif node.op == "select":
            self.made[node] = lanewise("select", int64, node.operands[0], *map(self.of, node.operands[1:]))
        elif node.op in _LINEAR:
            self.made[node] = lanewise(node.op, int64, *map(self.of, node.operands))
        else:
            self.made[node] = self.moved(node)

    def use(self, node: Node) -> None:
        if node.op in ACCESSES and node.operands[0] in self.made:
            add_operand(node, "exact", self.made[node.operands[0]])


def check_wraps(body: Region) -> None:
    _Exact(body, spread(inflows(body), filter(_can_wrap, body.walk()), keeps_value)).run()
