"""What an instruction signals and waits for."""

from ..checks.order import await_clock, await_pipe, await_signal, keeps_clocks, pair_of, signal_after, snapshot
from ..checks.polls import end_spin
from ..jit.routine import inlined, routine
from ..state.clocks import Flag
from ..state.cores import TRACING, State
from ..state.regions import Region
from ..state.requests import Ask, ask
from ..target.pipes import ALL, EVENT_IDS, PIPES, S
from .trace import (
    FLAG_AWAITED,
    FLAG_SET,
    record_barrier,
    record_inner_wait,
    record_order,
    record_signal_to_cores,
    record_wait_for_cores,
)


@inlined
def flag_of(core: State, source: int, target: int, event: int) -> Flag:
    return core.flags[EVENT_IDS * pair_of(source, target) + event]


@inlined
def signal(core: State, source: int, target: int, event: int) -> None:
    if keeps_clocks(core):
        snapshot(core, source, flag_of(core, source, target, event).clock)
        if core.checking == TRACING:
            record_order(core, FLAG_SET, source, target, event)


@inlined
def wait(core: State, source: int, target: int, event: int) -> None:
    if keeps_clocks(core):
        await_clock(core, target, flag_of(core, source, target, event).clock)
        if core.checking == TRACING:
            record_order(core, FLAG_AWAITED, source, target, event)


@inlined
def wait_inside(core: State, waiter: int, pipe: int) -> None:
    """A wait within a library call, for all that the call has issued so far too."""
    core.serial += 1
    if keeps_clocks(core):
        await_pipe(core, waiter, pipe)
        if core.checking == TRACING:
            record_inner_wait(core, waiter, pipe)


@routine
def barrier(core: State, pipe: int) -> None:
    """Finish a pipe's earlier work before its later work, or with ALL every pipe's."""
    if core.checking == TRACING:
        record_barrier(core, pipe)
    if keeps_clocks(core) and pipe != ALL:
        await_pipe(core, pipe, pipe)
    for drained in range(PIPES if keeps_clocks(core) and pipe == ALL else 0):
        if drained != ALL:
            await_pipe(core, S, drained)


@routine
def wait_for_cores(core: State, question: int, waiter: int) -> None:
    """Block until the scheduler answers, with the signal that `waiter` is then after."""
    end_spin(core)
    if core.checking == TRACING:
        record_wait_for_cores(core, waiter, question == Ask.BARRIER.value, False)
    number = ask(core, question)
    if core.checking == TRACING:
        record_wait_for_cores(core, waiter, question == Ask.BARRIER.value, True)
    if number:
        await_signal(core, waiter, number)


@routine
def signal_cores(core: State, question: int, pipe: int) -> None:
    """Hand the scheduler a signal for all that `pipe` has been given."""
    end_spin(core)
    if core.checking == TRACING:
        record_signal_to_cores(core, pipe)
    core.request.signal = signal_after(core, pipe) if core.checking else 0
    ask(core, question)


@routine
def synchronize(core: State, region: Region, address: int, acquires: bool, releases: bool) -> None:
    """The memory order of an atomic on this element: it comes after every earlier release there, or is one itself."""
    if core.checking:
        core.request.region, core.request.target = region, address
        number = ask(core, Ask.ACQUIRE.value) if acquires else 0
        if number:
            await_signal(core, S, number)
        if core.checking == TRACING:
            record_signal_to_cores(core, core.pipe)
            record_wait_for_cores(core, S, False, True)
        if releases:
            core.serial += 1  # so that the signal covers the atomic
            core.request.signal = signal_after(core, core.pipe)
            ask(core, Ask.RELEASE.value)
