"""Hazards between the pipes of one core, in its local memory, by address and by happens-before.

A write forgets what came before it: that was either ordered before it, or has been reported. Scalar reads are done once
issued, so they must wait for earlier writes, but nothing has to wait for them.
"""

from ...findings import Kind
from ..jit.elements import element
from ..jit.memory import byte_at, fill_bytes, likely, move_bytes, set_byte, trailing_zeros
from ..jit.records import clear, copy_record
from ..jit.routine import inlined, routine
from ..state.buffers import QueueState
from ..state.cores import State
from ..state.regions import FREE, Region
from ..state.segments import MAX_GATHERS, Gather, Segment
from ..target.dtypes import UINT32
from ..target.pipes import PIPE_NAMES, PIPES, S
from .order import auto_synced, await_pipe, in_order, precedes
from .peers import check_order, core_of
from .problems import Description, Event, problem, report
from .segments import absorb_next, cut, have_one_history, segment_from, start_of_segment, take_from_next
from .shadows import share_local_memory
from .undefined import overrun_cause

_OFFSET_BYTES = 4


def _describe_hazard(event: Event, earlier: int, later: int, earlier_writes: int, later_writes: int) -> Description:
    assert event.region
    first, second = PIPE_NAMES[earlier], PIPE_NAMES[later]
    wait = event.dialect.barrier(second) if earlier == later else event.dialect.wait(first, second)
    message = (
        f"{'write' if later_writes else 'read'} after {'write' if earlier_writes else 'read'}: "
        f"{event.instruction} on {second} {'writes' if later_writes else 'reads'} {event.element}, "
        f"which {event.other_instruction} on {first} may still be {'writing' if earlier_writes else 'reading'}; "
        f"add {wait} between them"
    )
    queue = event.region.use.queue and QueueState.from_address(event.region.use.queue)
    if queue and (queue.source, queue.target, earlier_writes, later_writes) == (earlier, later, True, False):
        message += f", or {event.dialect.name('enque')} and {event.dialect.name('deque')} the tensor there"
    if not 0 <= event.address - event.region.base < event.region.size:
        return Description(message, follows=overrun_cause(event.tensor))
    missing_wait = "wait", event.other, later
    return Description(message, causes=missing_wait, follows=missing_wait)


HAZARD = problem(Kind.PIPE_HAZARD, _describe_hazard)
USE_AFTER_FREE = problem(
    Kind.USE_AFTER_FREE,
    lambda event: Description(
        f"{event.instruction} uses {event.element} after {event.other_instruction}; free it after its last use",
        causes=("freed", event.other),
        follows=("freed", event.other),
    ),
)
USE_AFTER_RESET = problem(
    Kind.USE_AFTER_FREE,
    lambda event: Description(
        f"{event.instruction} uses {event.element}, but {event.other_instruction} gave that buffer up, and its bytes "
        "may be another's now; make the buffer again after it",
        causes=("freed", event.other),
        follows=("freed", event.other),
    ),
)


@routine
def _report_dead_buffer(core: State, region: Region, address: int) -> None:
    if region.use.retired_at:
        share_local_memory(core, region)
        report(core, USE_AFTER_RESET(other=region.use.retired_at), region, address)
    else:
        report(core, USE_AFTER_FREE(other=region.use.changed_at), region, address)


@inlined
def _require_alive(core: State, region: Region, address: int) -> None:
    if not likely(region.use.life != FREE and region.use.retired_at == 0):
        _report_dead_buffer(core, region, address)


@inlined
def _is_unfinished(core: State, pipe: int, stamp: int) -> bool:
    """Whether that access may overlap in time with the instruction that is being issued."""
    return stamp > core.order.clocks[core.pipe].seen[pipe] and not (
        pipe == core.pipe and (stamp == core.serial or in_order(core, pipe, pipe))
    )


@routine
def _conflict(
    core: State, region: Region, offset: int, pipe: int, site: int, wrote: bool, writes: bool, stamp: int
) -> int:
    """With an unfinished access. Returns its site. A write may be that of another core of the block."""
    if core_of(stamp) != core.id:
        check_order(core, region, core.local + offset, pipe, stamp, site, wrote, writes)
        return 0
    clock = core.order.clocks[core.pipe]
    if clock.remote and precedes(core, core.id, pipe, stamp, clock.remote):  # by way of another core
        clock.seen[pipe] = stamp
        return 0
    if auto_synced(core, pipe, core.pipe):
        await_pipe(core, core.pipe, pipe)
        return 0
    occurrence = HAZARD(earlier=pipe, later=core.pipe, earlier_writes=wrote, later_writes=writes, other=site)
    report(core, occurrence, region, core.local + offset)
    return site


