"""Branches and loops that run with the kernel, and the values that pass through them.

A value is a tensor, a constexpr, or a tuple of values. Each of its leaves that can differ becomes a variable.
"""

from collections.abc import Callable
from typing import Any

from ..ir import building
from ..ir.building import assign, builder, constant, lanewise, uniform, variable
from ..ir.dtypes import int1, int64
from ..ir.graph import Node, Region
from ..language import control
from ..language.shapes import item
from ..language.tensor import Block, cast, promote_integers, tensor, to_tensor, where

Scope = dict[str, Any]
Path = tuple[Any, ...]  # a name, and then positions in tuples


def _rebuilt(like: tuple[Any, ...], items: list[Any]) -> tuple[Any, ...]:
    return type(like)(*items) if hasattr(like, "_fields") else tuple(items)


def map_leaves(value: Any, function: Callable[[Path, Any], Any], path: Path = ()) -> Any:
    if isinstance(value, dict):
        return {name: map_leaves(it, function, (*path, name)) for name, it in value.items()}
    if isinstance(value, tuple):
        return _rebuilt(value, [map_leaves(it, function, (*path, at)) for at, it in enumerate(value)])
    return function(path, value)


def _leaves(scope: Scope) -> dict[Path, Any]:
    leaves: dict[Path, Any] = {}
    map_leaves(scope, leaves.__setitem__)
    return leaves


def _is_same(first: Any, second: Any) -> bool:
    if isinstance(first, tensor) or isinstance(second, tensor):
        return isinstance(first, tensor) and isinstance(second, tensor) and first.node is second.node
    return first is second or (type(first) is type(second) and first == second)


def _is_number(value: Any) -> bool:
    return isinstance(value, tensor | int | float)


def as_condition(value: Block) -> Node:
    if value.numel != 1 and not builder().is_combining:
        raise ValueError(f"a condition must be a scalar, not a block of shape {list(value.shape)}; use tl.where")
    return cast(item(value) if value.numel == 1 else value, int1).node


def branch(test: Block, before: Scope, *sides: Callable[[], Scope]) -> Scope:
    """What both sides define. A name that they give different types is lost, unless it was defined `before`."""
    graph, condition = builder(), as_condition(test)
    regions, ends = (Region(), Region()), []
    for region, side in zip(regions, sides, strict=True):
        with graph.inside(region):
            ends.append(side())
    if graph.is_combining:  # which has no effects, so that both sides may run
        graph.region.nodes += regions[0].nodes + regions[1].nodes

    def merge(name: str, first: Any, second: Any) -> Any:
        if isinstance(first, tuple) and isinstance(second, tuple) and len(first) == len(second):
            return _rebuilt(first, [merge(name, *pair) for pair in zip(first, second, strict=True)])
        if _is_same(first, second):
            return first
        if not (_is_number(first) and _is_number(second)):
            raise TypeError(f"{name} is {first!r} on one side of this branch, and {second!r} on the other")
        if graph.is_combining:
            return where(tensor(condition), first, second)
        like = first if isinstance(first, tensor) else to_tensor(second)
        merged = variable(like.node)
        for region, value in zip(regions, (first, second), strict=True):
            with graph.inside(region):
                value = value if isinstance(value, tensor) else cast(value, like.dtype)
                if value.type != like.type:
                    raise TypeError(f"{name} is {first} on one side of this branch, and {second} on the other")
                assign([merged], [value.node])
        return tensor(merged, like.was_bool)

    after = {}
    for name in (it for it in ends[0] if it in ends[1]):
        try:
            after[name] = merge(name, ends[0][name], ends[1][name])
        except TypeError:
            if name in before:
                raise
    if not graph.is_combining:
        graph.add("if", [condition]).regions = regions
    return after


def _steps_between(start: Node, end: Node) -> list[Node] | None:
    """The scalars that were added to one block to make the other."""
    steps = []
    while end is not start:
        if end.op != "add" or end.operands[1].shape:
            return None
        end, step = end.operands
        steps.append(step)
    return steps


