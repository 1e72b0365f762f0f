"""Which blocks of integers grow by one fixed step from each lane to the next."""

from enum import IntEnum

from ..ir.graph import Node
from .wraps import keeps_value


class Growth(IntEnum):
    CONSTANT = 0
    LINEAR = 1
    IRREGULAR = 2


class Linearity:
    def __init__(self) -> None:
        self._known: dict[tuple[Node, int], Growth] = {}

    def along(self, node: Node, axis: int) -> Growth:
        """As long as no integer wraps."""
        if not node.shape or node.shape[axis] == 1:
            return Growth.CONSTANT
        if (node, axis) not in self._known:
            self._known[node, axis] = self._find(node, axis)
        return self._known[node, axis]

    def _find(self, node: Node, axis: int) -> Growth:
        if node.op == "iota":
            return Growth.LINEAR
        if node.op == "view":
            followers = [at for at, it in enumerate(node.detail) if it.follows == axis]
            return self.along(node.operands[0], followers[0]) if followers else Growth.CONSTANT
        if node.op in ("result", "variable", "reshape", "take", "assemble", "dot"):
            return Growth.IRREGULAR
        growths = [self.along(it, axis) for it in node.operands]
        if not any(growths):
            return Growth.CONSTANT
        if node.op == "mul":
            is_linear = sum(growths) == Growth.LINEAR
        else:
            is_linear = not growths[{"shl": 1, "select": 0}[node.op]] if node.op in ("shl", "select") else True
        return max(growths) if is_linear and keeps_value(node) else Growth.IRREGULAR

    def is_rectangle(self, mask: Node) -> bool:
        """Whether a mask is a range of lanes along each axis, as far as its formula shows."""
        if not any(self.along(mask, axis) for axis in range(len(mask.shape))):
            return True
        if mask.op in ("and", "view", "buffer"):
            return all(map(self.is_rectangle, mask.operands))
        growths = [self.along(it, axis) for it in mask.operands for axis in range(len(mask.shape))]
        return mask.op in ("lt", "le", "gt", "ge", "eq") and sum(growths) == Growth.LINEAR


def row_axis(shape: tuple[int, ...]) -> int:
    """The axis along which lanes are taken together: the last that has more than one."""
    return max((at for at, extent in enumerate(shape) if extent > 1), default=len(shape) - 1)
