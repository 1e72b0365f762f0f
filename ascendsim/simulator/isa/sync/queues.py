"""Queues, whose buffers pass from one pipe to another: TQue and TQueBind."""

from ....findings import Kind
from ...access import flow
from ...checks.legality import refuse_operand, require, rule
from ...checks.order import pair_of
from ...checks.problems import problem, report
from ...jit.memory import below
from ...jit.records import clear, size_in_bytes
from ...jit.routine import inlined, routine
from ...state.buffers import QueueState
from ...state.cores import State
from ...state.handles import DType, Queue, Tensor, make_queue, tensor_at
from ...state.regions import ENQUEUED, FREE, HELD, NO_EVENT, Region, region_at
from ...target.cores import MAX_BUFFERS
from ...target.memories import UB
from ...target.pipes import S
from ..parameters import OMITTED, Text
from ..registry import instruction
from .buffers import NEXT_FREE, await_event, reserve, retire_records
from .flags import give_event_back, raise_flag, require_pair, take_event

OWN_PIPE = -1  # the queue's own source or target

BAD_QUEUE = rule(f"needs from 1 to {MAX_BUFFERS} buffers and a depth in that range, not {{buffers}} and {{depth}}")
NO_FREE_BUFFER = problem(
    Kind.HANG,
    lambda event: (
        f"{event.instruction} spins for ever: every buffer of {event.tensor} is still in use, one since "
        f"{event.other_instruction}; free each tensor on every path"
    ),
)
WRONG_QUEUE = problem(
    Kind.QUEUE_MISUSE, lambda event: f"{event.instruction} was given {event.tensor}, which is not from this queue"
)
WRONG_STATE = problem(
    Kind.QUEUE_MISUSE,
    lambda event, life: (
        f"{event.instruction} was given a buffer of {event.tensor} that is "
        f"{'already free' if life == FREE else 'still enqueued'}, since {event.other_instruction}"
    ),
)
TOO_DEEP = problem(
    Kind.QUEUE_MISUSE,
    lambda event, depth: (
        f"{event.instruction} finds {event.tensor} full at its depth of {depth}; "
        f"{event.dialect.name('deque')} first, or raise it"
    ),
)
EMPTY = problem(
    Kind.QUEUE_MISUSE,
    lambda event: (
        f"{event.instruction} finds {event.tensor} empty; "
        f"pair each {event.dialect.name('deque')} with an {event.dialect.name('enque')}"
    ),
)


