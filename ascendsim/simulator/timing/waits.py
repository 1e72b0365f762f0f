"""What each wait costs, and whether it orders anything.

Each pipe has three vector clocks: under the waits that are kept, under the narrow ones too, and under all. Beside each
stamp is its witness, the removable waits through which it came. An access that must follow another takes the lowest
tier that orders them, and the witness there is needed. So every order that a run relies on has a chain of kept and
needed waits, and all the other waits can go at once.
"""

from ..checks.order import auto_synced, in_order
from ..checks.segments import segment_from, start_of_segment
from ..jit.memory import likely, trailing_zeros
from ..jit.records import copy_record
from ..jit.routine import inlined, routine
from ..state.cores import State
from ..state.regions import Region
from ..target.pipes import ALL, FIX, PIPES, M, S
from .lines import draw, line_of
from .tallies import KEPT, NARROW, WIDE, Knowledge, Line, TimedBlock, TimedSignal

# Why an access follows another: it must; it must, but so does a read between them; or it may have to.
DIRECT, IMPLIED, POSSIBLE = range(3)


@inlined
def take_signal(block: TimedBlock, pipe: int, into: TimedSignal) -> None:
    clock = block.pipes[pipe]
    into.time = max(clock.done, clock.free, block.pipes[S].free)
    if block.tallies.tiers == 1:
        for other in range(PIPES):
            into.knows.stamps[other] = clock.knows.stamps[other]
    else:
        copy_record(into.knows, clock.knows)
    into.knows.stamps[pipe] = clock.last


@routine
def await_signal(block: TimedBlock, waiter: int, signal: TimedSignal, line: Line) -> None:
    """S issues every instruction, so when it waits, they all do."""
    ready = max(block.pipes[waiter].free, block.pipes[S].free)
    if signal.time > ready:
        line.stalled += signal.time - ready
        block.pipes[waiter].free = signal.time
        if block.is_drawn:
            draw(block, line, ready, signal.time, True)
    block.unfollowed |= line.bit
    lowest = KEPT if line.tier == NARROW and line.bit & block.tallies.needed else line.tier
    for pipe in range(0 if waiter == S else waiter, PIPES if waiter == S else waiter + 1):
        own, told = block.pipes[pipe].knows, signal.knows
        for other in range(PIPES if lowest == KEPT else 0):  # the commonest case, which needs no witness
            own.stamps[other] = max(own.stamps[other], told.stamps[other])
        for tier in range(1 if lowest == KEPT else 0, block.tallies.tiers):
            for other in range(PIPES):
                at, to = tier * PIPES + other, max(tier, lowest) * PIPES + other
                if told.stamps[at] > own.stamps[to]:
                    own.stamps[to], own.witnesses[to] = told.stamps[at], told.witnesses[at] | line.bit


@routine
def await_pipe(block: TimedBlock, waiter: int, pipe: int, line: Line) -> None:
    take_signal(block, pipe, block.passing)
    await_signal(block, waiter, block.passing, line)


@routine
def _rely_on(block: TimedBlock, tier: int, earlier: int, later: int, reason: int) -> None:
    """Keep the waits by which the pipe `later` follows `earlier`."""
    tallies, knows, at = block.tallies, block.pipes[later].knows, tier * PIPES + earlier
    tallies.needed |= knows.witnesses[at]
    if tier == NARROW:
        knows.stamps[earlier] = max(knows.stamps[earlier], knows.stamps[at])
    wide = knows.witnesses[at] & tallies.wide if reason != IMPLIED else 0
    while wide:
        tallies.ordered[trailing_zeros(wide) * PIPES + later] |= 1 << (earlier if reason == DIRECT else ALL)
        wide &= wide - 1


@inlined
def known_stamp(knows: Knowledge, pipe: int) -> int:
    """Under all the waits."""
    return max(knows.stamps[pipe], knows.stamps[NARROW * PIPES + pipe], knows.stamps[WIDE * PIPES + pipe])


@routine
def rely_on_all(block: TimedBlock, earlier: int, later: int) -> None:
    """Keep all that the pipe `later` knows of `earlier`."""
    knows = block.pipes[later].knows
    for tier in (NARROW, WIDE):
        if knows.stamps[tier * PIPES + earlier] > knows.stamps[earlier]:
            _rely_on(block, tier, earlier, later, POSSIBLE)


@inlined
def _share_unit_flags(earlier: int, later: int) -> bool:
    """These two can keep their order by flags in the data, with no wait to show for it."""
    return (earlier == M and later == FIX) or (earlier == FIX and later == M)


@routine
def _find_order(core: State, block: TimedBlock, earlier: int, stamp: int, reason: int) -> None:
    later, knows = core.pipe, block.pipes[core.pipe].knows
    if stamp <= knows.stamps[NARROW * PIPES + earlier]:
        _rely_on(block, NARROW, earlier, later, reason)
    elif stamp <= knows.stamps[WIDE * PIPES + earlier]:
        _rely_on(block, WIDE, earlier, later, reason)
    elif reason != POSSIBLE and (auto_synced(core, earlier, later) or _share_unit_flags(earlier, later)):
        own = block.pipes[later]
        current, own.last = own.last, own.last - 1  # a barrier before this instruction does not wait for it
        await_pipe(block, later, earlier, line_of(block.tallies, core.site, later, earlier))
        own.last = current
    else:  # an older access than this one may be the one that matters
        rely_on_all(block, earlier, later)


@inlined
def follow(core: State, block: TimedBlock, earlier: int, stamp: int, reason: int) -> None:
    """The instruction that is being issued must come after that one."""
    if not likely(stamp <= block.pipes[core.pipe].knows.stamps[earlier]):
        if earlier != core.pipe or not (stamp == core.serial or in_order(core, earlier, earlier)):
            _find_order(core, block, earlier, stamp, reason)


@routine
def follow_local(core: State, block: TimedBlock, region: Region, start: int, end: int, writes: bool) -> None:
    """Follow what the check of hazards remembers of these bytes of local memory."""
    offset = start_of_segment(core.segments, region, start)
    while offset < end:
        segment, reason = segment_from(core.segments, offset), DIRECT
        for pipe in range(PIPES if writes else 0):
            stamp = segment.displaced_stamp if segment.read_stamps[pipe] == core.serial else segment.read_stamps[pipe]
            if stamp:
                follow(core, block, pipe, stamp, DIRECT)
                reason = IMPLIED
        follow(core, block, segment.write_pipe, segment.write_stamp, reason)
        offset = segment.end
