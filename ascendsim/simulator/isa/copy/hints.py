"""Hints to the L2 cache. They change no result, and only a profile heeds them."""

from ...access.trace import record_hint
from ...checks.legality import require
from ...state.cores import TRACING
from ...state.handles import Tensor
from ...state.regions import is_local
from ..registry import instruction
from ..scalar.elements import NOT_GLOBAL


@instruction(ascend_c="SetL2CacheHint", counted=False)
def bypass_l2(tensor: Tensor, reads: int = True, writes: int = True, is_on: int = True) -> None:
    """Have this block's copies from and to the tensor's allocation go around the L2 or, without `is_on`, through it."""
    require(tensor.core, not is_local(tensor.region.memory), NOT_GLOBAL())
    if tensor.core.checking == TRACING:
        record_hint(tensor.core, tensor.region, reads != 0, writes != 0, is_on != 0)
