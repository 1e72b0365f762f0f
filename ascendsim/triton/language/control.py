"""Loops, hints, printing and asserts."""

import builtins
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ...findings import Kind
from ..ir import building
from ..ir.dtypes import int1
from ..ir.graph import Node
from .shapes import broadcast
from .tensor import Block, cast, tensor, to_tensor

HINT = object()  # the value of a `with` clause that changes no result


class range:
    """A loop that runs with the kernel. Its keywords only guide the vendor's compiler."""

    def __init__(self, arg1: Block, arg2: Block = None, step: Block = None, *hints: Any, **named_hints: Any) -> None:
        self.start: Block = 0 if arg2 is None else arg1
        self.end: Block = arg1 if arg2 is None else arg2
        self.step = 1 if step is None else step


def static_range(arg1: int, arg2: int | None = None, step: int | None = None) -> builtins.range:
    bounds = range(arg1, arg2, step)
    return builtins.range(*map(operator.index, (bounds.start, bounds.end, bounds.step)))


def condition(arg1: Block, disable_licm: bool = False) -> Block:
    return arg1


def multiple_of(input: Block, values: Any) -> Block:
    return input


max_contiguous = max_constancy = multiple_of


def debug_barrier(sync_mode: Any = None) -> None:
    """A program's own accesses already take effect in order."""


def static_print(*values: Any, **options: Any) -> None:
    print(*values, **options)


def static_assert(cond: Any, msg: str = "") -> None:
    if not cond:
        raise AssertionError(f"static_assert fails{f': {msg}' if msg else ''}")


def _require(cond: Block, mask: Block, describe: Callable[[str], str], is_note: bool) -> None:
    fails = ~cast(cond, int1)
    if mask is not None:
        fails = fails & cast(mask, int1)

    def report(program: Any, flags: np.ndarray) -> None:
        lane = f" in lane {np.argwhere(flags)[0].tolist()}" if flags.ndim else ""
        program.report(Kind.INVALID_INPUT, describe(lane), is_note=is_note)

    with building.when_any(fails.node):
        building.call_python(report, [fails.node])


def device_assert(cond: Block, msg: str = "", mask: Block = None) -> None:
    _require(cond, mask, lambda lane: f"the kernel's assertion fails{lane}{f': {msg}' if msg else ''}", is_note=False)


def assume(cond: Block) -> None:
    _require(cond, None, lambda lane: f"tl.assume is false{lane}, and the compiler may rely on it", is_note=True)


class Showing:
    """A call to Python that takes blocks as they are, with their undefined lanes masked."""

    def __init__(self, values: tuple[Any, ...], show: Callable[[Any, tuple[Any, ...]], None]) -> None:
        self._values, self._show = values, show
        self.nodes: list[Node] = []
        _map_tensors(values, lambda it: self.nodes.append(it.node))
        building.call_python(self, self.nodes)

    def __call__(self, program: Any, *arrays: np.ndarray) -> None:
        """The blocks may be followed by as many, which are nonzero in the undefined lanes."""
        count = len(self.nodes)
        blocks = [it.copy() for it in arrays[:count]]
        for at, origins in enumerate(arrays[count:]):
            if origins.any():
                blocks[at] = np.ma.array(blocks[at], mask=origins != 0)
        given = iter(blocks)
        self._show(program, _map_tensors(self._values, lambda it: next(given)[()]))


def _map_tensors(value: Any, function: Callable[[tensor], Any]) -> Any:
    if isinstance(value, tuple):
        return tuple(_map_tensors(it, function) for it in value)
    return function(value) if isinstance(value, tensor) else value


def device_print(*values: Any, hex: bool = False, sep: str = " ", end: str = "\n") -> None:
    def as_text(value: Any) -> str:
        if not (hex and isinstance(value, np.ndarray | np.generic)):
            return str(value)
        return np.array2string(np.asarray(value).view(f"u{value.itemsize}"), formatter={"int": builtins.hex})

    def show(program: Any, shown: tuple[Any, ...]) -> None:
        print(f"pid {program.id}", sep.join(map(as_text, shown)), end=end)

    Showing(values, show)


def map_elementwise(scalar_fn: Callable[..., Any], *args: Block, pack: int = 1) -> Any:
    """Both sides of each branch are computed, and each lane takes its own."""
    if pack != 1:
        raise ValueError("map_elementwise with pack above 1 is not modelled")
    graph = building.builder()
    outer, graph.is_combining = graph.is_combining, True
    results = scalar_fn(*map(to_tensor, args))
    graph.is_combining = outer
    for block in args:
        results = _map_tensors(results, lambda it, block=block: broadcast(it, block)[0])  # type: ignore[misc]
    return results
