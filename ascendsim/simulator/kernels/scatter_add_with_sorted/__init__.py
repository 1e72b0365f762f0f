"""ScatterAddWithSorted of CANN's ops-nn (18cdb8b71), the `arch35` kernels."""

from typing import Any

from ....chips import ASCEND_950
from ....signatures.scatter_add_with_sorted import bind
from ...execution import Simulation, lazy_launch, outputs_or_raise
from .cut import cut
from .defects import DEFECTS
from .tiling import choose_tiling

SIMULATION = Simulation(
    name="scatter_add_with_sorted",
    bind=bind,
    tiling=choose_tiling,
    launch=lazy_launch(f"{__name__}.host"),
    architecture=ASCEND_950,
    defects=DEFECTS,
    cut=cut,
)


def scatter_add_with_sorted(
    var: Any, updates: Any, sorted_index: Any, pos: Any = None, *, deterministic: bool = False, **settings: Any
) -> Any:
    """A copy of `var` with row `pos[j]` of `updates` added to row `sorted_index[j]`, for each j."""
    arguments = {"var": var, "updates": updates, "sorted_index": sorted_index, "pos": pos}
    return outputs_or_raise(SIMULATION, {**arguments, "deterministic": deterministic}, settings)
