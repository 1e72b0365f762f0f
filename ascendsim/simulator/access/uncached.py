"""Scalar accesses to global memory that go past the scalar cache. Other cores can wait for these."""

from ..checks.bounds import check_bounds
from ..checks.polls import note_progress, note_read
from ..checks.race_log import log_access
from ..checks.races import keep_short
from ..jit.elements import size_of
from ..jit.routine import routine
from ..state.cores import TRACING
from ..state.handles import Tensor
from ..state.logs import ATOMIC, READ
from ..state.regions import INPUT


@routine
def poll_element(element: Tensor, is_atomic: bool) -> bool:
    """Call before a read, which may wait here for another core. Returns whether the element exists.

    An atomic that changes nothing makes no other access, so that a loop of them is seen to be waiting.
    """
    core, region, size = element.core, element.region, size_of(element.code)
    if check_bounds(core, region, element.address, size, ATOMIC if is_atomic else READ) < size:
        return False
    if region.role != INPUT and (is_atomic or not core.checking):  # a checked load shows its own read
        note_read(core, region, element.address, size)
    if is_atomic and core.checking and core.checking != TRACING:
        log_access(core, region, element.address, size, ATOMIC, 0)
        keep_short(core, region)
    return True


@routine
def changed_element(element: Tensor) -> None:
    """Call for a store. A checked one shows its own progress."""
    if not element.core.checking:
        note_progress(element.core, element.address)
