"""The routines that compiled programs call. A row of lanes is cut into runs of adjacent elements for the machine."""

from ...findings import Kind
from ...simulator.access import signals, trace
from ...simulator.access.memory import issue, observe
from ...simulator.access.scalars import end_quick_scatter, expect_store, scatter_quickly
from ...simulator.access.trace import NO_TAG, place_of, record_flow, record_scalar
from ...simulator.access.uses import require_defined
from ...simulator.checks.bounds import check_bounds
from ...simulator.checks.budget import spend
from ...simulator.checks.polls import end_spin, note_progress, note_read
from ...simulator.checks.problems import complain, problem, report
from ...simulator.checks.race_log import log_access
from ...simulator.checks.races import keep_short
from ...simulator.checks.shadows import define, first_marked
from ...simulator.jit.elements import load_bits, store_bits
from ...simulator.jit.memory import (
    below,
    byte_at,
    call_python,
    fill_bytes,
    likely,
    move_bytes,
    prefetch,
    set_byte,
    set_word,
    word_at,
    wrapping_add,
    wrapping_multiply,
)
from ...simulator.jit.records import Record, caster, record
from ...simulator.jit.routine import inlined, routine
from ...simulator.state.cores import CHECKING, THOROUGH, TRACING, State
from ...simulator.state.logs import ATOMIC, READ, WRITE
from ...simulator.state.loops import TENSORS, loop_of
from ...simulator.state.regions import Region, region_at
from ...simulator.state.requests import Ask
from ...simulator.target.pipes import S
from ..native.linking import ACQUIRES, COMMUTES, IS_VALIDATED, MAY_POLL, OVERWRITES, READS_MASKED, RELEASES, RowFields

_EVERY_BYTE = 0x0101010101010101
_NEARBY = 1 << 16  # bytes from a tensor within which a stray address counts as its overrun
_LANES_AHEAD = 16
_STEPS_OF_A_POLL = 16  # since its memory order is kept in Python


@record
class Row(Record):
    __annotations__ = dict.fromkeys(RowFields._fields, int)


row_at = caster(Row)

WILD = problem(Kind.OUT_OF_BOUNDS_READ, lambda event: f"{event.instruction} reads an address that is in no tensor")
WILD_STORE = problem(
    Kind.OUT_OF_BOUNDS_WRITE, lambda event: f"{event.instruction} writes an address that is in no tensor"
)
WRAPPED = problem(
    Kind.INTEGER_WRAP,
    lambda event, meant: (
        f"an integer wraps in the address of {event.instruction}, which reaches {event.element} instead of "
        f"{event.tensor}[{meant}]; cast the offset's terms with .to(tl.int64) before they are multiplied or added"
    ),
)
MASKED_OUTSIDE = problem(
    Kind.OUT_OF_BOUNDS_READ,
    lambda event: (
        f"the mask of {event.instruction} is no rectangle, so Triton-Ascend may also touch its masked lanes, "
        f"and {event.element} is outside the tensor"
    ),
    is_note=True,
)


@inlined
def _is_live(row: Row, lane: int) -> bool:
    return row.live == 0 or byte_at(row.live, lane) != 0


@inlined
def _skip(live: int, lane: int, count: int, flag: int) -> int:
    """The first lane from here whose byte of the mask is not `flag`."""
    if live == 0:
        return count if flag else lane
    while lane + 8 <= count and word_at(live + lane, 0) == flag * _EVERY_BYTE:
        lane += 8
    while lane < count and byte_at(live, lane) == flag:
        lane += 1
    return lane


@inlined
def _address(row: Row, lane: int) -> int:
    return word_at(row.listed, lane) if row.is_listed else wrapping_add(row.first, wrapping_multiply(lane, row.stride))


@inlined
def _end_of_run(row: Row, lane: int, end: int) -> int:
    if not row.is_listed:
        return end if row.stride == row.size else lane + 1
    lane += 1
    while lane < end and word_at(row.listed, lane) == wrapping_add(word_at(row.listed, lane - 1), row.size):
        lane += 1
    return lane


@inlined
def _is_long_run(row: Row, lane: int, end: int) -> bool:
    later = lane + _LANES_AHEAD
    return later < end and _address(row, later) == wrapping_add(_address(row, lane), _LANES_AHEAD * row.size)


@routine
def _nearest(regions: int, address: int) -> int:
    found, least = 0, _NEARBY
    for position in range(word_at(regions, 0) if address >= 0 else 0):
        region = region_at(word_at(regions, 1 + position))
        distance = max(region.base - address, address - region.base - region.size + 1, 0)
        if distance < least:
            found, least = region.address, distance
    return found


@inlined
def _region_of(core: State, row: Row, address: int, access: int) -> Region:
    found = row.region if row.region else _nearest(row.regions, address)
    if found == 0:
        complain(core, WILD() if access == READ else WILD_STORE())
    return region_at(found)


