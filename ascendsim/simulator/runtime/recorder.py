"""The host's side of a trace: its log, and what each space in it stands for."""

import ctypes
import sys
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np

from ..access.trace import WRITERS, offset_of, place_in, take_probes
from ..state.cores import State
from ..state.regions import INOUT, OUTPUT
from ..state.traces import Probe, Trace, TraceEvent
from ..target.dtypes import code_of
from .global_memory import PHYSICAL_BYTES, GlobalTensor
from .launchable import Launchable

MAX_EVENTS = min(8 << 30, PHYSICAL_BYTES // 2) // ctypes.sizeof(TraceEvent)
END = sys.maxsize  # the time after the last event

Taken = tuple[np.ndarray, np.ndarray]  # an array, and flat positions in it


class Block(NamedTuple):
    number: int
    memories: tuple[tuple[int, int], ...]  # where each starts among the core's local bytes, and its size
    kernel: Launchable  # whose compiled code holds the text of its sites


class Allocation(NamedTuple):
    tensor: GlobalTensor
    given: np.ndarray | None  # what the host filled it from
    taken: Taken | None


class Readback(NamedTuple):
    """An array that the host read, with the place that it starts at and the number of events by then."""

    array: np.ndarray
    place: int
    time: int


class Wanted(NamedTuple):
    """The bytes at a place, as they are just before the event `time`."""

    time: int
    place: int
    size: int
    is_local: bool


class Recorder:
    """`probes` are in order of time. `watched` adds to the spaces whose writers are kept."""

    def __init__(
        self, mode: int, *, block: int = 0, probes: Collection[Wanted] = (), watched: Collection[int] = ()
    ) -> None:
        self.spaces: list[Block | Allocation | None] = [None]  # so that no place is 0
        self.readbacks: list[Readback] = []
        self.writers: dict[int, np.ndarray] = {}  # for each element, its last writer's core and tile, each plus one
        self._watched = watched
        self._events = np.empty(0, TraceEvent)

        times, self._places, self._sizes, are_local = np.array([*probes, (END, 0, 1, False)], np.int64).T
        self.probes = np.zeros(times.size, Probe)
        self.probes["event"], self.probes["is_local"] = times, are_local
        for size in np.unique(self._sizes):
            self.probes["code"][self._sizes == size] = code_of(f"u{size}")
        self.probes["start"] = offset_of(self._places) * are_local
        self.trace = Trace(mode=mode, block=block, probe=self.probes.ctypes.data)

    @property
    def events(self) -> np.ndarray:
        return self._events[: self.trace.length]

    def grow(self) -> None:
        if self._events.size >= MAX_EVENTS:
            raise MemoryError(f"the trace of this run has more than {MAX_EVENTS:,} events; explain a smaller input")
        self._events.resize(min(MAX_EVENTS, self._events.size * 5 // 4 + 4096), refcheck=False)
        self.trace.events, self.trace.capacity = self._events.ctypes.data, self._events.size  # type: ignore[assignment]

    def around_launch(
        self, kernel: Launchable, blocks: int, arguments: Sequence[object], run: Callable[[], bool]
    ) -> bool:
        """`run` runs the blocks, and returns whether all reached their end."""
        __tracebackhide__ = True
        return run()

    def begin_block(self, state: State, kernel: Launchable) -> None:
        state.trace, state.space = self.trace.address, len(self.spaces)  # type: ignore[assignment]
        memories = tuple((it.base - state.local, it.capacity) for it in state.memories)  # type: ignore[attr-defined]
        self.spaces.append(Block(state.id, memories, kernel))

    def add(self, allocation: Allocation) -> None:
        region, space = allocation.tensor._region, len(self.spaces)
        self.spaces.append(allocation)
        region.space, offsets = space, self._places - place_in(space, 0)
        probed = (offsets >= 0) & (offsets + self._sizes <= region.size) & (self.probes["is_local"] == 0)
        self.probes["start"][probed] = region.base + offsets[probed]
        if self.trace.mode == WRITERS and (region.role in (INOUT, OUTPUT) or space in self._watched):
            self.writers[space] = np.zeros((allocation.tensor._array.size, 2), np.int32)
            region.writers = self.writers[space].ctypes.data

    def read(self, tensor: GlobalTensor, array: np.ndarray, start: int, is_copy: bool) -> None:
        place = place_in(tensor._region.space, start * array.itemsize)
        self.readbacks.append(Readback(array, place, self.trace.length if is_copy else END))
        self.take_probes()

    def take_probes(self) -> None:
        """Those that are due between launches, which are all of global memory."""
        take_probes.call(self.trace.address, 0)
