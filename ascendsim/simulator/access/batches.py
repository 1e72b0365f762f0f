"""Checking a loop's accesses to elements in batches: those of threads, and the scalar unit's in local memory.

After a streak of such accesses, a region gets a window: a stretch in which one more is in bounds, reads clean bytes and
meets no unfinished access. An access within it has nothing to report at once, so at most it leaves a note. The notes
are settled in runs, before any access that is checked alone. All windows close before anything else can happen.
"""

from ..checks.hazards import quiet_stretch
from ..checks.polls import may_be_polling
from ..checks.shadows import clean_stretch
from ..jit.elements import size_log2, size_of
from ..jit.memory import below, likely, wrapping_add
from ..jit.records import clear
from ..jit.routine import inlined, routine
from ..state.batches import (
    MOST_BATCHED_REGIONS,
    NOTES_FOR_A_REGION,
    NOTES_IN_A_BATCH,
    SCALAR_STORE,
    WINDOWS,
    kind_of_note,
)
from ..state.cores import CHECKING, State
from ..state.handles import LONGEST, Tensor, make_tensor
from ..state.logs import READ, WRITE
from ..state.regions import INPUT, Region, is_local, region_at
from ..target.memories import GM
from .settling import carry_out, settle_all

_MOST_IDLE_READS = 4096  # then the windows close, so that `polls` sees a sample of what may be a polling loop
# How far the search for a window goes, for each access of the streak. So it never costs much more than those did.
_SEARCHED_BYTES, _SEARCHED_SEGMENTS = 1024, 2


@inlined
def is_long_loop(core: State) -> bool:
    """Whether accesses to single elements have gone on for long enough that shortcuts pay."""
    is_long = core.batches.streak > core.launch.streak_for_batches and core.launch.accesses_before_batches < 0
    return is_long and core.checking == CHECKING


@inlined
def joins_batch(tensor: Tensor, index: int, access: int, bits: int, line: int) -> bool:
    """Whether a read or a thread's access needs no more checks. A store of `bits` that joins is put off."""
    region, shift, threads = tensor.region, size_log2(tensor.code), tensor.core.threads
    window, address = region.windows[access], wrapping_add(tensor.address, index << shift)
    if not likely(below(index, LONGEST) and window.low <= address and address + size_of(tensor.code) <= window.high):
        return False
    if access == READ and threads.count == 0:  # nothing waits for the scalar unit's reads
        return True
    batch, kind = region.batch, kind_of_note(line, access, shift)
    note, last = batch.next, batch.next[-1]
    if access == READ and last.place == address and last.kind == kind:
        if last.detail and region.memory != GM:  # there a poll must go on filling the batch
            return True
        if last.detail < threads.item - last.item < threads.count:
            last.detail = threads.item - last.item
            return True
    if not likely(note.address < (batch.end_of_putting_off if access == WRITE else batch.end)):
        return False
    batch.next, note.place, note.kind, note.item, note.detail = note[1], address, kind, threads.item, bits
    return True


@inlined
def joins_scalar_stores(tensor: Tensor, index: int, line: int) -> bool:
    """Whether a store needs no more checks, as it goes on from the scalar unit's last."""
    region, address = tensor.region, wrapping_add(tensor.address, index << size_log2(tensor.code))
    stores, end = region.scalar_stores, wrapping_add(address, size_of(tensor.code))
    if stores.end != address or stores.site != line or not below(index, LONGEST):
        return False
    if not likely(end <= region.windows[SCALAR_STORE].high):
        return False
    stores.end = end
    return True


@inlined
def forget_windows(region: Region) -> None:
    clear(region.batch)
    clear(region.scalar_stores)
    for access in range(WINDOWS):
        clear(region.windows[access])


@routine
def _close(core: State) -> None:
    batches = core.batches
    settle_all(core)
    for position in range(batches.count):
        forget_windows(region_at(batches.regions[position]))
    batches.count, batches.idle_reads = 0, 0


