"""Local memory cut into segments at the ends of its accesses. Finding, cutting and joining one takes constant time."""

from ..jit.bitmaps import bit_at, clear_bit, last_set_bit, set_few_bits
from ..jit.elements import element, set_element
from ..jit.memory import same_bytes
from ..jit.records import clear, copy_record, offset_in, size_in_bytes
from ..jit.routine import inlined, routine
from ..state.regions import Region
from ..state.segments import Segment, Segments
from ..target.dtypes import INT32
from ..target.pipes import PIPES

_HISTORY = offset_in(Segment, "write_pipe")


@inlined
def segment_from(segments: Segments, start: int) -> Segment:
    return segments.records[element(INT32, segments.numbers, start)]


@inlined
def start_of_segment(segments: Segments, region: Region, offset: int) -> int:
    """Of the one that holds this byte."""
    known = region.use.segment
    if not (known <= offset and bit_at(segments.starts, known) and offset < segment_from(segments, known).end):
        known = region.use.segment = last_set_bit(segments.starts, offset)
    return known


@routine
def _split(segments: Segments, region: Region, offset: int) -> None:
    whole, number = segment_from(segments, start_of_segment(segments, region, offset)), segments.free
    if number:
        segments.free = segments.records[number].end
    else:
        number = segments.used
        segments.used += 1
    copy_record(segments.records[number], whole)
    whole.end, region.use.segment = offset, offset
    set_element(INT32, segments.numbers, offset, number)
    set_few_bits(segments.starts, offset, 1)


@inlined
def cut(segments: Segments, region: Region, offset: int) -> None:
    """See that a segment starts here."""
    if not bit_at(segments.starts, offset):
        _split(segments, region, offset)


@inlined
def absorb_next(segments: Segments, segment: Segment) -> None:
    number = element(INT32, segments.numbers, segment.end)
    absorbed = segments.records[number]
    clear_bit(segments.starts, segment.end)
    segment.end, absorbed.end, segments.free = absorbed.end, segments.free, number


@inlined
def take_from_next(segments: Segments, segment: Segment, end: int) -> None:
    """Move the boundary between two segments to `end`, which lies within the later one."""
    set_element(INT32, segments.numbers, end, element(INT32, segments.numbers, segment.end))
    clear_bit(segments.starts, segment.end)
    set_few_bits(segments.starts, end, 1)
    segment.end = end


@inlined
def have_one_history(first: Segment, second: Segment) -> bool:
    return same_bytes(first.address + _HISTORY, second.address + _HISTORY, size_in_bytes(first) - _HISTORY)


@routine
def start_afresh(segments: Segments, size: int) -> None:
    """One segment of `size` bytes that nothing has touched."""
    start = 0
    while start < segments.size:
        clear_bit(segments.starts, start)
        start = segment_from(segments, start).end
    clear_bit(segments.starts, start)
    set_few_bits(segments.starts, 0, 1)
    set_few_bits(segments.starts, size, 1)
    clear(segments.records)
    segments.records.end, segments.size, segments.used, segments.free = size, size, 1, 0
    segments.gather_count, segments.tables_used = 0, 0
    for pipe in range(PIPES):
        segments.write_stamps[pipe] = 0
