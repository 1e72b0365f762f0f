"""What a kernel's text says before it is built: its entry, its tiling keys, its template parameters, its structs.

Like the vendor's build, we preprocess it with the macros for these turned into marks, which
include/host/projects/kernel.h does.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..building import Built, Unit, preprocess, stamps_of
from ..compilers import Compiler
from ..errors import BuildError
from .constants import values_of, without_unknown_names
from .layout import squeezed
from .toolkit import kernel_type

_MARK = re.compile(r"\bascendsim_mark\s*\(\s*(\w+)\s*,")
_FUNCTION = re.compile(r"[^;{]*?\bvoid\s+(\w+)\s*\(")
_RANGES, _LIST = 0, 1  # ASCENDC_TPL_UI_RANGE and ASCENDC_TPL_UI_LIST; the third form has both
_TIED = 100_000_000  # and above: ASCENDC_TPL_INPUT and ASCENDC_TPL_OUTPUT


class Parameter(NamedTuple):
    """A template parameter as it is declared, or as one selection narrows it."""

    kind: str
    name: str
    bits: int
    values: Sequence[int]

    @staticmethod
    def of(kind: str, name: str, bits: int, *listed: int) -> "Parameter":
        if kind != "uint":
            return Parameter(kind, name, bits, [it for it in listed if it < _TIED])
        form, *rest = listed
        ends = [] if form == _LIST else rest[1 : 1 + 2 * rest[0]]
        singles = rest if form == _LIST else [] if form == _RANGES else rest[1 + len(ends) :]
        ranges = (range(first, last + 1) for first, last in zip(ends[::2], ends[1::2], strict=False))
        return Parameter(kind, name, bits, [*(value for it in ranges for value in it), *singles])


class Instance(NamedTuple):
    """The kernel for one tiling key. `problem` says why the vendor's build would have made none."""

    entry: str
    arguments: dict[str, str]
    struct: str | None = None
    kernel_type: int | None = None
    problem: str | None = None


def _marks(text: str) -> Iterator[tuple[str, str, int]]:
    """Each one's kind, its text, and where it ends."""
    for mark in _MARK.finditer(text):
        depth, end = 1, mark.end()
        while depth and end < len(text):
            depth += {"(": 1, ")": -1}.get(text[end], 0)
            end += 1
        yield mark[1], text[mark.end() : end - 1].strip(), end


class Survey:
    def __init__(self, compiler: Compiler, unit: Unit) -> None:
        marked = preprocess(compiler, replace(unit, defines={**unit.defines, "ASCENDSIM_SURVEY": "1"}))
        self.files = Built(unit.source, stamps_of(marked))
        text = re.sub(r"^#.*", "", marked.decode(errors="replace"), flags=re.MULTILINE)
        self._source, self._marks = unit.source, defaultdict[str, list[str]](list)
        for kind, content, end in _marks(text):
            function = _FUNCTION.match(text, end) if kind == "entry" else None
            self._marks[kind].append(function[1] if function else content)

    @property
    def sets_schedule_mode(self) -> bool:
        return "1" in self._marks["schedule_mode"]

    @property
    def default_struct(self) -> str | None:
        return next(iter(self._marks["default_struct"]), None)

    @property
    def keyed_structs(self) -> list[tuple[str, str]]:
        """Each condition on TILING_KEY_VAR, with its struct."""
        pairs = (re.fullmatch(r'"(.*)"\s*,\s*(.*)', it, re.DOTALL) for it in self._marks["keyed_struct"])
        return [(pair[1], pair[2]) for pair in pairs if pair]

    def _function(self, name: str) -> str:
        functions = list(dict.fromkeys(self._marks["entry"]))
        named = [it for it in functions if squeezed(it) == squeezed(name)] or functions
        if len(named) != 1:
            found = ", ".join(functions) or "none"
            raise BuildError(f"{self._source.name} has no __global__ function named for {name}; it has {found}")
        return named[0]

    def _items(self, text: str) -> list[tuple[Any, ...]]:
        try:
            return values_of(re.sub(r",\s*(?=,)", "", text))
        except ValueError as error:
            raise BuildError(f"the template arguments of {self._source.name} cannot be read: {error}") from None

    def _missing_key(self, key: int) -> str | None:
        try:
            keys = {it for text in self._marks["key"] for it in values_of(text)}
        except ValueError:  # a constant of C++, which only the compiler knows
            return None
        return f"it tests only for {', '.join(map(str, sorted(keys)))}" if keys and key not in keys else None

    def instance(self, name: str, key: int) -> Instance:
        function = self._function(name)
        if not self._marks["declare"]:
            return Instance(function, {}, problem=self._missing_key(key))
        values, arguments = {}, {}
        for parameter in (Parameter.of(*it) for it in self._items(self._marks["declare"][0])):
            key, value = divmod(key, 1 << parameter.bits)
            if parameter.kind == "uint" and value >= len(parameter.values):
                return Instance(function, {}, problem=f"{parameter.name} has no declared value number {value}")
            values[parameter.name] = value = parameter.values[value] if parameter.kind == "uint" else value
            arguments[parameter.name] = kernel_type(value) if parameter.kind == "type" else str(value)
        if key:
            return Instance(function, {}, problem="it has more bits than ASCENDC_TPL_ARGS_DECL declares")
        instance = Instance(f"{function}<{', '.join(arguments.values())}>", arguments)
        # The vendor's build takes only the numbers from a selection, so one may list a macro that nothing defines.
        for selection in (self._items(without_unknown_names(it)) for it in self._marks["select"]):
            narrowed = [Parameter.of(*it) for it in selection if it[0] in ("uint", "plain", "type")]
            if all(it.name not in values or values[it.name] in it.values for it in narrowed):
                settings = {it[0]: it[1] for it in selection if len(it) == 2}
                return instance._replace(struct=settings.get("tiling_struct"), kernel_type=settings.get("kernel_type"))
        shown = ", ".join(f"{name}={value}" for name, value in arguments.items())
        return instance._replace(problem=f"no ASCENDC_TPL_ARGS_SEL selects {shown}" if self._marks["select"] else None)
