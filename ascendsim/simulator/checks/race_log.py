"""The log of accesses that `races` sweeps: global memory between barriers, and local memory during one SIMT call."""

from ..jit.bitmaps import bit_at, bitmap_size, end_of_like_bits, few_bits, fill_bits, find_bit, set_bits, set_few_bits
from ..jit.elements import CODE, by_dtype, element, size_log2, unsigned_of_size
from ..jit.formulas import Packing, formula
from ..jit.memory import below, calloc, fill_bytes, free, likely, move_bytes, realloc, trailing_zeros
from ..jit.records import clear, offset_in, size_in_bytes
from ..jit.routine import family, inlined, routine
from ..state.batches import Note, Run, access_of, changes, shift_of, site_of
from ..state.cores import State
from ..state.logs import (
    NO_THREAD,
    SOME_CHANGE,
    SOME_REPEAT,
    WRITE,
    WRITE_BACK,
    Access,
    RaceLog,
    access_at,
    context_at,
)
from ..state.regions import BUFFER, WORKSPACE, Region, is_local
from ..state.requests import allocated
from ..target.dtypes import CODES, UINT8, UINT32
from .order import done_before

MOST_THREADS_APART = 32  # those of an entry's adjacent elements

_TRAITS = Packing(kind=WRITE_BACK + 1, element_size_log2=4, threads_between=MOST_THREADS_APART)
kind_of, _element_size_log2, _threads_between = map(_TRAITS.field, ("kind", "element_size_log2", "threads_between"))
# An entry's other traits. It CHANGES bytes that were stored since the last barrier, or is the REST of a store that
# does. Its elements are all ONE_THREAD's, and not each a later thread's. A poll has OBSERVED it. It was JUDGED by a
# sweep, which may have found it LIVE.
CHANGES, REST, ONE_THREAD, OBSERVED, JUDGED, LIVE = (_TRAITS.words << position for position in range(6))

_LONGEST_ENTRY = 1 << 30
_WIDEST_ELEMENT = 3  # log2 of its bytes
_COMPARED_AT_ONCE = 64
_MOST_EXPECTED_ENTRIES = 1 << 16  # of one SIMT call, for which a growing log makes room at once
# malloc maps a block of over 32 MiB by itself. Then its untouched pages cost nothing, and it grows without a copy.
_MOST_COPIED_ENTRIES, _MAPPED_ENTRIES = 1 << 18, 1 << 21
_SHORT_RUN_BYTES = 32
_DETAIL = offset_in(Note, "detail")


@formula
def _traits(kind: int, element_size_log2: int) -> int:
    return _TRAITS.pack(kind=kind, element_size_log2=element_size_log2, threads_between=0)


@formula
def _stepping(item_step: int) -> int:
    """The traits of elements whose items are so far apart."""
    between = (item_step - 1) * (item_step != 0)
    return _TRAITS.pack(kind=0, element_size_log2=0, threads_between=between) | ONE_THREAD * (item_step == 0)


@inlined
def logged_as(core: State, region: Region) -> Region:
    """The region whose log takes this one's accesses."""
    return core.all_local if core.buffers.are_shared and is_local(region.memory) else region


@inlined
def _thread_of(item: int, count: int) -> int:
    return item if item < count else item & count - 1 if count & count - 1 == 0 else item % count


@inlined
def thread_at(entry: Access, threads: int, position: int) -> int:
    if entry.traits & ONE_THREAD:
        return entry.thread
    elements = (position - entry.start) >> _element_size_log2(entry.traits)
    thread = entry.thread + elements * (1 + _threads_between(entry.traits))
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
    items = min(core.threads.items, _MOST_EXPECTED_ENTRIES) if core.threads.count and log.capacity else 0
    capacity = 4 * log.capacity + 16 + items
    capacity = max(capacity, _MAPPED_ENTRIES) if capacity > _MOST_COPIED_ENTRIES else capacity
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
def _add(core: State, log: RaceLog, start: int, end: int, traits: int) -> None:
    threads, goes_on = core.threads.count, _goes_on(core, log)
    last = log.entries[log.length - 1]
    context = last.context if goes_on else _context_here(core, log)
    if threads:
        thread, length = _thread_of(core.threads.item, threads), end - start
        size = min(trailing_zeros(length), _WIDEST_ELEMENT)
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
    is_changed, done = element(CODE, old, 0) != element(CODE, new, 0), 1
    while done + _COMPARED_AT_ONCE <= count:
        unlike = False
        for lane in range(done, done + _COMPARED_AT_ONCE):
            unlike |= (element(CODE, old, lane) != element(CODE, new, lane)) != is_changed
        if unlike:
            break
        done += _COMPARED_AT_ONCE
    while done < count and (element(CODE, old, done) != element(CODE, new, done)) == is_changed:
        done += 1
    return int(is_changed), done


