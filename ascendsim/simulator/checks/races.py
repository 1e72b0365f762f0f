"""Sweeping a region's log for races, and for hazards between one core's pipes in global memory.

The ends of the log's accesses cut the region into cells. Replaying the log, each cell keeps the earlier accesses that
no later one stands in for. A store is compared with the last version of the bytes and no older one: if each version
is ordered after the one before, all are, and if not, that has been reported.
"""

from ..jit.bitmaps import find_bit
from ..jit.elements import is_float
from ..jit.memory import calloc, count_ones, free, realloc, set_word, trailing_zeros, word_at
from ..jit.records import clear, copy_record, size_in_bytes
from ..jit.routine import inlined, routine
from ..state.cores import THOROUGH, State
from ..state.logs import ATOMIC, READ, WRITE, WRITE_BACK, Cell, RaceLog, Sweep, cell_at, link_at
from ..state.regions import Region
from ..state.requests import allocated
from .budget import see_signals
from .conflicts import judge_pair, other_thread_at
from .race_log import CHANGES, JUDGED, LIVE, kind_of

_CONTEXT_WEIGHT = 8  # in entries
_CACHED_LOG = 1 << 13  # a weight that stays in the host's cache
_BYTES_FOR_EACH_LONGEST_LOG = 1 << 24  # a log with one entry for each element would not get shorter
_VISITS_BETWEEN_SIGNALS = 1 << 16
_CUT_WORDS = 2  # for each 64 places: the bits of those that are cuts, and the number of cuts before them


@inlined
def _new_link(core: State, sweep: Sweep, entry: int, following: int) -> int:
    number = sweep.free
    if number:
        sweep.free = sweep.links[number].following
    else:
        if sweep.used + 1 >= sweep.capacity:
            capacity = 2 * sweep.capacity + 1024
            links = allocated(core, realloc(sweep.links.address, capacity * size_in_bytes(sweep.links)))
            sweep.links, sweep.capacity = link_at(links), capacity
        number = sweep.used = sweep.used + 1
    sweep.links[number].entry, sweep.links[number].following = entry, following
    return number


@inlined
def _drop(sweep: Sweep, number: int) -> int:
    """Returns the link after it."""
    link = sweep.links[number]
    following, link.following, sweep.free = link.following, sweep.free, number
    return following


@routine
def _remember(core: State, log: RaceLog, head: int, position: int, start: int, end: int) -> int:
    """Put an entry at the head of a list, and drop those that it stands in for. Returns the new head.

    It stands in for its pipe's earlier instructions. Of one SIMT call two threads are kept, as no third is both.
    """
    sweep, new = core.launch.sweep, log.entries[position]
    later, before, number, same_call = log.contexts[new.context], 0, head, 0
    while number:
        old = log.entries[sweep.links[number].entry]
        earlier = log.contexts[old.context]
        if earlier.block != later.block:
            break
        if earlier.stamp == later.stamp:
            same_call += 1
            if same_call == 2 or not later.threads or other_thread_at(old, new, later.threads, start, end) == end:
                return head
        if earlier.pipe != later.pipe or earlier.stamp == later.stamp:
            before, number = number, sweep.links[number].following
            continue
        number = _drop(sweep, number)
        if before:
            sweep.links[before].following = number
        else:
            head = number
    if number and not core.launch.graph.length:  # nothing orders cores, so one other core is as good as many
        rest, sweep.links[number].following = sweep.links[number].following, 0
        while rest:
            log.entries[sweep.links[rest].entry].traits |= LIVE
            rest = _drop(sweep, rest)
    return _new_link(core, sweep, position, head)


@routine
def _compare(core: State, region: Region, number: int, position: int, start: int, end: int, agree: bool) -> None:
    """With a list, up to the first other core that it is unordered with. One is enough for a note."""
    log, links, new = region.log, core.launch.sweep.links, region.log.entries[position]
    block = log.contexts[new.context].block
    while number:
        old = log.entries[links[number].entry]
        if judge_pair(core, region, old, new, start, end, agree) and (
            agree or log.contexts[old.context].block != block
        ):
            return
        number = links[number].following


@inlined
def _visit(core: State, region: Region, cell: Cell, position: int, start: int, end: int) -> None:
    log, sweep = region.log, core.launch.sweep
    traits = log.entries[position].traits
    kind, is_new = kind_of(traits), not traits & JUDGED
    if kind == READ or kind == WRITE_BACK:
        if is_new and cell.version:
            _compare(core, region, cell.version, position, start, end, False)
        if kind == READ:
            cell.readers = _remember(core, log, cell.readers, position, start, end)
            return
        if is_new and cell.last_version:
            _compare(core, region, cell.last_version, position, start, end, False)
        cell.write_backs = _remember(core, log, cell.write_backs, position, start, end)
        return

    if cell.opener == 0 or traits & CHANGES or kind != kind_of(log.entries[cell.opener - 1].traits):
        while cell.last_version:
            cell.last_version = _drop(sweep, cell.last_version)
        cell.last_version, cell.last_opener, cell.version, cell.opener = cell.version, cell.opener, 0, position + 1
    for conflicting in (cell.readers, cell.write_backs, cell.last_version):
        if is_new and conflicting:
            _compare(core, region, conflicting, position, start, end, False)
    if cell.version == 0:
        cell.version = _new_link(core, sweep, position, 0)
        return
    if is_new and (kind == WRITE or (core.launch.surveying != 0 and is_float(region.code))):
        _compare(core, region, cell.version, position, start, end, True)
    cell.version = _remember(core, log, cell.version, position, start, end)


