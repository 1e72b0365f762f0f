"""The recorder of a profile's replay, which keeps no events."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from ...chips import ASCEND_910B, Chip
from ...profiles import Profile
from ...results import CoreLoad
from ..access.trace import PROFILE
from ..isa.library.calls import LibraryInstruction
from ..isa.registry import INSTRUCTIONS
from ..state.cores import State
from ..state.traces import Trace
from ..timing.observed import Observed
from ..timing.profiler import Profiler
from ..timing.summary import summarize
from .global_memory import GlobalTensor
from .launchable import Launchable
from .recorder import Allocation, Recorder


def busiest_core(loads: Sequence[CoreLoad]) -> int:
    return max(range(len(loads)), key=lambda at: (loads[at].instructions, loads[at].bytes_read), default=0)


class ProfileRecorder(Recorder):
    def __init__(self, chip: Chip, loads: Sequence[CoreLoad], core: int | None = None) -> None:
        super().__init__(PROFILE)
        self.profiler = Profiler(chip, loads, busiest_core(loads) if core is None else core)
        self._is_complete = True
        self._traces: dict[int, Trace] = {}  # by the address of their State

    def around_launch(
        self, kernel: Launchable, blocks: int, arguments: Sequence[object], run: Callable[[], bool]
    ) -> bool:
        __tracebackhide__ = True
        architecture = kernel.architecture or self.profiler.chip.architecture or ASCEND_910B
        tensors = [
            (it.name, it._region) for it in dict.fromkeys(it for it in arguments if isinstance(it, GlobalTensor))
        ]
        self.profiler.begin_launch(architecture, kernel.dialect, kernel.mix, blocks, tensors)
        self._is_complete &= (is_complete := run())
        self.profiler.end_launch()
        return is_complete

    def begin_block(self, state: State, kernel: Launchable) -> None:
        trace = self._traces.setdefault(state.address, Trace(mode=PROFILE))
        state.trace, trace.timed_block = trace.address, self.profiler.begin_block(state)  # type: ignore[assignment]

    def add(self, allocation: Allocation) -> None:
        """The tensors of each launch are enough."""

    def read(self, tensor: GlobalTensor, array: np.ndarray, start: int, is_copy: bool) -> None:
        """The host's time is no part of a profile."""

    def profile(self, name: str, counts: Collection[str], *, has_polls: bool) -> Profile:
        """`counts` has the names of the instructions that ran."""
        calls = (it for it in INSTRUCTIONS if isinstance(it, LibraryInstruction) and it.name in counts)
        library = {spelling for it in calls for spelling in (it.name, it.ascend_c)}
        return summarize(name, Observed(self.profiler, library, has_polls=has_polls, is_complete=self._is_complete))
