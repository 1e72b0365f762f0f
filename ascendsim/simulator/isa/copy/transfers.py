"""Moving a run of bytes between two regions, with every check."""

from ...access import flow
from ...access.memory import observe
from ...checks.bounds import check_bounds
from ...jit.elements import size_of
from ...jit.memory import fill_bytes, likely
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...state.handles import LONGEST
from ...state.logs import ATOMIC, READ, WRITE
from ...state.loops import target_of
from ...state.regions import GARBAGE, INPUT, Region, is_local
from ...target.pipes import V
from .landing import combine, land_in_any_order
from .streaming import read_ahead, stream


@inlined
def has_landed(core: State, target: Region, start: int, origin: int, length: int, is_atomic: bool) -> bool:
    may_reorder = core.launch.reorders_copies != 0 and (core.in_order_pipes | 1 << V) >> core.pipe & 1 == 0
    return may_reorder and land_in_any_order(core, target, start, origin, length, is_atomic)


@routine
def store_atomically(core: State, target: Region, start: int, source: Region, origin: int, length: int) -> None:
    observe(core, target, start, length, ATOMIC, 0)
    length &= -size_of(target_of(core.settings.atomic.loop))
    if core.checking:
        flow.combined_bytes(core, core.settings.atomic.loop, target, start, source, origin, length)
    if not has_landed(core, target, start, origin, length, True):
        combine(core.settings.atomic, start, origin, length)
    read_ahead(target, start, length)


@inlined
def _move(core: State, target: Region, start: int, source: Region, origin: int, length: int) -> None:
    observe(core, source, origin, length, READ, 0)
    if core.settings.atomic.is_on and not is_local(target.memory):
        store_atomically(core, target, start, source, origin, length)
        return
    observe(core, target, start, length, WRITE, origin)
    flow.copied_bytes(core, target, start, source, origin, length)
    if not has_landed(core, target, start, origin, length, False):
        stream(start, source, origin, length)


@inlined
def _reach(region: Region, address: int, length: int) -> tuple[int, int]:
    """Which of `length` bytes from `address` exist."""
    if not region.floor - LONGEST < address < region.ceiling:
        return 0, 0
    first = min(length, max(0, region.floor - address))
    return first, max(first, min(length, region.ceiling - address))


@routine
def _store_garbage(core: State, target: Region, start: int, length: int, source: Region, origin: int) -> None:
    """What was read where there is no memory. It passes through the scratch space, since a check reads it there."""
    for done in range(0, length, core.capacity):
        piece = min(length - done, core.capacity)
        fill_bytes(core.scratch, GARBAGE, piece)
        observe(core, target, start + done, piece, WRITE, core.scratch)
        flow.missing_bytes(core, target, start + done, piece, source, origin)
        fill_bytes(start + done, GARBAGE, piece)


@routine
def _move_what_exists(core: State, target: Region, start: int, source: Region, origin: int, length: int) -> None:
    low, high = _reach(target, start, 0 if target.role == INPUT else length)
    found, found_end = _reach(source, origin, length)
    first = min(max(found, low), high)
    last = max(first, min(found_end, high))
    if found < found_end and (found < first or last < found_end):
        observe(core, source, origin + found, found_end - found, READ, 0)
    if first < last:
        _move(core, target, start + first, source, origin + first, last - first)
    for gap_start, gap_end in ((low, first), (last, high)):
        if gap_start < gap_end and (is_local(target.memory) or not core.settings.atomic.is_on):
            _store_garbage(core, target, start + gap_start, gap_end - gap_start, source, origin + gap_start)


@routine
def transfer(core: State, target: Region, start: int, source: Region, origin: int, length: int) -> None:
    """Copy bytes from `origin` to `start`. One side at least is local."""
    if length == 0:
        return
    if not is_local(source.memory):
        core.work.bytes_read += length
    if not is_local(target.memory):
        core.work.bytes_written += length
    if likely(
        min(check_bounds(core, source, origin, length, READ), check_bounds(core, target, start, length, WRITE))
        == length
    ):
        _move(core, target, start, source, origin, length)
    else:
        _move_what_exists(core, target, start, source, origin, length)
