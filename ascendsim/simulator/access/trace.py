"""The trace of a replay: what each instruction wrote, and from what. Only the access layer calls these.

An event names memory by its *place*, which is the same in every replay: a space, and a byte offset into it. Each global
allocation is a space, and so is each block's local memory with the scratch space behind it. A scalar is named by its
*tag*, `-1 - n` for the event n that made it, which a Value carries as its origin.

An instruction records a flow before it stores. That replaces the bare accesses that it has just shown to `observe`, so
the accesses that stay are those of instructions which record no flow.
"""

from ..jit.bitmaps import bit_at
from ..jit.elements import element, load_bits, size_log2, size_of
from ..jit.formulas import Packing, formula
from ..jit.memory import set_word
from ..jit.routine import inlined, routine
from ..state.cores import State
from ..state.handles import Tensor, Value, displaced
from ..state.logs import READ
from ..state.loops import TENSORS, has_second_tensor, loop_of, target_of
from ..state.regions import Region, is_local
from ..state.requests import Ask, ask
from ..state.traces import Trace
from ..target.dtypes import UINT32
from ..target.pipes import ALL, S
from ..timing.events import (
    note_access,
    note_arrival,
    note_barrier,
    note_buffer,
    note_departure,
    note_hint,
    note_lanes,
    note_repeats,
    note_set,
    note_signal_to_cores,
    note_wait,
)
from ..timing.traffic import BYPASS_READS, BYPASS_WRITES

# What a replay keeps: every event; the bits that its probes ask for; each element's last writer; one block's order;
# and no event at all, since `timing` consumes them.
FLOWS, PROBES, WRITERS, TIMELINE, PROFILE = range(5)
# Events that write memory. STALE hands a buffer out again as it is, and FILL stores a number of the machine's own.
COPY, PICK, STORE, STALE, FILL, MISSING, LANES, PAIRS, SCAN, REORDERED, PRODUCT, WRITTEN = range(12)
# Events that make a scalar.
LOAD, CONSTANT, CONVERSION, COMPUTED = range(WRITTEN + 1, WRITTEN + 5)
WAS_READ, RESERVED, ISSUED, FLAG_SET, FLAG_AWAITED, PANEL = range(COMPUTED + 1, COMPUTED + 7)

NO_TAG = 0
SPACE_BYTES = 1 << 40

_PLACE = Packing(offset=SPACE_BYTES, space=1 << 23)
offset_of, space_of = map(_PLACE.field, ("offset", "space"))
_WRITER = Packing(core=1 << 32, tile=1 << 31)  # each plus one


@formula
def place_in(space: int, offset: int) -> int:
    return _PLACE.pack(offset=offset, space=space)


@formula
def _writer(core: int, tile: int) -> int:
    return _WRITER.pack(core=core + 1, tile=tile + 1)


@inlined
def in_core(core: State, address: int) -> int:
    """The place of an address in local memory or the scratch space."""
    return place_in(core.space, address - core.local)


@inlined
def place_of(core: State, region: Region, address: int) -> int:
    return in_core(core, address) if is_local(region.memory) else place_in(region.space, address - region.base)


@inlined
def _is_new_instruction(core: State) -> bool:
    """Since the last call. The site tells apart those that take no pipe, and so no serial number."""
    trace, instruction = core.trace, place_in(core.space, offset_of(core.serial))
    is_new = trace.instruction != instruction or trace.site != core.site
    trace.instruction, trace.site = instruction, core.site
    return is_new


@routine
def _append(core: State, kind: int, loop: int, target: int, length: int, first: int, second: int, lag: int) -> int:
    trace = core.trace
    number = trace.length
    if trace.mode != PROBES:
        if number == trace.capacity:
            ask(core, Ask.GROW_TRACE.value)
        event = trace.events[number]
        event.kind, event.loop, event.lag, event.site = kind, loop, lag, core.site
        event.space, event.tile = core.space, core.tile
        event.thread = core.threads.item % core.threads.count if core.threads.count else -1
        event.target, event.length, event.first, event.second = target, length, first, second
    trace.length = number + 1
    return -1 - number


