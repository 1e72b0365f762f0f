"""Sweeping a region's log for races, and for hazards between one core's pipes in global memory.

The ends of the log's accesses cut the region into cells. Replaying the log, each cell keeps the earlier accesses that
no later one stands in for. A store is compared with the last version of the bytes and no older one: if each version
is ordered after the one before, all are, and if not, that has been reported.
"""

from ..jit.bitmaps import find_bit
from ..jit.elements import element, is_float, set_element, size_of
from ..jit.memory import (
    calloc,
    count_ones,
    fill_bytes,
    free,
    likely,
    realloc,
    set_word,
    trailing_zeros,
    word_at,
)
from ..jit.records import clear, copy_record, size_in_bytes
from ..jit.routine import inlined, routine
from ..state.cores import THOROUGH, State, report_at
from ..state.logs import (
    ATOMIC,
    ENTRIES_AT_ONCE,
    READ,
    SOME_CHANGE,
    WRITE,
    WRITE_BACK,
    Access,
    Cell,
    RaceLog,
    Sweep,
    cell_at,
    link_at,
    verdict_at,
)
from ..state.regions import Region
from ..state.requests import allocated
from ..target.dtypes import INT32
from .budget import see_signals
from .conflicts import judge_pair, other_thread_at
from .race_log import CHANGES, JUDGED, LIVE, OBSERVED, kind_of

_CONTEXT_WEIGHT = 8  # in entries
_CACHED_LOG = 1 << 13  # a weight that stays in the host's cache
_BYTES_FOR_EACH_LONGEST_LOG = 1 << 24  # a log with one entry for each element would not get shorter
_VISITS_BETWEEN_SIGNALS = 1 << 16
_SHORT_LOG_SHIFT = 10  # a log that is this much shorter than the longest is replayed whole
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


@routine
def _visit(core: State, region: Region, cell: Cell, position: int, start: int, end: int) -> None:
    log, sweep = region.log, core.launch.sweep
    traits = log.entries[position].traits
    kind, is_new = kind_of(traits), not traits & JUDGED
    if cell.opener and not cell.version:
        cell.version = _new_link(core, sweep, cell.opener - 1, 0)
        cell.last_version = _new_link(core, sweep, cell.last_opener - 1, 0) if cell.last_opener else 0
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


@inlined
def _bits_in_word(word: int, first: int, end: int) -> int:
    """Of the places from `first` to `end`."""
    return -1 << max(first - (word << 6), 0) & ~(-2 << min(end - 1 - (word << 6), 63))


@routine
def _choose_overlapping(log: RaceLog, sweep: Sweep, low: int, unit: int) -> None:
    """Of stores that are first or change what they find, only the latter and what they overwrite need a replay."""
    wanted, entries, chosen, skipped = sweep.cuts, log.entries, sweep.chosen, log.length
    for position in range(log.length - 1, -1, -1):
        entry = entries[position]
        first, end = (entry.start - low) >> unit, (entry.start + entry.length - low) >> unit
        word = first >> 6
        found = marked = -(entry.traits & CHANGES != 0)
        while True:
            bits = _bits_in_word(word, first, end)
            found |= word_at(wanted, word) & bits
            set_word(wanted, word, word_at(wanted, word) | bits & marked)
            word += 1
            if likely(word << 6 >= end):
                break
        set_element(INT32, chosen, skipped - 1, position)
        skipped -= found != 0
    sweep.skipped = skipped


@routine
def _cut_into_cells(core: State, region: Region) -> tuple[int, int, int]:
    """Returns the first place's offset, log2 of the bytes between places, and the number of cells."""
    log, sweep = region.log, core.launch.sweep
    low, high, ends = region.size, 0, 1 << 40
    sweep.chosen = allocated(core, realloc(0, size_of(INT32) * (log.length + 1)))
    for position in range(log.length):
        entry = log.entries[position]
        low, high = min(low, entry.start), max(high, entry.start + entry.length)
        ends |= entry.start | entry.length
        set_element(INT32, sweep.chosen, position, position)
    unit = trailing_zeros(ends)
    words = ((high - low) >> unit >> 6) + 1
    cuts = sweep.cuts = allocated(core, calloc(8 * _CUT_WORDS * words))
    is_scatter = log.kinds == 1 << WRITE and log.overwrites == SOME_CHANGE and core.checking != THOROUGH
    if is_scatter and core.launch.longest_log >> _SHORT_LOG_SHIFT < log.length < words << 6:
        _choose_overlapping(log, sweep, low, unit)
        fill_bytes(cuts, 0, 8 * words)
    for number in range(sweep.skipped, log.length):
        entry = log.entries[element(INT32, sweep.chosen, number)]
        for offset in (entry.start, entry.start + entry.length):
            place = (offset - low) >> unit
            set_word(cuts, _CUT_WORDS * (place >> 6), word_at(cuts, _CUT_WORDS * (place >> 6)) | 1 << (place & 63))
    total = 0
    for word in range(words):
        set_word(cuts, _CUT_WORDS * word + 1, total)
        total += count_ones(word_at(cuts, _CUT_WORDS * word))
    return low, unit, total


