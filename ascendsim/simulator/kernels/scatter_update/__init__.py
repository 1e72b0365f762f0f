"""ScatterUpdate of CANN's ops-nn (dd0cdc6be), the `arch35` kernels."""

from typing import Any

from ....chips import ASCEND_950
from ....signatures.scatter_update import bind
from ...execution import Simulation, lazy_launch, outputs_or_raise
from .cut import cut
from .defects import DEFECTS
from .tiling import choose_tiling

SIMULATION = Simulation(
    name="scatter_update",
    bind=bind,
    tiling=choose_tiling,
    launch=lazy_launch(f"{__name__}.host"),
    architecture=ASCEND_950,
    defects=DEFECTS,
    cut=cut,
)


def scatter_update(var: Any, indices: Any, updates: Any, *, deterministic: bool = False, **settings: Any) -> Any:
    """A copy of `var` with row `indices[i]` replaced by row i of `updates`. An index out of range is skipped."""
    arguments = {"var": var, "indices": indices, "updates": updates, "deterministic": deterministic}
    return outputs_or_raise(SIMULATION, arguments, settings)
