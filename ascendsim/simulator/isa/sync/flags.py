"""Flags and barriers between the pipes of a core."""

from ....findings import Kind
from ...access import signals
from ...checks.legality import require, rule
from ...checks.order import pair_of
from ...checks.problems import Event, complain, halt, problem
from ...jit.formulas import column
from ...jit.memory import below, trailing_zeros
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...target.cores import CUBE_CORE, VECTOR_CORE
from ...target.pipes import ALL, EVENT_IDS, PIPE_NAMES, PIPE_TABLE, PIPES, S, V
from ..registry import instruction
from ..rules import Range

_has_own_event = column(pipe.has_own_event for pipe in PIPE_TABLE)
_EVENT = {"event": Range(0, EVENT_IDS - 1, "event id")}


def _pipes(event: Event) -> list[str]:
    return [PIPE_NAMES[pipe] for pipe in (CUBE_CORE if event.state.is_cube else VECTOR_CORE).pipes]


NOT_A_PAIR = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event: f"{event.instruction} needs two of the pipes {', '.join(_pipes(event)[:-1])} and {_pipes(event)[-1]}",
)
NO_SUCH_EVENT = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event, pipe: (
        f"{event.instruction}: the chip has no event from {PIPE_NAMES[pipe]} to itself; "
        + ("its work is always in order" if pipe == S else f"use {event.dialect.barrier(PIPE_NAMES[pipe])}")
    ),
)
NO_EVENTS = rule(f"finds all {EVENT_IDS} event ids of its pipes taken; each queue buffer holds one")
NOT_A_BARRIER = problem(
    Kind.ILLEGAL_INSTRUCTION, lambda event: f"{event.instruction} takes {', '.join(_pipes(event)[1:])} or ALL"
)


def _flag(source: int, target: int, number: int) -> str:
    return f"flag {PIPE_NAMES[source]}_{PIPE_NAMES[target]} {number}"


NEVER_SET = problem(
    Kind.HANG,
    lambda event, source, target, number: (
        f"{event.instruction} waits for {_flag(source, target, number)}, which nothing has set"
    ),
)
SET_TWICE = problem(
    Kind.UNMATCHED_FLAG,
    lambda event, source, target, number: (
        f"{event.instruction} sets {_flag(source, target, number)}, which is still set from "
        f"{event.other_instruction}; wait for it first, or take a second id with {event.dialect.name('alloc_event_id')}"
    ),
)
NEVER_AWAITED = problem(
    Kind.UNMATCHED_FLAG,
    lambda event, source, target, number: (
        f"{event.instruction} sets {_flag(source, target, number)} and nothing waits for it, "
        "so it leaks into the next kernel"
    ),
)


@inlined
def has_pipe(core: State, pipe: int) -> bool:
    return below(pipe, PIPES) and core.pipe_set >> pipe & 1 != 0


@inlined
def require_pair(core: State, source: int, target: int) -> None:
    require(core, has_pipe(core, source) and has_pipe(core, target), NOT_A_PAIR())
    require(core, source != target or _has_own_event(source), NO_SUCH_EVENT(source))


@inlined
def _require_own_pair(core: State, source: int, target: int) -> None:
    """Queues and event ids may be of the other kind of core, since both kinds run the code that sets them up."""
    require_pair(core, source, target)
    require(core, core.absent_pipes & (1 << source | 1 << target) == 0, NOT_A_PAIR())


@inlined
def raise_flag(core: State, source: int, target: int, event: int) -> None:
    flag, pair = signals.flag_of(core, source, target, event), pair_of(source, target)
    if core.order.flags_set[pair] >> event & 1:
        complain(core, SET_TWICE(source, target, event, other=flag.site))
    core.order.flags_set[pair] |= 1 << event
    flag.site = core.site
    signals.signal(core, source, target, event)


@inlined
def lower_flag(core: State, source: int, target: int, event: int) -> None:
    pair = pair_of(source, target)
    if not core.order.flags_set[pair] >> event & 1:
        complain(core, NEVER_SET(source, target, event))
        halt(core)
    core.order.flags_set[pair] &= ~(1 << event)
    signals.wait(core, source, target, event)


@inlined
def _free_event(core: State, source: int, target: int) -> int:
    event = trailing_zeros(~core.order.events_taken[pair_of(source, target)])
    require(core, event < EVENT_IDS, NO_EVENTS())
    return event


@inlined
def take_event(core: State, source: int, target: int) -> int:
    event = _free_event(core, source, target)
    core.order.events_taken[pair_of(source, target)] |= 1 << event
    return event


@inlined
def give_event_back(core: State, source: int, target: int, event: int) -> None:
    core.order.events_taken[pair_of(source, target)] &= ~(1 << event)


@instruction(ascend_c="SetFlag", pipe=S, ranges=_EVENT)
def set_flag(core: State, source: int, target: int, event: int = 0) -> None:
    """Signal, once `source` has finished all that it has been given. It does not stall `source`."""
    _require_own_pair(core, source, target)
    raise_flag(core, source, target, event)


@instruction(ascend_c="WaitFlag", pipe=S, ranges=_EVENT)
def wait_flag(core: State, source: int, target: int, event: int = 0) -> None:
    """Hold `target` until the flag is set, and clear it."""
    _require_own_pair(core, source, target)
    lower_flag(core, source, target, event)


@instruction(ascend_c="FetchEventID", counted=False)
def fetch_event_id(core: State, source: int, target: int) -> int:
    """The lowest free event id, without taking it: two fetches give the same id."""
    require_pair(core, source, target)
    return _free_event(core, source, target)


@instruction(ascend_c="AllocEventID", counted=False)
def alloc_event_id(core: State, source: int, target: int) -> int:
    """Take the lowest free event id."""
    require_pair(core, source, target)
    return take_event(core, source, target)


@instruction(ascend_c="ReleaseEventID", ranges=_EVENT, counted=False)
def release_event_id(core: State, source: int, target: int, event: int) -> None:
    """Give an event id back."""
    require_pair(core, source, target)
    give_event_back(core, source, target, event)


@instruction(ascend_c="PipeBarrier", pipe=S)
def pipe_barrier(core: State, pipe: int) -> None:
    """Finish a pipe's earlier work before its later work. ALL drains every pipe."""
    require(core, pipe == ALL or (pipe != S and has_pipe(core, pipe)), NOT_A_BARRIER())
    signals.barrier(core, pipe)


@instruction(ascend_c="DataSyncBarrier", pipe=S)
def data_sync_barrier(core: State, only_global: int = False) -> None:
    """Finish the scalar unit's earlier accesses before any later instruction or, with `only_global`, any later copy."""
    for pipe in range(PIPES):
        if pipe != S and has_pipe(core, pipe) and not (only_global and pipe == V):
            signals.wait_inside(core, pipe, S)


@routine
def report_leaked_flags(core: State) -> None:
    for source in range(PIPES):
        for target in range(PIPES):
            leaked = core.order.flags_set[pair_of(source, target)]
            for event in range(EVENT_IDS if leaked else 0):
                if leaked >> event & 1:
                    core.site = signals.flag_of(core, source, target, event).site
                    complain(core, NEVER_AWAITED(source, target, event))
