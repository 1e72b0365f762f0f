"""Where an instruction's bytes come from. It calls one of these after `write` and before it stores.

Each carries the marks of undefined and lossy values to the result, and tells a replay. Operands may overlap, and may
be `staged` in the scratch space. Their counts are of elements that exist.
"""

from ..checks.bounds import missing_mark
from ..checks.shadows import (
    define,
    first_marked,
    forget,
    is_clean,
    mark_of,
    merge_marks,
    origin,
    put_mark,
    put_marks,
)
from ..checks.undefined import report_scalar_used
from ..jit.bitmaps import bit_at, find_bit
from ..jit.elements import element, load_bits, size_log2, size_of
from ..jit.memory import byte_at, fill_bytes, move_bytes, set_byte
from ..jit.routine import inlined, routine
from ..state.cores import TRACING, State
from ..state.handles import Tensor, Value, displaced, end_of, make_value, skipped
from ..state.logs import READ, WRITE
from ..state.loops import ACCUMULATING, ONLY_SCALAR, TENSORS, form_of, has_second_tensor, loop_of, target_of
from ..state.origins import CLEAN, SPOILED, is_undefined
from ..state.regions import WORKSPACE, Region, is_local
from ..target.dtypes import UINT32
from ..target.memories import BLOCK
from . import trace
from .bit_masks import merge_bit_marks
from .trace import NO_TAG, place_of, record_flow
from .uses import require_defined


@inlined
def _fresh_marks(core: State, count: int, mark: int) -> int:
    fill_bytes(core.shadows.lane_marks, mark, count)
    return core.shadows.lane_marks


@inlined
def _merge(tensor: Tensor, count: int, into: int) -> None:
    merge_marks(tensor.core, tensor.region, tensor.address, end_of(tensor, count), size_log2(tensor.code), into)


@inlined
def _put(dst: Tensor, count: int, marks: int) -> None:
    put_marks(dst.core, dst.region, dst.address, count, size_log2(dst.code), marks)


@inlined
def _define(dst: Tensor, count: int) -> None:
    define(dst.region, dst.address, end_of(dst, count))


@inlined
def _record(kind: int, loop: int, dst: Tensor, count: int, source: int) -> None:
    if dst.core.checking == TRACING and count:
        record_flow(dst.core, kind, loop, dst.region, dst.address, count << size_log2(dst.code), source, NO_TAG)


@inlined
def _place(tensor: Tensor) -> int:
    return place_of(tensor.core, tensor.region, tensor.address)


@routine
def _copy_closely(core: State, target: Region, start: int, source: Region, origin: int, length: int) -> None:
    if core.checking == TRACING:
        record_flow(core, trace.COPY, 0, target, start, length, place_of(core, source, origin), NO_TAG)
    if first_marked(source, origin, origin + length) == origin + length:
        define(target, start, start + length)
        return
    marks, good_bits, saved = (
        _fresh_marks(core, length, CLEAN),
        core.shadows.good_bits - core.local,
        core.shadows.other_marks,
    )
    merge_marks(core, source, origin, origin + length, 0, marks)
    keeps_bits = is_local(source.memory) and is_local(target.memory)
    if keeps_bits:
        for byte in range(length):
            was_marked = byte_at(source.shadow.marks, origin + byte - core.local)
            set_byte(saved, byte, byte_at(good_bits + origin, byte) if was_marked else 0)
    put_marks(core, target, start, length, 0, marks)
    if keeps_bits:
        move_bytes(good_bits + start, saved, length)


@inlined
def copied_bytes(core: State, target: Region, start: int, source: Region, origin: int, length: int) -> None:
    """One side at least is local."""
    if core.checking:
        if core.checking != TRACING and first_marked(source, origin, origin + length) == origin + length:
            define(target, start, start + length)
        elif length:
            _copy_closely(core, target, start, source, origin, length)


@inlined
def copied(dst: Tensor, src: Tensor, count: int) -> None:
    copied_bytes(dst.core, dst.region, dst.address, src.region, src.address, count << size_log2(dst.code))