@routine
def _judge_stores(core: State, region: Region, old: Access, new: Access, start: int, end: int) -> None:
    """A store that changes what another stored. Between two instructions, the verdict holds for all such pairs."""
    verdict, contexts, core.latest_report = core.launch.sweep.verdicts[old.context], region.log.contexts, 0
    is_known = not judge_pair(core, region, old, new, start, end, False) or core.latest_report != 0
    if is_known and contexts[old.context].stamp != contexts[new.context].stamp:
        verdict.later, verdict.report = new.context + 1, core.latest_report


@inlined
def _replace_version(core: State, region: Region, cell: Cell, position: int, start: int, end: int) -> None:
    """`_visit` for a store that opens a version, in a cell that has no lists."""
    entries = region.log.entries
    new, verdict = entries[position], core.launch.sweep.verdicts[cell.opener_context]
    cell.last_opener, cell.opener, cell.opener_context = cell.opener, position + 1, new.context
    if cell.last_opener == 0 or new.traits & JUDGED:
        return
    if not likely(verdict.later == new.context + 1):
        _judge_stores(core, region, entries[cell.last_opener - 1], new, start, end)
    elif verdict.report:
        report_at(verdict.report).count += 1


@routine
def _replay(core: State, region: Region) -> int:
    """Returns the number of cells, which it leaves in the launch's Sweep."""
    log, sweep, takes_shortcuts = region.log, core.launch.sweep, core.checking != THOROUGH
    low, unit, total = _cut_into_cells(core, region)
    sweep.cells = cell_at(allocated(core, calloc((total + 1) * size_in_bytes(sweep.cells))))
    sweep.verdicts = verdict_at(allocated(core, calloc(log.context_length * size_in_bytes(sweep.verdicts))))
    entries, cells, cuts, chosen, visits = log.entries, sweep.cells, sweep.cuts, sweep.chosen, 0
    indices = sweep.indices
    for done in range(sweep.skipped, log.length, ENTRIES_AT_ONCE):
        count, seen = min(log.length - done, ENTRIES_AT_ONCE), 0
        for step in range(count):
            indices[step] = _cell_index(cuts, (entries[element(INT32, chosen, done + step)].start - low) >> unit)
        for step in range(count):
            seen |= cells[indices[step]].version | cells[indices[step]].write_backs
        sweep.seen = seen
        for step in range(count):
            position, index = element(INT32, chosen, done + step), indices[step]
            entry = entries[position]
            place, last = (entry.start - low) >> unit, (entry.start + entry.length - low) >> unit
            is_store = takes_shortcuts & (kind_of(entry.traits) == WRITE) & (entry.traits & OBSERVED == 0)
            while place < last:
                cut = _next_cut(cuts, place)
                cell, start, end = cells[index], low + (place << unit), low + (cut << unit)
                is_version = (cell.opener == 0) | (entry.traits & CHANGES != 0)
                if likely(is_store & is_version & (cell.version | cell.readers | cell.write_backs == 0)):
                    _replace_version(core, region, cell, position, start, end)
                else:
                    _visit(core, region, cell, position, start, end)
                place, index, visits = cut, index + 1, visits + 1
                if visits % _VISITS_BETWEEN_SIGNALS == 0:
                    see_signals(core)
    return total


@routine
def release_sweep(sweep: Sweep) -> None:
    free(sweep.chosen)
    free(sweep.verdicts.address)
    free(sweep.cuts)
    free(sweep.cells.address)
    free(sweep.links.address)
    clear(sweep)


@routine
def _may_conflict(core: State, region: Region) -> bool:
    """A quick test that spares most logs the replay."""
    log = region.log
    if log.overwrites or (log.kinds >> ATOMIC & 1 and (log.kinds != 1 << ATOMIC or core.launch.surveying)):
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
    number = sweep.skipped
    for position in range(log.length):
        if number < log.length and element(INT32, sweep.chosen, number) == position:
            number += 1
        else:
            log.entries[position].traits |= LIVE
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
    if log.overwrites or log.kinds != 1 << WRITE:  # or else it is all first stores, and all is needed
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