@inlined
def _compared_size_log2(region: Region) -> int:
    """Of the elements that a store either changes or leaves."""
    is_untyped = region.code == UINT8 and (region.role == WORKSPACE or region.role == BUFFER)
    return min(size_log2(UINT32 if is_untyped else region.code), trailing_zeros(region.log.store_ends))


@routine
def _log_overwrite(core: State, region: Region, start: int, end: int, held: int, source: int) -> None:
    """The store is cut into entries whose elements all change what was stored before, or all leave it.

    `held` and `source` are the addresses of the old bytes and of the new.
    """
    log, shift = region.log, _compared_size_log2(region)
    first, position, changed = start, find_bit(log.stored, start, end, 1), -1
    while position < end:
        stop = find_bit(log.stored, position, end, 0)
        while position < stop:
            old, new = held + position - start, source + position - start
            is_changed, count = _like_the_first(unsigned_of_size(shift), old, new, (stop - position) >> shift)
            if is_changed != changed >= 0:
                _add(core, log, first, position, _traits(WRITE, 0) | (CHANGES if changed else REST))
                first = position
            changed, position = is_changed, position + (count << shift)
            log.overwrites |= SOME_CHANGE if is_changed else SOME_REPEAT
        position = find_bit(log.stored, stop, end, 1)
    _add(core, log, first, end, _traits(WRITE, 0) | (CHANGES if changed else REST if first > start else 0))


@inlined
def _prepare_for_stores(core: State, region: Region) -> None:
    region.log.stored = allocated(core, calloc(bitmap_size(region.size)))
    region.log.latest = allocated(core, calloc(region.size)) if core.launch.reorders_copies else 0


@routine
def log_access(core: State, region: Region, address: int, length: int, access: int, source: int) -> None:
    """Call before a store, with the address of its bytes in `source`. In a SIMT call the access is one thread's."""
    log, start = region.log, address - region.base
    end = start + length
    log.kinds |= 1 << access
    if access == WRITE:
        if log.stored == 0:
            _prepare_for_stores(core, region)
        log.store_ends |= start | end
        is_overwrite = bit_at(log.stored, start) != 0 or end_of_like_bits(log.stored, start, end) < end
        if is_overwrite:
            _log_overwrite(core, region, start, end, log.latest + start if log.latest else address, source)
        set_bits(log.stored, start, end)
        if log.latest:
            move_bytes(log.latest + start, source, length)
        if is_overwrite:
            return
    _add(core, log, start, end, _traits(access, 0))


@inlined
def _add_threads(core: State, log: RaceLog, context: int, start: int, end: int, item: int, traits: int) -> None:
    """Adjacent elements, of which the first is that item's."""
    threads, last, length = core.threads.count, log.entries[log.length - 1], end - start
    thread, is_near = _thread_of(item, threads), log.length != 0 and below(start - last.start, last.length + 1)
    if is_near and last.context == context:
        if length == 1 << _element_size_log2(traits):
            if last.traits | ONE_THREAD == traits | ONE_THREAD and _extends(last, start, length, thread, threads):
                return
        elif last.traits == traits and start == last.start + last.length < last.start + _LONGEST_ENTRY:
            if thread_at(last, threads, start) == thread:
                last.length += length
                return
    _append(core, log, context, start, length, thread, traits)


@routine
def _log_parts(core: State, region: Region, note: Note) -> None:
    """A store whose parts may differ in what they overwrite. Its `detail` and 0 differ as the old and new bytes do."""
    start, core.threads.item, core.operand.bits = note.place - region.base, note.item, 0
    _log_overwrite(
        core, region, start, start + (1 << shift_of(note.kind)), note.address + _DETAIL, core.operand.address
    )


