"""The scalar unit's cache of global memory, which nothing keeps coherent.

Memory itself stays coherent in the simulator, so results do not depend on this file. It reports the accesses that
could see, or lose, other bytes on the chip. Unordered stores to one line are left to `races`.
"""

from ...findings import Kind
from ..jit.memory import calloc, move_bytes, same_bytes
from ..jit.records import Record, caster, offset_in, record, size_in_bytes
from ..jit.routine import inlined, routine
from ..state.cores import CachedLine, State
from ..state.logs import READ, WRITE_BACK
from ..state.regions import Region, region_at
from ..state.requests import allocated
from ..target.memories import CACHE_LINE, CACHE_LINES
from ..target.pipes import S
from .order import precedes
from .problems import Event, problem, report
from .race_log import log_access

_DIRTY = 1 << 62  # in place of the epoch of a flush


@record
class StoredLine(Record):
    """A line of global memory that some core's scalar unit has stored to."""

    block: int
    bytes: int  # a bit for each byte stored
    site: int
    stored_epoch: int
    stored_stamp: int
    flushed_epoch: int
    flushed_stamp: int
    region: int
    start: int
    next_dirty: int


_line_at = caster(StoredLine)
_CONTENT = offset_in(CachedLine, "content")


def _flush(event: Event) -> str:
    return event.dialect.name("data_cache_clean_and_invalid")


NOT_WRITTEN_BACK = problem(
    Kind.SCALAR_CACHE,
    lambda event, holder: (
        f"{event.instruction} touches {event.element}, which {event.other_instruction} may have left in core "
        f"{holder}'s scalar cache; add {_flush(event)} after that store, before any barrier"
    ),
)
STALE = problem(
    Kind.SCALAR_CACHE,
    lambda event: (
        f"{event.instruction} may use an old copy of {event.element}, cached by {event.other_instruction}; "
        f"add {_flush(event)} before it"
    ),
)
STALE_WRITE_BACK = problem(
    Kind.SCALAR_CACHE,
    lambda event: (
        f"{event.instruction} stores {event.element} into an old copy of its {CACHE_LINE}-byte line, cached by "
        f"{event.other_instruction}, whose other bytes are then written back too; add {_flush(event)} before it"
    ),
)
STORE_IN_CACHED_LINE = problem(
    Kind.SCALAR_CACHE,
    lambda event: (
        f"{event.instruction} and {event.other_instruction} store to the {CACHE_LINE}-byte line of {event.element}, "
        "one through the scalar cache and one past it, so the write-back of that line can undo the other store; "
        f"give the scalar store a line of its own, or wait before it and add {_flush(event)} after it"
    ),
)
LOST = problem(
    Kind.SCALAR_CACHE,
    lambda event: (
        f"{event.instruction} leaves {event.element} in the scalar cache, and this kernel does not flush it at its "
        f"end; add {_flush(event)} after the store"
    ),
)


@inlined
def _byte_mask(line_start: int, start: int, end: int) -> int:
    return -1 << max(0, start - line_start) & ~(-2 << (min(CACHE_LINE, end - line_start) - 1))


