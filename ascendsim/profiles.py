"""What `Run.profile` returns. Every time in it is a model's estimate, to two digits, and every count is exact."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import NamedTuple

from .chips import Chip
from .display import Displayed, _report
from .findings import Location

MODEL_ERROR = 1.25  # four estimates in five are within this factor of the vendor's timings
ONLY_TRAFFIC = "a Triton kernel's compiler chooses its instructions, so only its memory traffic is known"


def two_digits(number: float) -> float:
    return float(f"{number:.2g}")


class AdviceKind(StrEnum):
    """In the order in which they are worth trying. Later releases may add kinds."""

    SCALAR_LOOP = auto()
    IDLE_CORES = auto()
    SHARED_ADDRESSES = auto()
    SMALL_COPIES = auto()
    UNALIGNED_COPIES = auto()
    NEEDLESS_WAIT = auto()
    WIDE_WAIT = auto()
    NO_OVERLAP = auto()
    L2_BYPASS = auto()
    BANK_CONFLICT = auto()


@dataclass(frozen=True, kw_only=True)
class Advice:
    """A change that may make a kernel faster. `others` are further lines that it concerns."""

    kind: AdviceKind
    message: str
    location: Location | None = None
    others: tuple[Location, ...] = ()

    def __str__(self) -> str:
        lines = ", ".join(str(it) for it in (self.location, *self.others) if it)
        return f"{self.kind}: {self.message}" + (f" [{lines}]" if lines else "")


class PipeWork(NamedTuple):
    """Counts are over all cores, and bytes are of global memory. `microseconds` is on the core where it is busiest."""

    instructions: int
    bytes_read: int
    bytes_written: int
    microseconds: float | None


class LineWork(NamedTuple):
    """What one call in the source did on one pipe. `microseconds` is the mean over the cores that ran."""

    location: Location | None
    instruction: str
    pipe: str | None
    instructions: int
    bytes_read: int
    bytes_written: int
    repeats: int
    lane_fill: float | None
    microseconds: float | None


class Wait(NamedTuple):
    """A call that holds `pipe` until `source` is done. `microseconds` is the mean hold-up of a core."""

    location: Location | None
    instruction: str
    pipe: str
    source: str
    microseconds: float


class CoreWork(NamedTuple):
    blocks: int | None  # None for a Triton launch
    instructions: int
    bytes_read: int
    bytes_written: int


class Copies(NamedTuple):
    """Those from and to global memory. `sizes` counts them by their bytes, rounded down to a power of two.

    A row is a run of consecutive bytes in global memory. One that `straddles` touches a line of the L2 more than its
    length needs, and one that is `off_block` does not start on a multiple of 32 bytes.
    """

    total: int = 0
    sizes: Mapping[int, int] = {}
    rows: int = 0
    straddling_rows: int = 0
    off_block_rows: int = 0


class MemoryUse(NamedTuple):
    """Bytes of a core's local memory: all, up to the end of its last buffer, and those that some block wrote."""

    capacity: int
    reserved: int
    written: int


class Span(NamedTuple):
    """An instruction, or a wait that holds `pipe` up for the pipe `waits_for`. Times are in microseconds."""

    pipe: str
    instruction: str
    location: Location | None
    start: float
    end: float
    waits_for: str | None = None


class Timeline(NamedTuple):
    """One core's spans, in program order. If it `is_capped`, the core goes on after the last of them."""

    core: int = 0
    spans: tuple[Span, ...] = ()
    is_capped: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class Profile(Displayed):
    """Where a run's time goes. `docs/profile.md` is the guide.

    `microseconds` is an estimate, or None for the `reason` given. `bottleneck` is the busiest pipe, and `overlaps` says
    of each two pipes that work in turn whether their waits ever let them work at once.
    """

    name: str
    chip: Chip
    launches: int
    microseconds: float | None
    reason: str | None
    caveats: tuple[str, ...] = ()
    bottleneck: str | None = None
    is_memory_bound: bool = False
    advice: tuple[Advice, ...] = ()
    bytes_read: int
    bytes_written: int
    cores: tuple[CoreWork, ...]
    pipes: Mapping[str, PipeWork] = field(default_factory=dict)
    lines: tuple[LineWork, ...] = ()
    waits: tuple[Wait, ...] = ()
    overlaps: Mapping[str, bool] = field(default_factory=dict)
    copies: Copies = field(default_factory=Copies)
    lane_fill: float | None = None
    memories: Mapping[str, MemoryUse] = field(default_factory=dict)
    timeline: Timeline = field(default_factory=Timeline, repr=False)
    _blocks: int = field(default=0, repr=False)  # a mixed kernel's is counted once, though several cores run it
    _unrounded: float | None = field(default=None, repr=False)

    @property
    def imbalance(self) -> float:
        """The busiest core against the mean of those that ran, in bytes or in instructions, whichever is further."""
        loads = zip(*((it.instructions, it.bytes_read + it.bytes_written) for it in self.cores), strict=True)
        return max((max(it) * len(it) / sum(it) for it in loads if sum(it)), default=1.0)

    def compare(self, other: "Profile") -> "Comparison":
        """This profile against another. Neither is called faster unless the gap is past the model's error."""
        if not isinstance(other, Profile):
            raise TypeError(f"other must be a Profile, which run.profile() gives, not {type(other).__name__}")
        if self._unrounded is None or other._unrounded is None:
            which, blind = ("first", self) if self._unrounded is None else ("second", other)
            return Comparison(self, other, None, None, f"The {which} has no estimate, since {blind.reason}.")
        faster, which = (self, "first") if self._unrounded < other._unrounded else (other, "second")
        ratio = max(self._unrounded / other._unrounded, other._unrounded / self._unrounded)
        if ratio <= MODEL_ERROR:
            message = f"Too close to call: the estimates are within the model's error, which is {MODEL_ERROR}×."
            return Comparison(self, other, None, two_digits(ratio), message)
        message = f"The {which} is faster, by an estimated {two_digits(ratio):g}×."
        return Comparison(self, other, faster, two_digits(ratio), message)

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Write the timeline as JSON in the Trace Event format, which ui.perfetto.dev opens."""
        _report("perfetto").save_trace([self], path)


@dataclass(frozen=True, eq=False)
class Comparison(Displayed):
    """`faster` is one of the two profiles, or None. `ratio` is the longer estimate over the shorter."""

    first: Profile = field(repr=False)
    second: Profile = field(repr=False)
    faster: Profile | None = field(repr=False)
    ratio: float | None
    message: str
