"""Calls that the compiler puts before a function's own body."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .operands import Emitter, Known, Operand


class Argument(NamedTuple):
    """One of the function's parameters, or an attribute of it."""

    name: str
    attribute: str | None = None


class Call(NamedTuple):
    function: Any
    arguments: tuple[Any, ...]  # each an Argument or a constant


def emit_prologue(emitter: Emitter, calls: Sequence[Call], parameters: Mapping[str, Operand]) -> None:
    def operand(given: Any) -> Operand:
        if not isinstance(given, Argument):
            return Known(given)
        return emitter.attribute(parameters[given.name], given.attribute) if given.attribute else parameters[given.name]

    for function, arguments in calls:
        emitter.call(Known(function), list(map(operand, arguments)), {}, None)
