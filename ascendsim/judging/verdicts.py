"""What `judge` returns."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any, NamedTuple

import numpy as np

from ..display import Displayed
from ..findings import Finding, Location
from ..results import Run
from .wording import counted, index_in, numbered, spelled_index

MAX_LISTED = 100
MAX_PRINTED = 10
_PRINTED_UNDER_A_PATTERN = 3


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
    """An element that is wrong, or that differs from the simulator's.

    `position` is flat, and a value is None past the end of its array.

    `expected` is the simulator's value if the verdict is that the two differ, and otherwise the reference's.
    """

    output: int
    position: int
    observed: Any
    expected: Any
    core: int | None = None
    tile: int | None = None

    def __str__(self) -> str:
        return self.describe(str(self.position))

    def describe(self, place: str) -> str:
        observed, expected = ("absent" if value is None else value for value in (self.observed, self.expected))
        writer = "" if self.core is None else f" [core {self.core}, tile {self.tile}]"
        return f"output {self.output}, element {place}: {observed}, expected {expected}{writer}"


class Pattern(StrEnum):
    """What happened to some elements. Later releases may add patterns."""

    SHIFT = auto()
    WRONG_ROW = auto()
    MISPLACED = auto()
    STALE_TILE = auto()
    UNWRITTEN_TAIL = auto()
    UNWRITTEN_SHARE = auto()
    UNWRITTEN = auto()
    LOST_UPDATE = auto()
    DOUBLED_UPDATE = auto()
    ROUNDING = auto()
    NARROWED = auto()
    SCALED = auto()
    TOO_LONG = auto()
    WRONG_LAYOUT = auto()
    UNKNOWN = auto()


Index = tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    """A pattern among the wrong elements of one output. Indices are in the output's shape.

    message, details: a clause that says it, and one for each of the first few rows or runs if there are several.
    largest_error: None if a value is missing or not finite.
    rows, runs: the first 100 rows that it touches, and the first and last index of its first 100 runs.
    cores, tiles: those of the simulated kernel that store these elements. For a shift, those where it starts.
    first_writer, lines: the core and tile, and the line, of the store to the first of them.
    finding: the simulated run's likeliest cause of it.
    tolerance: for rounding, an rtol and an atol that would accept it.
    """

    pattern: Pattern
    output: int
    message: str
    count: int
    details: tuple[str, ...] = ()
    largest_error: float | None = None
    row_count: int = 0
    rows: tuple[Index, ...] = ()
    runs: tuple[tuple[Index, Index], ...] = ()
    cores: tuple[int, ...] = ()
    tiles: tuple[int, ...] = ()
    first_writer: tuple[int, int] | None = None
    lines: tuple[Location, ...] = ()
    finding: Finding | None = None
    tolerance: tuple[float, float] | None = None

    @property
    def writers(self) -> str:
        """The cores and tiles in words, or nothing."""
        named = (numbered(noun, numbers) for noun, numbers in (("core", self.cores), ("tile", self.tiles)) if numbers)
        return ", ".join(named)

    def __str__(self) -> str:
        return self.describe(self.message)

    def describe(self, words: str) -> str:
        where = ", ".join(map(str, filter(None, (self.writers, *self.lines))))
        lines = [f"{self.pattern}: {words}" + (f" [{where}]" if where else ""), *self.details]
        return "\n  ".join([*lines, f"likely cause: {self.finding}"] if self.finding else lines)


@dataclass(frozen=True, kw_only=True, eq=False)
class Verdict(Displayed):
    """The answer of `judge`.

    summary: one sentence: right or wrong, by how much, and what to do next. `message` goes on to give the reason.
    diagnoses: the patterns among the wrong elements or, if none is wrong, among those that are not the simulator's.
    right: whether the output is right, whatever the kind; None if the input has no right answer.
    method: the least exact way in which any element was decided.
    count, elements: how many elements are wrong or unexplained, and the first 100 of them.
    run: the simulated call, or None with `same_kernel=False`.
    """

    kind: VerdictKind
    message: str
    right: bool | None
    method: Method = Method.BITS
    count: int = 0
    elements: tuple[Element, ...] = ()
    summary: str = ""
    diagnoses: tuple[Diagnosis, ...] = ()
    run: Run | None = field(default=None, repr=False)
    _offending: tuple[tuple[tuple[int, ...], np.ndarray], ...] = field(default=(), repr=False)  # shapes and positions

    @property
    def defects(self) -> tuple[str, ...]:
        """The catalogued defects that occurred in the simulated call."""
        return tuple(dict.fromkeys(it.defect for it in self.run.findings if it.defect)) if self.run else ()

    @property
    def reason(self) -> str:
        """How the kind was decided: the rest of `message`."""
        return self.message.removeprefix(self.summary).strip()

    @property
    def standard(self) -> str:
        """Whose values the elements' `expected` are."""
        is_simulated = self.run or any(it.core is not None for it in self.elements)
        return "simulator" if is_simulated and self.kind == VerdictKind.UNEXPLAINED else "reference"

    @property
    def samples(self) -> tuple[Element, ...]:
        """The elements that are worth printing, which are few if each has a named pattern."""
        is_named = self.diagnoses and all(it.pattern != Pattern.UNKNOWN for it in self.diagnoses)
        return self.elements[: _PRINTED_UNDER_A_PATTERN if is_named else MAX_PRINTED]

    def index_of(self, element: Element) -> Index:
        """Its index in the shape of its output."""
        return index_in(self._offending[element.output][0], element.position)

    def __str__(self) -> str:
        said = (
            it.describe(counted(it.count, "element")) if it.message in self.summary else it for it in self.diagnoses
        )
        lines = [line for diagnosis in said for line in str(diagnosis).split("\n")]
        lines += [it.describe(spelled_index(self.index_of(it))) for it in self.samples]
        if self.count > len(self.samples):
            lines.append(f"and {self.count - len(self.samples)} more")
        return "\n  ".join([f"{self.kind}: {self.message}", *lines])
