"""What an instruction reads and writes."""

from ..checks.bounds import check_bounds
from ..checks.budget import see_signals
from ..checks.hazards import check_gather, check_read, check_write
from ..checks.legality import NEGATIVE_COUNT, OTHER_KIND_OF_CORE, require, require_in_ub, rule
from ..checks.lossy import digest_access
from ..checks.polls import may_be_polling, note_progress, note_read
from ..checks.race_log import log_access, logged_as, release_log
from ..checks.races import keep_short, sweep
from ..checks.scalar_cache import check_unflushed, scalar_access
from ..checks.scalar_loops import resume_context
from ..jit.elements import element, size_log2, size_of
from ..jit.memory import below, likely
from ..jit.routine import cold, inlined, routine
from ..state.cores import CHECKING, THOROUGH, TRACING, State
from ..state.handles import LONGEST, Tensor, displaced
from ..state.logs import READ, WRITE
from ..state.regions import INPUT, Region, is_local, region_at
from ..target.dtypes import UINT32
from ..target.memories import UB
from ..target.pipes import S
from .batches import close_batches, is_long_loop
from .trace import ISSUED, record_access, record_order

_INSTRUCTIONS_BETWEEN_SIGNALS = 128

INSIDE_THREADS = rule("cannot run inside a SIMT loop, nor after one that was left with `break`")


@cold
def _prepare_to_issue(core: State, pipe: int) -> None:
    require(core, core.threads.count == 0, INSIDE_THREADS())
    require(core, core.absent_pipes >> pipe & 1 == 0, OTHER_KIND_OF_CORE())
    close_batches(core)
    see_signals(core)


@inlined
def issue(core: State, pipe: int) -> None:
    """Begin an instruction. The accesses that follow are its own."""
    is_unusual = core.threads.count | core.batches.count | core.absent_pipes >> pipe & 1
    if not likely((is_unusual == 0) & (core.serial + 1 & _INSTRUCTIONS_BETWEEN_SIGNALS - 1 != 0)):
        _prepare_to_issue(core, pipe)
    core.pipe, core.operand.mark, core.batches.streak = pipe, 0, 0
    core.serial += 1


@inlined
def issue_scalar_access(core: State) -> None:
    """`issue` for an access to one element by the scalar unit, which leaves the batches of such accesses open."""
    core.pipe, core.serial = S, core.serial + 1
    if not likely(core.serial & _INSTRUCTIONS_BETWEEN_SIGNALS - 1 != 0):
        see_signals(core)


@routine
def _observe_closely(core: State, region: Region, address: int, length: int, access: int) -> bool:
    """Returns whether the checks of local memory want the access too. A seeded replay needs the waits that they add."""
    if core.checking == TRACING:
        record_access(core, region, address, length, access)
        return core.launch.reorders_copies != 0 and core.threads.count == 0
    if core.launch.experiment.address:
        digest_access(core, region, address, length)
    return True


@routine
def _log_thread(core: State, region: Region, address: int, length: int, access: int, source: int) -> None:
    logged = logged_as(core, region)
    log_access(core, logged, address, length, access, source)
    keep_short(core, logged)


@routine
def _observe_global(core: State, region: Region, address: int, length: int, access: int, source: int) -> None:
    is_cached = core.pipe == S and core.has_pipes and not core.settings.bypasses_cache
    if is_cached and is_long_loop(core) and not may_be_polling(core):
        resume_context(core, region.log, address - region.base, access)
    log_access(core, region, address, length, access, source)
    if region.stored_lines:
        check_unflushed(core, region, address - region.base, address - region.base + length, access)
    if is_cached:
        scalar_access(core, region, address, length, access, source)
    keep_short(core, region)


@inlined
def observe_local(core: State, region: Region, address: int, length: int, access: int, source: int) -> None:
    if core.checking == CHECKING or (core.checking and _observe_closely(core, region, address, length, access)):
        if core.has_pipes and access == READ:
            check_read(core, region, address, length)
        elif core.has_pipes:
            check_write(core, region, address, length)
        if core.threads.count:
            _log_thread(core, region, address, length, access, source)