@inlined
def _check_last_write(core: State, region: Region, segment: Segment, offset: int, writes: bool, reported: int) -> int:
    """`reported` is the last site that this access was reported against, and so is the result."""
    if _is_unfinished(core, segment.write_pipe, segment.write_stamp) and segment.write_site != reported:
        return _conflict(
            core, region, offset, segment.write_pipe, segment.write_site, True, writes, segment.write_stamp
        )
    return reported


@inlined
def _check_reads(core: State, region: Region, segment: Segment, offset: int, reported: int) -> int:
    pipes = segment.reading_pipes
    while pipes:
        pipe, pipes = trailing_zeros(pipes), pipes & pipes - 1
        stamp, site = segment.read_stamps[pipe], segment.read_sites[pipe]
        if stamp == core.serial:
            stamp, site = segment.displaced_stamp, segment.displaced_site
        if _is_unfinished(core, pipe, stamp) and site != reported:
            reported = _conflict(core, region, offset, pipe, site, False, True, stamp)
    return reported


@inlined
def _keep_read(segment: Segment, pipe: int, stamp: int, site: int) -> None:
    if segment.read_stamps[pipe] < stamp:
        segment.displaced_stamp, segment.displaced_site = segment.read_stamps[pipe], segment.read_sites[pipe]
        segment.read_stamps[pipe], segment.read_sites[pipe] = stamp, site
        segment.reading_pipes |= 1 << pipe


@inlined
def _may_meet_a_write(core: State) -> bool:
    found = False
    for pipe in range(PIPES):
        is_awaited = core.segments.write_stamps[pipe] <= core.order.clocks[core.pipe].seen[pipe]
        found |= not (is_awaited or in_order(core, pipe, core.pipe))
    return found


@routine
def check_read(core: State, region: Region, address: int, length: int) -> None:
    segments, start, reported = core.segments, address - core.local, 0
    end = start + length
    _require_alive(core, region, address)
    if core.pipe == S:
        offset = start_of_segment(segments, region, start) if _may_meet_a_write(core) else end
        while offset < end:
            segment = segment_from(segments, offset)
            reported, offset = (
                _check_last_write(core, region, segment, max(start, offset), False, reported),
                segment.end,
            )
        return
    cut(segments, region, start)
    cut(segments, region, end)
    segment = segment_from(segments, start)
    reported = _check_last_write(core, region, segment, start, False, reported)
    _keep_read(segment, core.pipe, core.serial, core.site)
    while segment.end < end:
        following = segment_from(segments, segment.end)
        reported = _check_last_write(core, region, following, segment.end, False, reported)
        _keep_read(following, core.pipe, core.serial, core.site)
        if have_one_history(segment, following):
            absorb_next(segments, segment)
        else:
            segment = following


@routine
def _spell_out(core: State, gather: Gather) -> None:
    """Put a gather's reads into the segments."""
    segments, is_read, start = core.segments, core.shadows.other_marks, gather.low
    fill_bytes(is_read + gather.low, 0, gather.high - gather.low)
    for lane in range(gather.count):
        for byte in range(gather.size):
            set_byte(is_read, gather.source + gather.scale * element(UINT32, gather.table, lane) + byte, 1)
    while start < gather.high:
        end = start
        while end < gather.high and byte_at(is_read, end):
            end += 1
        if start < end:
            cut(segments, core.all_local, start)
            cut(segments, core.all_local, end)
        while start < end:
            segment = segment_from(segments, start)
            if segment.read_stamps[gather.pipe] == core.serial and segment.displaced_stamp < gather.stamp:
                segment.displaced_stamp, segment.displaced_site = gather.stamp, gather.site
            elif segment.write_stamp <= gather.stamp:
                _keep_read(segment, gather.pipe, gather.stamp, gather.site)
            start = segment.end
        start = end + 1


@routine
def _spell_out_gathers(core: State) -> None:
    segments = core.segments
    for position in range(segments.gather_count):
        gather = segments.gathers[position]
        if gather.stamp > core.order.clocks[S].seen[gather.pipe]:
            _spell_out(core, gather)
    segments.gather_count = 0


@routine
def _meet_gathers(core: State, start: int, end: int) -> None:
    """Before a write. Gathers that it is ordered after forget the bytes at their ends that it covers."""
    segments, kept = core.segments, 0
    for position in range(segments.gather_count):
        gather = segments.gathers[position]
        if start < gather.high and gather.low < end and _is_unfinished(core, gather.pipe, gather.stamp):
            _spell_out_gathers(core)
            return
    for position in range(segments.gather_count):
        gather = segments.gathers[position]
        if start <= gather.low < end:
            gather.low = end
        elif start < gather.high <= end:
            gather.high = start
        if gather.low < gather.high:
            copy_record(segments.gathers[kept], gather)
            kept += 1
    segments.gather_count = kept


