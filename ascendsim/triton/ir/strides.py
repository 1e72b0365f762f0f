"""The axis along which a block of pointers walks through adjacent elements, where its formula shows one."""

import functools

from .building import constant_value
from .graph import Node

_DEEPEST_FORMULA = 32


def adjacent_axis(pointer: Node) -> int | None:
    """The last such axis. It only chooses an order of the lanes, so a wrong guess costs time and nothing else."""

    @functools.cache
    def step(node: Node, axis: int, depth: int) -> int | None:
        if not node.shape or node.shape[axis] == 1:
            return 0
        if node.op == "iota":
            return 1
        if node.op == "view" and depth:
            followers = [at for at, it in enumerate(node.detail) if it.follows == axis]
            return step(node.operands[0], followers[0], depth - 1) if followers else 0
        if node.op not in ("add", "mul", "cast") or not depth:
            return None
        steps = [step(it, axis, depth - 1) for it in node.operands]
        if None in steps:
            return None
        if node.op == "mul" and any(steps):
            factor = constant_value(node.operands[1 if steps[0] else 0])
            return None if factor is None else factor * (steps[0] or steps[1])
        return sum(filter(None, steps))

    size, axes = pointer.dtype.element_ty.itemsize, reversed(range(len(pointer.shape)))
    return next((axis for axis in axes if step(pointer, axis, _DEEPEST_FORMULA) == size), None)
