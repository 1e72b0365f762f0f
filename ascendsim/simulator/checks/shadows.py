"""The shadow of memory: which bytes are clean, and the mark of each of the others.

A mark follows a value wherever it is moved or computed. It is a finding only where the value is used.
"""

from ..jit.bitmaps import bit_at, fill_bits, find_bit, set_bits
from ..jit.elements import size_log2
from ..jit.memory import byte_at, fill_bytes, set_byte, word_at
from ..jit.routine import inlined, routine
from ..state.cores import State
from ..state.handles import Tensor, end_of
from ..state.origins import CLEAN, FIRST_LOSSY, FIRST_UNDEFINED, MARKS, UNWRITTEN, WRAPPED, is_undefined
from ..state.regions import INOUT, OUTPUT, Region, is_local, region_at
from .undefined import report_stored

_WORD_BYTES = 8
PAGE_SHIFT = 10  # `Shadows.marked_pages` has a bit for each KiB in which some mark may not be 0


@routine
def origin(core: State, reason: int, region: Region, start: int, end: int) -> int:
    """The mark for these bytes of a region at this site. Past the table's end, marks share its last entry."""
    origins, is_lossy = core.launch.origins, reason >= WRAPPED
    first, limit = (FIRST_LOSSY, FIRST_UNDEFINED) if is_lossy else (FIRST_UNDEFINED, MARKS)
    used, mark = first + (origins.lossy_count if is_lossy else origins.undefined_count), first
    while mark < used:
        known = origins.entries[mark]
        if known.site == core.site and known.label == region.label and known.reason == reason:
            break
        mark += 1
    if mark == limit - 1:
        origins.entries[mark].reason = reason
        return mark
    if mark < used and is_lossy:
        return mark
    if mark == used:
        origins.lossy_count += is_lossy
        origins.undefined_count += not is_lossy
    entry, shift = origins.entries[mark], size_log2(region.code)
    entry.reason, entry.label, entry.site, entry.code = reason, region.label, core.site, region.code
    entry.block, entry.first, entry.end = (
        core.id,
        (start - region.base) >> shift,
        ((end - 1 - region.base) >> shift) + 1,
    )
    return mark


@inlined
def first_marked(region: Region, start: int, end: int) -> int:
    """The address of the first byte in [start, end) that is not clean, or `end`."""
    shadow = region.shadow
    if shadow.clean == 0 or (region.base <= start and end <= shadow.clean_end):
        return end
    return shadow.start + find_bit(shadow.clean, start - shadow.start, end - shadow.start, 0)


@routine
def clean_stretch(region: Region, address: int, reach: int) -> tuple[int, int]:
    """Clean bytes of a region around an address: all those within `reach` of it, and perhaps more."""
    shadow, end = region.shadow, region.base + region.size
    if shadow.clean == 0:
        return region.base, end
    if not shadow.is_shared:
        shadow.clean_end = first_marked(region, min(shadow.clean_end, end), end)
        if address < shadow.clean_end:
            return region.base, shadow.clean_end
    low, lowest = address - shadow.start, max(region.base, address - reach) - shadow.start
    while low > lowest and bit_at(shadow.clean, low - 1):
        low -= 64 if low & 63 == 0 and word_at(shadow.clean, (low - 1) >> 6) == -1 else 1
    return shadow.start + max(low, lowest), first_marked(region, address, min(end, address + reach))


@inlined
def is_clean(tensor: Tensor, count: int) -> bool:
    end = end_of(tensor, count)
    return first_marked(tensor.region, tensor.address, end) == end


@inlined
def define(region: Region, start: int, end: int) -> None:
    shadow = region.shadow
    if shadow.clean and start < end and not (region.base <= start and end <= shadow.clean_end):
        set_bits(shadow.clean, start - shadow.start, end - shadow.start)
        shadow.written_end = max(shadow.written_end, end)
        if region.base <= start <= shadow.clean_end and not shadow.is_shared:
            shadow.clean_end = end


@inlined
def _unclean(region: Region, start: int, end: int) -> None:
    shadow = region.shadow
    fill_bits(shadow.clean, start - shadow.start, end - shadow.start, 0)
    shadow.clean_end = min(shadow.clean_end, max(start, region.base))


