"""Buffers in local memory: those of TPipe, of pools, and tensors placed at an address."""

from ....chips import ASCEND_950
from ....findings import Kind
from ...access import flow
from ...access.memory import byte_length
from ...checks.bounds import overrun, require_aligned, spread_garbage
from ...checks.legality import NEGATIVE_COUNT, require, require_in_ub, rule
from ...checks.problems import HASH_FACTOR, Description, Event, complain, problem, report
from ...checks.shadows import share_local_memory
from ...checks.undefined import OVERFLOW_CAUSE
from ...jit.elements import element, set_element, size_log2
from ...jit.memory import below, fill_bytes, shift_down, wrapping_multiply
from ...jit.records import clear
from ...jit.routine import inlined, routine
from ...state.buffers import BUFFER_RECORDS, MAX_LIVE_BUFFERS, PLACED_RECORDS, PLACED_SLOTS
from ...state.cores import State
from ...state.handles import LONGEST, DType, Tensor, displaced, moved, tensor_at
from ...state.logs import READ
from ...state.regions import FREE, NO_EVENT, Region, is_local, region_at
from ...state.sites import ORDINAL_SHIFT, label_name
from ...target.cores import MAX_BUFFERS
from ...target.dtypes import UINT16
from ...target.memories import BLOCK, MEMORIES, MEMORY_NAMES, UB
from ...target.pipes import PIPES, S
from ..parameters import OMITTED, Text
from ..registry import instruction
from .flags import give_event_back, lower_flag

NEXT_FREE = -1  # an offset: after the buffers that TPipe has made
_WHOLE_UB_OF_THE_950 = 256 << 10
_LONGEST_BUFFER = LONGEST >> 10

TOO_MANY_BUFFERS = rule("makes more than {most} buffers")
NOT_LOCAL = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event, memory: (
        f"{event.instruction} was given {MEMORY_NAMES[memory] if 0 <= memory < MEMORIES else memory}, which is none of "
        f"this core's local memories{'; the kernel is not declared to have cube cores' * (UB < memory < MEMORIES)}"
    ),
)
NEGATIVE_OFFSET = rule("was given a negative offset, {offset}")
RECORDS_REUSED = problem(
    Kind.INEXACT_CHECK,
    lambda event: (
        f"this block makes more than {BUFFER_RECORDS} buffers, so a tensor that is kept while that many more are made "
        "is not known to be from before a reset"
    ),
    is_note=True,
)


def live_buffers(state: State, memory: int = UB) -> str:
    """Each buffer's name and bytes, with a queue's buffers on one line."""
    counts: dict[tuple[str, int], int] = {}
    for region in map(Region.from_address, state.buffers.live[: state.buffers.live_count]):
        if region.memory == memory and not region.use.is_placed:
            key = label_name(region.label), region.use.declared_size
            counts[key] = counts.get(key, 0) + 1
    return ", ".join(f"{name} {f'{count} × ' if count > 1 else ''}{size}" for (name, size), count in counts.items())


def _overflow(event: Event, total: int, memory: int) -> Description:
    holds = f"the {MEMORY_NAMES[memory]} holds {event.state.memories[memory].capacity}"
    message = f"{event.tensor} brings the buffers to {total} bytes, but {holds}: {live_buffers(event.state, memory)}"
    return Description(message, causes=OVERFLOW_CAUSE)


OVERFLOW = problem(Kind.UB_OVERFLOW, _overflow)
FURTHER_OVERFLOW = problem(
    Kind.UB_OVERFLOW,
    lambda event, total, memory: Description(
        f"With the later buffers it is {total} bytes: {live_buffers(event.state, memory)}", amends=OVERFLOW_CAUSE
    ),
)


def _placed_outside(event: Event, end: int, memory: int) -> Description:
    capacity = event.state.memories[memory].capacity
    message = f"{event.tensor} is placed to end at byte {end}, but the {MEMORY_NAMES[memory]} holds {capacity}"
    if memory == UB and event.state.architecture == ASCEND_950 and capacity < end <= _WHOLE_UB_OF_THE_950:
        message += ". The chip keeps its last 8 KiB for the library's own data and for spilled registers"
    return Description(message, causes=OVERFLOW_CAUSE)


PLACED_OUTSIDE = problem(Kind.UB_OVERFLOW, _placed_outside)


