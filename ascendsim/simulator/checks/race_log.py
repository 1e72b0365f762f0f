"""The log of accesses that `races` sweeps: global memory between barriers, and local memory during one SIMT call."""

from ..jit.bitmaps import bitmap_size, few_bits, fill_bits, find_bit, set_few_bits
from ..jit.elements import CODE, by_dtype, element, size_log2, unsigned_of_size
from ..jit.formulas import Packing, formula
from ..jit.memory import calloc, fill_bytes, free, likely, move_bytes, realloc, trailing_zeros
from ..jit.records import clear, size_in_bytes
from ..jit.routine import family, inlined, routine
from ..state.cores import State
from ..state.logs import NO_THREAD, READ, WRITE, WRITE_BACK, Access, RaceLog, access_at, context_at
from ..state.regions import BUFFER, WORKSPACE, Region
from ..state.requests import allocated
from ..target.dtypes import CODES, UINT8, UINT32
from .order import done_before

_TRAITS = Packing(kind=WRITE_BACK + 1, element_size_log2=4)
kind_of, _element_size_log2 = map(_TRAITS.field, ("kind", "element_size_log2"))
# An entry's other traits. It CHANGES bytes that were stored since the last barrier, or is the REST of a store that
# does. Its elements are all ONE_THREAD's, and not each the next thread's. A poll has OBSERVED it. It was JUDGED by a
# sweep, which may have found it LIVE.
CHANGES, REST, ONE_THREAD, OBSERVED, JUDGED, LIVE = (_TRAITS.words << position for position in range(6))

_LONGEST_ENTRY = 1 << 30
_WIDEST_ELEMENT = 3  # log2 of its bytes
_COMPARED_AT_ONCE = 64


@formula
def _traits(kind: int, element_size_log2: int) -> int:
    return _TRAITS.pack(kind=kind, element_size_log2=element_size_log2)


@inlined
def current_thread(core: State) -> int:
    item, count = core.threads.item, core.threads.count
    return item if item < count else item & count - 1 if count & count - 1 == 0 else item % count


@inlined
def thread_at(entry: Access, threads: int, position: int) -> int:
    if entry.traits & ONE_THREAD:
        return entry.thread
    thread = entry.thread + ((position - entry.start) >> _element_size_log2(entry.traits))
    return thread if thread < threads else thread % threads


@routine
def _context_here(core: State, log: RaceLog) -> int:
    """An instruction has one context, but a SIMT call has one for each site in its loop."""
    if log.stamp != core.serial:
        log.stamp, log.first_context = core.serial, log.context_length
    for position in range(log.first_context, log.context_length):
        if log.contexts[position].site == core.site:
            return position
    if log.context_length == log.context_capacity:
        capacity = 2 * log.context_capacity + 16
        contexts = allocated(core, realloc(log.contexts.address, capacity * size_in_bytes(log.contexts)))
        log.contexts, log.context_capacity = context_at(contexts), capacity
    context = log.contexts[log.context_length]
    log.context_length += 1
    context.block, context.pipe, context.tile, context.threads = core.id, core.pipe, core.tile, core.threads.count
    context.site, context.stamp, context.low, context.high = core.site, core.serial, 0, 0
    context.has_gaps, context.signal = core.threads.count != 0, 0
    done_before(core, context.clock)
    return log.context_length - 1


@routine
def _grow(core: State, log: RaceLog) -> None:
    capacity = 4 * log.capacity + 16
    entries = allocated(core, realloc(log.entries.address, capacity * size_in_bytes(log.entries)))
    log.entries, log.capacity = access_at(entries), capacity


@inlined
def _append(core: State, log: RaceLog, context: int, start: int, length: int, thread: int, traits: int) -> None:
    if log.length == log.capacity:
        _grow(core, log)
    entry = log.entries[log.length]
    entry.start, entry.length, entry.context, entry.thread, entry.traits = start, length, context, thread, traits
    log.length += 1


@inlined
def _goes_on(core: State, log: RaceLog) -> bool:
    """Whether the log's last entry is from this instruction and site."""
    if log.stamp != core.serial:
        return False
    context = log.entries[log.length - 1].context
    return context >= log.first_context and log.contexts[context].site == core.site


