"""The events of a profile's replay. Only the access layer calls these."""

from ..checks.hazards import check_read, check_write
from ..checks.order import pair_of
from ..jit.elements import size_of
from ..jit.memory import below, count_ones, shift_down
from ..jit.routine import inlined, routine
from ..state.cores import State
from ..state.logs import READ
from ..state.loops import ONLY_SCALAR, form_of, has_second_tensor, source_of, target_of
from ..state.regions import Region, is_local
from ..target.memories import BLOCK, REPEAT, UB
from ..target.pipes import ALL, EVENT_IDS, PIPES, S
from .banks import sample_operand, sample_strided_store
from .clocks import occupy, settle
from .lines import join_lines, line_of, number_of
from .tallies import FIRST_SOURCE, SECOND_SOURCE, TARGET, Line, TimedBlock, TimedSignal, timed_block_at
from .traffic import count_blocks, is_known, note_bytes, note_row, visit_of
from .waits import POSSIBLE, await_pipe, await_signal, follow, follow_local, known_stamp, rely_on_all, take_signal

_MASK_BITS = 64


@inlined
def _block_of(core: State) -> TimedBlock:
    return timed_block_at(core.trace.timed_block)


@inlined
def _begin_work(core: State, block: TimedBlock, stamp: int) -> None:
    block.tallies.followed |= block.unfollowed
    block.pipes[core.pipe].last, block.unfollowed = stamp, 0
    follow(core, block, ALL, block.pipes[ALL].last, POSSIBLE)  # under ALL is the last wait for another core


@routine
def _begin_instruction(core: State, block: TimedBlock) -> None:
    settle(block)
    tallies, pending, own = block.tallies, block.pending, block.pipes[core.pipe]
    pending.stamp, pending.site = core.serial, core.site
    pending.line = line_of(tallies, core.site, core.pipe, core.pipe)
    for pipe in range(PIPES):
        if block.pipes[pipe].last > own.last:
            pair = pair_of(pipe, core.pipe)
            tallies.meetings[pair] += 1
            tallies.unordered[pair] += known_stamp(own.knows, pipe) < block.pipes[pipe].last
    _begin_work(core, block, core.serial)


@inlined
def _join_instruction(core: State, block: TimedBlock) -> None:
    if block.pending.stamp != core.serial or block.pending.line.pipe != core.pipe:
        _begin_instruction(core, block)


@inlined
def _order_local(core: State, block: TimedBlock, region: Region, address: int, length: int, writes: bool) -> None:
    if block.tallies.tiers > 1 or core.auto_sync:
        follow_local(core, block, region, address - core.local, address - core.local + length, writes)
    if writes:
        check_write(core, region, address, length)
        bitmap = block.tallies.local_written + region.memory * block.tallies.local_stride
        count_blocks(bitmap, address - region.floor, address - region.floor + length, True)
    else:
        check_read(core, region, address, length)


@inlined
def _add_bytes(line: Line, length: int, writes: bool) -> None:
    if writes:
        line.bytes_written += length
    else:
        line.bytes_read += length


@routine
def _note_scalar(core: State, block: TimedBlock, region: Region, address: int, length: int, writes: bool) -> None:
    settle(block)
    line = line_of(block.tallies, core.site, S, S)
    _begin_work(core, block, core.order.scalar_stamp)
    if is_local(region.memory):
        _order_local(core, block, region, address, length, writes)
    else:
        note_bytes(core, block, region, address - region.base, address - region.base + length, writes)
        _add_bytes(line, length, writes)
    occupy(block, line, block.tallies.costs.scalar_access, 0)


@routine
def note_access(core: State, region: Region, address: int, length: int, access: int) -> None:
    block, writes, local = _block_of(core), access != READ, is_local(region.memory)
    pending, start = block.pending, address - region.base
    if not core.has_pipes:
        if not local:
            _add_bytes(line_of(block.tallies, core.site, ALL, ALL), length, writes)
        return
    # What an instruction stages in the scratch space is in no memory of the chip.
    if not (below(address - core.local, core.segments.size) if local else is_known(block, region)) or length <= 0:
        return
    if core.pipe == S and not core.threads.count:
        _note_scalar(core, block, region, address, length, writes)
        return
    _join_instruction(core, block)
    pending.thread_accesses += core.threads.count != 0
    if local:
        _order_local(core, block, region, address, length, writes)
        pending.is_register_code |= core.site != pending.site  # whose loads and stores are one instruction
        pending.element_bytes = pending.element_bytes if pending.element_bytes else size_of(region.code)
        if writes:
            pending.local_written += length
            if pending.is_register_code and length == BLOCK:
                sample_strided_store(pending, address - region.floor, block.tallies.costs.write_banks)
        else:
            pending.local_read, pending.longest_read = pending.local_read + length, max(pending.longest_read, length)
        return
    note_bytes(core, block, region, start, start + length, writes)
    if core.threads.count:
        _add_bytes(line_of(block.tallies, core.site, core.pipe, core.pipe), length, writes)
        return
    note_row(block, region, start, start + length, writes)
    if writes:
        pending.bytes_written += length
    else:
        pending.bytes_read += length


