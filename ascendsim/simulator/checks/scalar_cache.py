"""The scalar unit's cache of global memory, which nothing keeps coherent.

Memory itself stays coherent in the simulator, so results do not depend on this file. It reports the accesses that
could see, or lose, other bytes on the chip. Two cores that share a line between barriers are left to `races`.
"""

import ctypes

from ...findings import Kind
from ..jit.memory import calloc, move_bytes, same_bytes
from ..jit.records import Record, caster, record
from ..jit.routine import inlined, routine
from ..state.records import CACHE_LINES, READ, CachedLine, Region, S, State, region_at
from .race_log import LINE, log_access
from .report import allocated, problem, report

LINE_BYTES = 64
_DIRTY = 1 << 62


@record
class StoredLine(Record):
    """A line of global memory that some core's scalar unit has stored to."""

    block: int
    bytes: int  # a bit for each byte stored
    site: int
    stored_epoch: int
    flushed_epoch: int
    region: int
    start: int
    next_dirty: int


_line_at = caster(StoredLine)
_RECORD_BYTES = ctypes.sizeof(StoredLine)
_CONTENT = CachedLine.content.offset  # type: ignore[attr-defined]

NOT_WRITTEN_BACK = problem(
    Kind.SCALAR_CACHE,
    lambda event: (
        f"{event.instruction} touches {event.element}, which {event.other_instruction} may have left in core "
        f"{event.a}'s scalar cache; add data_cache_clean_and_invalid after that store, before any barrier"
    ),
)
STALE = problem(
    Kind.SCALAR_CACHE,
    lambda event: (
        f"{event.instruction} may use an old copy of {event.element}, cached by {event.other_instruction}; "
        "add data_cache_clean_and_invalid before it"
    ),
)
LOST = problem(
    Kind.SCALAR_CACHE,
    lambda event: (
        f"{event.instruction} leaves {event.element} in the scalar cache, and this kernel does not flush it at its "
        "end; add data_cache_clean_and_invalid after the store"
    ),
)


@inlined
def _byte_mask(line_start: int, start: int, end: int) -> int:
    return -1 << max(0, start - line_start) & ~(-2 << (min(LINE_BYTES, end - line_start) - 1))


@inlined
def _cached(core: State, line_address: int) -> CachedLine:
    return core.cache[(line_address >> 6) % CACHE_LINES]


@routine
def check_unflushed(core: State, region: Region, start: int, end: int) -> None:
    """Any access to these offsets must not meet bytes that are still in a scalar cache, other than through it."""
    epoch = core.launch.epoch
    for index in range(start >> 6, (end + LINE_BYTES - 1) >> 6):
        line = _line_at(region.lines)[index]
        if line.bytes & _byte_mask(index << 6, start, end):
            if line.block == core.id:
                hidden = core.pipe != S and line.flushed_epoch == _DIRTY
            else:
                hidden = line.stored_epoch < epoch <= line.flushed_epoch
            if hidden:
                report(
                    core, NOT_WRITTEN_BACK, region, region.base + max(start, index << 6), line.site, line.block, 0, 0
                )


@routine
def scalar_access(core: State, region: Region, address: int, length: int, access: int, source: int) -> None:
    offset = address - region.base
    first = offset & -LINE_BYTES
    line_address, within = region.base + first, offset - first
    line_length = min(LINE_BYTES, region.size - first)
    length = min(length, line_length - within)
    cached = _cached(core, line_address)
    content = cached.address + _CONTENT
    if cached.start != line_address or cached.generation != core.cache_generation:
        cached.start, cached.generation, cached.site = line_address, core.cache_generation, core.site
        move_bytes(content, line_address, line_length)
    elif access == READ and not same_bytes(content + within, address, length):
        report(core, STALE, region, address, cached.site, 0, 0, 0)
    if access == READ:
        return

    move_bytes(content + within, source, length)
    log_access(core, region, line_address, line_length, LINE, 0)
    if region.lines == 0:
        region.lines = allocated(core, calloc(((region.size >> 6) + 1) * _RECORD_BYTES))
    line = _line_at(region.lines)[offset >> 6]
    if line.bytes == 0 or line.flushed_epoch != _DIRTY:
        line.block, line.bytes, line.flushed_epoch = core.id, 0, _DIRTY
        if line.region == 0:  # not on any core's list
            line.region, line.start, line.next_dirty = region.address, line_address, core.dirty_lines
            core.dirty_lines = line.address
    if line.block == core.id:
        line.bytes |= _byte_mask(first, offset, offset + length)
        line.site, line.stored_epoch = core.site, core.launch.epoch
    elif line.stored_epoch < core.launch.epoch:
        report(core, NOT_WRITTEN_BACK, region, address, line.site, line.block, 0, 0)


@routine
def flush_line(core: State, region: Region, address: int) -> None:
    offset = address - region.base
    _cached(core, region.base + (offset & -LINE_BYTES)).start = 0
    if region.lines:
        line = _line_at(region.lines)[offset >> 6]
        if line.block == core.id:
            line.flushed_epoch = min(line.flushed_epoch, core.launch.epoch)


@routine
def flush_cache(core: State, loses: bool) -> None:
    """Write back every dirty line of the core or, if it `loses` them, report them."""
    core.cache_generation += 1
    while core.dirty_lines:
        line = _line_at(core.dirty_lines)
        if line.block == core.id and line.flushed_epoch == _DIRTY:
            line.flushed_epoch = core.launch.epoch
            if loses:
                core.site = line.site
                report(core, LOST, region_at(line.region), line.start, 0, 0, 0, 0)
        core.dirty_lines, line.region = line.next_dirty, 0
