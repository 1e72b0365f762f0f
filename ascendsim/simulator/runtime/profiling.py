"""The recorder of a profile's replay, which keeps no events."""

import ctypes
from collections.abc import Callable, Sequence

import numpy as np

from ...chips import ASCEND_910B, Chip
from ...profiles import Profile
from ...results import CoreLoad
from ..access.trace import PROFILE
from ..isa.library.calls import library_counters
from ..isa.registry import COUNTED_NAMES
from ..state.cores import State
from ..state.launches import Launch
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
        self._is_complete, self._totals = True, 0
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
        counts = (ctypes.c_int64 * len(COUNTED_NAMES)).from_address(self._totals) if self._totals else None
        self.profiler.has_library_calls |= bool(counts and any(counts[it] for it in library_counters()))
        return is_complete

    def begin_block(self, state: State, kernel: Launchable) -> None:
        self._totals = Launch.from_address(state.launch).totals  # type: ignore[arg-type]
        trace = self._traces.setdefault(state.address, Trace(mode=PROFILE))
        state.trace, trace.timed_block = trace.address, self.profiler.begin_block(state)  # type: ignore[assignment]

    def add(self, allocation: Allocation) -> None:
        """The tensors of each launch are enough."""

    def read(self, tensor: GlobalTensor, array: np.ndarray, start: int, is_copy: bool) -> None:
        """The host's time is no part of a profile."""

    def profile(self, name: str, *, has_polls: bool) -> Profile:
        return summarize(name, Observed(self.profiler, has_polls=has_polls, is_complete=self._is_complete))