@inlined
def _continues_scalar_stores(core: State, region: Region, start: int, end: int) -> bool:
    """Add a store to the segment before it, if a loop's earlier stores made that one. Returns whether they did."""
    segments = core.segments
    before = segment_from(segments, start_of_segment(segments, region, start - 1))
    is_alike = before.write_pipe == S and before.write_stamp == core.order.scalar_stamp and before.reading_pipes == 0
    if not (is_alike and before.write_site == core.site and before.end == start):
        return False
    following = segment_from(segments, start)
    if following.end < end:
        return False
    _check_last_write(core, region, following, start, True, 0)
    _check_reads(core, region, following, start, 0)
    if following.end == end:
        absorb_next(segments, before)
    else:
        take_from_next(segments, before, end)
    return True


@routine
def check_write(core: State, region: Region, address: int, length: int) -> None:
    segments, start = core.segments, address - core.local
    end = start + length
    _require_alive(core, region, address)
    if segments.gather_count and start < segments.gather_high and segments.gather_low < end:
        _meet_gathers(core, start, end)
    if core.pipe == S and start and _continues_scalar_stores(core, region, start, end):
        return
    cut(segments, region, start)
    cut(segments, region, end)
    segment = segment_from(segments, start)
    reported_write = _check_last_write(core, region, segment, start, True, 0)
    reported_read = _check_reads(core, region, segment, start, 0)
    while segment.end < end:
        following = segment_from(segments, segment.end)
        reported_write = _check_last_write(core, region, following, segment.end, True, reported_write)
        reported_read = _check_reads(core, region, following, segment.end, reported_read)
        absorb_next(segments, segment)
    stamp = core.order.scalar_stamp if core.pipe == S else core.serial
    clear(segment)
    segment.end, segment.write_pipe, segment.write_stamp, segment.write_site = end, core.pipe, stamp, core.site
    segments.write_stamps[core.pipe] = max(stamp, segments.write_stamps[core.pipe])


@routine
def check_gather(
    core: State, region: Region, source: int, table: int, scale: int, count: int, size: int, low: int, high: int
) -> bool:
    """Check at once the reads of `size` bytes at each `source + scale * table[lane]`, which lie from `low` to `high`.

    Returns False, having done nothing, if an unfinished write lies there too: they must then be checked one by one.
    """
    segments, end = core.segments, high - core.local
    offset = start_of_segment(segments, region, low - core.local) if _may_meet_a_write(core) else end
    while offset < end:
        segment = segment_from(segments, offset)
        if _is_unfinished(core, segment.write_pipe, segment.write_stamp):
            return False
        offset = segment.end
    _require_alive(core, region, source + scale * element(UINT32, table, 0))

    if segments.gather_count == MAX_GATHERS or segments.tables_used + _OFFSET_BYTES * count > segments.tables_size:
        _spell_out_gathers(core)
    if segments.gather_count == 0:
        segments.tables_used, segments.gather_low, segments.gather_high = 0, segments.size, 0
    gather = segments.gathers[segments.gather_count]
    gather.low, gather.high, gather.source = low - core.local, end, source - core.local
    gather.table, gather.scale, gather.count, gather.size = segments.tables + segments.tables_used, scale, count, size
    gather.pipe, gather.stamp, gather.site = core.pipe, core.serial, core.site
    move_bytes(gather.table, table, _OFFSET_BYTES * count)
    segments.gather_count += 1
    segments.tables_used += _OFFSET_BYTES * count
    segments.gather_low, segments.gather_high = min(segments.gather_low, gather.low), max(segments.gather_high, end)
    return True


@inlined
def _is_quiet(core: State, segment: Segment, writes: bool) -> bool:
    is_quiet = not _is_unfinished(core, segment.write_pipe, segment.write_stamp)
    for pipe in range(PIPES if writes else 0):
        is_quiet &= not _is_unfinished(core, pipe, segment.read_stamps[pipe])
    return is_quiet


@routine
def quiet_stretch(
    core: State, region: Region, address: int, low: int, high: int, writes: bool, most: int
) -> tuple[int, int]:
    """The addresses around one, within `low` and `high`, at which this pipe's accesses meet no unfinished one.

    It looks at the `most` segments in each direction.
    """
    segments, first, last = core.segments, low - core.local, high - core.local
    if region.use.life == FREE or region.use.retired_at or not in_order(core, core.pipe, core.pipe):
        return 0, 0
    if not (writes or _may_meet_a_write(core)):
        return low, high
    for position in range(segments.gather_count if writes else 0):
        gather = segments.gathers[position]
        if first < gather.high and gather.low < last and _is_unfinished(core, gather.pipe, gather.stamp):
            return 0, 0
    start = end = start_of_segment(segments, region, address - core.local)
    for _ in range(most):
        if end >= last or not _is_quiet(core, segment_from(segments, end), writes):
            break
        end = segment_from(segments, end).end
    for _ in range(most):
        before = start_of_segment(segments, region, start - 1) if start > first else start
        if before == start or not _is_quiet(core, segment_from(segments, before), writes):
            break
        start = before
    return max(low, core.local + start), min(high, core.local + end)