@routine
def take_probes(trace: Trace, local: int) -> None:
    """Read the elements that are wanted as they are before the next event. The host passes 0 for `local`."""
    while trace.probe.event <= trace.length:
        probe = trace.probe
        if local == 0 and (probe.is_local or probe.start == 0):
            return
        if probe.is_local or probe.start:
            probe.bits = load_bits(probe.start + local * probe.is_local, probe.code)
        trace.probe = probe[1]


@routine
def record_order(core: State, kind: int, source: int, target: int, event: int) -> None:
    """For the timeline: an instruction on the pipe `source`, once; or a flag between two pipes."""
    trace = core.trace
    if trace.mode == TIMELINE and core.id == trace.block and core.has_pipes and not core.threads.count:
        if _is_new_instruction(core) or kind != ISSUED:
            _append(core, kind, 0, 0, event, source, target, 0)
    elif trace.mode == PROFILE and kind == FLAG_SET:
        note_set(core, source, target, event)
    elif trace.mode == PROFILE and kind == FLAG_AWAITED:
        note_wait(core, source, target, event)


@routine
def record_barrier(core: State, pipe: int) -> None:
    record_order(core, ISSUED, pipe, pipe, 0)
    record_inner_wait(core, S if pipe == ALL else pipe, pipe)


@routine
def record_inner_wait(core: State, waiter: int, pipe: int) -> None:
    if core.trace.mode == PROFILE and core.has_pipes:
        note_barrier(core, waiter, pipe)


@routine
def record_signal_to_cores(core: State, pipe: int) -> None:
    if core.trace.mode == PROFILE:
        note_signal_to_cores(core, pipe)


@routine
def record_wait_for_cores(core: State, waiter: int, is_barrier: bool, is_over: bool) -> None:
    if core.trace.mode == PROFILE and is_over:
        note_departure(core, waiter, is_barrier)
    elif core.trace.mode == PROFILE and is_barrier:
        note_arrival(core)


@routine
def record_repeats(core: State, repeats: int, lanes: int) -> None:
    if core.trace.mode == PROFILE:
        note_repeats(core, repeats, lanes)


@routine
def record_hint(core: State, region: Region, reads: bool, writes: bool, bypasses: bool) -> None:
    if core.trace.mode == PROFILE:
        note_hint(core, region, reads * BYPASS_READS | writes * BYPASS_WRITES, bypasses)


@routine
def record_buffer(core: State, region: Region) -> None:
    trace = core.trace
    if trace.mode == PROFILE:
        note_buffer(core, region)
    elif trace.mode < WRITERS or (trace.mode == TIMELINE and core.id == trace.block and core.has_pipes):
        trace.accesses = 0
        _append(core, RESERVED, 0, in_core(core, region.base), region.use.declared_size, region.label, region.memory, 0)


@routine
def _follows_flows(core: State, region: Region, address: int, length: int) -> bool:
    """Show a write to the replays that keep less. Returns whether this one keeps more."""
    if core.trace.mode == TIMELINE:
        record_order(core, ISSUED, core.pipe, core.pipe, 0)
    elif region.writers and length:
        offset, shift = address - region.base, size_log2(region.code)
        for index in range(offset >> shift, ((offset + length - 1) >> shift) + 1):
            set_word(region.writers, index, _writer(core.id, core.tile))
    return core.trace.mode < WRITERS


@routine
def record_access(core: State, region: Region, address: int, length: int, access: int) -> None:
    """Single elements have flows of their own."""
    trace, is_element = core.trace, core.pipe == S or core.threads.count != 0
    if trace.mode == PROFILE:
        note_access(core, region, address, length, access)
    elif _follows_flows(core, region, address, 0 if access == READ else length) and not is_element:
        earlier = 0 if _is_new_instruction(core) else trace.accesses
        trace.accesses = earlier + 1
        kind = WAS_READ if access == READ else WRITTEN
        _append(core, kind, 0, place_of(core, region, address), length, 0, 0, earlier)


@routine
def record_flow(
    core: State, kind: int, loop: int, region: Region, address: int, length: int, first: int, second: int
) -> None:
    """`length` bytes are about to be written. `first` and `second` are places or tags."""
    trace = core.trace
    if trace.mode != PROFILE and _follows_flows(core, region, address, length):
        if not _is_new_instruction(core):
            trace.length -= trace.accesses
        trace.accesses = 0
        take_probes(trace, core.local)
        _append(core, kind, loop, place_of(core, region, address), length, first, second, 0)


