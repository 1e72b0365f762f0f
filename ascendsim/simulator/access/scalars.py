"""The accesses and flows of single elements, by the scalar unit or by a SIMT thread.

A Value's origin is its mark or, in a replay, the tag of the event that made it.
"""

from ..checks.bounds import check_bounds, missing_mark
from ..checks.lossy import release_lossy_scalar
from ..checks.polls import note_progress
from ..checks.race_log import end_scatter, log_access, log_first_store
from ..checks.races import keep_short
from ..checks.shadows import define, is_clean, mark_of, origin, put_mark
from ..checks.undefined import report_scalar_used, report_used
from ..jit.bitmaps import set_few_bits
from ..jit.elements import load_bits, size_log2, size_of
from ..jit.memory import likely, prefetch, wrapping_add
from ..jit.routine import cold, inlined, routine
from ..state.cores import CHECKING, TRACING, UNCHECKED, State
from ..state.handles import Tensor, Value, displaced, make_value
from ..state.logs import ATOMIC, READ, WRITE
from ..state.loops import ACCUMULATING, TENSORS, form_of, loop_of, source_of, target_of
from ..state.origins import CLEAN, WRAPPED, is_undefined
from ..state.regions import GARBAGE, INPUT, Region
from . import trace
from .batches import close_batches, is_long_loop, joins_after_all, open_window, settle_batches
from .memory import issue_scalar_access, observe
from .trace import NO_TAG, place_of, record_flow, record_scalar, tag_as, tag_of_bits
from .uses import require_defined

GARBAGE_BITS = int.from_bytes(bytes([GARBAGE] * 8), signed=True)


@inlined
def _reach(tensor: Tensor, address: int, access: int) -> bool:
    """Check an access to the element at an address, and return whether there is one. A store's bits are the operand."""
    core, region, length = tensor.core, tensor.region, size_of(tensor.code)
    if core.batches.count:
        settle_batches(core, region.base <= address <= region.base + region.size - length)
    if check_bounds(core, region, address, length, access) < length:
        return False
    if core.checking:
        if not core.threads.count:
            issue_scalar_access(core)
        observe(core, region, address, length, access, core.operand.address)
        core.batches.streak += 1
        core.launch.accesses_before_batches -= 1
        if is_long_loop(core):
            open_window(core, region, address, length, access)
    return True


@cold
def load_element(tensor: Tensor, index: int, is_used: bool, line: int) -> tuple[int, int]:
    """The bits, and their origin. One that `is_used` becomes a plain number at once."""
    core, region, address = tensor.core, tensor.region, displaced(tensor.address, index, size_log2(tensor.code))
    core.site = line
    if region.batch.end and joins_after_all(tensor, address, READ, 0):
        return load_bits(address, tensor.code), CLEAN
    if not _reach(tensor, address, READ):
        is_marked = core.checking != UNCHECKED and core.checking != TRACING and not is_used
        return GARBAGE_BITS, missing_mark(core, region, address) if is_marked else CLEAN
    bits = load_bits(address, tensor.code)
    if core.checking == TRACING:
        loop, place = loop_of(0, tensor.code, tensor.code, TENSORS), place_of(core, region, address)
        return bits, NO_TAG if is_used else record_scalar(core, trace.LOAD, loop, bits, place, NO_TAG, NO_TAG)
    mark = mark_of(core, region, address, address + size_of(tensor.code)) if core.checking else CLEAN
    if mark and is_used:
        if is_undefined(mark):
            report_used(core, region, address, mark)
        else:
            bits = release_lossy_scalar(core, bits, mark)
    return bits, mark


@inlined
def store_element(tensor: Tensor, index: int, bits: int, code: int, source: int) -> int:
    """Returns the address to store at, or 0 if that is not needed. `bits` were of dtype `code` and origin `source`."""
    core, region, length = tensor.core, tensor.region, size_of(tensor.code)
    address = displaced(tensor.address, index, size_log2(tensor.code))
    if region.batch.end and not source and joins_after_all(tensor, address, WRITE, bits):
        return 0
    core.operand.bits = bits
    if not _reach(tensor, address, WRITE):
        return 0
    if not core.checking:
        return address
    if core.checking == TRACING:
        tag, source = tag_as(core, make_value((core, 0, code, source)), tensor.code, bits), CLEAN
        record_flow(core, trace.STORE, 0, region, address, length, tag, NO_TAG)
    if source:
        close_batches(core)  # whose windows may hold these bytes for clean
        put_mark(core, region, address, address + length, source)
    else:
        define(region, address, address + length)
    return address


