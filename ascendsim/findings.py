"""What a run has to say about a kernel."""

import linecache
import sys
from dataclasses import dataclass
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


class Location(NamedTuple):
    """A line of a kernel's source."""

    file: str
    line: int

    @property
    def source(self) -> str:
        return linecache.getline(self.file, self.line).strip()

    def __str__(self) -> str:
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        cell = shell and shell.compile.format_code_name(self.file)
        return f"{' '.join(cell) if cell else Path(self.file).name}:{self.line}"


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One problem, described at its first occurrence and counted over all of them.

    `offset` counts elements of `tensor`. `location` is the line at fault, and `other` the line of the other party.
    `defect` names an entry in the catalogue of vendor defects.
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

    def __str__(self) -> str:
        details = [
            self.location and str(self.location),
            self.core is not None and f"core {self.core}",
            self.tile is not None and f"tile {self.tile}",
            self.count > 1 and f"{self.count} times",
            self.defect and f"vendor defect {self.defect}",
        ]
        where = ", ".join(detail for detail in details if detail)
        return f"{self.kind}: {self.message}" + (f" [{where}]" if where else "")


class KernelError(RuntimeError):
    """A kernel corrupted memory or would hang. `findings` holds all that the run found."""

    def __init__(self, message: str, findings: tuple[Finding, ...] = ()) -> None:
        super().__init__(message)
        self.findings = findings


class KernelWarning(UserWarning):
    """A kernel returned a result that may be wrong."""
