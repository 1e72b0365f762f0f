"""MaskedSelectV3 of CANN's ops-math (c41933244), and its double-buffered prototype on the same tiling."""

from typing import Any

from ....chips import ASCEND_910B
from ....signatures.masked_select import bind
from ...execution import Simulation, lazy_launch, outputs_or_raise
from .cut import cut
from .defects import DEFECTS
from .tiling import choose_tiling

SIMULATION = Simulation(
    name="masked_select",
    bind=bind,
    tiling=choose_tiling,
    launch=lazy_launch(f"{__name__}.host"),
    architecture=ASCEND_910B,
    defects=DEFECTS,
    cut=cut,
)


def masked_select(x: Any, mask: Any, *, double_buffer: bool = False, **settings: Any) -> Any:
    """The elements of `x` where `mask` is true, in C order. `double_buffer` picks the prototype kernel."""
    return outputs_or_raise(SIMULATION, {"x": x, "mask": mask, "double_buffer": double_buffer}, settings)