@inlined
def close_batches(core: State) -> None:
    """Call before anything but an access to one element looks at memory or the checks' records, or changes them."""
    core.batches.streak = 0
    if not likely(core.batches.count == 0):
        _close(core)


@routine
def settle_batches(core: State, is_inside: bool) -> None:
    """Before an access that is checked alone. One that is not inside its buffer may change any other."""
    settle_all(core)
    if core.batches.idle_reads > _MOST_IDLE_READS or not is_inside:
        close_batches(core)


@inlined
def stores_in_batch(element: Tensor, bits: int, line: int) -> bool:
    """`joins_batch` for a thread's store that is carried out at once, unless the batch puts off its stores."""
    batch = element.region.batch
    if batch.end_of_putting_off:
        return joins_batch(element, 0, WRITE, bits, line)
    batch.end_of_putting_off = batch.end
    has_joined, batch.end_of_putting_off = joins_batch(element, 0, WRITE, bits, line), 0
    if has_joined:
        carry_out(batch.next[-1], element.code)
    return has_joined


@routine
def joins_after_all(tensor: Tensor, address: int, access: int, bits: int) -> bool:
    """`joins_batch` where the batch was full, or for a store that cannot be put off, which this carries out."""
    core, region, batch = tensor.core, tensor.region, tensor.region.batch
    if batch.next.address == batch.end:
        settle_batches(core, True)
    element = make_tensor((core, region, address, tensor.code, 0, 0))
    if access == WRITE:
        return stores_in_batch(element, bits, core.site)
    return joins_batch(element, 0, access, bits, core.site)


@inlined
def _enlist(core: State, region: Region) -> bool:
    """Give a region a batch. The order between batches is lost, so their regions must not overlap."""
    batches, batch = core.batches, region.batch
    if batches.count == MOST_BATCHED_REGIONS:
        return False
    for position in range(batches.count):
        other = region_at(batches.regions[position])
        if other.base < region.base + region.size and region.base < other.base + other.size:
            return False
    batch.notes = batch.next = batches.notes[NOTES_FOR_A_REGION * batches.count + 1]
    batch.end = batch.notes[NOTES_IN_A_BATCH].address
    batch.end_of_putting_off = batch.end if core.launch.puts_off_stores else 0
    batches.regions[batches.count] = region.address
    batches.count += 1
    return True


@inlined
def _may_batch(core: State, region: Region, access: int) -> bool:
    if access == WRITE and core.launch.reorders_copies:  # whose log keeps a copy of the bytes
        return False
    if is_local(region.memory):
        return True
    is_cached = core.threads.count == 0 or region.stored_lines != 0
    return not (is_cached or region.role == INPUT or (access == READ and may_be_polling(core)))


@routine
def open_window(core: State, region: Region, address: int, length: int, access: int) -> None:
    """Around an access that has just been checked alone, with every batch settled."""
    streak = core.batches.streak
    access = SCALAR_STORE if access == WRITE and core.threads.count == 0 else access
    window = region.windows[access]
    if not window.low <= address < window.high:
        if streak < window.next_search or not _may_batch(core, region, access):
            return
        if not (region.batch.end or _enlist(core, region)):
            return
        low, high = region.base, region.base + region.size
        if access != WRITE and access != SCALAR_STORE:
            low, high = clean_stretch(region, address, _SEARCHED_BYTES * streak)
        if is_local(region.memory) and core.has_pipes:
            low, high = quiet_stretch(core, region, address, low, high, access != READ, _SEARCHED_SEGMENTS * streak)
        window.low, window.high, window.next_search = low, high, 2 * streak
        region.batch.has_stores |= access != READ
        region.batch.end_of_putting_off *= access == WRITE
    if access == SCALAR_STORE:
        stores = region.scalar_stores
        stores.site = core.site if window.low <= address else 0
        stores.start = stores.end = address + length
