"""The operators on a real Ascend device, through torch_npu. No device has run this code yet; see `docs/parity.md`.

Each function takes the simulator's operator arguments and returns its outputs on the host. Where Python cannot reach
the simulated kernel, they are the device's values for the same operation.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from .calls import CALLS
from .execution import outputs_on_device
from .presence import DeviceUnavailable, available, chip

__all__ = [
    "DeviceUnavailable",
    "available",
    "chip",
    "indirect_load",
    "masked_select",
    "scatter_add_with_sorted",
    "scatter_update",
    "unique",
]


def scatter_add_with_sorted(
    var: Any, updates: Any, sorted_index: Any, pos: Any = None, *, deterministic: bool = False
) -> Any:
    """`Tensor.scatter_add_` with an expanded index."""
    call = CALLS["scatter_add_with_sorted"]
    return outputs_on_device(call, var, updates, sorted_index, pos, deterministic=deterministic)


def scatter_update(var: Any, indices: Any, updates: Any, *, deterministic: bool = False) -> Any:
    """`Tensor.index_copy_` on the first axis."""
    return outputs_on_device(CALLS["scatter_update"], var, indices, updates, deterministic=deterministic)


def masked_select(x: Any, mask: Any, *, double_buffer: bool = False) -> Any:
    """`torch.masked_select`. The prototype kernel is not in CANN, so `double_buffer` changes nothing."""
    return outputs_on_device(CALLS["masked_select"], x, mask, double_buffer=double_buffer)


def unique(x: Any, *, return_inverse: bool = False, return_counts: bool = False) -> Any:
    """`torch.unique`, under FlagGems if its simulated revision and Triton-Ascend are installed."""
    return outputs_on_device(CALLS["unique"], x, return_inverse=return_inverse, return_counts=return_counts)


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
) -> Any:
    """`torch.gather` and the expressions, each as an operator of its own."""
    expressions = {"input_expr": input_expr, "index_expr": index_expr, "post_expr": post_expr, "operands": operands}
    options = {"reduce": reduce, "reduce_axes": reduce_axes, "template": template, "dynamic_shapes": dynamic_shapes}
    return outputs_on_device(CALLS["indirect_load"], x, index, axis, **expressions, **options)
