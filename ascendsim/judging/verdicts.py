"""What `judge` returns."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any, NamedTuple

import numpy as np

from ..display import Displayed
from ..results import Run

MAX_LISTED = 100
MAX_PRINTED = 10


class VerdictKind(StrEnum):
    """What an observed output is. Later releases may add kinds."""

    IDENTICAL = auto()
    REORDERED = auto()
    KERNEL_DEFECT = auto()
    UNDEFINED = auto()
    UNEXPLAINED = auto()


class Method(StrEnum):
    """How elements were decided, from the most exact way to the least."""

    BITS = auto()
    ENUMERATION = auto()
    SCHEDULES = auto()
    ROUNDING_BOUND = auto()
    OPERATOR_RULE = auto()
    TOLERANCE = auto()


def least_exact(*methods: Method) -> Method:
    return max(methods, key=list(Method).index)


class Element(NamedTuple):
    """An offending element. `position` is flat, and a value is None past the end of its array.

    `expected` is the simulator's value if the verdict is that the two differ, and otherwise the reference's.
    """

    output: int
    position: int
    observed: Any
    expected: Any
    core: int | None = None
    tile: int | None = None

    def __str__(self) -> str:
        observed, expected = ("absent" if value is None else value for value in (self.observed, self.expected))
        writer = "" if self.core is None else f" [core {self.core}, tile {self.tile}]"
        return f"output {self.output}, element {self.position}: {observed}, expected {expected}{writer}"


@dataclass(frozen=True, kw_only=True, eq=False)
class Verdict(Displayed):
    """The answer of `judge`.

    right: whether the reference admits the output, whatever the kind; None if the input has no right answer.
    method: the least exact way in which any element was decided.
    count, elements: how many elements offend, and the first 100 of them.
    run: the simulated call, or None with `same_kernel=False`.
    """

    kind: VerdictKind
    message: str
    right: bool | None
    method: Method = Method.BITS
    count: int = 0
    elements: tuple[Element, ...] = ()
    run: Run | None = field(default=None, repr=False)
    _offending: tuple[tuple[tuple[int, ...], np.ndarray], ...] = field(default=(), repr=False)  # shapes and positions

    @property
    def defects(self) -> tuple[str, ...]:
        """The catalogued defects that struck in the simulated call."""
        return tuple(dict.fromkeys(it.defect for it in self.run.findings if it.defect)) if self.run else ()

    def __str__(self) -> str:
        lines = [f"{self.kind}: {self.message}", *(f"  {element}" for element in self.elements[:MAX_PRINTED])]
        if self.count > MAX_PRINTED:
            lines.append(f"  and {self.count - MAX_PRINTED} more")
        return "\n".join(lines)