@routine
def note_repeats(core: State, repeats: int, lanes: int) -> None:
    """An instruction runs that many repeats under the core's mask."""
    block, mask = _block_of(core), core.mask
    if repeats and core.has_pipes:
        _join_instruction(core, block)
        pending = block.pending
        if mask.is_counter:
            enabled, pending.first_lanes = mask.low, min(lanes, mask.low)
        else:
            high = mask.high if lanes > _MASK_BITS else 0
            pending.first_lanes = count_ones(mask.low & shift_down(-1, max(0, _MASK_BITS - lanes))) + count_ones(high)
            enabled = repeats * pending.first_lanes
        pending.element_bytes = REPEAT // lanes
        pending.repeats, pending.lane_bytes = pending.repeats + repeats, pending.lane_bytes + enabled * REPEAT // lanes


@routine
def note_lanes(core: State, loop: int, target: int, first: int, second: int, count: int) -> None:
    """An instruction computes that many lanes, from and to these addresses."""
    block, ub = _block_of(core), core.memories[UB]
    pending, costs = block.pending, block.tallies.costs
    if pending.stamp != core.serial:
        return
    size, source_size = size_of(target_of(loop)), size_of(source_of(loop))
    pending.element_bytes = max(size, source_size)
    pending.computed_bytes += count * pending.element_bytes
    lanes = min(
        count, (pending.first_lanes if pending.repeats else REPEAT // pending.element_bytes) - pending.sampled_lanes
    )
    if lanes > 0 and below(target - ub.base, ub.capacity) and below(first - ub.base, ub.capacity):
        is_whole = not pending.repeats or pending.sampled_lanes + lanes == pending.first_lanes
        pending.sampled_lanes = REPEAT if is_whole else pending.sampled_lanes + lanes
        sample_operand(pending, TARGET, target - ub.base, lanes * size, costs.write_banks)
        if form_of(loop) != ONLY_SCALAR:
            sample_operand(pending, FIRST_SOURCE, first - ub.base, lanes * source_size, costs.read_banks)
        if has_second_tensor(loop) and second != first and below(second - ub.base, ub.capacity):
            sample_operand(pending, SECOND_SOURCE, second - ub.base, lanes * source_size, costs.read_banks)


@routine
def note_buffer(core: State, region: Region) -> None:
    reserved = _block_of(core).tallies.reserved
    reserved[region.memory] = max(reserved[region.memory], region.base + region.use.declared_size - region.floor)


@routine
def note_hint(core: State, region: Region, ways: int, bypasses: bool) -> None:
    """Whether the block's reads of an allocation, its writes or both bypass the L2 from now on."""
    block = _block_of(core)
    if is_known(block, region):
        visit = visit_of(block, region)
        visit.bypasses = visit.bypasses | ways if bypasses else visit.bypasses & ~ways


@inlined
def _flag(block: TimedBlock, source: int, target: int, event: int) -> TimedSignal:
    return block.flags[EVENT_IDS * pair_of(source, target) + event]


@routine
def note_set(core: State, source: int, target: int, event: int) -> None:
    block = _block_of(core)
    settle(block)
    flag = _flag(block, source, target, event)
    take_signal(block, source, flag)
    flag.line = number_of(block.tallies, line_of(block.tallies, core.site, target, source))


@routine
def note_wait(core: State, source: int, target: int, event: int) -> None:
    block = _block_of(core)
    settle(block)
    tallies, flag = block.tallies, _flag(block, source, target, event)
    line = line_of(tallies, core.site, target, source)
    if tallies.lines[flag.line].parent != line.parent:
        join_lines(tallies, flag.line, number_of(tallies, line))
    await_signal(block, target, flag, line)


@routine
def note_barrier(core: State, waiter: int, pipe: int) -> None:
    """`waiter` waits for all that `pipe` has been given or, with ALL, for every pipe."""
    block = _block_of(core)
    settle(block)
    line = line_of(block.tallies, core.site, waiter, pipe)
    block.unfollowed |= line.bit
    for drained in range(0 if pipe == ALL else pipe, PIPES if pipe == ALL else pipe + 1):
        if drained != ALL and (block.pipes[drained].last or block.tallies.signals_cores):
            await_pipe(block, waiter, drained, line)


@routine
def note_signal_to_cores(core: State, pipe: int) -> None:
    """Another core may rely on all that this pipe has waited for."""
    block = _block_of(core)
    block.tallies.signals_cores = 1
    for earlier in range(PIPES):
        rely_on_all(block, earlier, pipe)


@routine
def note_arrival(core: State) -> None:
    """At a barrier between all cores. No core can be two barriers ahead of another."""
    block, parity = _block_of(core), core.launch.epoch & 1
    block.tallies.arrivals[parity] = max(block.tallies.arrivals[parity], block.pipes[S].free)


@routine
def note_departure(core: State, waiter: int, is_barrier: bool) -> None:
    """From a barrier between cores, or from a wait for another core's flag, whose time is not known."""
    block = _block_of(core)
    settle(block)
    line = line_of(block.tallies, core.site, waiter, ALL)
    block.pipes[ALL].last = core.serial
    take_signal(block, ALL, block.passing)
    if is_barrier:
        block.passing.time = block.tallies.arrivals[core.launch.epoch - 1 & 1]
    else:
        block.tallies.signals_cores = 1
    await_signal(block, waiter, block.passing, line)
