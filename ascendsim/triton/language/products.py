"""The matrix products."""

from ..ir import building, dtypes
from ..ir.building import builder
from ..ir.dtypes import bfloat16, float16, float32, float64, int32
from . import arithmetic
from .shapes import broadcast_to, reshape, zeros
from .tensor import Block, cast, tensor

_SCALED_FORMATS = {"bf16": bfloat16, "fp16": float16, "e4m3": dtypes.dtype("fp8e4nv"), "e5m2": dtypes.dtype("fp8e5")}


def dot(
    input: Block,
    other: Block,
    acc: Block = None,
    input_precision: str | None = None,
    allow_tf32: bool | None = None,
    max_num_imprecise_acc: int | None = None,
    out_dtype: dtypes.dtype = float32,
) -> Block:
    left, right, kind = input.shape, other.shape, input.dtype
    if len(left) != len(right) or len(left) < 2 or left[:-2] != right[:-2] or left[-1] != right[-2]:
        raise ValueError(f"dot cannot multiply blocks of shapes {list(left)} and {list(right)}")
    if kind != other.dtype and not (kind.is_fp8() and other.dtype.is_fp8()):
        raise TypeError(f"both operands of dot must have one dtype, not {kind} and {other.dtype}")
    summed = int32 if kind.is_int() else float64 if kind == float64 else float32
    if out_dtype == bfloat16 and kind.is_floating():
        raise ValueError("dot has no out_dtype bfloat16; cast its float32 result")
    shape = (*left[:-1], right[-1])
    start = zeros(shape, summed) if acc is None else broadcast_to(cast(acc, summed), shape)
    operands = [building.buffer(cast(it, summed).node) for it in (input, other)]
    product = tensor(builder().add("dot", [*operands, start.node], summed, shape))
    return cast(product, out_dtype) if kind == float16 or kind.is_fp8() else product


def _scaled(block: Block, scale: Block, format: str) -> Block:
    """Each scale is the exponent of a group of lanes along the last axis. An int8 has no bias, and a uint8 has 127."""
    if format not in _SCALED_FORMATS:
        raise ValueError(f"dot_scaled takes the formats {', '.join(_SCALED_FORMATS)} on Ascend, not {format!r}")
    block = cast(block, _SCALED_FORMATS[format], bitcast=True)
    block = cast(block, bfloat16) if block.dtype.is_fp8() else block
    if scale is None:
        return block
    exponents = cast(scale, float32) - (0 if scale.dtype.is_int_signed() else float32.exponent_bias)
    factors = reshape(cast(arithmetic.exp2(exponents), block.dtype), (*scale.shape, 1))
    return reshape(reshape(block, (*scale.shape, block.shape[-1] // scale.shape[-1])) * factors, block.shape)


def dot_scaled(
    lhs: Block,
    lhs_scale: Block,
    lhs_format: str,
    rhs: Block,
    rhs_scale: Block,
    rhs_format: str,
    acc: Block = None,
    fast_math: bool = False,
    out_dtype: dtypes.dtype = float32,
) -> Block:
    return dot(_scaled(lhs, lhs_scale, lhs_format), _scaled(rhs.T, rhs_scale, rhs_format).T, acc, out_dtype=out_dtype)
