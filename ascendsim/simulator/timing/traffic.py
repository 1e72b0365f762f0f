"""Accesses to global memory: their rows, what they cost beyond the L2, and the earlier ones that they must follow.

Each core has a part of the L2 to itself, which evicts by the clock rule: about the least recently used line. A slot
holds the address of its line's entry in `Allocation.cached`, with two flags in the low bits.
"""

from ..jit.elements import element, set_element, size_of
from ..jit.memory import below, count_ones, set_word, shift_down, word_at
from ..jit.records import clear
from ..jit.routine import inlined, routine
from ..state.cores import State
from ..state.regions import INPUT, Region
from ..target.dtypes import INT32
from ..target.memories import BLOCK
from ..target.pipes import PIPES
from .lines import number_of
from .tallies import SAMPLED_COPIES, Allocation, Extent, TimedBlock, Visit
from .waits import POSSIBLE, follow

BYPASS_READS, BYPASS_WRITES = 1, 2
_DIRTY, _USED = 1, 2
_FLAGS = _DIRTY | _USED
_WORD_BITS = 64


@inlined
def count_blocks(bitmap: int, start: int, end: int, sets: bool) -> int:
    """How many of the blocks that these bytes touch have their bit set. With `sets`, all have afterwards."""
    first, last, count = start // BLOCK, (end - 1) // BLOCK, 0
    for word in range(first // _WORD_BITS, last // _WORD_BITS + 1):
        low, high = max(first - word * _WORD_BITS, 0), min(last - word * _WORD_BITS, _WORD_BITS - 1)
        bits = -1 << low & shift_down(-1, _WORD_BITS - 1 - high)
        count += count_ones(word_at(bitmap, word) & bits)
        if sets:
            set_word(bitmap, word, word_at(bitmap, word) | bits)
    return count


@inlined
def is_known(block: TimedBlock, region: Region) -> bool:
    tallies = block.tallies
    return below(region.space, tallies.allocation_count) and tallies.allocations[region.space].base == region.base


@inlined
def visit_of(block: TimedBlock, region: Region) -> Visit:
    visit = block.visits[region.space]
    if visit.block != block.number:
        clear(visit)
        visit.block = block.number
    return visit


@routine
def end_row(block: TimedBlock) -> None:
    pending, shift = block.pending, block.tallies.costs.line_shift
    start, end, line = pending.row_start, pending.row_end, pending.line
    if start < end:
        needed = ((end - start - 1) >> shift) + 1
        line.rows, line.cache_lines = line.rows + 1, line.cache_lines + needed
        line.straddling_rows += ((end - 1) >> shift) - (start >> shift) + 1 > needed
        line.off_block_rows += start % BLOCK != 0


@routine
def _through_l2(block: TimedBlock, allocation: Allocation, start: int, end: int, writes: bool) -> int:
    """Returns the bytes that pass between the L2 and memory. A write fetches nothing, and costs when it is evicted."""
    tallies, core, shift, moved = block.tallies, block.core, block.tallies.costs.line_shift, 0
    slots, dirty = tallies.l2_slots, _DIRTY if writes else 0
    for line in range(start >> shift, ((end - 1) >> shift) + 1):
        entry, slot = allocation.cached + line * size_of(INT32), element(INT32, allocation.cached, line)
        if word_at(slots, slot) & ~_FLAGS == entry:
            if below(slot - core.first_slot, core.slots):
                set_word(slots, slot, word_at(slots, slot) | dirty | _USED)
                continue
            tallies.shared_traffic += 0 if writes else 1 << shift
        while True:
            slot, core.hand = core.first_slot + core.hand, core.hand + 1 if core.hand + 1 < core.slots else 0
            if not word_at(slots, slot) & _USED:
                break
            set_word(slots, slot, word_at(slots, slot) & ~_USED)
        moved += (word_at(slots, slot) & _DIRTY) + (0 if writes else 1)
        set_word(slots, slot, entry | dirty | _USED)
        set_element(INT32, allocation.cached, line, slot)
    return moved << shift


@inlined
def _follow_extent(
    core: State, block: TimedBlock, pipe: int, extent: Extent, bitmap: int, start: int, end: int
) -> None:
    low, high = max(start, extent.low), min(end, extent.high)
    if low < high and count_blocks(bitmap, low, high, False):
        follow(core, block, pipe, extent.stamp, POSSIBLE)


@routine
def _follow_global(core: State, block: TimedBlock, region: Region, start: int, end: int, writes: bool) -> None:
    """It errs towards keeping a wait: the access is taken to follow the last of any pipe that it may meet."""
    allocation, visit = block.tallies.allocations[region.space], visit_of(block, region)
    for pipe in range(PIPES if block.tallies.tiers > 1 else 0):
        if visit.pipes >> pipe & 1:
            _follow_extent(core, block, pipe, visit.writes[pipe], allocation.written, start, end)
            if writes:
                _follow_extent(core, block, pipe, visit.reads[pipe], allocation.read, start, end)
    own = visit.writes[core.pipe] if writes else visit.reads[core.pipe]
    own.low, own.high = min(own.low, start) if own.stamp else start, max(own.high, end)
    own.stamp, visit.pipes = block.pipes[core.pipe].last, visit.pipes | 1 << core.pipe


@routine
def note_bytes(core: State, block: TimedBlock, region: Region, start: int, end: int, writes: bool) -> None:
    """Of any access. `start` and `end` are offsets."""
    allocation = block.tallies.allocations[region.space]
    if region.role != INPUT and core.has_pipes:
        _follow_global(core, block, region, start, end, writes)
    if writes:
        allocation.bytes_written += end - start
        count_blocks(allocation.written, start, end, True)
    else:
        allocation.bytes_read += end - start
        allocation.blocks_reread += count_blocks(allocation.read, start, end, True)


@inlined
def _sample_address(block: TimedBlock, address: int) -> None:
    """Cores run the same code, so two whose copies of one number have one address read it at about one time."""
    pending = block.pending
    if block.copies < SAMPLED_COPIES:
        sample = block.tallies.samples[block.copies]
        pending.is_sampled = 1
        pending.is_lockstep = sample.start == address and sample.core != block.core_number
        sample.start, sample.core = address, block.core_number
    block.copies += 1


@routine
def note_row(block: TimedBlock, region: Region, start: int, end: int, writes: bool) -> None:
    """Of a copy."""
    pending, allocation = block.pending, block.tallies.allocations[region.space]
    if not (writes or pending.bytes_read):
        allocation.reader = number_of(block.tallies, pending.line)
        _sample_address(block, region.base + start)
    if start != pending.row_end:
        end_row(block)
        pending.row_start = start
    pending.row_end = end
    if visit_of(block, region).bypasses & (BYPASS_WRITES if writes else BYPASS_READS):
        allocation.bytes_bypassed += end - start
        pending.traffic += end - start
    else:
        pending.traffic += _through_l2(block, allocation, start, end, writes)