class _Loop:
    """The body is built again whenever it shows that a leaf was carried in the wrong way.

    A leaf that does not change is not carried. A block of pointers or offsets that only moves by scalars is carried
    as the distance that it has moved, so that its lanes stay a formula.
    """

    def __init__(self, before: Scope, assigned: set[str]) -> None:
        self.before, self.initial = before, _leaves(before)
        self.carried = {path for path, it in self.initial.items() if path[0] in assigned and isinstance(it, tensor)}
        self.drifting: set[Path] = set()
        self.variables: dict[Path, Node] = {}

    def declare(self) -> None:
        starts = {}
        for path in (it for it in self.initial if it in self.carried):
            start = to_tensor(self.initial[path]).node
            starts[path] = (
                constant(0, int64 if start.dtype.is_ptr() else start.dtype) if path in self.drifting else start
            )
        self.variables = {path: variable(start) for path, start in starts.items()}
        assign(list(self.variables.values()), list(starts.values()))

    def scope(self) -> Scope:
        def current(path: Path, initial: Any) -> Any:
            if path in self.drifting:
                return tensor(lanewise("add", initial.dtype, initial.node, self.variables[path]))
            return (
                tensor(self.variables[path], getattr(initial, "was_bool", False)) if path in self.carried else initial
            )

        return map_leaves(self.before, current)

    def _may_drift(self, path: Path) -> bool:
        initial = self.initial[path]
        return isinstance(initial, tensor) and bool(uniform(initial.node).shape) and not initial.dtype.is_floating()

    def close(self, entered: Scope, left: Scope) -> bool:
        """End a pass of the body. Returns False if it must be built again."""
        starts, ends, values = _leaves(entered), _leaves(left), []
        plan = set(self.carried), set(self.drifting)
        for path, start in starts.items():
            if path not in ends:
                raise TypeError(f"{path[0]} changes its structure in this loop")
            end = ends[path]
            if _is_same(start, end):
                self.carried.discard(path)
            elif not (_is_number(start) and _is_number(end)):
                raise TypeError(f"{path[0]} is {start!r} before this loop, and {end!r} in it")
            elif path not in self.variables:
                self.carried.add(path)
            elif (end := to_tensor(end)).type != start.type:
                raise TypeError(f"{path[0]} is {start} before this loop, and {end} in it; its type must stay the same")
            elif self._may_drift(path) and (steps := _steps_between(start.node, end.node)):
                distance = self.variables[path]
                for step in steps if path in self.drifting else ():
                    distance = lanewise("add", distance.dtype, distance, uniform(step))
                self.drifting.add(path)
                values.append(distance)
            else:
                values.append(end.node)
        if plan != (self.carried, self.drifting):
            return False
        assign(list(self.variables.values()), values)
        return True


def loop(
    before: Scope, assigned: set[str], test: Callable[[Scope], Block], body: Callable[[Scope], Scope], kind: str
) -> Scope:
    """`kind` is "while", "for" or, if it must end, "finite". Names that are first defined in the body end with it."""
    graph, state = builder(), _Loop(before, assigned)
    if graph.is_combining:
        raise TypeError("a loop inside a combining function is not modelled")
    location = graph.location
    while True:
        condition, passes = Region(), Region()
        with graph.inside(Region()) as prologue:
            state.declare()
            with graph.inside(condition):
                condition.yields = [as_condition(to_tensor(test(state.scope())))]
            with graph.inside(passes):
                entered = state.scope()
                left = body(dict(entered))
                graph.location = location
                if state.close(entered, left):
                    break
    graph.region.nodes += prologue.nodes
    graph.add("loop", (), detail=kind).regions = condition, passes
    return state.scope()


def counted_loop(
    before: Scope, assigned: set[str], bounds: control.range, body: Callable[[Scope, Block], Scope]
) -> Scope:
    start, end, step = (item(to_tensor(it)) for it in (bounds.start, bounds.end, bounds.step))
    if not all(it.dtype.is_int() for it in (start, end, step)):
        raise TypeError(f"the bounds and the step of a loop must be integers, not {start}, {end} and {step}")
    kind = promote_integers(promote_integers(start.dtype, end.dtype), step.dtype)
    # Only a constant step can make a loop count down. Its counter has a name that no kernel can use.
    known_step, counter = building.constant_value(step.node) or 0, f"counter {id(body)}"
    start, end, step = (cast(it, int64) for it in (start, end, step))

    def one_pass(scope: Scope) -> Scope:
        index = scope[counter]
        return body(scope, cast(index, kind)) | {counter: index + step}

    def goes_on(scope: Scope) -> Block:
        return scope[counter] > end if known_step < 0 else scope[counter] < end

    after = loop(before | {counter: start}, assigned | {counter}, goes_on, one_pass, "finite" if known_step else "for")
    del after[counter]
    return after
