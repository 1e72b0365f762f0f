"""The log of accesses that `races` sweeps: global memory between barriers, and the UB during one SIMT call."""

import ctypes

from ..jit.bitmaps import few_bits, fill_bits, find_bit, set_few_bits
from ..jit.memory import calloc, fill_bytes, free, realloc, same_bytes
from ..jit.routine import inlined, routine
from ..state.records import ATOMIC, PIPES, WRITE, Access, Context, Region, State, access_at, context_at
from .report import allocated

LINE = 3  # a kind of access beside READ, WRITE and ATOMIC: the cache line that a scalar store will write back
KIND = 3
CHANGES = 4  # a store that changes bytes which were stored since the last barrier
SHIFT = 3  # where the flags hold log2 of the bytes for each thread

_LONGEST_ENTRY = 1 << 30
_ACCESS_BYTES = ctypes.sizeof(Access)
_CONTEXT_BYTES = ctypes.sizeof(Context)


@routine
def _context_here(core: State) -> int:
    """An instruction has one context, but a SIMT call has one for each site in its loop."""
    launch = core.launch
    if core.context_serial != core.serial:
        core.context, core.context_serial = launch.context_length, core.serial
    for position in range(core.context, launch.context_length):
        if launch.contexts[position].site == core.site:
            return position
    if launch.context_length == launch.context_capacity:
        capacity = 2 * launch.context_capacity + 64
        launch.contexts = context_at(allocated(core, realloc(launch.contexts.address, capacity * _CONTEXT_BYTES)))
        launch.context_capacity = capacity
    context = launch.contexts[launch.context_length]
    launch.context_length += 1
    context.block, context.pipe, context.tile, context.threads = core.id, core.pipe, core.tile, core.threads
    context.site, context.serial, context.clock = core.site, core.serial, core.clock[core.pipe]
    for pipe in range(PIPES):
        context.seen[pipe] = core.seen[PIPES * core.pipe + pipe]
    return launch.context_length - 1


@routine
def _note_store(core: State, region: Region, start: int, end: int, source: int) -> int:
    """Mark the bytes as stored. Returns CHANGES if `source` differs from what was stored there before."""
    if region.written == 0:
        region.written = allocated(core, calloc((region.size >> 3) + 16))
    if end - start <= 8 and start & (end - start - 1) == 0 and not few_bits(region.written, start, end - start):
        set_few_bits(region.written, start, end - start)  # an aligned element's first store
        return 0
    changes = 0
    position = find_bit(region.written, start, end, 1)
    while position < end and not changes:
        region.contended = 1
        stop = find_bit(region.written, position, end, 0)
        if not same_bytes(region.base + position, source + position - start, stop - position):
            changes = CHANGES
        position = find_bit(region.written, stop, end, 1)
    fill_bits(region.written, start, end, 1)
    return changes


@inlined
def _goes_on(core: State, region: Region) -> bool:
    """Whether the log's last entry is from this instruction and site."""
    if region.log_length == 0 or core.context_serial != core.serial:
        return False
    context = region.log[region.log_length - 1].context
    return context >= core.context and core.launch.contexts[context].site == core.site


@routine
def log_access(core: State, region: Region, address: int, length: int, access: int, source: int) -> None:
    """Call before a store, with the address of its bytes in `source`. In a SIMT call the access is one element."""
    start, end = max(0, address - region.base), min(region.size, address - region.base + length)
    if start >= end:
        return
    flags, item = access, -1
    if access == WRITE:
        flags |= _note_store(core, region, start, end, source + region.base + start - address)
    if core.threads:
        flags, item = flags | (length >> 1 if length < 8 else 3) << SHIFT, core.item % core.threads
    region.accesses_seen |= 1 << access

    if _goes_on(core, region):
        last = region.log[region.log_length - 1]
        context, last_end = last.context, last.start + last.length
        if end - last.start < _LONGEST_ENTRY:
            if last.flags == flags and last_end == start and (item < 0 or _continues(last, item, core.threads)):
                last.length = end - last.start
                return
            if last.flags == flags and item < 0 and last.start <= start and end <= last_end:
                return
    else:
        context = _context_here(core)
    for piece in range(start, end, _LONGEST_ENTRY):
        _append(core, region, context, piece, min(end - piece, _LONGEST_ENTRY), item, flags)


@routine
def _grow(core: State, region: Region) -> None:
    capacity = 4 * region.log_capacity + 16
    region.log = access_at(allocated(core, realloc(region.log.address, capacity * _ACCESS_BYTES)))
    region.log_capacity = capacity


@inlined
def _append(core: State, region: Region, context: int, start: int, length: int, item: int, flags: int) -> None:
    if region.log_length == region.log_capacity:
        _grow(core, region)
    entry = region.log[region.log_length]
    entry.start, entry.length = start, length
    entry.context, entry.item, entry.flags = context, item, flags
    region.log_length += 1


@inlined
def log_first_store(core: State, region: Region, start: int, length: int) -> bool:
    """A quicker `log_access` for an instruction's later stores of one aligned element, if nothing was stored there."""
    if region.written == 0 or region.log_length == 0 or core.context_serial != core.serial:
        return False
    if few_bits(region.written, start, length):
        return False
    set_few_bits(region.written, start, length)
    region.accesses_seen |= 1 << WRITE
    last = region.log[region.log_length - 1]
    if last.start + last.length == start and last.context == core.context and last.flags == WRITE:
        last.length += length
    else:
        _append(core, region, core.context, start, length, -1, WRITE)
    return True


@inlined
def _continues(entry: Access, thread: int, threads: int) -> bool:
    return entry.item >= 0 and (entry.item + (entry.length >> (entry.flags >> SHIFT))) % threads == thread


@inlined
def log_atomic(core: State, region: Region, address: int, length: int) -> None:
    """While a region sees only atomics, their exact bytes and threads rarely matter, so neighbours share an entry."""
    start = address - region.base
    if region.accesses_seen == 1 << ATOMIC and core.context_serial == core.serial and not core.launch.surveying:
        last = region.log[region.log_length - 1]
        reach = last.start + last.length
        if last.context >= core.context and last.start <= start <= reach and last.length < _LONGEST_ENTRY >> 1:
            last.length, last.item = max(reach, start + length) - last.start, -1
            return
    log_access(core, region, address, length, ATOMIC, 0)


@routine
def clear_log(region: Region) -> None:
    if region.written and region.log_length > region.size >> 9:
        fill_bytes(region.written, 0, (region.size >> 3) + 1)
    elif region.written:
        for position in range(region.log_length):
            entry = region.log[position]
            if entry.flags & KIND == WRITE:
                fill_bits(region.written, entry.start, entry.start + entry.length, 0)
    region.log_length, region.accesses_seen, region.contended = 0, 0, 0


@routine
def release_log(region: Region) -> None:
    free(region.log.address)
    free(region.written)
    region.log, region.written = access_at(0), 0
    region.log_length, region.log_capacity, region.accesses_seen, region.contended = 0, 0, 0, 0
