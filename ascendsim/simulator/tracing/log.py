"""Questions about a trace's events: who last wrote some bytes, and what a place is called."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from ...explanations import Element
from ..access.trace import RESERVED, WAS_READ, WRITTEN, offset_of, space_of
from ..runtime.recorder import Allocation, Block, Recorder
from ..state.sites import label_name

_MOST_RANGES = 4


class Event(NamedTuple):
    """A `TraceEvent`, with its own number."""

    number: int
    kind: int
    loop: int
    space: int
    tile: int
    thread: int
    lag: int
    site: int
    target: int
    length: int
    first: int
    second: int


class _Writes(NamedTuple):
    """Writes that are shorter than `reach` bytes, in order of their starts."""

    reach: int
    starts: np.ndarray
    ends: np.ndarray
    numbers: np.ndarray


class Log:
    def __init__(self, recorder: Recorder) -> None:
        self._spaces, self._events = recorder.spaces, recorder.events
        kinds = self._events["kind"]
        # Among writes of about one length, those that reach a place start in a short stretch before it.
        numbers = np.flatnonzero(kinds <= WRITTEN)
        starts, lengths = self._events["target"][numbers], self._events["length"][numbers]
        classes = (np.frexp(lengths)[1] + 1) // 2
        self._writes = []
        for size in np.unique(classes[lengths > 0]).tolist():
            chosen = np.flatnonzero(classes == size)
            chosen = chosen[starts[chosen].argsort(kind="stable")]
            self._writes.append(_Writes(4**size, starts[chosen], starts[chosen] + lengths[chosen], numbers[chosen]))
        self._histories: dict[tuple[int, int], np.ndarray] = {}
        self._buffers: dict[int, list[Event]] = {}
        for number in np.flatnonzero(kinds == RESERVED).tolist():
            self._buffers.setdefault(self[number].space, []).append(self[number])

    def __len__(self) -> int:
        return self._events.size

    def __getitem__(self, number: int) -> Event:
        return Event(number, *self._events.item(number))

    def between(self, first: int, end: int) -> np.ndarray:
        return self._events[first:end]

    def last_write(self, place: int, size: int, time: int) -> Event | None:
        """The last event before `time` that wrote any of these bytes."""
        if (place, size) not in self._histories:
            found = [np.empty(0, np.int64)]
            for reach, starts, ends, numbers in self._writes:
                low, high = starts.searchsorted((place - reach, place + size))
                if low < high:
                    found.append(numbers[low:high][ends[low:high] > place])
            self._histories[place, size] = np.sort(np.concatenate(found))
        history = self._histories[place, size]
        earlier = bisect_left(history, time)
        return self[int(history[earlier - 1])] if earlier else None

    def allocation(self, place: int) -> Allocation | None:
        space = self._spaces[space_of(place)]
        return space if isinstance(space, Allocation) else None

    def block(self, event: Event) -> Block:
        block = self._spaces[event.space]
        assert isinstance(block, Block)
        return block

    def element(self, place: int, size: int, time: int) -> Element | None:
        """Memory counts in elements of `size` bytes. The scratch space has no name."""
        if allocation := self.allocation(place):
            array, position = allocation.tensor._array, offset_of(place) // size
            index = np.unravel_index(position, array.shape) if array.itemsize == size else (position,)
            return Element(allocation.tensor.name, tuple(map(int, index)))
        for buffer in reversed(self._buffers.get(space_of(place), ())):
            if buffer.number <= time and 0 <= place - buffer.target < buffer.length:
                return Element(label_name(buffer.first), ((place - buffer.target) // size,))
        return None

    def reads_beside(self, write: Event) -> str:
        """What the instruction of a bare write read, as text."""
        ranges: list[str] = []
        first = write.number - write.lag
        for number in range(first, len(self)):
            event = self[number]
            if event.kind not in (WAS_READ, WRITTEN) or number - event.lag != first or len(ranges) == _MOST_RANGES:
                break
            start = self.element(event.target, 1, number)
            if event.kind == WAS_READ and start:
                ranges.append(f"bytes {start.at[-1]} to {start.at[-1] + event.length - 1} of {start.tensor}")
        return " and ".join(dict.fromkeys(ranges))
