"""Showing the checks what a core's batches hold, as runs of adjacent elements."""

from ..checks.hazards import check_read, check_write
from ..checks.polls import note_progress
from ..checks.race_log import MOST_THREADS_APART, log_runs, logged_as
from ..checks.races import keep_short
from ..checks.shadows import define
from ..jit.elements import load_bits, store_bits, unsigned_of_size
from ..jit.memory import below, byte_at
from ..jit.records import size_in_bytes
from ..jit.routine import inlined, routine
from ..state.batches import (
    Note,
    Run,
    access_of,
    shift_of,
    site_of,
)
from ..state.cores import State
from ..state.logs import READ, WRITE
from ..state.regions import Region, is_local, region_at

_LOW_BITS = 0xFFFF


@inlined
def carry_out(note: Note, code: int) -> None:
    """A store of that dtype."""
    place, bits = note.place, note.detail
    note.detail = load_bits(place, code) ^ bits
    store_bits(place, code, bits)


@routine
def _carry_out_runs(core: State, region: Region, runs: Run, count: int) -> None:
    """First a loop loads from their lines, as the host would drop most of a burst of prefetches."""
    stored, base, seen, position = logged_as(core, region).log.stored, logged_as(core, region).base, 0, 0
    while stored and position < count:
        place, position = runs[position].first.place, position + 1
        loaded = byte_at(place, 0) + byte_at(stored, (place - base) >> 3)
        seen = 2 * seen + loaded & _LOW_BITS  # LLVM would make a plain sum a slower vector loop
    core.batches.seen, note, end = seen, runs.first, runs[count - 1].first[runs[count - 1].count].address
    while note.address < end:
        kind, code = note.kind, unsigned_of_size(shift_of(note.kind))
        while note.kind == kind:
            carry_out(note, code)
            note = note[1]


@routine
def _find_runs(note: Note, end: int, runs: Run) -> int:
    """Returns their number."""
    run = runs
    while note.address < end:
        kind, place, item, detail, count = note.kind, note.place, note.item, note.detail, 1
        run.first, note, size, compared = note, note[1], 1 << shift_of(kind), -(access_of(kind) == READ)
        item_step = note.item - item
        while note.place == place + size and note.kind == kind and note.item == item + item_step:
            if (note.detail ^ detail) & compared or not below(item_step, MOST_THREADS_APART + 1):
                break
            note, place, item, count = note[1], place + size, item + item_step, count + 1
        run.count, run.item_step, run = count, item_step if count > 1 else 1, run[1]
    return (run.address - runs.address) // size_in_bytes(runs)


@routine
def _show_stretch(core: State, region: Region, start: int, end: int, access: int) -> None:
    """To the shadows and the hazards, which care which bytes a line has touched, and not which thread did."""
    if access != READ:
        define(region, start, end)
    if is_local(region.memory) and core.has_pipes and access == READ:
        check_read(core, region, start, end - start)
    elif is_local(region.memory) and core.has_pipes:
        check_write(core, region, start, end - start)


@routine
def _show_runs(core: State, region: Region, runs: Run, count: int) -> None:
    position = 0
    while position < count:
        kind, start = runs[position].first.kind, runs[position].first.place
        end = start
        while position < count:
            run = runs[position]
            if run.first.kind != kind or not below(run.first.place - start, end - start + 1):
                break
            end, position = max(end, run.first.place + (run.count << shift_of(kind))), position + 1
        core.site = site_of(kind)
        _show_stretch(core, region, start, end, access_of(kind))


@inlined
def _note_stores(core: State, first: Note, last: Note) -> None:
    """The earliest and the latest of those among these notes tell a loop that works from one that polls."""
    while first.address <= last.address and access_of(first.kind) == READ:
        first = first[1]
    while first.address < last.address and access_of(last.kind) == READ:
        last = last[-1]
    if first.address <= last.address:
        note_progress(core, first.place)
        note_progress(core, last.place)
        if first.place != last.place:
            core.batches.idle_reads = 0


@routine
def _settle(core: State, region: Region) -> None:
    batch, runs, end = region.batch, core.batches.runs, region.batch.next
    batch.next, end.kind = batch.notes, 0
    count = _find_runs(batch.notes, end.address, runs)
    if batch.end_of_putting_off:
        _carry_out_runs(core, region, runs, count)
    if is_local(region.memory) or (batch.has_stores and region.shadow.clean):
        _show_runs(core, region, runs, count)
    log_runs(core, logged_as(core, region), runs, count)
    if not is_local(region.memory):
        core.batches.idle_reads += (end.address - batch.notes.address) // size_in_bytes(end)
        if batch.has_stores:
            _note_stores(core, batch.notes, end[-1])
    keep_short(core, logged_as(core, region))


@routine
def settle_all(core: State) -> None:
    """The batches are left empty, and their windows open."""
    running = core.site, core.threads.item, core.operand.bits
    for position in range(core.batches.count):
        region = region_at(core.batches.regions[position])
        stores = region.scalar_stores
        if region.batch.next.address != region.batch.notes.address:
            _settle(core, region)
        if stores.start < stores.end:
            start, stores.start, core.site = stores.start, stores.end, stores.site
            _show_stretch(core, region, start, stores.end, WRITE)
    core.site, core.threads.item, core.operand.bits = running
