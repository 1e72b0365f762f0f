"""The host memory of a simulated core. Arenas are pooled, because touching fresh pages costs more than a small run."""

import ctypes
import functools
import mmap
from collections import defaultdict

from ...arrays import MAP_NORESERVE
from ..checks.shadows import PAGE_SHIFT
from ..jit.bitmaps import bitmap_size
from ..state.batches import MOST_BATCHED_REGIONS, NOTES_FOR_A_REGION, NOTES_IN_A_BATCH, Note, Run
from ..state.buffers import BUFFER_RECORDS, PLACED_RECORDS, PLACED_SLOTS, QueueState
from ..state.cores import State
from ..state.regions import Region
from ..state.segments import Segment
from ..state.sites import intern
from ..target.memories import BLOCK, UB

_SIZE_STEP = 1 << 18
_POOLED_BYTES = 24 << 20  # of local memory, for each size
_STAGGER = 320  # each part starts this much further into its page, so that they do not fight for the same cache sets
_POOLS: defaultdict[tuple[int, bool], list["Arena"]] = defaultdict(list)


class Arena:
    """A core's state, its local memories, and the space that instructions and checks work in.

    Each part has room for the most that it can need. Pages that are never touched cost nothing.
    """

    def __init__(self, size: int, has_pipes: bool) -> None:
        self._kind = size, has_pipes
        self._scratch_size = 2 * size + mmap.PAGESIZE
        shadowed = size + _STAGGER + self._scratch_size
        parts = {
            "local": shadowed,
            "shadows.clean": bitmap_size(shadowed),
            "shadows.marked_pages": bitmap_size(shadowed >> PAGE_SHIFT),
            **{f"shadows.{name}": shadowed for name in ("marks", "good_bits", "lane_marks", "other_marks")},
            "batches.notes": MOST_BATCHED_REGIONS * NOTES_FOR_A_REGION * ctypes.sizeof(Note),
            "batches.runs": NOTES_IN_A_BATCH * ctypes.sizeof(Run),
            "buffers.records": BUFFER_RECORDS * ctypes.sizeof(Region),
            "buffers.queues": BUFFER_RECORDS * ctypes.sizeof(QueueState),
            "buffers.placed": PLACED_RECORDS * ctypes.sizeof(Region),
            "buffers.placed_slots": PLACED_SLOTS * ctypes.sizeof(ctypes.c_uint16),
        }
        if has_pipes:
            parts |= {
                "segments.starts": bitmap_size(size),
                "segments.numbers": (size + 1) * ctypes.sizeof(ctypes.c_int32),
                "segments.records": (size + 1) * ctypes.sizeof(Segment),
                "segments.tables": 4 * size,
                "in_flight.data": 4 * size,
            }
        padded = [
            (length // mmap.PAGESIZE + 1) * mmap.PAGESIZE + _STAGGER
            for length in (ctypes.sizeof(State), *parts.values())
        ]
        # Reserved pages would add up over the pools, until Linux refused to fork.
        self._memory = mmap.mmap(-1, sum(padded), mmap.MAP_PRIVATE | MAP_NORESERVE)
        state = self.state = State.from_buffer(self._memory)
        address = state.address
        for path, previous in zip(parts, padded, strict=False):
            address += previous
            owner, _, field = path.rpartition(".")
            setattr(getattr(state, owner) if owner else state, field, address)
        state.segments.tables_size = state.in_flight.data_size = parts.get("in_flight.data", 0)
        state.scratch = state.local + size + _STAGGER
        self._cover(state.staging, state.scratch, self._scratch_size)
        state.staging.label = intern("the bytes in flight")
        self._capacities: tuple[int, ...] = ()

    def _cover(self, region: Region, start: int, length: int) -> None:
        state, shadow = self.state, region.shadow
        region.base, region.size, region.memory = start, length, UB
        region.floor, region.ceiling = start, start + length
        shadow.start, shadow.clean, shadow.marks = state.local, state.shadows.clean, state.shadows.marks
        shadow.clean_end, shadow.is_shared = start, 1

    def _divide(self, capacities: tuple[int, ...]) -> None:
        state, end = self.state, self.state.local
        for memory, capacity in zip(state.memories, capacities, strict=True):
            memory.base, memory.capacity = end, capacity
            end += _whole_blocks(capacity)
        self._cover(state.all_local, state.local, end - state.local)
        state.all_local.label, state.capacity, self._capacities = intern("the UB"), capacities[UB], capacities

    @staticmethod
    def take(capacities: tuple[int, ...], has_pipes: bool) -> "Arena":
        """For local memories of these sizes."""
        size = _size_for(capacities)
        try:
            arena = _POOLS[size, has_pipes].pop()
        except IndexError:
            arena = Arena(size, has_pipes)
        if arena._capacities != capacities:
            arena._divide(capacities)
        return arena

    def give_back(self) -> None:
        """Only after a launch that ended in order: an exception can leave its records half changed."""
        size, _ = self._kind
        if len(_POOLS[self._kind]) * size < _POOLED_BYTES:
            _POOLS[self._kind].append(self)


@functools.lru_cache
def _size_for(capacities: tuple[int, ...]) -> int:
    return max(1, -(-sum(map(_whole_blocks, capacities)) // _SIZE_STEP)) * _SIZE_STEP


def _whole_blocks(length: int) -> int:
    return -(-length // BLOCK) * BLOCK
