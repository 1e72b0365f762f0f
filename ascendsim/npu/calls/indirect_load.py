"""`torch.gather` between eager operators. torch_npu has no switch that turns the fused kernel on."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...signatures.evaluation import evaluate, first_stray, is_broadcast_along
from ...signatures.expressions import INT32, Expression, widened
from ...signatures.indirect_load import bind, parse_fusion
from .call import DeviceCall, Place, Unsupported

# Tensor methods, where their names are not the operations'.
_METHODS = {"negate": "neg", "subtract": "sub", "multiply": "mul", "divide": "div", "max": "amax", "min": "amin"}
_SIGN = -(2**31)


def _held_as(dtype: np.dtype) -> np.dtype:
    """torch has no arithmetic on wide unsigned integers, so int64 holds them."""
    return np.dtype(np.int64) if dtype.kind == "u" else widened(dtype)


def _cast(tensor: Any, dtype: np.dtype) -> Any:
    import torch

    tensor = tensor.to(getattr(torch, _held_as(dtype).name))
    return tensor.bitwise_and(np.iinfo(dtype).max) if dtype.kind == "u" else tensor


def _copysign(magnitude: Any, sign: Any) -> Any:
    """By bits, as torch_npu would compute `copysign` on the CPU."""
    import torch

    bits = magnitude.abs().view(torch.int32).bitwise_or(sign.view(torch.int32).bitwise_and(_SIGN))
    return bits.view(torch.float32)


def _evaluate(place: Place, expression: Expression, tensors: Mapping[str, Any]) -> Any:
    if expression.operation == "array":
        return tensors[expression.value]
    if expression.operation == "literal":
        return place(np.array([expression.value], _held_as(expression.dtype)))
    first, *others = (_evaluate(place, argument, tensors) for argument in expression.arguments)
    match expression.operation:
        case "cast":
            result = first
        case "floor_to_int":
            result = _cast(first.floor(), INT32)
        case "where":
            result = others[0].where(first, others[1])
        case "copysign":
            result = _copysign(first, *others)
        case "negate" | "relu" if expression.dtype == np.int16:  # which aclnnNeg and aclnnRelu refuse
            zero = place(np.zeros(1, np.int16))
            result = zero.sub(first) if expression.operation == "negate" else zero.maximum(first)
        case "bessel_k0":
            raise Unsupported("torch_npu has no bessel_k0, and would compute it on the CPU")
        case operation:
            result = getattr(first, _METHODS.get(operation, operation))(*others)
    return _cast(result, expression.dtype)


def _compute(
    place: Place,
    x: np.ndarray,
    index: np.ndarray,
    axis: int,
    input_expr: str,
    index_expr: str,
    post_expr: str,
    reduce: str | None,
    reduce_axes: Sequence[int] | None,
    operands: Mapping[str, np.ndarray],
    **_: Any,
) -> tuple[Any, ...]:
    fusion = parse_fusion(x, index, operands, input_expr, index_expr, post_expr)
    arrays = {"x": x, "index": index, **operands}
    any_index_will_do = is_broadcast_along(axis, fusion.before, arrays, x.shape)
    if not any_index_will_do and (
        stray := first_stray(evaluate(fusion.indexing, arrays), index.shape, axis, x.shape[axis])
    ):
        raise ValueError(stray[0])

    tensors = {name: place(np.atleast_1d(array).astype(_held_as(array.dtype))) for name, array in arrays.items()}
    indices = (
        place(np.zeros(index.shape, np.int64)) if any_index_will_do else _evaluate(place, fusion.indexing, tensors)
    )
    y = _evaluate(place, fusion.before, tensors).expand(x.shape).gather(axis, indices.expand(index.shape).long())
    values = _evaluate(place, fusion.after, tensors | {"y": y}).expand(index.shape)
    return (getattr(values, _METHODS.get(reduce, reduce))(reduce_axes) if reduce else values,)


def _narrowed(outputs: tuple[np.ndarray, ...], arguments: Mapping[str, Any]) -> tuple[np.ndarray, ...]:
    names = "x", "index", "operands", "input_expr", "index_expr", "post_expr"
    with np.errstate(all="ignore"):
        return (np.array(outputs[0], parse_fusion(*(arguments[name] for name in names)).after.dtype, order="C"),)


CALL = DeviceCall(
    name="indirect_load",
    bind=bind,
    compute=_compute,
    restore=_narrowed,
    obstacle=lambda chip, **arguments: "the fused gather is switched off in torch_npu's released wheels",
    kernel=r"autofused_\w*",
)
