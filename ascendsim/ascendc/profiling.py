"""Profiles of a whole program's kernels. Its main() runs only once, so each launch is replayed as soon as it ends."""

import ctypes
import os
import pickle
from collections.abc import Callable, Sequence

import numpy as np

from ..chips import MAX_CORES
from ..profiles import Profile
from ..report.profiles import render_profile
from ..report.terminal import show
from ..results import CoreLoad
from ..simulator.language import Device, GlobalTensor
from ..simulator.runtime import handover
from ..simulator.runtime.profiling import ProfileRecorder

SWITCH = "ASCENDSIM_PROFILE"
COLLECTOR = "_ASCENDSIM_PROFILES"  # a file of `ascendsim profile`'s own, to append to in place of printing
DRAWN_CORE = "_ASCENDSIM_PROFILED_CORE"


class ProgramProfiles:
    """One for each kernel, over all its launches. They are shown when the process exits."""

    def __init__(self) -> None:
        self._recorders: dict[str, ProfileRecorder] = {}
        self._loads: dict[str, np.ndarray] = {}
        self._instructions: dict[str, set[str]] = {}
        self._has_polls = False
        # The program ends in C's exit(), which runs none of Python's handlers.
        self._handler = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: self._show())
        getattr(ctypes.CDLL(None), "__cxa_atexit")(self._handler, None, None)

    def around_launch(
        self,
        name: str,
        device: Device,
        tensors: Sequence[GlobalTensor],
        launch: Callable[[], None],
        replay: Callable[[Device], None],
    ) -> None:
        """`launch` runs it on `device`, and `replay` runs it again on another."""
        earlier = device._context.loads.copy()
        with handover.replayed(tensors, launch):
            loads = self._loads.setdefault(name, np.zeros((2 * MAX_CORES, len(CoreLoad._fields)), np.int64))
            loads[: len(device._context.loads)] += device._context.loads  # which a mixed kernel makes longer
            loads[: len(earlier)] -= earlier
            used = list(map(CoreLoad._make, loads[: np.flatnonzero(loads.any(axis=1)).max(initial=-1) + 1].tolist()))
            if name not in self._recorders:
                core = os.environ.get(DRAWN_CORE)
                self._recorders[name] = ProfileRecorder(device.chip, used, int(core) if core else None)
            self._recorders[name].profiler.loads = used
            replay(again := Device(device.chip, recorder=self._recorders[name]))
            self._instructions.setdefault(name, set()).update(again._counts())
        self._has_polls = bool(device._context.polls)

    def _show(self) -> None:
        profiles: list[Profile] = [
            it.profile(name, self._instructions[name], has_polls=self._has_polls)
            for name, it in self._recorders.items()
        ]
        ctypes.CDLL(None).fflush(None)
        for profile in profiles:
            if collector := os.environ.get(COLLECTOR):
                with open(collector, "ab") as stream:
                    pickle.dump(profile, stream)
            else:
                show(render_profile(profile), stderr=True)
