"""What `plan` and `simulate` return."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .chips import Chip
from .display import Displayed
from .findings import Finding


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


@dataclass(frozen=True, kw_only=True, eq=False)
class Run(Displayed):
    """One simulated call. `findings` can change the result or corrupt memory, and `notes` cannot.

    `counts` maps each instruction's name to its executions, and `loads` has an entry for each core.
    """

    outputs: tuple[Any, ...]
    plan: Plan
    findings: tuple[Finding, ...]
    notes: tuple[Finding, ...]
    counts: Mapping[str, int]
    loads: tuple[CoreLoad, ...]
