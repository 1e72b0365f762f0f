"""What a run has to say about a kernel."""

import linecache
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum, auto
from pathlib import Path
from typing import NamedTuple


class Kind(StrEnum):
    """What went wrong. Later releases may add kinds."""

    OUT_OF_BOUNDS_READ = auto()
    OUT_OF_BOUNDS_WRITE = auto()
    UB_OVERFLOW = auto()
    MISALIGNED = auto()
    UNINITIALIZED = auto()
    UNWRITTEN_OUTPUT = auto()
    RACE = auto()
    PIPE_HAZARD = auto()
    SCALAR_CACHE = auto()
    USE_AFTER_FREE = auto()
    QUEUE_MISUSE = auto()
    UNMATCHED_FLAG = auto()
    HANG = auto()
    ILLEGAL_INSTRUCTION = auto()
    INTEGER_WRAP = auto()
    LOSSY_CAST = auto()
    ORDER_DEPENDENT = auto()
    INVALID_INPUT = auto()
    VENDOR_DEFECT = auto()
    INEXACT_CHECK = auto()
    NOT_COMPILED = auto()
    FLAG_OVERFLOW = auto()


class Location(NamedTuple):
    """A line of a kernel's source."""

    file: str
    line: int

    @property
    def source(self) -> str:
        """The line's text. Bytes that are not UTF-8, as in a GBK comment, show as replacement marks."""
        lines = linecache.getlines(self.file)
        if not lines and os.path.isfile(self.file):
            lines = Path(self.file).read_text(encoding="utf-8-sig", errors="replace").split("\n")
        return lines[self.line - 1].strip() if 0 < self.line <= len(lines) else ""

    def __str__(self) -> str:
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        cell = shell and shell.compile.format_code_name(self.file)
        return f"{' '.join(cell) if cell else Path(self.file).name}:{self.line}"


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One problem, described at its first occurrence and counted over all of them.

    `offset` counts elements of `tensor`. `location` is the line at fault, and `other` the line of the other party.
    `defect` names an entry in the catalogue of vendor defects. `stack` has the callers of `location`, innermost first.
    """

    kind: Kind
    message: str
    core: int | None = None
    tile: int | None = None
    tensor: str | None = None
    offset: int | None = None
    location: Location | None = None
    other: Location | None = None
    count: int = 1
    defect: str | None = None
    stack: tuple[Location, ...] = ()
    # The kind, line and tensor of the finding that this one follows from. `by_cause` reads it.
    _cause: tuple[Kind, Location | None, str | None] | None = field(default=None, repr=False, compare=False)

    def __str__(self) -> str:
        details = [
            self.location and str(self.location),
            *(f"called from {caller}" for caller in self.stack),
            self.core is not None and f"core {self.core}",
            self.tile is not None and f"tile {self.tile}",
            self.count > 1 and f"{self.count} times",
            self.defect and f"vendor defect {self.defect}",
        ]
        where = ", ".join(detail for detail in details if detail)
        return f"{self.kind}: {self.message}" + (f" [{where}]" if where else "")


def by_cause(findings: Iterable[Finding]) -> list[tuple[Finding, tuple[Finding, ...]]]:
    """Each finding that follows from no other, with all that follow from it."""
    groups: list[list[Finding]] = []
    group_of: dict[object, list[Finding]] = {}
    for finding in findings:
        group = group_of.get(finding._cause)
        if group is None:
            groups.append(group := [])
        group.append(finding)
        group_of.setdefault((finding.kind, finding.location, finding.tensor), group)
    return [(cause, tuple(consequences)) for cause, *consequences in groups]


class KernelError(RuntimeError):
    """A kernel corrupted memory or would hang. `findings` holds all that the run found."""

    def __init__(self, message: str, findings: tuple[Finding, ...] = ()) -> None:
        super().__init__(message)
        self.findings = findings


class KernelWarning(UserWarning):
    """A kernel returned a result that may be wrong."""