@routine
def record_lanes(core: State, loop: int, target: int, first: int, second: int, count: int) -> None:
    if core.trace.mode == PROFILE:
        note_lanes(core, loop, target, first, second, count)
        return
    other, length = (
        in_core(core, second) if has_second_tensor(loop) else operand_tag(core),
        count << size_log2(target_of(loop)),
    )
    record_flow(core, LANES, loop, core.all_local, target, length, in_core(core, first), other)


@routine
def _record_pick(core: State, target: int, source: int, size: int, is_first: bool) -> None:
    """One lane of a move that reads every lane before it writes any. `source` is an address, a tag, or 0 for none."""
    trace = core.trace
    kind = STORE if source < 0 else PICK if source else MISSING
    origin = in_core(core, source) if kind == PICK else source
    if is_first:
        record_flow(core, kind, 0, core.all_local, target, size, origin, NO_TAG)
        trace.first_pick = trace.length - 1
    elif kind != PICK or source != trace.next_pick:
        _append(core, kind, 0, in_core(core, target), size, origin, NO_TAG, trace.length - trace.first_pick)
    elif trace.mode == FLOWS:
        trace.events[trace.length - 1].length += size
    trace.next_pick = source + size if kind == PICK else 0


@routine
def record_gather(dst: Tensor, source: int, table: int, shift: int, count: int) -> None:
    """dst[i] = the element at `source + (table[i] << shift)`"""
    core, size = dst.core, size_of(dst.code)
    for lane in range(count if core.trace.mode < WRITERS else 0):
        address = displaced(source, element(UINT32, table, lane), shift)
        address = address if core.local <= address <= core.all_local.ceiling - size else 0
        _record_pick(core, dst.address + lane * size, address, size, lane == 0)


@routine
def record_compaction(dst: Tensor, source: int, mask: int, count: int, room: int) -> None:
    core, size, kept = dst.core, size_of(dst.code), 0
    for lane in range(count if core.trace.mode < WRITERS else 0):
        if kept < room and bit_at(mask, lane):
            _record_pick(core, dst.address + kept * size, source + lane * size, size, kept == 0)
            kept += 1


@routine
def record_selection(dst: Tensor, mask: int, bit: int, first: int, second: int, count: int) -> None:
    core, size = dst.core, size_of(dst.code)
    for lane in range(count if core.trace.mode < WRITERS else 0):
        other = second + lane * size if second else operand_tag(core)
        chosen = first + lane * size if bit_at(mask, bit + lane) else other
        _record_pick(core, dst.address + lane * size, chosen, size, lane == 0)


@routine
def record_scalar(core: State, kind: int, loop: int, bits: int, first: int, second: int, third: int) -> int:
    """Returns the tag of a new scalar. `loop` has the layout of a lane loop's number, whatever the kind."""
    if core.trace.mode >= WRITERS:
        return NO_TAG
    core.trace.accesses = 0
    take_probes(core.trace, core.local)
    return _append(core, kind, loop, bits, third, first, second, 0)


@routine
def tag_as(core: State, value: Value, code: int, bits: int) -> int:
    """The tag of a value that has become these bits of that dtype."""
    if value.origin >= 0:
        return record_scalar(core, CONSTANT, loop_of(0, code, code, TENSORS), bits, 0, 0, 0)
    if value.code == code:
        return value.origin
    return record_scalar(core, CONVERSION, loop_of(0, code, value.code, TENSORS), bits, value.origin, 0, 0)


@routine
def tag_of_bits(core: State, value: Value, code: int) -> int:
    """The tag of a value whose bits are taken as that dtype, unconverted."""
    return (
        value.origin
        if value.origin < 0
        else record_scalar(core, CONSTANT, loop_of(0, code, code, TENSORS), value.bits, 0, 0, 0)
    )


@inlined
def operand_tag(core: State) -> int:
    """Of the scalar that this instruction was given, if any."""
    return core.trace.operand if core.trace.operand_site == core.site else NO_TAG