@inlined
def observe(core: State, region: Region, address: int, length: int, access: int, source: int) -> None:
    """Show admitted bytes, one or more, to the checks. Call it before a store: `source` is where its bytes are."""
    if is_local(region.memory):
        observe_local(core, region, address, length, access, source)
        return
    if region.role != INPUT and access == READ:
        note_read(core, region, address, length)
    elif access != READ or not (core.pipe == S or core.threads.count):
        note_progress(core, address)
    if core.checking > CHECKING:
        _observe_closely(core, region, address, length, access)
    if region.role != INPUT and (core.checking == CHECKING or core.checking == THOROUGH):
        _observe_global(core, region, address, length, access, source)


@routine
def access_bytes(core: State, region: Region, address: int, length: int, access: int, source: int) -> int:
    """`check_bounds` and `observe` in one call. Returns how many of the bytes, from their start, exist."""
    length = check_bounds(core, region, address, length, access) if length else 0
    if length:
        observe(core, region, address, length, access, source)
    return length


@inlined
def byte_length(tensor: Tensor, count: int) -> int:
    require(tensor.core, count >= 0, NEGATIVE_COUNT(count))
    return min(count, LONGEST >> 3) << size_log2(tensor.code)


@routine
def _access_lanes(tensor: Tensor, count: int, access: int) -> int:
    core = tensor.core
    require_in_ub(tensor)
    length = byte_length(tensor, count)
    length = check_bounds(core, tensor.region, tensor.address, length, access) if length else 0
    if length:
        observe_local(core, tensor.region, tensor.address, length, access, 0)
    return length >> size_log2(tensor.code)


@inlined
def _needs_no_look(tensor: Tensor, count: int) -> bool:
    return below(count, tensor.writable + 1) and tensor.region.memory == UB


@inlined
def read(tensor: Tensor, count: int) -> int:
    """`count` elements in the UB. Returns how many of them exist."""
    return count if _needs_no_look(tensor, count) else _access_lanes(tensor, count, READ)


@inlined
def write(tensor: Tensor, count: int) -> int:
    """As `read`. Say where the bytes come from through `flow`."""
    return count if _needs_no_look(tensor, count) else _access_lanes(tensor, count, WRITE)


@routine
def read_scattered(src: Tensor, table: int, shift: int, count: int, lowest: int, highest: int) -> bool:
    """The elements at `table[lane] << shift` bytes into a tensor in the UB. The table's uint32s are within those two.

    Returns whether they all lie within its buffer.
    """
    core, region, size = src.core, src.region, size_of(src.code)
    low, high = displaced(src.address, lowest, shift), displaced(src.address, highest, shift) + size
    are_inside = region.base <= low and high <= region.base + region.size
    if are_inside and not core.checking:
        return True
    if are_inside and core.checking == TRACING and not core.launch.reorders_copies:
        record_access(core, region, low, high - low, READ)
        return True
    if are_inside and core.checking == CHECKING:
        if not core.has_pipes or check_gather(core, region, src.address, table, 1 << shift, count, size, low, high):
            return True
    for lane in range(count):
        access_bytes(core, region, displaced(src.address, element(UINT32, table, lane), shift), size, READ, 0)
    return are_inside


@inlined
def begin_threads(core: State, count: int) -> None:
    """Until `end_threads`, each access is that of the thread whose item `core.threads` holds."""
    if core.checking == TRACING:
        record_order(core, ISSUED, core.pipe, core.pipe, 0)
    core.threads.count = count


@routine
def end_threads(core: State) -> None:
    close_batches(core)
    core.threads.count = 0
    for position in range(-1, core.buffers.live_count):
        region = region_at(core.buffers.live[position]) if position >= 0 else core.all_local
        if region.log.length:
            sweep(core, region)
            release_log(region)
