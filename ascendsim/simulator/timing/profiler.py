"""The host's side of a profile: it owns the tallies, and sets them up for each launch and each block."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...chips import MAX_UB_BYTES, Chip
from ...results import CoreLoad
from ..jit.bitmaps import bitmap_size
from ..state.cores import State
from ..state.dialects import Dialect
from ..state.regions import Region
from ..state.sites import site_at
from ..target.cores import VECTOR_CORES_PER_AI_CORE, Mix
from ..target.memories import BLOCK, MEMORIES
from ..target.pipes import PIPES, S
from ..target.rates import RATES, Rates, RepeatCycles
from . import clocks
from .tallies import (
    MAX_LINES,
    MAX_SPANS,
    NARROW,
    SAMPLED_COPIES,
    WAIT_BITS,
    WIDE,
    Allocation,
    CoreTally,
    Costs,
    Line,
    Sample,
    Span,
    Tallies,
    TimedBlock,
    Visit,
)

NANOSECOND, MICROSECOND = 1000, 1_000_000  # in the tallies' unit
SET_FLAG, REMOVABLE_WAITS = "setflag", ("waitflag", "pipebarrier")
_ONE_CYCLE = RepeatCycles(1, 1)
_dtype: Callable[[Any], np.dtype[Any]] = functools.cache(np.dtype)  # NumPy is slow to read a record


def plain_name(instruction: str) -> str:
    """The same for an instruction in Python and in C++."""
    return instruction.replace("_", "").lower()


def _costs(rates: Rates) -> Costs:
    def time(rate: Any) -> int:
        return round(rate.value * NANOSECOND)

    return Costs(
        cycle=round(NANOSECOND / rates.clock_ghz.value),
        load_latency=time(rates.load_latency_ns),
        store_latency=time(rates.store_latency_ns),
        copy_gap=time(rates.copy_gap_ns),
        startup_cycles=int(rates.vector_startup_cycles.value),
        two_source_cycles=int(rates.two_source_cycles.value),
        read_banks=int(rates.read_banks.value),
        write_banks=int(rates.write_banks.value),
        scalar_access=time(rates.scalar_access_ns),
        next_block=time(rates.next_block_ns),
        line_shift=int(rates.l2_line_bytes.value).bit_length() - 1,
    )


class LaunchTime(NamedTuple):
    slowest_core: int
    memory: int  # that all its traffic takes at the full bandwidth


@dataclass
class TensorTally:
    """An allocation, over all launches."""

    name: str
    region: Region  # kept, so that its address stays its own
    launches: int = 0
    bytes_read: int = 0
    bytes_reread: int = 0
    bytes_written: int = 0
    bytes_bypassed: int = 0
    reader: int = 0


@dataclass
class _Launch:
    room: tuple[int, int]  # the blocks that fit the chip at once, and the cores of each
    cores: np.ndarray
    allocations: np.ndarray
    tensors: Sequence[tuple[str, Region]]
    kept: list[np.ndarray] = field(default_factory=list)  # that the tallies point into
    blocks: dict[int, TimedBlock] = field(default_factory=dict)  # by the address of their State

    @functools.cached_property
    def first_core(self) -> int:
        return self.cores.ctypes.data

    def zeros(self, count: int, dtype: Any) -> int:
        self.kept.append(np.zeros(count, _dtype(dtype)))
        return self.kept[-1].ctypes.data


class Profiler:
    """`loads` are what each core moved in the run itself. The timeline is of the core `drawn`."""

    def __init__(self, chip: Chip, loads: Sequence[CoreLoad], drawn: int) -> None:
        self.chip, self.loads, self.drawn = chip, loads, drawn
        self.rates, self.dialect = next(iter(RATES.values())), Dialect()
        self.launches: list[LaunchTime] = []
        self.tensors: dict[int, TensorTally] = {}
        self.capacities = np.zeros(MEMORIES, np.int64)
        self.has_program = False  # whether some kernel leaves its instructions to a compiler
        self.most_blocks, self.block_size = 0, 1  # that fit the chip at once, and the cores of each
        cores = chip.cores + chip.cores // VECTOR_CORES_PER_AI_CORE + VECTOR_CORES_PER_AI_CORE
        self.blocks_run = 0
        self.blocks, self.work = np.zeros((2, cores), np.int64)
        self.busy = np.zeros((cores, PIPES), np.int64)
        self.lines, self.spans = np.zeros(MAX_LINES, _dtype(Line)), np.zeros(MAX_SPANS, _dtype(Span))
        self.lines["pipe"][:PIPES] = self.lines["source"][:PIPES] = self.lines["parent"][:PIPES] = range(PIPES)
        self.local_written = np.zeros((MEMORIES, bitmap_size(MAX_UB_BYTES // BLOCK * 2)), np.uint8)
        self.tallies = Tallies(
            lines=self.lines.ctypes.data,
            line_count=PIPES,
            tiers=1,
            spans=self.spans.ctypes.data,
            local_written=self.local_written.ctypes.data,
            local_stride=self.local_written.strides[0],
        )
        self._removable_waits = 0
        self._launch: _Launch | None = None
        self.tallies.host = id(self)

    def __call__(self, address: int) -> None:
        """Describe a new line to compiled code."""
        line = Line.from_address(address)
        site = site_at(line.site)
        name = plain_name(site.instruction) if site else ""
        line.narrow_cycles, line.wide_cycles, line.follows_output = self.rates.repeat_cycles.get(name, _ONE_CYCLE)
        if name in REMOVABLE_WAITS:
            # Where waits have to share a bit, all are kept if one is needed.
            line.tier, line.bit = WIDE if line.pipe == S else NARROW, 1 << self._removable_waits % WAIT_BITS
            self._removable_waits += 1
            self.tallies.tiers = max(self.tallies.tiers, line.tier + 1)
            self.tallies.wide |= line.bit if line.tier == WIDE else 0

    def _share_out(self, count: int) -> np.ndarray:
        """Each core's part of the bandwidth and of the L2: an equal one, or more for a core that moves more."""
        cores = np.zeros(count, _dtype(CoreTally))
        moved = np.zeros(cores.size)
        moved[: len(self.loads)] = [it.bytes_read + it.bytes_written for it in self.loads[: cores.size]]
        shares = np.maximum(moved / max(moved.sum(), 1), 1 / cores.size)
        cores["memory_rate"] = shares * self.rates.memory_bytes_per_ns.value * (MICROSECOND // NANOSECOND)
        cores["slots"] = shares * (self.rates.l2_bytes.value // self.rates.l2_line_bytes.value)
        cores["first_slot"] = cores["slots"].cumsum() - cores["slots"]
        return cores

    def begin_launch(
        self, architecture: int, dialect: Dialect, mix: Mix, blocks: int, tensors: Sequence[tuple[str, Region]]
    ) -> None:
        """The L2 starts empty."""
        tallies, self.rates, self.dialect = self.tallies, RATES[architecture], dialect
        at_once = mix.blocks_at_once(self.chip)
        cores = self._share_out(min(blocks, at_once) * mix.size)
        self._launch = launch = _Launch((at_once, mix.size), cores, np.zeros(len(tensors), _dtype(Allocation)), tensors)
        tallies.costs, tallies.traffic, tallies.arrivals[:] = _costs(self.rates), 0, [0, 0]
        for number, (_, region) in enumerate(tensors):
            region.space, allocation = number, launch.allocations[number]
            allocation["base"], allocation["size"] = region.base, region.size
            for bitmap in ("read", "written"):
                allocation[bitmap] = launch.zeros(bitmap_size(region.size // BLOCK + 1), np.uint8)
            allocation["cached"] = launch.zeros((region.size >> tallies.costs.line_shift) + 1, np.int32)
        tallies.allocations, tallies.allocation_count = launch.allocations.ctypes.data, len(tensors)  # type: ignore[assignment]
        tallies.l2_slots = launch.zeros(launch.cores["slots"].sum(), np.int64)
        tallies.samples = launch.zeros(SAMPLED_COPIES, Sample)  # type: ignore[assignment]

    def begin_block(self, state: State) -> int:
        """Returns the address of its TimedBlock."""
        launch = self._launch
        assert launch
        if not (block := launch.blocks.get(state.address)):
            block = launch.blocks[state.address] = TimedBlock.from_address(launch.zeros(1, TimedBlock))
            block.tallies, block.visits = self.tallies.address, launch.zeros(len(launch.tensors), Visit)  # type: ignore[assignment]
            rate = self.rates.cube_core_bytes_per_ns if state.is_cube else self.rates.core_bytes_per_ns
            block.core_rate = round(rate.value * (MICROSECOND // NANOSECOND))
            self.capacities = np.maximum(self.capacities, [it.capacity for it in state.memories])  # type: ignore[attr-defined]
            self.has_program |= not state.has_pipes
        number = state.id % launch.cores.size
        clocks.start.call(block.address, launch.first_core, number, number == self.drawn)
        return block.address

    def end_launch(self) -> None:
        """One that starts again on another kind of core has begun twice, and ends once."""
        launch, self._launch = self._launch, None
        assert launch
        for block in launch.blocks.values():
            clocks.finish.call(block.address)
        cores = launch.cores
        self.most_blocks, self.block_size = max((self.most_blocks, self.block_size), launch.room, key=math.prod)
        _, block_size = launch.room
        self.blocks_run += int(cores["blocks"].sum()) // block_size
        for total, name in ((self.blocks, "blocks"), (self.work, "work"), (self.busy, "busy")):
            total[: cores.size] += cores[name]
        memory = round(self.tallies.traffic / self.rates.memory_bytes_per_ns.value * NANOSECOND)
        self.launches.append(LaunchTime(int(cores["time"].max()), memory))
        self.tallies.origin += max(self.launches[-1])
        self.tallies.allocation_count = 0
        for (name, region), allocation in zip(launch.tensors, launch.allocations, strict=True):
            if allocation["bytes_read"] or allocation["bytes_written"]:
                tally = self.tensors.setdefault(region.address, TensorTally(name, region))
                tally.launches, tally.reader = tally.launches + 1, int(allocation["reader"])
                tally.bytes_read += int(allocation["bytes_read"])
                tally.bytes_reread += int(allocation["blocks_reread"]) * BLOCK
                tally.bytes_written += int(allocation["bytes_written"])
                tally.bytes_bypassed += int(allocation["bytes_bypassed"])
