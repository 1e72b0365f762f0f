"""A seeded schedule lets a copy land before earlier ones of its pipe that nothing orders it after.

Memory always holds a legal result. To put a copy earlier, those that it overtakes are undone where it overlaps them,
and done again after it.
"""

from ...access import flow
from ...jit.elements import size_log2, size_of
from ...jit.memory import move_bytes, same_bytes
from ...jit.random import next_random, random_below
from ...jit.records import copy_record
from ...jit.routine import inlined, routine
from ...state.cores import COPIES_IN_FLIGHT, CopyInFlight, State
from ...state.loops import target_of
from ...state.regions import Region
from ...state.settings import AtomicMode
from ..loops import run_loop

_OWN, _REPLACED, _LEFT = _KEPT = range(3)  # the bytes that are kept of each copy
_KEPT_COPIES = len(_KEPT)
_ODDS_AGAINST_STOPPING = 2  # at each copy that a new one could overtake


@inlined
def combine(mode: AtomicMode, start: int, origin: int, length: int) -> None:
    run_loop(mode.loop, start, start, origin, length >> size_log2(target_of(mode.loop)))


@inlined
def _kept(copy: CopyInFlight, part: int, address: int) -> int:
    return copy.data + part * copy.length + address - copy.start


@inlined
def _overlap(copy: CopyInFlight, new: CopyInFlight) -> tuple[int, int]:
    start = max(copy.start, new.start)
    return start, max(0, min(copy.start + copy.length, new.start + new.length) - start)


@routine
def _apply(copy: CopyInFlight, start: int, length: int) -> None:
    move_bytes(_kept(copy, _REPLACED, start), start, length)
    if copy.mode.is_on:
        combine(copy.mode, start, _kept(copy, _OWN, start), length)
    else:
        move_bytes(start, _kept(copy, _OWN, start), length)
    move_bytes(_kept(copy, _LEFT, start), start, length)


@inlined
def _may_overtake(core: State, copy: CopyInFlight, start: int, length: int) -> bool:
    """Bytes that something else has changed since cannot be undone, and neither can part of an atomic's element."""
    whole = size_of(target_of(copy.mode.loop)) - 1 if copy.mode.is_on else 0
    is_unordered = copy.pipe == core.pipe and core.order.clocks[core.pipe].seen[core.pipe] < copy.stamp < core.serial
    return (
        is_unordered
        and (start - copy.start | length) & whole == 0
        and same_bytes(start, _kept(copy, _LEFT, start), length)
    )


@routine
def land_in_any_order(core: State, target: Region, start: int, origin: int, length: int, is_atomic: bool) -> bool:
    """Returns False, having stored nothing, for a copy that is too long to keep."""
    flight = core.in_flight
    if flight.count == COPIES_IN_FLIGHT - 1 or flight.data_used + _KEPT_COPIES * length > flight.data_size:
        flight.count, flight.data_used = 0, 0
    if _KEPT_COPIES * length > flight.data_size:
        return False
    new = flight.copies[COPIES_IN_FLIGHT - 1]
    new.start, new.length, new.pipe, new.stamp = start, length, core.pipe, core.serial
    new.data, new.mode.is_on, new.mode.loop = flight.data + flight.data_used, is_atomic, core.settings.atomic.loop
    flight.data_used += _KEPT_COPIES * length
    move_bytes(new.data, origin, length)

    place, overtaken = flight.count, 0
    for position in range(flight.count - 1, -1, -1):
        copy = flight.copies[position]
        first, shared = _overlap(copy, new)
        if shared:
            flight.random = next_random(flight.random)
            if random_below(flight.random, _ODDS_AGAINST_STOPPING + 1) == 0 or not _may_overtake(
                core, copy, first, shared
            ):
                break
            move_bytes(first, _kept(copy, _REPLACED, first), shared)
            place, overtaken = position, overtaken + 1
    if overtaken:
        flow.reordered(core, target, start, length)
    _apply(new, start, length)
    for position in range(place, flight.count):
        first, shared = _overlap(flight.copies[position], new)
        if shared:
            _apply(flight.copies[position], first, shared)
    for position in range(flight.count, place, -1):
        copy_record(flight.copies[position], flight.copies[position - 1])
    copy_record(flight.copies[place], new)
    flight.count += 1
    return True