@routine
def _lay_out(core: State, region: Region, number: int, offset: int, size: int, code: int, label: int) -> None:
    memory, shadow = core.memories[number], region.shadow
    clear(region)
    region.base, region.size = memory.base + offset, max(0, min(size, memory.capacity - offset))
    region.memory, region.code, region.label = number, code, label
    region.floor, region.ceiling = memory.base, memory.base + memory.capacity
    region.use.declared_size, region.use.event = size, NO_EVENT
    shadow.start, shadow.clean, shadow.marks = (
        core.local,
        core.shadows.clean if core.checking else 0,
        core.shadows.marks,
    )
    shadow.clean_end, shadow.written_end, shadow.is_shared = (
        region.base,
        region.base + region.size,
        core.buffers.are_shared,
    )
    spread_garbage(core, number, offset + size)


@inlined
def _require_place(core: State, length: int, offset: int, memory: int) -> None:
    require(core, length >= 0, NEGATIVE_COUNT(length))
    require(core, offset >= NEXT_FREE, NEGATIVE_OFFSET(offset))
    require(
        core, below(memory, MEMORIES) and is_local(memory) and core.memories[memory].capacity > 0, NOT_LOCAL(memory)
    )


@routine
def _finish_placing(core: State, region: Region) -> None:
    region.use.is_placed = 1
    share_local_memory(core, region)
    require_aligned(tensor_at(core, region, region.base, region.code))
    if region.size < region.use.declared_size:
        report(
            core,
            PLACED_OUTSIDE(region.base + region.use.declared_size - region.floor, region.memory),
            region,
            region.base,
        )


@routine
def _free_records(core: State, count: int) -> Region:
    buffers = core.buffers
    while True:
        if buffers.next_record + count > BUFFER_RECORDS:
            buffers.next_record = 0
            complain(core, RECORDS_REUSED())
        first, is_free = buffers.records[buffers.next_record], True
        for position in range(buffers.live_count):
            is_free &= not first.address <= buffers.live[position] < first[count].address
        buffers.next_record += count
        if is_free:
            return first


@routine
def reserve(core: State, count: int, length: int, code: int, name: int, offset: int, number: int) -> Region:
    """Lay out `count` buffers of `length` elements, one after another. Returns the first."""
    _require_place(core, length, offset, number)
    buffers, memory, is_placed = core.buffers, core.memories[number], offset != NEXT_FREE
    require(core, is_placed or buffers.pipe_count + count <= MAX_BUFFERS, TOO_MANY_BUFFERS(MAX_BUFFERS))
    require(core, buffers.live_count + count <= MAX_LIVE_BUFFERS, TOO_MANY_BUFFERS(MAX_LIVE_BUFFERS))
    exact = min(length, _LONGEST_BUFFER) << size_log2(code)
    padded, start = (exact + BLOCK - 1) & -BLOCK, min(offset, LONGEST) if is_placed else memory.top
    size = padded if core.has_pipes else exact  # a Triton block has just its lanes
    label, last = name if name else core.site, region_at(buffers.live[max(0, buffers.live_count - 1)])
    if buffers.live_count and last.label & ~(-1 << ORDINAL_SHIFT) == label:
        label = (last.label + (1 << ORDINAL_SHIFT)) & ~(-1 << 63)
    first = _free_records(core, count)
    for position in range(count):
        _lay_out(core, first[position], number, start + position * padded, size, code, label)
        buffers.live[buffers.live_count] = first[position].address
        buffers.live_count += 1
        if is_placed:
            _finish_placing(core, first[position])
        flow.reserved(core, first[position], not core.is_written_by_peer)
    if not is_placed:
        buffers.pipe_count, memory.top = buffers.pipe_count + count, start + count * padded
        if memory.top > memory.capacity:
            occurrence = (
                FURTHER_OVERFLOW(memory.top, number) if start > memory.capacity else OVERFLOW(memory.top, number)
            )
            report(core, occurrence, first, first.base)
    return first


@instruction(ascend_c="InitBuffer", pipe=S, counted=False)
def buffer(
    core: State, length: int, dtype: DType, name: Text = OMITTED, offset: int = NEXT_FREE, memory: int = UB
) -> Tensor:
    """A TBuf of `length` elements: UB with no queue and no ordering. A pool's buffer is given its byte `offset`."""
    region = reserve(core, 1, length, dtype.code, name, offset, memory)
    return tensor_at(core, region, region.base, dtype.code)


