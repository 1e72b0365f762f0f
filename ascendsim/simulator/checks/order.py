"""Happens-before: vector clocks between the pipes of a core, and a graph of signals between cores.

Vector clocks over up to 65535 blocks would cost too much, so a wait for another core only points to its signal. The
graph is searched when two accesses conflict.
"""

from ..jit.formulas import column, formula
from ..jit.memory import calloc, realloc
from ..jit.records import clear, copy_record, size_in_bytes
from ..jit.routine import inlined, routine
from ..state.clocks import Clock, SignalGraph, horizon_at, signal_at
from ..state.cores import State
from ..state.requests import allocated
from ..target.pipes import ALL, PIPE_TABLE, PIPES, S

_auto_syncs_itself = column(pipe.auto_syncs_itself for pipe in PIPE_TABLE)


@formula
def pair_of(source: int, target: int) -> int:
    return PIPES * source + target


@inlined
def in_order(core: State, earlier: int, later: int) -> bool:
    """Whether the chip keeps two instructions of these pipes in order by itself."""
    return earlier == later and core.in_order_pipes >> later & 1 != 0


@inlined
def auto_synced(core: State, earlier: int, later: int) -> bool:
    return core.auto_sync != 0 and (earlier == S or later == S or (earlier == later and _auto_syncs_itself(later)))


@inlined
def keeps_clocks(core: State) -> bool:
    """A seeded schedule needs them too, to know which copies it may reorder."""
    return core.checking != 0 or core.launch.reorders_copies != 0


@routine
def new_signal(core: State, block: int, clock: Clock, issued: int, other: int) -> int:
    """For what `clock` has seen of a block and of other cores, and for the signal `other`."""
    graph = core.launch.graph
    if graph.length + 1 >= graph.capacity:
        capacity = 2 * graph.capacity + 64
        length = capacity * size_in_bytes(graph.signals)
        graph.signals, graph.capacity = signal_at(allocated(core, realloc(graph.signals.address, length))), capacity
    graph.length += 1
    signal = graph.signals[graph.length]
    signal.block, signal.search = block, 0
    signal.older, signal.newer = min(clock.remote, other), max(clock.remote, other)
    for pipe in range(PIPES):
        signal.seen[pipe] = clock.seen[pipe]
    signal.seen[ALL] = issued
    return graph.length


@routine
def join_signals(core: State, first: int, second: int) -> int:
    older, newer = min(first, second), max(first, second)
    if older == 0 or older == newer:
        return newer
    known = core.launch.graph.signals[newer]
    if known.older == older or known.newer == older:
        return newer
    nothing = core.order.joining
    clear(nothing)
    nothing.remote = older
    return new_signal(core, core.id, nothing, 0, newer)


@inlined
def _visit_later(graph: SignalGraph, number: int) -> None:
    signal = graph.signals[number]
    if number and signal.search != graph.search:
        signal.search, signal.next_to_visit, graph.next_to_visit = graph.search, graph.next_to_visit, number


@routine
def precedes(core: State, block: int, pipe: int, stamp: int, number: int) -> bool:
    """Whether a block's instruction is done before a signal. A search goes on from where the last for it stopped."""
    graph = core.launch.graph
    if number == 0:
        return False
    if graph.horizons.address == 0:
        cores = core.blocks * (core.launch.cubes + core.launch.vectors)
        graph.horizons = horizon_at(allocated(core, calloc(cores * size_in_bytes(graph.horizons))))
    if graph.searched_from != number:
        graph.searched_from, graph.search, graph.next_to_visit = number, graph.search + 1, 0
        _visit_later(graph, number)
    wanted = graph.horizons[block]
    while wanted.search != graph.search or wanted.seen[pipe] < stamp:
        if graph.next_to_visit == 0:
            return False
        signal = graph.signals[graph.next_to_visit]
        horizon, graph.next_to_visit = graph.horizons[signal.block], signal.next_to_visit
        if horizon.search != graph.search:
            clear(horizon)
            horizon.search = graph.search
        for other in range(PIPES):
            horizon.seen[other] = max(horizon.seen[other], signal.seen[other])
        _visit_later(graph, signal.older)
        _visit_later(graph, signal.newer)
    return True


@inlined
def snapshot(core: State, pipe: int, into: Clock) -> None:
    """All that will be done when `pipe` has done what it was given before this instruction."""
    copy_record(into, core.order.clocks[pipe])
    into.seen[pipe] = core.serial - 1
    if pipe == S:
        core.order.scalar_stamp = core.serial


@routine
def await_clock(core: State, waiter: int, clock: Clock) -> None:
    """S issues every instruction, so when it waits, they all do."""
    for pipe in range(0 if waiter == S else waiter, PIPES if waiter == S else waiter + 1):
        own = core.order.clocks[pipe]
        for other in range(PIPES):
            own.seen[other] = max(own.seen[other], clock.seen[other])
        if clock.remote != own.remote:
            own.remote = join_signals(core, own.remote, clock.remote)


@routine
def await_pipe(core: State, waiter: int, pipe: int) -> None:
    snapshot(core, pipe, core.order.passing)
    await_clock(core, waiter, core.order.passing)


@routine
def await_signal(core: State, waiter: int, number: int) -> None:
    clear(core.order.passing)
    core.order.passing.remote = number
    await_clock(core, waiter, core.order.passing)


@inlined
def done_before(core: State, into: Clock) -> None:
    """All that is done when this instruction starts. Without pipes, that is all the block's earlier work."""
    copy_record(into, core.order.clocks[core.pipe])
    if in_order(core, core.pipe, core.pipe):
        into.seen[core.pipe] = core.serial - 1
    for pipe in range(0 if core.has_pipes else PIPES):
        into.seen[pipe] = core.serial - 1


@routine
def signal_after(core: State, pipe: int) -> int:
    """A signal for all that `pipe` was given before this instruction."""
    clock = core.order.passing
    if core.has_pipes:
        snapshot(core, pipe, clock)
    else:
        done_before(core, clock)
    return new_signal(core, core.id, clock, core.serial, 0)
