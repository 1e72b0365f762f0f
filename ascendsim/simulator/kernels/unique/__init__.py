"""FlagGems' Triton `unique` for Ascend (55c7b94a5), `runtime/backend/_ascend/ops/unique.py`."""

from typing import Any

from ....signatures.unique import bind
from ...execution import Simulation, lazy_launch, outputs_or_raise
from .cut import cut
from .defects import DEFECTS
from .tiling import choose_tiling

SIMULATION = Simulation(
    name="unique", bind=bind, tiling=choose_tiling, launch=lazy_launch(f"{__name__}.host"), defects=DEFECTS, cut=cut
)


def unique(x: Any, *, return_inverse: bool = False, return_counts: bool = False, **settings: Any) -> Any:
    """The distinct values of `x`, ascending; then, if asked for, each element's place among them, and their counts."""
    arguments = {"x": x, "return_inverse": return_inverse, "return_counts": return_counts}
    return outputs_or_raise(SIMULATION, arguments, settings)
