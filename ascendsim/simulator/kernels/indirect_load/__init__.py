"""IndirectLoad of CANN's graph-autofusion, as of its pull request 1783: a gather with work fused on both sides."""

from collections.abc import Mapping, Sequence
from typing import Any

from ....chips import ASCEND_950
from ....signatures.indirect_load import bind
from ...execution import Simulation, lazy_launch, outputs_or_raise
from .cut import cut
from .defects import DEFECTS
from .tiling import choose_tiling

SIMULATION = Simulation(
    name="indirect_load",
    bind=bind,
    tiling=choose_tiling,
    launch=lazy_launch(f"{__name__}.host"),
    architecture=ASCEND_950,
    defects=DEFECTS,
    cut=cut,
)


def indirect_load(
    x: Any,
    index: Any,
    axis: int,
    *,
    input_expr: str = "x",
    index_expr: str = "index",
    post_expr: str = "y",
    reduce: str | None = None,
    reduce_axes: Sequence[int] | None = None,
    template: str | None = None,
    dynamic_shapes: bool = False,
    operands: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Any:
    """`post_expr` of y = gather(`input_expr`, axis, `index_expr`), reduced over `reduce_axes`."""
    arguments = {"x": x, "index": index, "axis": axis, "operands": operands, "dynamic_shapes": dynamic_shapes}
    arguments |= {"input_expr": input_expr, "index_expr": index_expr, "post_expr": post_expr}
    arguments |= {"reduce": reduce, "reduce_axes": reduce_axes, "template": template}
    return outputs_or_raise(SIMULATION, arguments, settings)