@routine
def _combine_marks(
    core: State, target: Region, start: int, source: Region, origin: int, length: int, shift: int
) -> None:
    """In a workspace the marks travel on. Only data that is lost in unwritten memory is reported at once.

    Kernels add padding into padding: zeros, undefined values, or the rest of a block that lands on written bytes.
    """
    end, shadow = start + length, target.shadow
    hole = first_marked(target, start, end)
    while hole < end:
        given = origin + hole - start
        is_data = byte_at(given, 0) != 0 and first_marked(source, given, given + 1) > given
        block = hole - (hole - start) % BLOCK
        low, high = block - shadow.start, min(block + BLOCK, end) - shadow.start
        is_padding = not is_data or find_bit(shadow.clean, low, high, 1) < high
        if not is_padding and byte_at(shadow.marks, hole - shadow.start) == CLEAN:
            hole -= (hole - start) & (1 << shift) - 1
            break
        hole = first_marked(target, hole + 1, end)
    if hole < end:
        require_defined(core, target, hole, end)
        define(target, hole, end)
    marks = _fresh_marks(core, length >> shift, CLEAN)
    merge_marks(core, source, origin, origin + length, shift, marks)
    merge_marks(core, target, start, end, shift, marks)
    put_marks(core, target, start, length >> shift, shift, marks)


@routine
def combined_bytes(
    core: State, loop: int, target: Region, start: int, source: Region, origin: int, length: int
) -> None:
    """An atomic copy, which uses what both sides hold."""
    if core.checking == TRACING:
        old, new = place_of(core, target, start), place_of(core, source, origin)
        record_flow(core, trace.LANES, loop, target, start, length, old, new)
    elif core.checking and (
        first_marked(source, origin, origin + length) < origin + length
        or first_marked(target, start, start + length) < start + length
    ):
        if target.role == WORKSPACE and target.shadow.marks:
            _combine_marks(core, target, start, source, origin, length, size_log2(target_of(loop)))
            return
        require_defined(core, source, origin, origin + length)
        require_defined(core, target, start, start + length)
    define(target, start, start + length)


@routine
def _compute_marks(loop: int, dst: Tensor, first: Tensor, second: Tensor, count: int) -> None:
    marks = _fresh_marks(dst.core, count, dst.core.operand.mark)
    if form_of(loop) != ONLY_SCALAR:
        _merge(first, count, marks)
    if has_second_tensor(loop):
        _merge(second, count, marks)
    if form_of(loop) == ACCUMULATING:
        _merge(dst, count, marks)
    _put(dst, count, marks)


@inlined
def computed(loop: int, dst: Tensor, first: Tensor, second: Tensor, count: int) -> None:
    """Each lane from the same lane of the loop's operands. A source that the loop has not repeats another."""
    core = dst.core
    if core.checking:
        if core.checking == TRACING:
            trace.record_lanes(core, loop, dst.address, first.address, second.address, count)
        are_clean = form_of(loop) == ONLY_SCALAR or (is_clean(first, count) and is_clean(second, count))
        if are_clean and core.operand.mark == CLEAN and (form_of(loop) != ACCUMULATING or is_clean(dst, count)):
            _define(dst, count)
        else:
            _compute_marks(loop, dst, first, second, count)


@routine
def lost_integers(dst: Tensor, count: int, flags: int, reason: int) -> None:
    """After `computed`: the lanes whose byte at `flags` is not 0 have wrapped or been rounded."""
    core, size, lane, mark = dst.core, size_of(dst.code), 0, CLEAN
    while lane < count:
        address = dst.address + lane * size
        if byte_at(flags, lane) and first_marked(dst.region, address, address + size) == address + size:
            mark = mark if mark else origin(core, reason, dst.region, address, address + size)
            put_mark(core, dst.region, address, address + size, mark)
        lane += 1


@routine
def _mark_pairs(values: Tensor, sums: int) -> None:
    marks = _fresh_marks(values.core, 2 * sums, CLEAN)
    _merge(values, 2 * sums, marks)
    for lane in range(sums):
        set_byte(marks, lane, max(byte_at(marks, 2 * lane), byte_at(marks, 2 * lane + 1)))
    _put(values, sums, marks)


@inlined
def paired(loop: int, values: Tensor, sums: int) -> None:
    """In place, each of `sums` lanes from two neighbours."""
    if values.core.checking:
        _record(trace.PAIRS, loop, values, sums, _place(values))
        if not is_clean(values, 2 * sums):
            _mark_pairs(values, sums)


