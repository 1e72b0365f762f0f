"""How long an instruction holds its pipe. It starts when that is free and its waits are over."""

from ..jit.memory import leading_zeros
from ..jit.records import clear
from ..jit.routine import inlined, routine
from ..target.memories import REPEAT
from ..target.pipes import PIPES, S, V
from .banks import bank_cycles, least_cycles
from .lines import draw
from .tallies import CoreTally, Line, TimedBlock
from .traffic import end_row

_MICROSECOND = 1_000_000
_NARROW_BYTES = 2
_THREADS_PER_CYCLE = 8  # nominal: it draws a SIMT call on the timeline, and no estimate rests on it


@inlined
def occupy(block: TimedBlock, line: Line, duration: int, latency: int) -> None:
    clock = block.pipes[line.pipe]
    start = max(clock.free, block.pipes[S].free)
    clock.free, clock.done = start + duration, max(clock.done, start + duration + latency)
    line.instructions, line.busy = line.instructions + 1, line.busy + duration
    block.core.busy[line.pipe] += duration
    block.core.work += duration
    if block.is_drawn:
        draw(block, line, start, start + duration, False)


@inlined
def _time_copy(block: TimedBlock) -> None:
    """The next copy does not wait out this one's latency, but a flag does."""
    pending, tallies, costs, line = block.pending, block.tallies, block.tallies.costs, block.pending.line
    length = pending.bytes_read + pending.bytes_written
    end_row(block)
    line.copies += 1
    line.sampled_bytes += pending.is_sampled * length
    line.lockstep_bytes += pending.is_lockstep * length
    tallies.copy_sizes[63 - leading_zeros(length)] += 1
    tallies.traffic += pending.traffic
    alone = max(costs.copy_gap, length * _MICROSECOND // block.core_rate)
    duration = max(alone, pending.traffic * _MICROSECOND // block.core.memory_rate)
    occupy(block, line, duration, costs.load_latency if pending.bytes_read else costs.store_latency)
    block.core.work -= duration - alone


@inlined
def _time_vector(block: TimedBlock) -> None:
    pending, costs, line = block.pending, block.tallies.costs, block.pending.line
    repeats, lane_bytes = pending.repeats, pending.lane_bytes
    if repeats == 0:
        read = pending.local_read if pending.is_register_code else 0 if line.follows_output else pending.longest_read
        lane_bytes = max(read, pending.local_written, pending.computed_bytes)
        repeats = (lane_bytes + REPEAT - 1) // REPEAT
    rate = line.narrow_cycles if pending.element_bytes <= _NARROW_BYTES else line.wide_cycles
    rate = max(rate, least_cycles(pending, costs))
    slowed = max(rate, bank_cycles(pending))
    cycles = costs.startup_cycles + repeats * slowed
    line.repeats, line.lane_bytes, line.cycles = (
        line.repeats + repeats,
        line.lane_bytes + lane_bytes,
        line.cycles + cycles,
    )
    line.conflict_cycles += repeats * (slowed - rate)
    line.register_repeats += repeats * pending.is_register_code
    occupy(block, line, cycles * costs.cycle, 0)


@routine
def time_pending(block: TimedBlock) -> None:
    pending, costs, line = block.pending, block.tallies.costs, block.pending.line
    line.bytes_read, line.bytes_written = (
        line.bytes_read + pending.bytes_read,
        line.bytes_written + pending.bytes_written,
    )
    if pending.thread_accesses:
        line.thread_accesses += pending.thread_accesses
        occupy(block, line, (costs.startup_cycles + pending.thread_accesses // _THREADS_PER_CYCLE) * costs.cycle, 0)
    elif pending.bytes_read or pending.bytes_written:
        _time_copy(block)
    elif line.pipe == V:
        _time_vector(block)
    else:  # nominal too: a repeat's bytes in each cycle
        length = max(pending.local_read, pending.local_written)
        occupy(block, line, (costs.startup_cycles + length // REPEAT) * costs.cycle, 0)
    clear(pending)


@inlined
def settle(block: TimedBlock) -> None:
    if block.pending.stamp:
        time_pending(block)


@routine
def finish(block: TimedBlock) -> None:
    """Move the core's time on to the end of its block."""
    settle(block)
    for pipe in range(PIPES):
        block.core.time = max(block.core.time, block.pipes[pipe].done, block.pipes[pipe].free)


@routine
def start(block: TimedBlock, cores: CoreTally, number: int, is_drawn: int) -> None:
    """Begin a block on the core of that number, after ending the one that the record has held."""
    if block.number:
        finish(block)
    core = block.core = cores[number]
    block.core_number, block.is_drawn = number, is_drawn != 0 and not block.tallies.is_capped
    core.time += block.tallies.costs.next_block if core.blocks else 0
    core.blocks, block.number, block.copies, block.unfollowed = core.blocks + 1, block.number + 1, 0, 0
    for pipe in range(PIPES):
        clear(block.pipes[pipe])
    block.pipes[S].free = core.time