@inlined
def _extends(last: Access, start: int, length: int, thread: int, threads: int) -> bool:
    """Add a thread's element to the entry, if that can stand for it."""
    if start != last.start + last.length or last.length >= _LONGEST_ENTRY:
        return last.start <= start <= last.start + last.length - length and thread_at(last, threads, start) == thread
    if last.length == length and last.thread == thread:
        last.traits |= ONE_THREAD
    elif thread_at(last, threads, start) != thread:
        return False
    last.length += length
    return True


@inlined
def _repeats(log: RaceLog, start: int, length: int, traits: int) -> bool:
    """Whether the last two entries, of two threads, are this same access. No third thread is both of those."""
    last, before = log.entries[log.length - 1], log.entries[max(0, log.length - 2)]
    are_alike = (last.start == start) & (before.start == start) & (last.length == length) & (before.length == length)
    is_one_site = (last.context == before.context) & (last.traits == traits) & (before.traits == traits)
    return are_alike & is_one_site & (last.thread != before.thread)


@inlined
def log_quickly(core: State, region: Region, address: int, length: int, access: int) -> bool:
    """A thread's access to one element, if the log has room and its last entry is from the same site."""
    log = region.log
    if not likely(_goes_on(core, log) and log.length < log.capacity):
        return False
    last, start, thread = log.entries[log.length - 1], address - region.base, current_thread(core)
    traits = _traits(access, trailing_zeros(length))
    if access == READ and _repeats(log, start, length, traits):
        return True
    if not (last.traits & ~ONE_THREAD == traits and _extends(last, start, length, thread, core.threads.count)):
        log.kinds |= 1 << access
        _append(core, log, last.context, start, length, thread, traits)
    return True


@inlined
def log_store_quickly(core: State, region: Region, address: int, length: int) -> bool:
    """`log_quickly` for a store, if it is the first to its bytes."""
    log, start = region.log, address - region.base
    if log.stored == 0 or log.latest or start & length - 1 or few_bits(log.stored, start, length):
        return False
    if not log_quickly(core, region, address, length, WRITE):
        return False
    set_few_bits(log.stored, start, length)
    log.store_ends |= length
    return True


@inlined
def _add(core: State, log: RaceLog, start: int, end: int, traits: int) -> None:
    threads, goes_on = core.threads.count, _goes_on(core, log)
    last = log.entries[log.length - 1]
    context = last.context if goes_on else _context_here(core, log)
    if threads:
        thread, length, size = current_thread(core), end - start, min(trailing_zeros(end - start), _WIDEST_ELEMENT)
        traits |= _traits(0, size) if length == 1 << size else ONE_THREAD
        if not (goes_on and last.traits & ~ONE_THREAD == traits and _extends(last, start, length, thread, threads)):
            _append(core, log, context, start, length, thread, traits)
        return
    extent = log.contexts[context]
    if kind_of(traits) != WRITE_BACK:
        extent.has_gaps |= extent.high != 0 and extent.high != start
        extent.low, extent.high = min(extent.low, start) if extent.high else start, max(extent.high, end)
    if goes_on and last.traits == traits and last.start + last.length == start and end - last.start < _LONGEST_ENTRY:
        last.length = end - last.start
        return
    for piece in range(start, end, _LONGEST_ENTRY):
        _append(core, log, context, piece, min(end - piece, _LONGEST_ENTRY), NO_THREAD, traits)


@family(CODES, by_dtype)
def _like_the_first(code: int, old: int, new: int, count: int) -> tuple[int, int]:
    """Whether the first element changes, and for how many elements that stays so."""
    changes, done = element(CODE, old, 0) != element(CODE, new, 0), 1
    while done + _COMPARED_AT_ONCE <= count:
        unlike = False
        for lane in range(done, done + _COMPARED_AT_ONCE):
            unlike |= (element(CODE, old, lane) != element(CODE, new, lane)) != changes
        if unlike:
            break
        done += _COMPARED_AT_ONCE
    while done < count and (element(CODE, old, done) != element(CODE, new, done)) == changes:
        done += 1
    return int(changes), done