@instruction(ascend_c="LocalTensor", counted=False)
def placed(core: State, offset: int, length: int, dtype: DType, name: Text = OMITTED, memory: int = UB) -> Tensor:
    """`length` elements at a byte offset of the UB, with whatever those bytes hold. It takes no buffer from TPipe."""
    require(core, offset >= 0, NEGATIVE_OFFSET(offset))
    _require_place(core, length, offset, memory)
    buffers, label, offset = core.buffers, name if name else core.site, min(offset, LONGEST)
    size = min(length, _LONGEST_BUFFER) << size_log2(dtype.code)
    size, base = (size + BLOCK - 1) & -BLOCK, core.memories[memory].base + offset
    if buffers.placed_count == 0:
        fill_bytes(buffers.placed_slots, 0, PLACED_SLOTS << size_log2(UINT16))
    slot = shift_down(wrapping_multiply(offset ^ size << 20 ^ label, HASH_FACTOR), 40) % PLACED_SLOTS
    while element(UINT16, buffers.placed_slots, slot):
        region = buffers.placed[element(UINT16, buffers.placed_slots, slot) - 1]
        if (
            region.base == base
            and region.use.declared_size == size
            and region.label == label
            and region.memory == memory
        ):
            return tensor_at(core, region, base, dtype.code)
        slot = (slot + 1) % PLACED_SLOTS
    require(core, buffers.placed_count < PLACED_RECORDS, TOO_MANY_BUFFERS(PLACED_RECORDS))
    region = buffers.placed[buffers.placed_count]
    buffers.placed_count += 1
    set_element(UINT16, buffers.placed_slots, slot, buffers.placed_count)
    _lay_out(core, region, memory, offset, size, dtype.code, label)
    _finish_placing(core, region)
    flow.reserved(core, region, False)
    return tensor_at(core, region, base, dtype.code)


@instruction(counted=False)
def used_bytes(core: State) -> int:
    """How much of the UB TPipe's buffers take, which is also the offset of the next one."""
    return core.memories[UB].top


@instruction(ascend_c="GetWithOffset", counted=False)
def get_with_offset(tensor: Tensor, length: int, byte_offset: int) -> Tensor:
    """`length` elements of a buffer, from `byte_offset`."""
    require_in_ub(tensor)
    region, address, size = tensor.region, displaced(tensor.address, byte_offset, 0), byte_length(tensor, length)
    if not region.base <= address <= region.base + region.size - size:
        overrun(tensor.core, region, address, size, READ)
    return tensor_at(tensor.core, region, address, tensor.code)


@instruction(ascend_c="SetSize", counted=False)
def set_size(tensor: Tensor, count: int) -> Tensor:
    """End a buffer `count` elements from here, so that an access to its padding is out of bounds too.

    Go on with the tensor that it returns: earlier ones remember the old size.
    """
    require_in_ub(tensor)
    region = tensor.region
    size = max(0, tensor.address - region.base + byte_length(tensor, count))
    region.size, region.use.declared_size = min(region.size, size), min(region.use.declared_size, size)
    return moved(tensor, 0)


@inlined
def await_event(core: State, region: Region) -> None:
    """The one that the buffer's last user has set."""
    use = region.use
    if use.event != NO_EVENT:
        lower_flag(core, use.event_source, use.event_target, use.event)
        give_event_back(core, use.event_source, use.event_target, use.event)
        use.event = NO_EVENT


@routine
def await_free_buffers(core: State) -> None:
    for position in range(core.buffers.live_count):
        region = region_at(core.buffers.live[position])
        if region.use.life == FREE:
            await_event(core, region)


@inlined
def _retire(core: State, region: Region) -> None:
    if region.use.life == FREE:
        await_event(core, region)
    region.use.retired_at = core.site


@instruction(ascend_c="TPipe::Reset", pipe=S)
def reset(core: State) -> None:
    """Wait for the free buffers' events, and give up the whole UB and every event id. Modes are reset too."""
    buffers = core.buffers
    for position in range(buffers.live_count):
        _retire(core, region_at(buffers.live[position]))
    buffers.live_count, buffers.pipe_count, core.settings.atomic.is_on = 0, 0, 0
    core.mask.is_counter, core.mask.low, core.mask.high = 0, -1, -1
    for memory in range(MEMORIES):
        core.memories[memory].top = 0
    for pair in range(PIPES * PIPES):
        core.order.events_taken[pair] = 0


@routine
def retire_records(core: State, first: Region, count: int) -> None:
    buffers, kept = core.buffers, 0
    for position in range(buffers.live_count):
        region = region_at(buffers.live[position])
        if first.address <= region.address < first[count].address:
            _retire(core, region)
        else:
            buffers.live[kept] = region.address
            kept += 1
    buffers.live_count = kept


@instruction(ascend_c="TBufPool::Reset", pipe=S, counted=False)
def retire(tensor: Tensor) -> None:
    """Give up a pool's buffer."""
    retire_records(tensor.core, tensor.region, 1)
