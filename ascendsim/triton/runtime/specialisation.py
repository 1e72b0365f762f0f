"""A kernel for one set of constexprs and dtypes: its graph, and the code for each set of checks."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...chips import Chip
from ...findings import Finding
from ..compiler.expressions import Reads
from ..compiler.flow import Path, map_leaves
from ..compiler.source import Source
from ..compiler.statements import inline
from ..ir.building import Builder
from ..ir.dtypes import dtype
from ..ir.graph import Node, Region
from ..language.tensor import tensor
from ..native.linking import Site
from ..native.programs import Text, write_program
from ..passes.flows import ANYWHERE, counters, pointees, prune
from ..passes.limits import chip_limits
from ..passes.tags import add_tags
from ..passes.undefined import check_undefined
from ..passes.wraps import check_wraps

MAX_SCRATCH_BYTES = 1 << 30


@dataclass(frozen=True, slots=True)
class Runtime:
    """In place of an argument that is not a constexpr."""

    kind: dtype


class Checks(NamedTuple):
    """`undefined` holds the arguments that have undefined bytes, or is None for no check of those at all.

    `counters` holds those whose accesses cannot race, and so need not be logged.
    """

    undefined: frozenset[int] | None
    is_traced: bool = False
    counters: frozenset[int] = frozenset()


class Code(NamedTuple):
    function: Callable[..., int]
    links: np.ndarray
    text: Text
    scratches: list[np.ndarray]  # that no program is using


class Specialisation:
    def __init__(self, source: Source, arguments: Mapping[str, Any]) -> None:
        self.source = source
        self.name = source.function.__name__
        self.names: list[str] = []  # of the runtime arguments, in order
        self.kinds: list[dtype] = []
        self._reads: Reads = {}
        self._body = self._build(arguments)
        accesses, self.counters = pointees(self._body), counters(self._body)
        self.read = {at for node, found in accesses.items() if node.op != "store" for at in found}
        self.written = {at for node, found in accesses.items() if node.op != "load" for at in found}
        self.polls = [Site.of(it) for it in accesses if it.detail.is_volatile]
        self._limits: dict[Chip, list[tuple[Finding, bool]]] = {}
        self._code: dict[Checks, Code] = {}

    def _build(self, arguments: Mapping[str, Any]) -> Region:
        with Builder(self.source.location).active() as graph:

            def declare(path: Path, value: Any) -> Any:
                if not isinstance(value, Runtime):
                    return value
                self.names.append(path[0] + "".join(f"[{at}]" for at in path[1:]))
                self.kinds.append(value.kind)
                return tensor(graph.add("argument", (), value.kind, (), len(self.names) - 1))

            inline(self.source, (), map_leaves(arguments, declare), self._reads)
        prune(graph.region)
        return graph.region

    def is_current(self) -> bool:
        """Whether the globals that it was compiled with still have their values."""
        return all(home.get(name) is value for home, name, value in self._reads.values())

    def limits(self, chip: Chip) -> list[tuple[Finding, bool]]:
        if chip not in self._limits:
            self._limits[chip] = chip_limits(self._body, chip)
        return self._limits[chip]

    def _loads_of(self, body: Region, undefined: frozenset[int]) -> Iterator[tuple[Node, str]]:
        for node, found in pointees(body).items():
            if node.op == "load" and found & undefined:
                yield (
                    node,
                    " or ".join("a tensor" if at == ANYWHERE else self.names[at] for at in sorted(found & undefined)),
                )

    def code(self, checks: Checks) -> Code:
        if checks not in self._code:
            from ..machine.bridge import link
            from ..native.loading import load

            body = self._body.copy()
            if checks.is_traced:
                add_tags(body)
            elif checks.undefined is not None:
                check_undefined(body, dict(self._loads_of(body, checks.undefined)))
                check_wraps(body)
            prune(body)
            text = write_program(body, checks.counters)
            if text.buffers.size > MAX_SCRATCH_BYTES:
                raise MemoryError(
                    f"the blocks of {self.name} that are live at once take more than {MAX_SCRATCH_BYTES} bytes"
                )
            self._code[checks] = Code(load(text.assembly), np.array(list(map(link, text.links)), np.int64), text, [])
        return self._code[checks]
