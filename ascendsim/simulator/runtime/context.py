"""What the launches of one run share."""

import random
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from ...chips import Chip
from ...results import CoreLoad
from ..state.cores import MAX_INSTRUCTIONS
from ..state.dialects import Dialect
from ..state.launches import Experiment
from ..state.origins import Origins
from ..state.sites import Site
from .ledger import Ledger
from .recorder import Recorder


@dataclass(frozen=True, kw_only=True)
class Variation:
    """How a second look at a run differs from the first."""

    polls: frozenset[Site] = frozenset()  # the lines that are known to poll
    is_reversed: bool = False  # whether the blocks that fit the chip at once run in the opposite order
    sees_every_access: bool = False  # even if the run is unchecked
    experiment: Experiment | None = None


@dataclass(kw_only=True)
class RunContext:
    chip: Chip
    checking: int
    order: random.Random | None
    reorders_copies: bool
    python_cores: Collection[int]
    surveying: bool
    recorder: Recorder | None
    variation: Variation
    ledger: Ledger
    polls: set[Site]
    dialect: Dialect = field(default_factory=Dialect)  # of the last kernel that was launched
    origins: Origins = field(default_factory=Origins)
    released_marks: list[int] = field(default_factory=list)  # of lossy integers that became plain numbers
    may_have_polled: bool = False  # whether a block spent its budget on accesses that nothing saw
    totals: np.ndarray = field(default_factory=lambda: np.zeros(MAX_INSTRUCTIONS, np.int64))
    loads: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        self.loads = np.zeros((self.chip.cores, len(CoreLoad._fields)), np.int64)
