"""The UB's buffers and queues: TPipe, TBuf and TQue."""

from ....findings import Kind
from ...access.trace import STALE, record_buffer, record_in_core
from ...checks.bounds import LONGEST, overrun, spread_garbage
from ...checks.legality import require, require_local, rule
from ...checks.report import Event, halt, problem, report
from ...jit.bitmaps import fill_bits
from ...jit.memory import below, wrapping_add
from ...jit.routine import inlined, routine
from ...state.dtypes import DType
from ...state.handles import Queue, Tensor, make_queue
from ...state.records import (
    BLOCK,
    ENQUEUED,
    FREE,
    HELD,
    LOCAL,
    MAX_BUFFERS,
    PIPES,
    READ,
    TRACING,
    Region,
    Ring,
    S,
    State,
    access_at,
    region_at,
)
from ...state.sites import ORDINAL_SHIFT, label_name
from ..operands import NEGATIVE_COUNT, byte_length, issue
from ..parameters import OMITTED, Text
from ..registry import instruction
from ..tensors import tensor_at
from .flags import free_event, lower_flag, pair_of, raise_flag

TOO_MANY_BUFFERS = rule(f"makes more than {MAX_BUFFERS} buffers")
BAD_QUEUE = rule(f"needs from 1 to {MAX_BUFFERS} buffers and a depth in that range, not {{a}} and {{b}}")


def live_buffers(state: State) -> str:
    """Each buffer's name and bytes, with a queue's buffers on one line."""
    sizes: dict[tuple[str, int], int] = {}
    for position in range(state.region_count):
        region = state.regions[position]
        key = label_name(region.label), region.declared_size
        sizes[key] = sizes.get(key, 0) + 1
    return ", ".join(f"{name} {f'{count} × ' if count > 1 else ''}{size}" for (name, size), count in sizes.items())


def _overflow(event: Event) -> str:
    return (
        f"{event.tensor} brings the buffers to {event.a} bytes, but the UB holds {event.b}: {live_buffers(event.state)}"
    )


OVERFLOW = problem(Kind.UB_OVERFLOW, _overflow)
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
    lambda event: (
        f"{event.instruction} was given a buffer of {event.tensor} that is "
        f"{'already free' if event.a == FREE else 'still enqueued'}, since {event.other_instruction}"
    ),
)
TOO_DEEP = problem(
    Kind.QUEUE_MISUSE,
    lambda event: f"{event.instruction} finds {event.tensor} full at its depth of {event.a}; deque first, or raise it",
)
EMPTY = problem(
    Kind.QUEUE_MISUSE, lambda event: f"{event.instruction} finds {event.tensor} empty; pair each deque with an enque"
)


@routine
def _reserve(core: State, count: int, length: int, code: int, name: int) -> Region:
    """Lay out `count` buffers of `length` elements. Returns the first."""
    issue(core, S)
    require(core, length >= 0, NEGATIVE_COUNT, length, 0)
    require(core, core.region_count + count <= MAX_BUFFERS, TOO_MANY_BUFFERS, 0, 0)
    exact = min(length, LONGEST >> 10) << (code & 3)
    padded = (exact + BLOCK - 1) & -BLOCK
    size = padded if core.has_pipes else exact  # a Triton block has just its lanes
    first, label = core.regions[core.region_count], name if name else core.site
    if core.region_count and first[-1].label & ~(-1 << ORDINAL_SHIFT) == label:
        label = first[-1].label + (1 << ORDINAL_SHIFT)
    for position in range(count):
        region = first[position]
        region.base, region.declared_size = core.ub + core.top, size
        region.size = max(0, min(size, core.capacity - core.top))
        region.role, region.code, region.label = LOCAL, code, label
        region.floor, region.ceiling = core.ub, core.ub + core.capacity
        region.defined = core.ub_defined if core.checking else 0
        region.log, region.log_length, region.log_capacity, region.written = access_at(0), 0, 0, 0
        region.accesses_seen, region.contended, region.lines, region.has_partial_bytes = 0, 0, 0, 0
        region.queue, region.life, region.changed_at, region.event = 0, HELD, 0, -1
        region.loads, region.pending_length, region.defined_end = 0, 0, region.base + region.size
        core.top += padded
        spread_garbage(core, core.top)
        if core.checking == TRACING:
            record_buffer(core, region)
        _forget_contents(region)
    core.region_count += count
    if core.top > core.capacity:
        report(core, OVERFLOW, first, first.base, 0, core.top, core.capacity, 0)
    return first


@inlined
def _forget_contents(region: Region) -> None:
    if region.defined:
        end = min(region.defined_end, region.base + region.size)
        fill_bits(region.defined, region.base - region.floor, end - region.floor, 0)
    region.defined_prefix, region.defined_end, region.origin, region.has_partial_bytes = region.base, 0, 0, 0


@instruction(counted=False)
def buffer(core: State, length: int, dtype: DType, name: Text = OMITTED) -> Tensor:
    """A TBuf of `length` elements: UB with no queue and no ordering."""
    region = _reserve(core, 1, length, dtype.code, name)
    return tensor_at(core, region, region.base, dtype.code)


@instruction(counted=False)
def get_with_offset(tensor: Tensor, length: int, byte_offset: int) -> Tensor:
    """`length` elements of a buffer, from `byte_offset`."""
    require_local(tensor)
    region, address, size = tensor.region, wrapping_add(tensor.address, byte_offset), byte_length(tensor, length)
    if not region.base <= address <= region.base + region.size - size:
        overrun(tensor.core, region, address, size, READ)
    return tensor_at(tensor.core, region, address, tensor.code)