@routine
def scanned(loop: int, dst: Tensor, src: Tensor, count: int) -> None:
    """Each lane from the source's lanes up to its own."""
    if dst.core.checking:
        _record(trace.SCAN, loop, dst, count, _place(src))
        if is_clean(src, count):
            _define(dst, count)
            return
        marks = _fresh_marks(dst.core, count, CLEAN)
        _merge(src, count, marks)
        for lane in range(1, count):
            set_byte(marks, lane, max(byte_at(marks, lane), byte_at(marks, lane - 1)))
        _put(dst, count, marks)


@routine
def _mark_gathered(dst: Tensor, src: Tensor, table: int, shift: int, count: int) -> None:
    core, region, size, marks = dst.core, src.region, size_of(dst.code), dst.core.shadows.lane_marks
    for lane in range(count):
        address = displaced(src.address, element(UINT32, table, lane), shift)
        exists = region.floor <= address <= region.ceiling - size
        mark = mark_of(core, region, address, address + size) if exists else missing_mark(core, region, address)
        set_byte(marks, lane, mark)
    _put(dst, count, marks)


@routine
def gathered(dst: Tensor, src: Tensor, table: int, shift: int, count: int, lowest: int, highest: int) -> None:
    """Each lane from the element that `read_scattered` read for it."""
    core, region = dst.core, src.region
    if core.checking:
        if core.checking == TRACING:
            trace.record_gather(dst, src.address, table, shift, count)
        low, high = displaced(src.address, lowest, shift), displaced(src.address, highest, shift) + size_of(dst.code)
        if region.floor <= low and high <= region.ceiling and first_marked(region, low, high) == high:
            _define(dst, count)
        else:
            _mark_gathered(dst, src, table, shift, count)


@routine
def compacted(dst: Tensor, src: Tensor, bits: int, count: int, stored: int) -> None:
    """The first `stored` of those of the source's `count` lanes whose bit at the address `bits` is 1."""
    core = dst.core
    if core.checking == TRACING:
        trace.record_compaction(dst, src.address, bits, count, stored)
    if core.checking and is_clean(src, count):
        _define(dst, stored)
    elif core.checking:
        marks, kept = _fresh_marks(core, count, CLEAN), 0
        _merge(src, count, marks)
        for lane in range(count):
            set_byte(marks, kept, byte_at(marks, lane))
            kept += byte_at(bits, lane >> 3) >> (lane & 7) & 1
        _put(dst, stored, marks)


@routine
def selected(dst: Tensor, mask: Tensor, bit: int, first: Tensor, second: Tensor, is_scalar: bool, count: int) -> None:
    """Each lane from `first` where its bit, from `bit` on, is 1; else from `second`, or from the scalar operand."""
    core = dst.core
    if not core.checking or count == 0:
        return
    if core.checking == TRACING:
        trace.record_selection(dst, mask.address, bit, first.address, 0 if is_scalar else second.address, count)
    if is_clean(first, count) and is_clean(second, count) and is_clean(mask, (bit + count + 7) >> 3):
        if core.operand.mark == CLEAN:
            _define(dst, count)
            return
    marks, others = _fresh_marks(core, count, CLEAN), core.shadows.other_marks
    fill_bytes(others, core.operand.mark, count)
    _merge(first, count, marks)
    _merge(second, 0 if is_scalar else count, others)
    for lane in range(count):
        if not bit_at(mask.address, bit + lane):
            set_byte(marks, lane, byte_at(others, lane))
    merge_bit_marks(mask, bit, count, marks)
    _put(dst, count, marks)


@inlined
def picked(dst: Tensor, src: Tensor) -> None:
    """One element, moved as a step that an explanation shows."""
    if dst.core.checking:
        _record(trace.PICK, 0, dst, 1, _place(src))
        mark = influence_of(src, 1)
        _define(dst, 1)
        influenced(dst, 1, mark)


@routine
def strided(dst: Tensor, dst_step: int, src: Tensor, src_step: int, count: int) -> None:
    """dst[i * dst_step] = src[i * src_step], where the two lie apart."""
    if not dst.core.checking or count == 0:
        return
    if dst.core.checking != TRACING and dst_step == 1 and is_clean(src, (count - 1) * src_step + 1):
        _define(dst, count)
        return
    for lane in range(count):
        picked(skipped(dst, lane * dst_step), skipped(src, lane * src_step))