@routine
def forget(core: State, region: Region, start: int, end: int) -> None:
    """Make local bytes as if nothing had written them."""
    shadow, pages = region.shadow, core.shadows.marked_pages
    if start >= end:
        return
    _unclean(region, start, end if shadow.is_shared else min(end, shadow.written_end))
    low, high = start - core.local, end - core.local
    last = ((high - 1) >> PAGE_SHIFT) + 1
    page = find_bit(pages, low >> PAGE_SHIFT, last, 1)
    while page < last:
        first, stop = max(low, page << PAGE_SHIFT), min(high, (page + 1) << PAGE_SHIFT)
        fill_bytes(shadow.marks + first, 0, stop - first)
        fill_bits(pages, page, page + 1, stop - first < 1 << PAGE_SHIFT)
        page = find_bit(pages, page + 1, last, 1)


@routine
def put_mark(core: State, region: Region, start: int, end: int, mark: int) -> None:
    """What an output or an inout tensor gets is a result: it is judged as it arrives, and is clean after."""
    shadow = region.shadow
    if start >= end:
        return
    if region.role == OUTPUT or region.role == INOUT:
        if is_undefined(mark):
            report_stored(core, region, start, mark)
        define(region, start, end)
    elif shadow.clean:
        _unclean(region, start, end)
        low, high = start - shadow.start, end - shadow.start
        if is_local(region.memory):
            fill_bits(core.shadows.marked_pages, low >> PAGE_SHIFT, ((high - 1) >> PAGE_SHIFT) + 1, 1)
            fill_bytes(core.shadows.good_bits + low, 0, high - low)
        if shadow.marks:
            fill_bytes(shadow.marks + low, mark, high - low)


@inlined
def _end_of_run(marks: int, start: int, end: int) -> int:
    """The first position in [start, end) whose mark differs from that at `start`, or `end`."""
    while start + _WORD_BYTES < end and word_at(marks + start, 0) == word_at(marks + start + 1, 0):
        start += _WORD_BYTES
    while start + 1 < end and byte_at(marks, start) == byte_at(marks, start + 1):
        start += 1
    return start + 1


@routine
def merge_marks(core: State, region: Region, start: int, end: int, shift: int, into: int) -> int:
    """Raise each byte at `into` to the mark of its lane of `1 << shift` bytes. Returns the greatest of those marks."""
    shadow, greatest = region.shadow, CLEAN
    hole = first_marked(region, start, end)
    while hole < end:
        stop = shadow.start + find_bit(shadow.clean, hole - shadow.start, end - shadow.start, 1)
        unwritten, marks = CLEAN, shadow.marks - shadow.start
        while hole < stop:
            mark, run_end = (byte_at(marks, hole), _end_of_run(marks, hole, stop)) if shadow.marks else (CLEAN, stop)
            if mark == CLEAN:
                unwritten = mark = unwritten if unwritten else origin(core, UNWRITTEN, region, hole, stop)
            for lane in range((hole - start) >> shift, ((run_end - 1 - start) >> shift) + 1 if into else 0):
                set_byte(into, lane, max(mark, byte_at(into, lane)))
            greatest, hole = max(greatest, mark), run_end
        hole = first_marked(region, stop, end)
    return greatest


@inlined
def mark_of(core: State, region: Region, start: int, end: int) -> int:
    """The greatest mark among these bytes."""
    return CLEAN if first_marked(region, start, end) == end else merge_marks(core, region, start, end, 0, 0)


@routine
def put_marks(core: State, region: Region, start: int, count: int, shift: int, marks: int) -> None:
    """`count` lanes of `1 << shift` bytes were written, each with its mark from the bytes at `marks`."""
    define(region, start, start + (count << shift))
    lane = 0
    while lane < count:
        first, mark, lane = lane, byte_at(marks, lane), _end_of_run(marks, lane, count)
        if mark:
            put_mark(core, region, start + (first << shift), start + (lane << shift), mark)


@inlined
def _drop_shortcuts(region: Region) -> None:
    region.shadow.is_shared, region.shadow.clean_end = 1, region.base


@routine
def share_local_memory(core: State, region: Region) -> None:
    """From here on, one buffer may change another's bytes."""
    buffers = core.buffers
    _drop_shortcuts(region)
    if not buffers.are_shared:
        buffers.are_shared = 1
        for position in range(buffers.live_count):
            _drop_shortcuts(region_at(buffers.live[position]))
