"""Finding the tallies of a site, and putting its spans on the timeline."""

from ..checks.problems import HASH_FACTOR
from ..jit.memory import call_python, likely, shift_down, wrapping_multiply
from ..jit.records import size_in_bytes
from ..jit.routine import inlined, routine
from ..target.pipes import PIPES, S
from .tallies import LINE_SLOTS, MAX_LINES, MAX_SPANS, Line, Tallies, TimedBlock

_HASH_BITS = 24


@inlined
def number_of(tallies: Tallies, line: Line) -> int:
    return (line.address - tallies.lines.address) // size_in_bytes(line)


@routine
def _search(tallies: Tallies, slot: int, key: int, site: int, pipe: int, source: int) -> Line:
    while tallies.line_slots[slot]:
        if tallies.lines[tallies.line_slots[slot]].key == key:
            return tallies.lines[tallies.line_slots[slot]]
        slot = (slot + 1) % LINE_SLOTS
    if tallies.line_count == MAX_LINES:
        return tallies.lines[pipe]
    line = tallies.lines[tallies.line_count]
    line.key, line.site, line.pipe, line.source, line.parent = key, site, pipe, source, tallies.line_count
    tallies.line_slots[slot] = tallies.line_count
    tallies.line_count += 1
    call_python(tallies.host, line.address)
    return line


@inlined
def line_of(tallies: Tallies, site: int, pipe: int, source: int) -> Line:
    key = (site * PIPES + pipe) * PIPES + source + 1
    slot = shift_down(wrapping_multiply(key, HASH_FACTOR), 64 - _HASH_BITS) & LINE_SLOTS - 1
    line = tallies.lines[tallies.line_slots[slot]]
    return line if likely(line.key == key) else _search(tallies, slot, key, site, pipe, source)


@routine
def join_lines(tallies: Tallies, first: int, second: int) -> None:
    """A flag's set and its wait can only be removed together."""
    lines = tallies.lines
    while lines[first].parent != first:
        first = lines[first].parent
    while lines[second].parent != second:
        second = lines[second].parent
    lines[max(first, second)].parent = min(first, second)


@routine
def draw(block: TimedBlock, line: Line, start: int, end: int, is_wait: bool) -> None:
    """A run of scalar accesses is one span."""
    tallies = block.tallies
    start, end = start + tallies.origin, end + tallies.origin
    last = tallies.spans[max(0, tallies.span_count - 1)]
    if line.pipe == S and not (is_wait or last.is_wait) and last.end == start and tallies.lines[last.line].pipe == S:
        last.end = end
    elif tallies.span_count == MAX_SPANS:
        tallies.is_capped, block.is_drawn = 1, 0
    else:
        span = tallies.spans[tallies.span_count]
        span.line, span.start, span.end, span.is_wait = number_of(tallies, line), start, end, is_wait
        tallies.span_count += 1