@inlined
def _cached(core: State, line_address: int) -> CachedLine:
    return core.cache.lines[line_address // CACHE_LINE % CACHE_LINES]


@inlined
def _stored(region: Region, offset: int) -> StoredLine:
    return _line_at(region.stored_lines)[offset // CACHE_LINE]


@inlined
def _came_first(core: State, line: StoredLine, epoch: int, stamp: int) -> bool:
    """Whether something that another core did to the line is ordered before this instruction."""
    if epoch != core.launch.epoch:
        return epoch < core.launch.epoch
    return precedes(core, line.block, S, stamp, core.order.clocks[core.pipe].remote)


@routine
def check_unflushed(core: State, region: Region, start: int, end: int, access: int) -> None:
    """An access to these offsets must not meet what is still in a scalar cache, other than through that cache."""
    goes_past = core.pipe != S or core.settings.bypasses_cache != 0
    for first in range(start & -CACHE_LINE, end, CACHE_LINE):
        line, address = _stored(region, first), region.base + max(start, first)
        if line.bytes == 0:
            continue
        if line.block == core.id:
            is_hidden = goes_past and line.flushed_epoch == _DIRTY
        else:
            is_hidden = _came_first(core, line, line.stored_epoch, line.stored_stamp)
            is_hidden = is_hidden and not _came_first(core, line, line.flushed_epoch, line.flushed_stamp)
        if is_hidden and line.bytes & _byte_mask(first, start, end):
            report(core, NOT_WRITTEN_BACK(holder=line.block, other=line.site), region, address)
        elif is_hidden and access != READ and goes_past:
            report(core, STORE_IN_CACHED_LINE(other=line.site), region, address)


@routine
def check_polled_lines(core: State, region: Region, start: int, end: int) -> None:
    """A poll has seen these offsets. So what another core's scalar unit stored there must have been written back."""
    for first in range(start & -CACHE_LINE, end if region.stored_lines else 0, CACHE_LINE):
        line = _stored(region, first)
        if line.block != core.id and line.bytes & _byte_mask(first, start, end):
            if line.flushed_epoch == _DIRTY:
                address = region.base + max(start, first)
                report(core, NOT_WRITTEN_BACK(holder=line.block, other=line.site), region, address)
            elif line.flushed_epoch == line.stored_epoch:
                line.flushed_stamp = line.stored_stamp


@inlined
def _store_in_line(core: State, region: Region, offset: int, length: int) -> None:
    if region.stored_lines == 0:
        lines = region.size // CACHE_LINE + 1
        region.stored_lines = allocated(core, calloc(lines * size_in_bytes(_line_at(0))))
    line, first = _stored(region, offset), offset & -CACHE_LINE
    if line.bytes == 0 or line.flushed_epoch != _DIRTY:
        line.block, line.bytes, line.flushed_epoch = core.id, 0, _DIRTY
        if line.region == 0:  # not on any core's list
            line.region, line.start, line.next_dirty = region.address, region.base + first, core.cache.dirty_lines
            core.cache.dirty_lines = line.address
    if line.block == core.id:
        line.bytes |= _byte_mask(first, offset, offset + length)
        line.site, line.stored_epoch, line.stored_stamp = core.site, core.launch.epoch, core.serial
    elif _came_first(core, line, line.stored_epoch, line.stored_stamp):
        report(core, NOT_WRITTEN_BACK(holder=line.block, other=line.site), region, region.base + offset)


@routine
def scalar_access(core: State, region: Region, address: int, length: int, access: int, source: int) -> None:
    offset = address - region.base
    first = offset & -CACHE_LINE
    line_address, within = region.base + first, offset - first
    line_length = min(CACHE_LINE, region.size - first)
    length = min(length, line_length - within)
    cached = _cached(core, line_address)
    content, rest = cached.address + _CONTENT, within + length
    if cached.start != line_address or cached.generation != core.cache.generation:
        cached.start, cached.generation, cached.site = line_address, core.cache.generation, core.site
        move_bytes(content, line_address, line_length)
    elif access == READ:
        if not same_bytes(content + within, address, length):
            report(core, STALE(other=cached.site), region, address)
    elif not (
        same_bytes(content, line_address, within)
        and same_bytes(content + rest, line_address + rest, line_length - rest)
    ):
        report(core, STALE_WRITE_BACK(other=cached.site), region, address)
    if access != READ:
        move_bytes(content + within, source, length)
        log = region.log
        earliest = log.contexts[log.entries[log.length - 1].context].low & -CACHE_LINE  # of this store's context
        log_access(core, region, region.base + earliest, first + line_length - earliest, WRITE_BACK, 0)
        _store_in_line(core, region, offset, length)


@inlined
def _write_back(core: State, line: StoredLine) -> bool:
    is_dirty = line.block == core.id and line.flushed_epoch == _DIRTY
    if is_dirty:
        line.flushed_epoch, line.flushed_stamp = core.launch.epoch, core.serial
    return is_dirty


@routine
def flush_line(core: State, region: Region, address: int) -> None:
    offset = address - region.base
    _cached(core, region.base + (offset & -CACHE_LINE)).start = 0
    if region.stored_lines:
        _write_back(core, _stored(region, offset))


@routine
def flush_cache(core: State, loses: bool) -> None:
    """Write back every dirty line of the core or, if it `loses` them, report them."""
    core.cache.generation += 1
    while core.cache.dirty_lines:
        line = _line_at(core.cache.dirty_lines)
        if _write_back(core, line) and loses:
            core.site = line.site
            report(core, LOST(), region_at(line.region), line.start)
        core.cache.dirty_lines, line.region = line.next_dirty, 0