@inlined
def require_defined_value(core: State, value: Value) -> None:
    if is_undefined(value.origin):
        report_scalar_used(core, value.origin)


@cold
def released_bits(value: Value, line: int) -> int:
    """Of a Value with an origin, which becomes a plain number."""
    core = value.core
    core.site = line
    require_defined_value(core, value)
    is_lossy = value.origin > 0 and not is_undefined(value.origin)
    return release_lossy_scalar(core, value.bits, value.origin) if is_lossy else value.bits


@inlined
def give_operand(core: State, scalar: Value, code: int, bits: int) -> None:
    """A vector instruction's scalar, which has become these bits of that dtype."""
    require_defined_value(core, scalar)
    core.operand.bits, core.operand.mark = bits, CLEAN if is_undefined(scalar.origin) else max(scalar.origin, CLEAN)
    if core.checking == TRACING:
        core.trace.operand, core.trace.operand_site = tag_as(core, scalar, code, bits), core.site


@inlined
def converted(core: State, value: Value, code: int, bits: int) -> int:
    """The origin of a value that has become these bits of that dtype."""
    return value.origin if likely(value.origin >= 0) else tag_as(core, value, code, bits)


@cold
def computed_scalar(core: State, loop: int, old: Value, first: Value, second: Value, bits: int) -> int:
    """The origin of one lane of a loop, which has taken its operands as plain bits."""
    keeps = form_of(loop) == ACCUMULATING
    if core.checking != TRACING:
        return max(first.origin, second.origin, old.origin if keeps else CLEAN)
    tags = tag_of_bits(core, first, source_of(loop)), tag_of_bits(core, second, source_of(loop))
    third = tag_of_bits(core, old, target_of(loop)) if keeps else NO_TAG
    return record_scalar(core, trace.COMPUTED, loop, bits, tags[0], tags[1], third)


@routine
def wrapped_scalar(core: State, code: int) -> int:
    """The origin of an integer that has just wrapped in a register."""
    if core.checking == TRACING:
        return NO_TAG
    mark = origin(core, WRAPPED, core.staging, core.scratch, core.scratch)
    core.launch.origins.entries[mark].code = code
    return mark


@routine
def update_element(tensor: Tensor, index: int, value: Value, bits: int, loop: int) -> tuple[int, int]:
    """An atomic with a value that has become `bits`. Returns the address or 0, and the origin of what it holds."""
    core, region, code = tensor.core, tensor.region, tensor.code
    require_defined_value(core, value)
    address = displaced(tensor.address, index, size_log2(code))
    if not _reach(tensor, address, ATOMIC):
        return 0, CLEAN
    if not core.checking:
        return address, CLEAN
    end, held = address + size_of(code), CLEAN
    if core.checking == TRACING:
        place, tag = place_of(core, region, address), tag_as(core, value, code, bits)
        held = record_scalar(core, trace.LOAD, loop, load_bits(address, code), place, NO_TAG, NO_TAG)
        record_flow(core, trace.LANES, loop, region, address, size_of(code), place, tag)
    else:
        require_defined(core, region, address, end)
    define(region, address, end)
    return address, held


@inlined
def may_scatter_quickly(dst: Tensor, values: Tensor, count: int) -> bool:
    """Whether `scatter_quickly` can stand for the stores of these values within a tensor in global memory."""
    core, region, lead = dst.core, dst.region, dst.address - dst.region.base
    is_plain = (
        core.checking <= CHECKING and region.role != INPUT and not core.has_pipes and not core.settings.atomic.is_on
    )
    return is_plain and lead >= 0 and lead % size_of(dst.code) == 0 and is_clean(values, count)


@inlined
def expect_store(core: State, region: Region, offset: int) -> None:
    """Have the host fetch what a store at this offset, which need not exist, will touch."""
    prefetch(wrapping_add(region.base, offset))
    if core.checking:
        prefetch(region.log.stored + (offset >> 3))
        prefetch(region.shadow.clean + (offset >> 3))


@inlined
def scatter_quickly(core: State, region: Region, address: int, length: int, source: int) -> None:
    if core.checking:
        if not log_first_store(core, region, address - region.base, length):
            log_access(core, region, address, length, WRITE, source)
        if region.shadow.clean:
            set_few_bits(region.shadow.clean, address - region.base, length)


@inlined
def end_quick_scatter(core: State, region: Region, last_address: int, length: int) -> None:
    note_progress(core, last_address)
    if core.checking:
        end_scatter(core, region, length)
        keep_short(core, region)
