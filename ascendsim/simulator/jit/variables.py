"""A function's variables in single-assignment form. Where paths join, a phi is made only for what is read later."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from numba import types

from .operands import Computed, Emitter, Known, Operand, Untranslatable

LoopTypes = dict[tuple[Any, str], Any]  # by loop and name: what a variable has turned out to need at the loop's head


class Widened(Exception):
    """A loop gives a variable a wider type than it started with, so the translation must start again."""


class Path(NamedTuple):
    """The end of a basic block, and the variables there."""

    block: Any
    scope: "Scope"


def merged(emitter: Emitter, block: Any, arriving: Sequence[tuple[Any, Operand | None]]) -> Operand | None:
    """One value at the start of `block`, from that of each block before it. It is zero where there is none."""
    given = [it for _, it in arriving if it is not None]
    if not given or (len(given) == len(arriving) and all(_is_same(it, given[0]) for it in given)):
        return given[0] if given else None
    phi = _phi(emitter, block, emitter.unified(list(map(emitter.type_of, given))))
    _feed(emitter, phi, arriving)
    return phi


def _is_same(first: Operand, second: Operand) -> bool:
    return first is second or (isinstance(first, Known) and isinstance(second, Known) and first.value is second.value)


def _phi(emitter: Emitter, block: Any, kind: Any) -> Computed:
    with emitter.builder.goto_block(block):
        emitter.builder.position_at_start(block)
        return Computed(kind, emitter.builder.phi(emitter.context.get_value_type(kind)))


def _feed(emitter: Emitter, phi: Computed, arriving: Sequence[tuple[Any, Operand | None]]) -> None:
    for block, operand in arriving:
        with emitter.builder.goto_block(block):
            phi.value.add_incoming(
                phi.value.type(None) if operand is None else emitter.value_of(operand, phi.type), block
            )


class Scope:
    """The variables from the start of one block until the next branch."""

    def __init__(self, emitter: Emitter, block: Any = None, paths: Sequence[Path] = ()) -> None:
        self.names: dict[str, Operand | None] = {}
        self._emitter, self._block, self._paths = emitter, block, paths

    def read(self, name: str) -> Operand | None:
        if name not in self.names:
            self.names[name] = self._inherited(name)
        return self.names[name]

    def _inherited(self, name: str) -> Operand | None:
        return merged(self._emitter, self._block, [(block, scope.read(name)) for block, scope in self._paths])


class LoopHead(Scope):
    """Its body is translated before the paths back to it are known, so a variable's type there is a guess."""

    def __init__(
        self, emitter: Emitter, block: Any, entry: Path, loop: Any, assigned: Collection[str], known: LoopTypes
    ) -> None:
        super().__init__(emitter, block, [entry])
        self._entry, self._loop, self._assigned, self._known = entry, loop, assigned, known
        self._returning: Sequence[Path] | None = None

    def _inherited(self, name: str) -> Operand | None:
        first = self._entry.scope.read(name)
        if name not in self._assigned:
            return first
        kind = self._known.get((self._loop, name)) or (first and types.unliteral(self._emitter.type_of(first)))
        if kind is None and self._returning is None:
            raise Untranslatable(f"{name} needs a value before its loop")
        self.names[name] = kind and _phi(self._emitter, self._block, kind)
        if self._returning is not None:
            self._complete(name, self._returning)
        return self.names[name]

    def close(self, returning: Sequence[Path]) -> None:
        guessed, self._returning = [name for name in self.names if name in self._assigned], returning
        for name in guessed:
            self._complete(name, returning)

    def _complete(self, name: str, returning: Sequence[Path]) -> None:
        phi = self.names[name]
        arriving = [(block, scope.read(name)) for block, scope in (self._entry, *returning)]
        kinds = [self._emitter.type_of(it) for it in (phi, *(operand for _, operand in arriving)) if it]
        if kinds and (not isinstance(phi, Computed) or self._emitter.unified(kinds) != phi.type):
            self._known[self._loop, name] = self._emitter.unified(kinds)
            raise Widened
        if isinstance(phi, Computed):
            _feed(self._emitter, phi, arriving)