@inlined
def _cell_index(cuts: int, place: int) -> int:
    pair = _CUT_WORDS * (place >> 6)
    return word_at(cuts, pair + 1) + count_ones(word_at(cuts, pair) & ~(-1 << (place & 63)))


@inlined
def _next_cut(cuts: int, place: int) -> int:
    word, bits = place >> 6, word_at(cuts, _CUT_WORDS * (place >> 6)) & -2 << (place & 63)
    while bits == 0:
        word += 1
        bits = word_at(cuts, _CUT_WORDS * word)
    return (word << 6) + trailing_zeros(bits)


@routine
def _replay(core: State, region: Region) -> int:
    """Returns the number of cells, which it leaves in the launch's Sweep."""
    log, sweep = region.log, core.launch.sweep
    low, high, ends = region.size, 0, 1 << 40
    for position in range(log.length):
        entry = log.entries[position]
        low, high = min(low, entry.start), max(high, entry.start + entry.length)
        ends |= entry.start | entry.length
    unit = trailing_zeros(ends)
    words = ((high - low) >> unit >> 6) + 1
    cuts = sweep.cuts = allocated(core, calloc(8 * _CUT_WORDS * words))
    for position in range(log.length):
        entry = log.entries[position]
        for offset in (entry.start, entry.start + entry.length):
            place = (offset - low) >> unit
            set_word(cuts, _CUT_WORDS * (place >> 6), word_at(cuts, _CUT_WORDS * (place >> 6)) | 1 << (place & 63))
    total = 0
    for word in range(words):
        set_word(cuts, _CUT_WORDS * word + 1, total)
        total += count_ones(word_at(cuts, _CUT_WORDS * word))

    cells, visits = cell_at(allocated(core, calloc(total * size_in_bytes(sweep.cells)))), 0
    sweep.cells = cells
    for position in range(log.length):
        entry = log.entries[position]
        place, last = (entry.start - low) >> unit, (entry.start + entry.length - low) >> unit
        index = _cell_index(cuts, place)
        while place < last:
            cut = _next_cut(cuts, place)
            _visit(core, region, cells[index], position, low + (place << unit), low + (cut << unit))
            place, index, visits = cut, index + 1, visits + 1
            if visits % _VISITS_BETWEEN_SIGNALS == 0:
                see_signals(core)
    return total


@routine
def release_sweep(sweep: Sweep) -> None:
    free(sweep.cuts)
    free(sweep.cells.address)
    free(sweep.links.address)
    clear(sweep)


@routine
def _may_conflict(core: State, region: Region) -> bool:
    """A quick test that spares most logs the replay."""
    log = region.log
    if log.is_contended or (log.kinds >> ATOMIC & 1 and (log.kinds != 1 << ATOMIC or core.launch.surveying)):
        return True
    for position in range(log.length if log.kinds >> WRITE & 1 and log.kinds != 1 << WRITE else 0):
        entry = log.entries[position]
        end = entry.start + entry.length
        if kind_of(entry.traits) != WRITE and find_bit(log.stored, entry.start, end, 1) < end:
            return True
    return False


@routine
def sweep(core: State, region: Region) -> None:
    if core.checking == THOROUGH or _may_conflict(core, region):
        _replay(core, region)
        release_sweep(core.launch.sweep)


@inlined
def _weight(log: RaceLog) -> int:
    return log.length + _CONTEXT_WEIGHT * log.context_length


@routine
def _mark_live(log: RaceLog, sweep: Sweep, cells: int) -> None:
    for index in range(cells):
        cell = sweep.cells[index]
        for opener in (cell.opener, cell.last_opener):
            if opener:
                log.entries[opener - 1].traits |= LIVE
        for number in (cell.version, cell.last_version, cell.readers, cell.write_backs):
            while number:
                log.entries[sweep.links[number].entry].traits |= LIVE
                number = sweep.links[number].following


@routine
def _shorten(core: State, region: Region) -> None:
    """Sweep the log now, and keep only what later accesses must still be compared with."""
    log = region.log
    if log.is_contended or log.kinds != 1 << WRITE:  # or else it is all first stores, and all is needed
        _mark_live(log, core.launch.sweep, _replay(core, region))
        release_sweep(core.launch.sweep)
        for position in range(log.context_length):
            log.contexts[position].signal = 0
        entries = contexts = 0
        for position in range(log.length):
            entry = log.entries[position]
            if entry.traits & LIVE:
                entry.traits, log.contexts[entry.context].signal = entry.traits & ~LIVE | JUDGED, 1
                copy_record(log.entries[entries], entry)
                entries += 1
        for position in range(log.context_length):
            contexts += log.contexts[position].signal
            log.contexts[position].signal *= contexts
        for position in range(entries):
            log.entries[position].context = log.contexts[log.entries[position].context].signal - 1
        for position in range(log.context_length):
            context = log.contexts[position]
            if context.signal:
                target, context.signal = log.contexts[context.signal - 1], 0
                copy_record(target, context)
        log.length, log.context_length, log.stamp = entries, contexts, 0
    log.kept = _weight(log)


@inlined
def keep_short(core: State, region: Region) -> None:
    """A log must not grow with a loop that goes over the same bytes."""
    log, longest = region.log, core.launch.longest_log
    first_limit = longest * (1 + region.size // _BYTES_FOR_EACH_LONGEST_LOG)
    if _weight(log) > (2 * log.kept + min(longest, _CACHED_LOG) if log.kept else first_limit):
        _shorten(core, region)