@instruction(ascend_c="InitBuffer", pipe=S, counted=False)
def queue(
    core: State,
    source: int,
    target: int,
    buffers: int,
    length: int,
    dtype: DType,
    depth: int = 0,
    name: Text = OMITTED,
    offset: int = NEXT_FREE,
    memory: int = UB,
) -> Queue:
    """A TQue from one pipe to another: MTE2 to V is VECIN, V to MTE3 is VECOUT, and MTE2 to MTE3 binds the two.

    `depth` is how many buffers may be enqueued at once; by default, all. A pool's queue is given its byte `offset`.
    """
    require_pair(core, source, target)
    require(core, below(buffers - 1, MAX_BUFFERS) and below(depth, MAX_BUFFERS + 1), BAD_QUEUE(buffers, depth))
    first = reserve(core, buffers, length, dtype.code, name, offset, memory)
    state = core.buffers.queues[(first.address - core.buffers.records.address) // size_in_bytes(first)]
    clear(state)
    state.source, state.target, state.first = source, target, first
    state.buffers, state.depth = buffers, depth if depth else buffers
    for position in range(buffers):
        first[position].use.queue, first[position].use.life = state.address, FREE
    return make_queue((core, state, dtype.code))


@inlined
def _signal(core: State, region: Region, source: int, target: int) -> None:
    use = region.use
    use.event, use.event_source, use.event_target = take_event(core, source, target), source, target
    use.changed_at = core.site
    raise_flag(core, source, target, use.event)


@routine
def _misused(core: State, state: QueueState, region: Region) -> None:
    """Report a buffer that the kernel does not hold, and drop the event that it is waiting on."""
    use = region.use
    if use.queue != state.address:
        refuse_operand(core, WRONG_QUEUE(), region, region.base)
    report(core, WRONG_STATE(use.life, other=use.changed_at), region, region.base)
    if use.event != NO_EVENT:
        core.order.flags_set[pair_of(use.event_source, use.event_target)] &= ~(1 << use.event)
        give_event_back(core, use.event_source, use.event_target, use.event)


@instruction(ascend_c="AllocTensor", pipe=S)
def alloc(queue: Queue) -> Tensor:
    """The next free buffer, once the pipe that last used it is done. Its contents are undefined."""
    core, state = queue.core, queue.state
    region = state.first
    for _ in range(state.buffers):
        region = state.first[state.cursor]
        state.cursor = state.cursor + 1 if state.cursor + 1 < state.buffers else 0
        if region.use.life == FREE:
            break
    if region.use.life != FREE:
        refuse_operand(core, NO_FREE_BUFFER(other=region.use.changed_at), region, region.base)
    await_event(core, region)
    region.use.life, region.use.changed_at, region.use.loads = HELD, core.site, state.allocations
    state.allocations += 1
    if not core.is_written_by_peer:  # which may have filled it already
        flow.handed_out(core, region)
    return tensor_at(core, region, region.base, queue.code)


@instruction(ascend_c="EnQue", pipe=S)
def enque(queue: Queue, tensor: Tensor, source: int = OWN_PIPE, target: int = OWN_PIPE) -> None:
    """Hand a buffer from the queue's source pipe to its target, or between two others."""
    core, state, region = queue.core, queue.state, tensor.region
    if source == OWN_PIPE and target == OWN_PIPE:
        source, target = state.source, state.target
    else:
        require_pair(core, source, target)
    if region.use.queue != state.address or region.use.life != HELD:
        _misused(core, state, region)
    if state.waiting == MAX_BUFFERS:
        refuse_operand(core, TOO_DEEP(state.depth), region, region.base)
    if state.waiting >= state.depth:
        report(core, TOO_DEEP(state.depth), region, region.base)
    state.entries[(state.head + state.waiting) % MAX_BUFFERS] = region.address
    state.waiting += 1
    region.use.life = ENQUEUED
    _signal(core, region, source, target)


@instruction(ascend_c="DeQue", pipe=S)
def deque(queue: Queue) -> Tensor:
    """The oldest enqueued buffer, once the source pipe has finished with it."""
    core, state = queue.core, queue.state
    if state.waiting == 0:
        if state.last_dequeued.address == 0:
            refuse_operand(core, EMPTY(), state.first, state.first.base)
        report(core, EMPTY(), state.first, state.first.base)
        region = state.last_dequeued  # as the vendor's queue code does, at a depth of one
    else:
        region = state.last_dequeued = region_at(state.entries[state.head])
        state.head, state.waiting = (state.head + 1) % MAX_BUFFERS, state.waiting - 1
        region.use.life, region.use.changed_at = HELD, core.site
        await_event(core, region)
    return tensor_at(core, region, region.base, queue.code)


@instruction(ascend_c="FreeTensor", pipe=S)
def free(queue: Queue, tensor: Tensor) -> None:
    """Give a buffer back. The source pipe may refill it once the target pipe has finished what it has been given."""
    core, state, region = queue.core, queue.state, tensor.region
    if region.use.queue != state.address or region.use.life != HELD:
        _misused(core, state, region)
    region.use.life = FREE
    _signal(core, region, state.target, state.source)


@instruction(ascend_c="FreeAllEvent", pipe=S)
def free_all_events(queue: Queue) -> None:
    """Wait for the events of the queue's free buffers, and give their ids back."""
    for position in range(queue.state.buffers):
        if queue.state.first[position].use.life == FREE:
            await_event(queue.core, queue.state.first[position])


@instruction(ascend_c="TBufPool::Reset", pipe=S, counted=False)
def retire(queue: Queue) -> None:
    """Wait for the events of a pool's queue, and give up its buffers."""
    retire_records(queue.core, queue.state.first, queue.state.buffers)


@instruction(ascend_c="GetTensorCountInQue", counted=False)
def enqueued_count(queue: Queue) -> int:
    """How many buffers are waiting for a deque."""
    return queue.state.waiting


@instruction(ascend_c="HasIdleBuffer", counted=False)
def free_count(queue: Queue) -> int:
    """How many buffers can be allocated."""
    count = 0
    for position in range(queue.state.buffers):
        count += queue.state.first[position].use.life == FREE
    return count
