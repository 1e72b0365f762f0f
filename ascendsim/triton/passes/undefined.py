"""Undefined values in registers. The machine knows them in memory, and tells each load.

A value that may be undefined has a shadow: for each lane 0, or the number of the load that it came from. Nothing is
reported at a load, since its lanes may be dropped later, but at a store, an address or a branch.
"""

import functools
from collections import defaultdict
from typing import Any

import numpy as np

from ...findings import Kind, Location
from ..ir import building
from ..ir.building import broadcast, builder, constant, fold, lanewise
from ..ir.dtypes import int1, uint8
from ..ir.graph import ACCESSES, Across, Axis, Node, Region, operand
from ..language.control import Showing
from .companions import MOVES, Companions
from .flows import inflows, pointees, spread

_MOST_ORIGINS = 127
_COMPUTED = 0x80  # in a shadow: the lane is more than a copy of what was loaded


def _either(*shadows: Node) -> Node:
    return functools.reduce(lambda first, second: lanewise("maximum", uint8, first, second), shadows)


def _only_where(condition: Node, shadow: Node) -> Node:
    return lanewise("select", uint8, condition, shadow, constant(0, uint8))


def _equals(node: Node, number: int) -> Node:
    return lanewise("eq", int1, node, constant(number, node.dtype))


def _spread_along(shadow: Node, axis: int, shape: tuple[int, ...]) -> Node:
    """Every lane of the result depends on every lane along one axis."""
    return building.view(fold("maximum", shadow, axis), shape, [Axis(at) for at in range(len(shape)) if at != axis])


class _Shadows(Companions):
    kind = uint8

    def __init__(self, body: Region, from_memory: dict[Node, str]) -> None:
        padded = [it for it in body.walk() if it.op == "load" and not it.detail.zero_padded and operand(it, "mask")]
        super().__init__(body, spread(inflows(body), [*from_memory, *padded], lambda it: it.op != "atomic"))
        self._from_memory, self._pointees = from_memory, pointees(body)
        self._loaded_from: defaultdict[frozenset[int], list[int]] = defaultdict(list)  # origins, by the arguments read
        self._origins: list[tuple[str, Location | None]] = []

    def neutral(self, node: Node) -> Node:
        return broadcast(constant(0, uint8), node.shape)

    def _origin(self, text: str, load: Node) -> Node:
        if len(self._origins) < _MOST_ORIGINS:
            is_last = len(self._origins) == _MOST_ORIGINS - 1
            self._origins.append(
                ("memory that was never written, or padding", None) if is_last else (text, load.location)
            )
        return constant(len(self._origins), uint8)

    def _loaded(self, load: Node) -> Node:
        mask, where = operand(load, "mask"), f"tl.load at {load.location}"
        shadows = [self.of(mask or load.results[0])]
        if load in self._from_memory:
            load.results += (builder().detached("result", int1, load.shape),)
            text = f"memory in {self._from_memory[load]} that was never written, which {where} reads"
            shadows.append(_only_where(load.results[1], self._origin(text, load)))
            self._loaded_from[self._pointees[load]].append(len(self._origins))
        if mask and not load.detail.zero_padded:
            text = f"a lane that {where} masks off with care_padding=False"
            shadows.append(_only_where(_equals(mask, 0), self._origin(text, load)))
        return _either(*shadows)

    def _computed(self, node: Node) -> Node:
        operands = node.operands
        if node.op == "select":
            return _either(self.of(operands[0]), lanewise("select", uint8, operands[0], *map(self.of, operands[1:])))
        if node.op == "dot":
            left, right, start = map(self.of, operands)
            rank = len(node.shape)
            shadow = _either(
                _spread_along(left, rank - 1, node.shape), _spread_along(right, rank - 2, node.shape), start
            )
        else:
            shadow = _either(*(self.made[it] for it in operands if it in self.made))
        if node.dtype.is_int() and node.op in ("and", "mul", "or"):  # a defined operand can decide these alone
            for given in operands:
                decides = lanewise("and", int1, _equals(given, -(node.op == "or")), _equals(self.of(given), 0))
                shadow = _only_where(_equals(decides, 0), shadow)
        marked = lanewise("or", uint8, shadow, constant(_COMPUTED, uint8))
        return broadcast(lanewise("select", uint8, _equals(shadow, 0), shadow, marked), node.shape)

    def derive(self, node: Node) -> None:
        if node.op == "load":
            self.made[node.results[0]] = self._loaded(node)
        elif isinstance(node.detail, Across):
            self.made[node.results[0]] = _spread_along(
                self.of(node.operands[0]), node.detail.axis, node.results[0].shape
            )
        elif node.op == "take":
            self.made[node] = _either(self.moved(node), self.of(node.operands[1]))
        elif node.op in MOVES:
            indices = node.operands[1:] if node.op == "view" else ()
            self.made[node] = _either(self.moved(node), *(self.made[it] for it in indices if it in self.made))
        elif node.op not in ("store", "python", "if"):
            self.made[node] = self._computed(node)

    def _require_defined(
        self, value: Node | None, what: str, mask: Node | None = None, store: Node | None = None
    ) -> None:
        """The element that `store` writes fills the braces in `what`."""
        if value is None or value not in self.made:
            return
        shadow, origins = _only_where(mask, self.made[value]) if mask else self.made[value], self._origins
        own = self._loaded_from[self._pointees[store]] if store else []

        def report(program: Any, numbers: np.ndarray, *addresses: np.ndarray) -> None:
            is_undefined = numbers != 0
            if addresses:  # to put back what was loaded, as `insert_slice` into a whole block does, changes nothing
                is_undefined &= ~(np.isin(numbers, own) & program.is_undefined(addresses[0]))
            if is_undefined.any():
                text, location = origins[numbers[is_undefined][0] % _COMPUTED - 1]
                tensor, offset = program.element_at(addresses[0][is_undefined][0]) if addresses else (None, None)
                message = f"{what.format(f'{tensor}[{offset}]')}; it comes from {text}"
                program.report(Kind.UNINITIALIZED, message, tensor=tensor, offset=offset, other=location)

        with building.when_any(_equals(_equals(shadow, 0), 0)):
            building.call_python(report, [shadow, *(store.operands[:1] if store else ())])

    def use(self, node: Node) -> None:
        if node.op in ACCESSES:
            name, pointer, mask = node.detail.name, node.operands[0], operand(node, "mask")
            self._require_defined(pointer, f"the address of {name} depends on an undefined value", mask)
            if node.op != "load":
                self._require_defined(mask, f"the mask of {name} depends on an undefined value")
                for role in ("value", "expected"):
                    self._require_defined(operand(node, role), f"{name} puts an undefined value in {{}}", mask, node)
        elif node.op == "if" and node.detail == "check" and node.operands[0] in self.made:
            # A check says nothing of undefined lanes, which may yet be dropped.
            node.operands = (lanewise("and", int1, node.operands[0], _equals(self.of(node.operands[0]), 0)),)
        elif node.op == "if":
            self._require_defined(node.operands[0], "this branch depends on an undefined value")
        elif isinstance(node.detail, Showing):
            node.operands += tuple(building.buffer(self.of(it)) for it in node.operands)

    def end_condition(self, loop: Node) -> None:
        (condition,) = loop.regions[0].yields
        self._require_defined(condition, "the end of this loop depends on an undefined value")


def check_undefined(body: Region, from_memory: dict[Node, str]) -> None:
    """`from_memory` holds the loads that may find undefined bytes, with the name of what each reads."""
    _Shadows(body, from_memory).run()
