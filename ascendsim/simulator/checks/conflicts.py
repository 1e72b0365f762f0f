"""Judging two logged accesses to the same bytes: between cores, between threads, or between one core's pipes."""

from ...findings import Kind
from ..jit.elements import size_log2
from ..jit.routine import inlined, routine
from ..state.cores import State
from ..state.logs import ATOMIC, READ, WRITE, WRITE_BACK, Access, Context
from ..state.regions import Region
from ..target.memories import CACHE_LINE
from ..target.pipes import ALL, S
from .hazards import HAZARD
from .order import auto_synced, precedes
from .problems import Description, Event, Occurrence, problem, report
from .race_log import CHANGES, OBSERVED, REST, kind_of, thread_at
from .scalar_cache import STORE_IN_CACHED_LINE

_TWO_WIDEST_ELEMENTS = 16  # bytes, within which two entries differ in their threads if they ever do
_VERBS = {READ: "reads", WRITE: "writes", ATOMIC: "atomically updates", WRITE_BACK: "writes back"}


def _both(event: Event, earlier: str, later: str, earlier_access: int, later_access: int) -> str:
    return (
        f"{later} {_VERBS[later_access]} {event.element} with {event.instruction}, "
        f"and {earlier} {_VERBS[earlier_access]} that element with {event.other_instruction}"
    )


def _core_race(event: Event, earlier: int, later: int, earlier_access: int, later_access: int) -> Description:
    both = _both(event, event.core(earlier), event.core(later), earlier_access, later_access)
    cause = "race", event.tensor, frozenset((event.site, event.other))
    return Description(
        f"{both}, in no fixed order; {event.dialect.core_race_repair}",
        causes=cause,
        follows=cause,
        reader=event.site if later_access == READ else event.other if earlier_access == READ else None,
        is_read_last=later_access == READ,
    )


def _spill(event: Event, earlier: int, later: int, spiller: int, count: int) -> str:
    both = _both(event, event.core(earlier), event.core(later), WRITE, WRITE)
    return (
        f"{both}: the store of {event.core(spiller)} overruns the start of {event.core(earlier + later - spiller)}'s "
        f"by {count} element{'s' * (count != 1)}; store only its own share, and no rounded-up tail"
    )


CORE_RACE = problem(Kind.RACE, _core_race)
SPILL = problem(Kind.RACE, _spill)
THREAD_RACE = problem(
    Kind.RACE,
    lambda event, earlier, later, earlier_access, later_access: (
        f"{_both(event, f'thread {earlier}', f'thread {later}', earlier_access, later_access)}, in no fixed order; "
        f"{event.dialect.thread_race_repair}"
    ),
)


def _same_bits(event: Event) -> str:
    return f"{event.instruction} and {event.other_instruction} store the same bits to {event.element}, unordered"


SAME_BITS = problem(Kind.RACE, _same_bits, is_note=True)
SAME_BITS_IN_PART = problem(Kind.RACE, lambda event: Description(_same_bits(event), gives_way=True), is_note=True)
UNORDERED_SUM = problem(
    Kind.ORDER_DEPENDENT,
    lambda event: f"{event.instruction} and {event.other_instruction} add to {event.element} in no fixed order",
    is_note=True,
)
SHARED_LINE = problem(
    Kind.SCALAR_CACHE,
    lambda event, earlier, later, earlier_access, later_access: (
        f"{_both(event, event.core(earlier), event.core(later), earlier_access, later_access)}: a scalar store "
        "writes back its whole 64-byte line, so one of them can be lost; give each core a line of its own"
    ),
)


@routine
def other_thread_at(old: Access, new: Access, threads: int, start: int, end: int) -> int:
    """The first of these bytes that two entries of one SIMT call give to different threads, or `end`."""
    for position in range(start, min(end, start + _TWO_WIDEST_ELEMENTS)):
        if thread_at(old, threads, position) != thread_at(new, threads, position):
            return position
    return end


@inlined
def _report_as(core: State, later: Context, occurrence: Occurrence, region: Region, position: int) -> None:
    running = core.id, core.site, core.tile
    core.id, core.site, core.tile = later.block, later.site, later.tile
    report(core, occurrence, region, region.base + position)
    core.id, core.site, core.tile = running


