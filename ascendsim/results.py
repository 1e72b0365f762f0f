"""What `plan` and `simulate` return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from .arrays import as_integer
from .chips import Chip
from .display import Displayed
from .explanations import Explanation
from .findings import Finding, Location
from .profiles import Profile


@dataclass(frozen=True, kw_only=True)
class Plan(Displayed):
    """What host tiling chose. `defects` names those that the shapes alone trigger, and `reasons` explains a choice.

    An operator's tiling function makes one, and leaves `operator`, `chip` and `repaired` to be filled in.
    """

    cores_used: int
    path: str = "main"
    tiling: Mapping[str, Any] = field(default_factory=dict)
    tiling_key: int | None = None
    defects: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()
    operator: str = ""
    chip: Chip | None = None
    repaired: bool = False


class CoreLoad(NamedTuple):
    """What one core did. The bytes are those that its copies moved from and to global memory."""

    instructions: int
    bytes_read: int
    bytes_written: int


class Issued(NamedTuple):
    """An instruction in a timeline. A queue's call that sets or awaits a flag appears as that flag.

    `pipe` is "S", "V", "MTE2", "MTE3" or, for a barrier, "ALL". A flag is set on `source` and awaited on `target`.
    """

    name: str
    pipe: str
    location: Location | None
    tile: int
    flag: str | None = None  # "set" or "wait"
    source: str | None = None
    target: str | None = None
    event: int | None = None
    marked: bool = False  # as one of the two parties of the finding


class Buffer(NamedTuple):
    name: str
    offset: int
    bytes: int


class Layout(NamedTuple):
    buffers: tuple[Buffer, ...]
    capacity: int
    memory: str = "UB"


class Replayer(Protocol):
    given: Mapping[str, Any]  # the call's arguments, and its schedule

    def explain(self, index: int | Sequence[int], output: int) -> Explanation: ...
    def writers(self, elements: ArrayLike | None, output: int) -> np.ndarray: ...
    def timeline(self, core: int, limit: int, around: Finding | None) -> tuple[Issued, ...]: ...
    def layouts(self, core: int) -> tuple[Layout, ...]: ...
    def profile(self, run: "Run", core: int | None) -> Profile: ...


@dataclass(frozen=True, kw_only=True, eq=False)
class Run(Displayed):
    """One simulated call. `findings` can change the result or corrupt memory, and `notes` cannot.

    `counts` maps each instruction's name to its executions, and `loads` has an entry for each core.
    """

    __slots__ = ("_kept_replay",)  # apart from the fields, so that a run stays plain data to pickle or to print

    outputs: tuple[Any, ...]
    plan: Plan
    findings: tuple[Finding, ...]
    notes: tuple[Finding, ...]
    counts: Mapping[str, int]
    loads: tuple[CoreLoad, ...]

    def explain(self, index: int | Sequence[int], output: int = 0) -> Explanation:
        """How an element of an output was made, step by step. `index` is a flat position, or has one entry an axis.

        It runs the kernels again, and raises RuntimeError if the inputs or the outputs have been changed since.
        """
        return self._replay().explain(index, output)

    def writers(self, elements: ArrayLike | None = None, output: int = 0) -> np.ndarray:
        """A row (core, tile) for the last write to each of these flat positions, by default all; -1 if there was none.

        It runs the kernels again, as `explain` does.
        """
        return self._replay().writers(elements, output)

    def profile(self, core: int | None = None) -> Profile:
        """Where the time goes: facts, a timeline of `core` or by default of the busiest, an estimate, and advice.

        It runs the kernels again, as `explain` does.
        """
        if core is not None and not 0 <= (core := as_integer("core", core)) < len(self.loads):
            raise ValueError(f"core is {core}, but the run has {len(self.loads)} cores, which are numbered from 0")
        return self._replay().profile(self, core)

    def _timeline(self, core: int = 0, limit: int = 400, around: Finding | None = None) -> tuple[Issued, ...]:
        """A block's instructions in program order, over all launches: the first `limit`, or those near a finding."""
        return self._replay().timeline(core, limit, around)

    def _layouts(self, core: int = 0) -> tuple[Layout, ...]:
        """For each memory that a block uses, its buffers when they take the most room. A queue has several."""
        return self._replay().layouts(core)

    def _replay(self) -> Replayer:
        if self._replayer is None:
            raise RuntimeError("this run is a copy, which cannot be replayed; ask the one that `simulate` returned")
        return self._replayer

    @property
    def _replayer(self) -> Replayer | None:
        return getattr(self, "_kept_replay", None)

    def _keep_replay(self, replayer: Replayer) -> None:
        object.__setattr__(self, "_kept_replay", replayer)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)