@routine
def held(element: Tensor) -> Value:
    """An element that has been read, or is staged, as a scalar. It must be defined."""
    core, code, bits = element.core, element.code, load_bits(element.address, element.code)
    if core.checking == TRACING:
        loop = loop_of(0, code, code, TENSORS)
        tag = trace.record_scalar(core, trace.LOAD, loop, bits, _place(element), NO_TAG, NO_TAG)
        return make_value((core, bits, code, tag))
    mark = influence_of(element, 1)
    if is_undefined(mark):
        report_scalar_used(core, mark)
    return make_value((core, bits, code, CLEAN if is_undefined(mark) else mark))


@inlined
def filled(dst: Tensor, count: int) -> None:
    """With numbers of the instruction's own."""
    if dst.core.checking:
        _record(trace.FILL, 0, dst, count, NO_TAG)
        _define(dst, count)


@inlined
def made(dst: Tensor, count: int) -> None:
    """From all that the instruction has read, in some way that an explanation does not follow."""
    if dst.core.checking:
        _define(dst, count)


@inlined
def made_from(dst: Tensor, count: int, src: Tensor, read: int) -> None:
    """As `made`, for an instruction that has stated another flow since it read those elements."""
    core = dst.core
    if core.checking == TRACING and count:
        trace.record_access(core, src.region, src.address, read << size_log2(src.code), READ)
        trace.record_access(core, dst.region, dst.address, count << size_log2(dst.code), WRITE)
    made(dst, count)


@inlined
def marked(dst: Tensor, count: int, influence: int) -> None:
    """As `influenced`, for lanes of which some may be undefined already."""
    put_mark(dst.core, dst.region, dst.address, end_of(dst, count), influence)


@routine
def influence_of(src: Tensor, count: int) -> int:
    """What a result that depends on all these elements takes from them, for `influenced`. Join two with `max`."""
    return mark_of(src.core, src.region, src.address, end_of(src, count)) if src.core.checking and count else CLEAN


@inlined
def influenced(dst: Tensor, count: int, influence: int) -> None:
    """After another flow: each lane depends on those elements too."""
    if influence and not is_undefined(influence_of(dst, count)):
        put_mark(dst.core, dst.region, dst.address, end_of(dst, count), influence)


@routine
def missing_bytes(core: State, target: Region, start: int, length: int, source: Region, address: int) -> None:
    """From an address of `source` at which there is no memory."""
    if core.checking == TRACING and length:
        record_flow(core, trace.MISSING, 0, target, start, length, NO_TAG, NO_TAG)
    if core.checking and length:
        put_mark(core, target, start, start + length, missing_mark(core, source, address))


@routine
def spoiled(dst: Tensor, count: int) -> None:
    """With a library call's intermediate results."""
    if dst.core.checking and count:
        _record(trace.FILL, 0, dst, count, NO_TAG)
        start, end = dst.address, end_of(dst, count)
        put_mark(dst.core, dst.region, start, end, origin(dst.core, SPOILED, dst.region, start, end))


@inlined
def left_undefined(core: State, region: Region, start: int, end: int) -> None:
    """Local bytes that keep their bits here, though the chip promises nothing of them."""
    if core.checking:
        if core.checking == TRACING:
            record_flow(core, trace.STALE, 0, region, start, end - start, place_of(core, region, start), NO_TAG)
        forget(core, region, start, end)


@inlined
def handed_out(core: State, region: Region) -> None:
    """A queue's buffer, whose contents are undefined from here on."""
    if core.checking and not (core.checking == TRACING and core.trace.mode == trace.TIMELINE):  # it takes no pipe
        left_undefined(core, region, region.base, region.base + region.size)
        region.shadow.written_end = 0


@inlined
def reordered(core: State, region: Region, start: int, length: int) -> None:
    """After the flow of a copy: it lands before an earlier one."""
    if core.checking == TRACING:
        record_flow(core, trace.REORDERED, 0, region, start, length, NO_TAG, NO_TAG)


@inlined
def reserved(core: State, region: Region, is_fresh: bool) -> None:
    """A new buffer, whose contents are undefined if it `is_fresh`, and otherwise those of its bytes."""
    if core.checking == TRACING:
        trace.record_buffer(core, region)
    if core.checking and is_fresh:
        forget(core, region, region.base, region.base + region.size)
        region.shadow.written_end = 0
