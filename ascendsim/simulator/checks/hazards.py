"""Hazards between the pipes of one core, in the UB, by happens-before.

A pipe's clock ticks whenever something could wait for it, so accesses with one clock are alike to every other pipe.
Scalar reads are done once issued: they must wait for earlier writes, but nothing has to wait for them.
"""

from ...chips import ASCEND_950
from ...findings import Kind
from ..jit.routine import inlined, routine
from ..state.records import FREE, MAX_PENDING, PASSING_FLAG, PIPE_NAMES, PIPES, READ, Flag, Pending, Region, S, State, V
from .report import Event, problem, report


def describe_hazard(event: Event) -> str:
    """`a` and `b` are the earlier and the later pipe. `c` has bit 0 if the earlier writes, and bit 1 if the later."""
    earlier, later = PIPE_NAMES[event.a], PIPE_NAMES[event.b]
    name = ("", "read after write", "write after read", "write after write")[event.c]
    wait = (
        f"pipe_barrier({later})" if earlier == later else f"set_flag({earlier}, {later}), wait_flag({earlier}, {later})"
    )
    return (
        f"{name}: {event.instruction} on {later} {'writes' if event.c & 2 else 'reads'} {event.element}, "
        f"which {event.other_instruction} on {earlier} may still be {'writing' if event.c & 1 else 'reading'}; "
        f"add {wait} between them"
    )


HAZARD = problem(Kind.PIPE_HAZARD, describe_hazard)
USE_AFTER_FREE = problem(
    Kind.USE_AFTER_FREE,
    lambda event: (
        f"{event.instruction} uses {event.element} after {event.other_instruction}; free it after its last use"
    ),
)


@inlined
def in_order(core: State, earlier: int, later: int) -> bool:
    """Whether the chip keeps two instructions of these pipes in order by itself."""
    return earlier == later and (later == S or (later == V and core.architecture == ASCEND_950))


@inlined
def auto_synced(core: State, earlier: int, later: int) -> bool:
    return core.auto_sync != 0 and (earlier == S or later == S or (earlier == V and later == V))


@routine
def snapshot(core: State, pipe: int, into: Flag) -> None:
    """All that will be done when `pipe` has done what it has been given."""
    core.clock[pipe] += 1
    for other in range(PIPES):
        into.seen[other] = core.seen[PIPES * pipe + other]
    into.seen[pipe] = core.clock[pipe]


@routine
def await_snapshot(core: State, waiter: int, flag: Flag) -> None:
    """S issues every instruction, so when it waits, they all do."""
    for pipe in range(waiter, PIPES if waiter == S else waiter + 1):
        for other in range(PIPES):
            core.seen[PIPES * pipe + other] = max(core.seen[PIPES * pipe + other], flag.seen[other])


@routine
def await_pipe(core: State, waiter: int, pipe: int) -> None:
    snapshot(core, pipe, core.flags[PASSING_FLAG])
    await_snapshot(core, waiter, core.flags[PASSING_FLAG])


@inlined
def _copy(target: Pending, source: Pending) -> None:
    target.start, target.end, target.pipe, target.clock = source.start, source.end, source.pipe, source.clock
    target.written, target.site, target.serial = source.written, source.site, source.serial


@routine
def touch(core: State, region: Region, start: int, end: int, access: int) -> None:
    pipe, writes = core.pipe, int(access != READ)
    if region.life == FREE:
        report(core, USE_AFTER_FREE, region, start, region.changed_at, 0, 0, 0)

    kept = 0
    for position in range(region.pending_length):
        old = region.pending[position]
        if core.seen[PIPES * S + old.pipe] > old.clock:
            continue  # the scalar unit has waited for it, so all that comes later has too
        if old.start < end and start < old.end:
            conflict = (old.written or writes) and old.serial != core.serial and not in_order(core, old.pipe, pipe)
            if conflict and core.seen[PIPES * pipe + old.pipe] <= old.clock:
                if auto_synced(core, old.pipe, pipe):
                    await_pipe(core, pipe, old.pipe)
                else:
                    report(
                        core, HAZARD, region, max(start, old.start), old.site, old.pipe, pipe, old.written + 2 * writes
                    )
            if start <= old.start and old.end <= end and (writes or (old.pipe == pipe and not old.written)):
                continue  # whatever must wait for it must now wait for this access
        if kept != position:
            _copy(region.pending[kept], old)
        kept += 1
    region.pending_length = kept
    if pipe == S and not writes:
        return

    if kept:
        last = region.pending[kept - 1]
        alike = last.site == core.site and last.pipe == pipe and last.clock == core.clock[pipe]
        if alike and last.written == writes and start <= last.end and last.start <= end:
            last.start, last.end, last.serial = min(start, last.start), max(end, last.end), core.serial
            return
    if kept == MAX_PENDING:  # forget the oldest of the busiest site: that can miss a hazard, but never invent one
        kept -= 1
        victim = 0
        while victim < kept and region.pending[victim].site != core.site:
            victim += 1
        for position in range(victim % kept, kept):
            _copy(region.pending[position], region.pending[position + 1])
    new = region.pending[kept]
    new.start, new.end, new.pipe, new.clock = start, end, pipe, core.clock[pipe]
    new.written, new.site, new.serial = writes, core.site, core.serial
    region.pending_length = kept + 1