@routine
def _log_store_run(core: State, region: Region, context: int, run: Run) -> None:
    log, note, shift = region.log, run.first, shift_of(run.first.kind)
    start, traits = note.place - region.base, _traits(WRITE, shift) | _stepping(run.item_step)
    end = start + (run.count << shift)
    log.store_ends |= start | 1 << shift
    while start < end:
        is_overwrite, is_changed = bit_at(log.stored, start), changes(note.kind, note.detail)
        lanes = (end_of_like_bits(log.stored, start, end) - start) >> shift
        for lane in range(lanes if is_overwrite else 0):
            if changes(note.kind, note[lane].detail) != is_changed:
                lanes = lane
                break
        length = lanes << shift
        if length and (_compared_size_log2(region) == shift or not is_overwrite):
            log.overwrites |= is_overwrite * (SOME_CHANGE if is_changed else SOME_REPEAT)
            _add_threads(
                core, log, context, start, start + length, note.item, traits | CHANGES * (is_overwrite & is_changed)
            )
        else:
            length = 1 << shift
            _log_parts(core, region, note)
        set_bits(log.stored, start, start + length)
        start, note = start + length, note[length >> shift]


@routine
def _log_stores(core: State, region: Region, context: int, runs: Run, count: int) -> int:
    """The runs up to the first of another kind. Returns their number. The short ones of a scatter need no call."""
    log, base, kind, threads = region.log, region.base, runs.first.kind, core.threads.count
    if log.stored == 0:
        _prepare_for_stores(core, region)
    stored, shift, overwrites, position, previous = log.stored, shift_of(kind), 0, 0, 0
    log.store_ends |= 1 << shift
    most = _SHORT_RUN_BYTES if _compared_size_log2(region) == shift else 0
    while position < count and runs[position].first.kind == kind:
        run, position = runs[position], position + 1
        start, length, is_changed = run.first.place - base, run.count << shift, True
        held, note, end = few_bits(stored, start, length & 63), run.first, run.first[run.count].address
        while (length <= most) & is_changed & (note.address < end):
            is_changed, note = changes(kind, note.detail), note[1]
        is_short = (
            (length <= most) & ((start & 63) + length <= 64) & (start & ~(-1 << shift) == 0) & (start != previous)
        )
        if likely(is_short & ((held == 0) | (held == ~(-1 << (length & 63))) & is_changed)):
            set_few_bits(stored, start, length)
            traits = _traits(WRITE, shift) | _stepping(run.item_step) | CHANGES * (held & 1)
            _append(core, log, context, start, length, _thread_of(run.first.item, threads), traits)
            overwrites |= held
        else:
            _log_store_run(core, region, context, run)
            most *= _compared_size_log2(region) == shift
        previous = start
    log.overwrites |= SOME_CHANGE * (overwrites & 1)
    return position


@routine
def _log_others(core: State, region: Region, context: int, runs: Run, count: int) -> int:
    """As `_log_stores`, for reads and atomics."""
    log, base, kind, position = region.log, region.base, runs.first.kind, 0
    while position < count and runs[position].first.kind == kind:
        run, position = runs[position], position + 1
        start, traits = run.first.place - base, _traits(access_of(kind), shift_of(kind)) | _stepping(run.item_step)
        for later in range(1 + (run.first.detail != 0)):
            item = run.first.item + later * run.first.detail
            _add_threads(core, log, context, start, start + (run.count << shift_of(kind)), item, traits)
    return position


@inlined
def log_runs(core: State, region: Region, runs: Run, count: int) -> None:
    """`log_access` for each of a batch of threads' accesses. It changes the core's site, item and operand."""
    while count:
        core.site, access = site_of(runs.first.kind), access_of(runs.first.kind)
        context = _context_here(core, region.log)
        region.log.kinds |= 1 << access
        if access == WRITE:
            done = _log_stores(core, region, context, runs, count)
        else:
            done = _log_others(core, region, context, runs, count)
        runs, count = runs[done], count - done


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
    log.length, log.context_length, log.stamp, log.store_ends, log.kinds, log.overwrites, log.kept = (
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