@routine
def _log_overwrite(core: State, region: Region, start: int, end: int, source: int) -> None:
    """The store is cut into entries whose elements all change what was stored before, or all leave it."""
    log, is_untyped = region.log, region.code == UINT8 and (region.role == WORKSPACE or region.role == BUFFER)
    shift = min(size_log2(UINT32 if is_untyped else region.code), trailing_zeros(log.store_ends))
    first, position, changed = start, find_bit(log.stored, start, end, 1), -1
    log.is_contended = 1
    while position < end:
        stop = find_bit(log.stored, position, end, 0)
        while position < stop:
            old, new = (log.latest if log.latest else region.base) + position, source + position - start
            changes, count = _like_the_first(unsigned_of_size(shift), old, new, (stop - position) >> shift)
            if changes != changed >= 0:
                _add(core, log, first, position, _traits(WRITE, 0) | (CHANGES if changed else REST))
                first = position
            changed, position = changes, position + (count << shift)
        position = find_bit(log.stored, stop, end, 1)
    _add(core, log, first, end, _traits(WRITE, 0) | (CHANGES if changed else REST if first > start else 0))


@routine
def log_access(core: State, region: Region, address: int, length: int, access: int, source: int) -> None:
    """Call before a store, with the address of its bytes in `source`. In a SIMT call the access is one thread's."""
    log, start = region.log, address - region.base
    end = start + length
    log.kinds |= 1 << access
    if access == WRITE:
        if log.stored == 0:
            log.stored = allocated(core, calloc(bitmap_size(region.size)))
            log.latest = allocated(core, calloc(region.size)) if core.launch.reorders_copies else 0
        log.store_ends |= start | end
        is_short = (start & 63) + length <= 64 and length < 64
        is_overwrite = (
            few_bits(log.stored, start, length) != 0 if is_short else find_bit(log.stored, start, end, 1) < end
        )
        if is_overwrite:
            _log_overwrite(core, region, start, end, source)
        if is_short:
            set_few_bits(log.stored, start, length)
        else:
            fill_bits(log.stored, start, end, 1)
        if log.latest:
            move_bytes(log.latest + start, source, length)
        if is_overwrite:
            return
    _add(core, log, start, end, _traits(access, 0))


@inlined
def log_first_store(core: State, region: Region, start: int, length: int) -> bool:
    """A quicker `log_access` for the later stores of a scatter, each of one aligned element that was not stored yet."""
    log = region.log
    if log.stamp != core.serial or log.stored == 0 or few_bits(log.stored, start, length):
        return False
    set_few_bits(log.stored, start, length)
    last = log.entries[log.length - 1]
    if last.start + last.length == start and last.traits == _traits(WRITE, 0):
        last.length += length
    else:
        _append(core, log, last.context, start, length, NO_THREAD, _traits(WRITE, 0))
    return True


@inlined
def end_scatter(core: State, region: Region, length: int) -> None:
    """After a run of `log_first_store`, which leaves these out."""
    log = region.log
    if log.stamp == core.serial:
        log.kinds, log.store_ends = log.kinds | 1 << WRITE, log.store_ends | length
        log.contexts[log.first_context].has_gaps = 1


@routine
def clear_log(region: Region) -> None:
    log = region.log
    if log.stored and (log.kept or log.length > bitmap_size(region.size) >> 6):
        fill_bytes(log.stored, 0, bitmap_size(region.size))
    elif log.stored:
        for position in range(log.length):
            entry = log.entries[position]
            if kind_of(entry.traits) == WRITE:
                fill_bits(log.stored, entry.start, entry.start + entry.length, 0)
    log.length, log.context_length, log.stamp, log.store_ends, log.kinds, log.is_contended, log.kept = (
        0,
        0,
        0,
        0,
        0,
        0,
        0,
    )


@routine
def release_log(region: Region) -> None:
    log = region.log
    free(log.entries.address)
    free(log.contexts.address)
    free(log.stored)
    free(log.latest)
    clear(log)