@instruction(counted=False)
def queue(
    core: State, source: int, target: int, buffers: int, length: int, dtype: DType, depth: int = 0, name: Text = OMITTED
) -> Queue:
    """A TQue from one pipe to another: MTE2 to V is VECIN, V to MTE3 is VECOUT, and MTE2 to MTE3 binds the two.

    `depth` is how many buffers may be enqueued at once; by default, all.
    """
    pair_of(core, source, target)
    require(core, below(buffers - 1, MAX_BUFFERS) and below(depth, MAX_BUFFERS + 1), BAD_QUEUE, buffers, depth)
    first = _reserve(core, buffers, length, dtype.code, name)
    ring = core.rings[core.ring_count]
    core.ring_count += 1
    ring.source, ring.target, ring.first, ring.buffers = source, target, first.address, buffers
    ring.depth, ring.cursor, ring.head, ring.waiting = depth if depth else buffers, 0, 0, 0
    ring.allocations, ring.last_dequeued = 0, 0
    for position in range(buffers):
        first[position].queue, first[position].life = ring.address, FREE
    return make_queue((core, ring, dtype.code))


@inlined
def _signal(core: State, region: Region, source: int, target: int) -> None:
    pair = PIPES * source + target
    event = free_event(core, pair)
    core.events_taken[pair] |= 1 << event
    raise_flag(core, pair, event)
    region.event, region.changed_at = pair << 3 | event, core.site


@inlined
def _await(core: State, region: Region) -> None:
    if region.event >= 0:
        pair, event = region.event >> 3, region.event & 7
        lower_flag(core, pair, event)
        core.events_taken[pair] &= ~(1 << event)
        region.event = -1


@routine
def _misused(core: State, ring: Ring, region: Region) -> None:
    """Report a buffer that the kernel does not hold, and drop the event that it is waiting on."""
    if region.queue != ring.address:
        report(core, WRONG_QUEUE, region, region.base, 0, 0, 0, 0)
        halt(core)
    report(core, WRONG_STATE, region, region.base, region.changed_at, region.life, 0, 0)
    if region.event >= 0:
        core.flags_set[region.event >> 3] &= ~(1 << (region.event & 7))
        core.events_taken[region.event >> 3] &= ~(1 << (region.event & 7))


@instruction
def alloc(queue: Queue) -> Tensor:
    """The next free buffer, once the pipe that last used it is done. Its contents are undefined."""
    core, ring = queue.core, queue.ring
    issue(core, S)
    region = region_at(ring.first)
    for _ in range(ring.buffers):
        region = region_at(ring.first)[ring.cursor]
        ring.cursor = ring.cursor + 1 if ring.cursor + 1 < ring.buffers else 0
        if region.life == FREE:
            break
    if region.life != FREE:
        report(core, NO_FREE_BUFFER, region, region.base, region.changed_at, 0, 0, 0)
        halt(core)
    _await(core, region)
    region.life, region.changed_at, region.loads = HELD, core.site, ring.allocations
    ring.allocations += 1
    if core.checking:
        if core.checking == TRACING:
            record_in_core(core, STALE, 0, region.base, region.size, region.base)
        _forget_contents(region)
    return tensor_at(core, region, region.base, queue.code)


@instruction
def enque(queue: Queue, tensor: Tensor) -> None:
    """Hand a buffer from the queue's source pipe to its target."""
    core, ring, region = queue.core, queue.ring, tensor.region
    issue(core, S)
    if region.queue != ring.address or region.life != HELD:
        _misused(core, ring, region)
    if ring.waiting >= ring.depth:
        report(core, TOO_DEEP, region, region.base, 0, ring.depth, 0, 0)
        if ring.waiting == MAX_BUFFERS:
            halt(core)
    ring.entries[(ring.head + ring.waiting) & (MAX_BUFFERS - 1)] = region.address
    ring.waiting += 1
    region.life = ENQUEUED
    _signal(core, region, ring.source, ring.target)


@instruction
def deque(queue: Queue) -> Tensor:
    """The oldest enqueued buffer, once the source pipe has finished with it."""
    core, ring = queue.core, queue.ring
    issue(core, S)
    if ring.waiting == 0:
        report(core, EMPTY, region_at(ring.first), region_at(ring.first).base, 0, 0, 0, 0)
        if ring.last_dequeued == 0:
            halt(core)
        region = region_at(ring.last_dequeued)  # as the vendor's queue code does, at a depth of one
    else:
        region = region_at(ring.entries[ring.head])
        ring.head, ring.waiting = (ring.head + 1) & (MAX_BUFFERS - 1), ring.waiting - 1
        ring.last_dequeued, region.life, region.changed_at = region.address, HELD, core.site
        _await(core, region)
    return tensor_at(core, region, region.base, queue.code)


@instruction
def free(queue: Queue, tensor: Tensor) -> None:
    """Give a buffer back. The source pipe may refill it once the target pipe has finished what it has been given."""
    core, ring, region = queue.core, queue.ring, tensor.region
    issue(core, S)
    if region.queue != ring.address or region.life != HELD:
        _misused(core, ring, region)
    region.life = FREE
    _signal(core, region, ring.target, ring.source)


@routine
def await_free_buffers(core: State) -> None:
    for position in range(core.region_count):
        if core.regions[position].life == FREE:
            _await(core, core.regions[position])


@instruction
def reset(core: State) -> None:
    """TPipe::Reset: wait for the free buffers' events, and give up the whole UB and every event id."""
    issue(core, S)
    await_free_buffers(core)
    core.top, core.region_count, core.ring_count, core.atomic = 0, 0, 0, 0
    for pair in range(PIPES * PIPES):
        core.events_taken[pair] = 0