@routine
def _report_wrap(core: State, row: Row) -> None:
    for lane in range(row.count):
        address, exact = word_at(row.listed, lane), word_at(row.listed, row.count + lane)
        region = region_at(row.region if row.region else _nearest(row.regions, exact))
        if address != exact and _is_live(row, lane) and region.address:
            report(core, WRAPPED(wrapping_add(exact, -region.base) // row.size), region, address)
            return


@routine
def _note_masked(core: State, row: Row) -> None:
    region = region_at(row.region)
    for lane in (0, row.count - 1):
        address = _address(row, lane)
        if row.region and not _is_live(row, lane) and not region.base <= address < region.base + region.size:
            report(core, MASKED_OUTSIDE(), region, address)
            return


@inlined
def _check_addresses(core: State, row: Row) -> None:
    if row.has_wrapped:
        _report_wrap(core, row)
    if row.traits & READS_MASKED:
        _note_masked(core, row)


@inlined
def _inside(core: State, region: Region, address: int, length: int, size: int, access: int) -> tuple[int, int]:
    """The bytes of a run, counted from its start, whose elements lie inside the region."""
    if likely(check_bounds(core, region, address, length, access) == length):
        return 0, length
    if address >= region.base + region.size or address <= region.base - length:
        return 0, 0
    return max(0, -((address - region.base) // size * size)), min(
        length, (region.base + region.size - address) // size * size
    )


@inlined
def _move(target: int, source: int, length: int, row: Row) -> None:
    if length == row.size:
        store_bits(target, row.code, load_bits(source, row.code))
    else:
        move_bytes(target, source, length)


@routine
def _mark_undefined(row: Row, region: Region, lane: int, address: int, end: int) -> None:
    hole = first_marked(region, address, end)
    while hole < end:
        element = (hole - address) // row.size
        set_byte(row.beside, lane + element, 1)
        hole = first_marked(region, address + (element + 1) * row.size, end)


@routine
def _tag_of_load(core: State, region: Region, address: int, code: int) -> int:
    loop, place = loop_of(0, code, code, TENSORS), place_of(core, region, address)
    return record_scalar(core, trace.LOAD, loop, load_bits(address, code), place, NO_TAG, NO_TAG)


@routine
def _clear_beside(core: State, row: Row) -> None:
    if core.checking != TRACING:
        fill_bytes(row.beside, 0, row.count)
        return
    zero = record_scalar(core, trace.CONSTANT, loop_of(0, row.code, row.code, TENSORS), 0, NO_TAG, NO_TAG, NO_TAG)
    for lane in range(row.count):
        set_word(row.beside, lane, zero)


@inlined
def _load_run(core: State, row: Row, lane: int, stop: int) -> None:
    address, size, data = _address(row, lane), row.size, row.data + lane * row.size
    region, length = _region_of(core, row, address, READ), (stop - lane) * size
    start, end = _inside(core, region, address, length, size, READ) if region.address else (0, 0)
    if end - start != length:
        fill_bytes(data, 0, length)
    if start < end:
        if not row.traits & IS_VALIDATED:
            observe(core, region, address + start, end - start, READ, 0)
        _move(data + start, address + start, end - start, row)
        core.work.bytes_read += end - start
        if row.beside and core.checking != TRACING:
            _mark_undefined(row, region, lane + start // size, address + start, address + end)
        for offset in range(start, end if row.beside and core.checking == TRACING else 0, size):
            set_word(row.beside, lane + offset // size, _tag_of_load(core, region, address + offset, row.code))


@routine
def load_row(core: State, fields: int) -> None:
    """Masked lanes are 0."""
    row = row_at(fields)
    _check_addresses(core, row)
    if row.beside:
        _clear_beside(core, row)
    lane, count = 0, row.count
    while lane < count:
        start = _skip(row.live, lane, count, 0)
        if start > lane:
            fill_bytes(row.data + lane * row.size, 0, (start - lane) * row.size)
        lane, end = start, _skip(row.live, start, count, 1)
        while lane < end:
            stop = _end_of_run(row, lane, end)
            prefetch(_address(row, min(stop + _LANES_AHEAD, end - 1)))  # a gather waits for the host's memory
            _load_run(core, row, lane, stop)
            lane = stop


@routine
def _store_run(core: State, row: Row, lane: int, stop: int) -> None:
    address, size, data = _address(row, lane), row.size, row.data + lane * row.size
    region = _region_of(core, row, address, WRITE)
    start, end = _inside(core, region, address, (stop - lane) * size, size, WRITE) if region.address else (0, 0)
    if start < end:
        observe(core, region, address + start, end - start, WRITE, data + start)
        define(region, address + start, address + end)
        for offset in range(start, end if core.checking == TRACING else 0, size):
            tag = word_at(row.beside, lane + offset // size)
            record_flow(core, trace.STORE, 0, region, address + offset, size, tag, NO_TAG)
        _move(address + start, data + start, end - start, row)
        core.work.bytes_written += end - start


@routine
def _scatter(core: State, row: Row, lane: int, end: int) -> int:
    """Store scattered lanes one by one. Returns the first lane that starts a long run or is out of bounds."""
    region, size, first, previous, previous_bits = region_at(row.region), row.size, lane, 0, 0
    while lane < end:
        address, source = _address(row, lane), row.data + lane * size
        offset, bits = wrapping_add(address, -region.base), load_bits(source, row.code)
        if not below(offset, region.size & -size) or offset & size - 1 or _is_long_run(row, lane, end):
            break
        expect_store(core, region, wrapping_add(_address(row, min(lane + _LANES_AHEAD, end - 1)), -region.base))
        if address != previous or bits != previous_bits:
            scatter_quickly(core, region, address, size, source)
        store_bits(address, row.code, bits)
        lane, previous, previous_bits = lane + 1, address, bits
    if lane > first:
        end_quick_scatter(core, region, previous, size)
        core.work.bytes_written += (lane - first) * size
    return lane


@routine
def store_row(core: State, fields: int) -> None:
    row = row_at(fields)
    _check_addresses(core, row)
    may_scatter = (row.is_listed or row.stride != row.size) and row.region != 0 and core.checking <= CHECKING
    lane, count = 0, row.count
    while lane < count:
        lane = _skip(row.live, lane, count, 0)
        end = _skip(row.live, lane, count, 1)
        while lane < end:
            lane = _scatter(core, row, lane, end) if may_scatter else lane
            if lane < end:
                stop = _end_of_run(row, lane, end)
                _store_run(core, row, lane, stop)
                lane = stop


@inlined
def _observe_atomic(core: State, row: Row, region: Region, address: int) -> None:
    if row.traits & MAY_POLL:  # which is no progress, as a store would be
        spend(core, _STEPS_OF_A_POLL, core.site)
        note_read(core, region, address, row.size)
        if core.checking == CHECKING or core.checking == THOROUGH:
            log_access(core, region, address, row.size, ATOMIC, 0)
            keep_short(core, region)
    elif row.traits & COMMUTES:
        note_progress(core, address)
    else:
        observe(core, region, address, row.size, ATOMIC, 0)
    if core.checking and not row.traits & OVERWRITES:
        require_defined(core, region, address, address + row.size)
    define(region, address, address + row.size)
    if row.traits & (ACQUIRES | RELEASES):
        signals.synchronize(core, region, address, row.traits & ACQUIRES != 0, row.traits & RELEASES != 0)


@routine
def atomic_row(core: State, fields: int) -> None:
    """Check each lane, and list its address and then its region, or 0 for a lane that the caller must leave out."""
    row = row_at(fields)
    _check_addresses(core, row)
    fill_bytes(row.data, 0, row.count * row.size)
    if row.beside:
        _clear_beside(core, row)
    for lane in range(row.count):
        address = _address(row, lane)
        region = _region_of(core, row, address, ATOMIC) if _is_live(row, lane) else region_at(0)
        is_in_bounds = region.address != 0 and check_bounds(core, region, address, row.size, ATOMIC) == row.size
        if is_in_bounds:
            _observe_atomic(core, row, region, address)
            core.work.bytes_written += row.size
        set_word(row.listed, lane, address)
        set_word(row.listed, row.count + lane, region.address if is_in_bounds else 0)


@routine
def begin_access(core: State, site: int, counter: int) -> None:
    core.site = site
    core.work.counts[counter] += 1
    issue(core, S)


@routine
def trace_constant(core: State, site: int, loop: int, bits: int) -> int:
    core.site = site
    return record_scalar(core, trace.CONSTANT, loop, bits, NO_TAG, NO_TAG, NO_TAG)


@routine
def trace_step(core: State, site: int, loop: int, bits: int, first: int, second: int, third: int) -> int:
    core.site = site
    return record_scalar(core, trace.COMPUTED, loop, bits, first, second, third)


@routine
def trace_update(core: State, fields: int, site: int, loop: int, lane: int, bits: int, tag: int) -> int:
    """An atomic is about to store `bits`, made from what is there and from `tag`. Returns the tag of what is there."""
    row, own_site = row_at(fields), core.site
    address, region = word_at(row.listed, lane), region_at(word_at(row.listed, row.count + lane))
    held = _tag_of_load(core, region, address, row.code)
    tag = tag if row.traits & OVERWRITES else trace_step(core, site, loop, bits, held, tag, NO_TAG)
    core.site = own_site
    record_flow(core, trace.STORE, 0, region, address, row.size, tag, NO_TAG)
    return held


@routine
def end_pass(core: State, site: int, steps: int, may_poll: int) -> None:
    if not may_poll:
        end_spin(core)
    spend(core, steps, site)


@routine
def barrier(core: State, site: int) -> None:
    core.site = site
    issue(core, S)
    signals.wait_for_cores(core, Ask.BARRIER.value, S)


@routine
def call_host(core: State, host: int, number: int) -> None:
    call_python(host, number)
