"""The one call by which an instruction shows an access to the checks of ordering."""

from ..checks.hazards import touch
from ..checks.race_log import log_access, log_atomic
from ..checks.scalar_cache import check_unflushed, scalar_access
from ..jit.routine import inlined, routine
from ..state.records import ATOMIC, INPUT, LOCAL, TRACING, Region, S, State
from .trace import record_access


@routine
def _watch_shared(core: State, region: Region, address: int, length: int, access: int, source: int) -> None:
    if access == ATOMIC:
        log_atomic(core, region, address, length)
    else:
        log_access(core, region, address, length, access, source)
    if region.lines:
        check_unflushed(core, region, address - region.base, address - region.base + length)
    if core.pipe == S and region.role != LOCAL and core.has_pipes:
        scalar_access(core, region, address, length, access, source)


@inlined
def watch(core: State, region: Region, address: int, length: int, access: int, source: int) -> None:
    """Call with checks on, for admitted bytes, and before a store: `source` is the address of what it will store."""
    if core.checking == TRACING:
        record_access(core, region, address, length, access)
    elif region.role == LOCAL:
        if core.has_pipes:
            touch(core, region, address, address + length, access)
        if core.threads:
            _watch_shared(core, region, address, length, access, source)
    elif region.role != INPUT:
        _watch_shared(core, region, address, length, access, source)
