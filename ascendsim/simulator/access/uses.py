"""What an instruction cannot just pass on: values that decide a branch, an order, a sum in memory or an address."""

from ..checks.lossy import report_lossy_address
from ..checks.shadows import first_marked, mark_of
from ..checks.undefined import report_used
from ..jit.routine import inlined, routine
from ..state.cores import State
from ..state.handles import Tensor, end_of
from ..state.origins import is_undefined
from ..state.regions import Region


@routine
def _report_marked(core: State, region: Region, hole: int, end: int, is_address: bool) -> None:
    greatest = mark_of(core, region, hole, end)
    if is_undefined(greatest):
        while not is_undefined(mark_of(core, region, hole, hole + 1)):
            hole = first_marked(region, hole + 1, end)
        report_used(core, region, hole, mark_of(core, region, hole, hole + 1))
    elif is_address:
        report_lossy_address(core, region, hole, mark_of(core, region, hole, hole + 1))


@inlined
def require_defined(core: State, region: Region, start: int, end: int) -> None:
    hole = first_marked(region, start, end)
    if hole < end:
        _report_marked(core, region, hole, end, False)


@inlined
def decides(tensor: Tensor, count: int) -> None:
    """These elements must be defined."""
    if tensor.core.checking:
        require_defined(tensor.core, tensor.region, tensor.address, end_of(tensor, count))


@inlined
def addresses(tensor: Tensor, count: int) -> None:
    """These elements must be defined, and must not have wrapped or been rounded."""
    if tensor.core.checking:
        end = end_of(tensor, count)
        hole = first_marked(tensor.region, tensor.address, end)
        if hole < end:
            _report_marked(tensor.core, tensor.region, hole, end, True)