@inlined
def _between_cores(region: Region, earlier: Context, later: Context, old_kind: int, new_kind: int) -> Occurrence:
    if old_kind == WRITE_BACK or new_kind == WRITE_BACK:
        return SHARED_LINE(earlier.block, later.block, old_kind, new_kind, other=earlier.site)
    if (
        old_kind == WRITE
        and new_kind == WRITE
        and not (earlier.has_gaps or later.has_gaps)
        and earlier.low != later.low
    ):
        lower, upper = (earlier, later) if earlier.low < later.low else (later, earlier)
        if lower.high <= upper.high or upper.low - lower.low > upper.high - upper.low:
            count = -((upper.low - lower.high) >> size_log2(region.code))  # a part of an element counts
            return SPILL(earlier.block, later.block, lower.block, count, other=earlier.site)
    return CORE_RACE(earlier.block, later.block, old_kind, new_kind, other=earlier.site)


@inlined
def _fills_line_too_soon(core: State, old: Access, earlier: Context, later: Context, start: int) -> bool:
    """Whether a scalar store may fetch the line of `start` while another pipe is still storing there.

    Auto-sync holds it back for a copy, and for threads that store the same bytes.
    """
    is_same = old.start < later.high and later.low < old.start + old.length
    if later.has_gaps:  # a loop, each of whose stores to that line must be held
        line = start & -CACHE_LINE
        is_same = old.start <= max(later.low, line) and min(later.high, line + CACHE_LINE) <= old.start + old.length
    is_held = earlier.threads == 0 or is_same
    return later.clock.seen[earlier.pipe] < earlier.stamp and not (core.auto_sync and is_held)


@inlined
def _writes_back_the_same(old: Access, new: Access, earlier: Context, later: Context, start: int, end: int) -> bool:
    """Whether a line is written back with its own store of these bytes, and the other store gives them those bits.

    A write-back follows its own store in the log, so if that one changed the bits, it has been reported.
    """
    if kind_of(old.traits) == WRITE_BACK:
        is_same_store = kind_of(new.traits) == WRITE and not new.traits & CHANGES
        return is_same_store and not earlier.has_gaps and earlier.low <= start and end <= earlier.high
    is_after_store = kind_of(new.traits) == WRITE_BACK and kind_of(old.traits) == WRITE and earlier.pipe == S
    return is_after_store and not later.has_gaps and later.low <= start and end <= later.high


@routine
def judge_pair(core: State, region: Region, old: Access, new: Access, start: int, end: int, agree: bool) -> bool:
    """Report two accesses to [start, end) unless something orders them. Returns whether they are unordered.

    They `agree` if either order gives the same, or the same but for rounding.
    """
    earlier, later = region.log.contexts[old.context], region.log.contexts[new.context]
    old_kind, new_kind = kind_of(old.traits), kind_of(new.traits)
    is_done_at_issue = old_kind == READ and earlier.pipe == S
    if earlier.block != later.block:
        if _writes_back_the_same(old, new, earlier, later, start, end):
            return False
        pipe = ALL if is_done_at_issue or old.traits & OBSERVED else earlier.pipe
        if later.clock.remote and precedes(core, earlier.block, pipe, earlier.stamp, later.clock.remote):
            return False
        occurrence = _between_cores(region, earlier, later, old_kind, new_kind)
    elif old_kind == WRITE_BACK or new_kind == WRITE_BACK:
        if old_kind == WRITE_BACK or earlier.pipe == S or not _fills_line_too_soon(core, old, earlier, later, start):
            return False
        _report_as(core, later, STORE_IN_CACHED_LINE(other=earlier.site), region, start)
        return True
    elif earlier.stamp == later.stamp:
        start = other_thread_at(old, new, later.threads, start, end) if later.threads else end
        if start == end:
            return False
        first, second = thread_at(old, later.threads, start), thread_at(new, later.threads, start)
        occurrence = THREAD_RACE(first, second, old_kind, new_kind, other=earlier.site)
    else:
        is_awaited = later.clock.seen[earlier.pipe] >= earlier.stamp
        if is_awaited or is_done_at_issue or auto_synced(core, earlier.pipe, later.pipe):
            return False
        if later.clock.remote and precedes(core, earlier.block, earlier.pipe, earlier.stamp, later.clock.remote):
            return False
        occurrence = HAZARD(earlier.pipe, later.pipe, old_kind != READ, new_kind != READ, other=earlier.site)
    if agree and new_kind == ATOMIC:
        occurrence = UNORDERED_SUM(other=earlier.site)
    elif agree:
        occurrence = SAME_BITS_IN_PART(other=earlier.site) if new.traits & REST else SAME_BITS(other=earlier.site)
    _report_as(core, later, occurrence, region, start)
    return True
