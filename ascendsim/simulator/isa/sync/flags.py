"""Flags and barriers: between the pipes of a core, and between cores."""

from ....findings import Kind
from ...access.trace import FLAG_AWAITED, FLAG_SET, ISSUED, record_order
from ...checks.hazards import await_pipe, await_snapshot, snapshot
from ...checks.legality import require, rule
from ...checks.report import BARRIER, Event, complain, halt, problem
from ...jit.memory import below, call_python, trailing_zeros
from ...jit.routine import inlined, routine
from ...state.records import ALL, EVENT_IDS, PIPE_NAMES, PIPES, TRACING, S, State
from ..operands import issue
from ..registry import instruction

NOT_A_PAIR = rule("needs two of the pipes S, V, MTE2 and MTE3")
NOT_AN_EVENT = rule(f"was given event id {{a}}; the ids are 0 to {EVENT_IDS - 1}")
NO_EVENTS = rule(f"finds all {EVENT_IDS} event ids of its pipes taken; each queue buffer holds one")
NOT_A_BARRIER = rule("takes V, MTE2, MTE3 or ALL")


def _flag(event: Event) -> str:
    return f"flag {PIPE_NAMES[event.a // PIPES]}_{PIPE_NAMES[event.a % PIPES]} {event.b}"


NEVER_SET = problem(Kind.HANG, lambda event: f"{event.instruction} waits for {_flag(event)}, which nothing has set")
SET_TWICE = problem(
    Kind.UNMATCHED_FLAG,
    lambda event: (
        f"{event.instruction} sets {_flag(event)}, which is still set from {event.other_instruction}; "
        "wait for it first, or take a second id with alloc_event_id"
    ),
)
NEVER_AWAITED = problem(
    Kind.UNMATCHED_FLAG,
    lambda event: f"{event.instruction} sets {_flag(event)} and nothing waits for it, so it leaks into the next kernel",
)


@inlined
def pair_of(core: State, source: int, target: int) -> int:
    require(core, below(source, PIPES) and below(target, PIPES), NOT_A_PAIR, 0, 0)
    return PIPES * source + target


@inlined
def raise_flag(core: State, pair: int, event: int) -> None:
    flag = core.flags[EVENT_IDS * pair + event]
    if core.flags_set[pair] >> event & 1:
        complain(core, SET_TWICE, flag.site, pair, event, 0)
    core.flags_set[pair] |= 1 << event
    flag.site = core.site
    if core.checking:
        if core.checking == TRACING:
            record_order(core, FLAG_SET, pair, event)
        else:
            snapshot(core, pair >> 2, flag)


@inlined
def lower_flag(core: State, pair: int, event: int) -> None:
    if not core.flags_set[pair] >> event & 1:
        complain(core, NEVER_SET, 0, pair, event, 0)
        halt(core)
    core.flags_set[pair] &= ~(1 << event)
    if core.checking:
        if core.checking == TRACING:
            record_order(core, FLAG_AWAITED, pair, event)
        else:
            await_snapshot(core, pair & 3, core.flags[EVENT_IDS * pair + event])


@inlined
def free_event(core: State, pair: int) -> int:
    event = trailing_zeros(~core.events_taken[pair])
    require(core, event < EVENT_IDS, NO_EVENTS, 0, 0)
    return event


@instruction
def set_flag(core: State, source: int, target: int, event: int = 0) -> None:
    """Signal, once `source` has finished all that it has been given. It does not stall `source`."""
    issue(core, S)
    require(core, below(event, EVENT_IDS), NOT_AN_EVENT, event, 0)
    raise_flag(core, pair_of(core, source, target), event)


@instruction
def wait_flag(core: State, source: int, target: int, event: int = 0) -> None:
    """Hold `target` until the flag is set, and clear it."""
    issue(core, S)
    require(core, below(event, EVENT_IDS), NOT_AN_EVENT, event, 0)
    lower_flag(core, pair_of(core, source, target), event)


@instruction(counted=False)
def fetch_event_id(core: State, source: int, target: int) -> int:
    """The lowest free event id, without taking it: two fetches give the same id."""
    return free_event(core, pair_of(core, source, target))


@instruction(counted=False)
def alloc_event_id(core: State, source: int, target: int) -> int:
    """Take the lowest free event id."""
    pair = pair_of(core, source, target)
    event = free_event(core, pair)
    core.events_taken[pair] |= 1 << event
    return event


@instruction(counted=False)
def release_event_id(core: State, source: int, target: int, event: int) -> None:
    """Give an event id back."""
    require(core, below(event, EVENT_IDS), NOT_AN_EVENT, event, 0)
    core.events_taken[pair_of(core, source, target)] &= ~(1 << event)


@routine
def drain(core: State) -> None:
    if core.checking == TRACING:
        record_order(core, ISSUED, ALL, 0)
    for pipe in range(PIPES if core.checking else 0):
        await_pipe(core, S, pipe)


@instruction
def pipe_barrier(core: State, pipe: int) -> None:
    """Finish a pipe's earlier work before its later work. ALL drains every pipe."""
    issue(core, S)
    require(core, S < pipe <= ALL, NOT_A_BARRIER, 0, 0)
    if pipe == ALL:
        drain(core)
    elif core.checking:
        if core.checking == TRACING:
            record_order(core, ISSUED, pipe, 0)
        await_pipe(core, pipe, pipe)


@instruction
def sync_all(core: State) -> None:
    """Drain this core's pipes and wait for every block. The scalar cache is left as it is."""
    issue(core, S)
    drain(core)
    call_python(core.host, BARRIER)


@routine
def report_leaked_flags(core: State) -> None:
    for pair in range(PIPES * PIPES):
        for event in range(EVENT_IDS if core.flags_set[pair] else 0):
            if core.flags_set[pair] >> event & 1:
                core.site = core.flags[EVENT_IDS * pair + event].site
                complain(core, NEVER_AWAITED, 0, pair, event, 0)
