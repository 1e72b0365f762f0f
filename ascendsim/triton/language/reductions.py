"""What combines lanes: reductions, scans and sorts."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...findings import Kind
from ..ir import building, dtypes
from ..ir.building import builder
from ..ir.dtypes import float32, float64, int1, int32, int64, uint32
from ..ir.graph import Across, Combining, Node
from . import arithmetic
from .arithmetic import extreme, widen_bfloat16
from .shapes import as_axis, extract_slice, ravel, reshape, take_along
from .tensor import Block, cast, method, tensor, to_tensor, where


def _combine(op: str, given: Any, axis: int | None, function: Callable[..., Any], keep: bool, **how: bool) -> Any:
    blocks = [to_tensor(it) for it in (given if isinstance(given, tuple) else (given,))]
    shape = blocks[0].shape
    if any(it.shape != shape for it in blocks):
        raise ValueError(f"the blocks of a {op} must have one shape, not {[list(it.shape) for it in blocks]}")

    def pair(*lanes: Node) -> Sequence[Node]:
        combined = function(*map(tensor, lanes))
        combined = [to_tensor(it) for it in (combined if isinstance(combined, tuple) else (combined,))]
        if len(combined) != len(blocks) or any(it.shape for it in combined):
            raise TypeError(f"the combining function must return {len(blocks)} scalars, not {combined}")
        return [cast(it, block.dtype).node for it, block in zip(combined, blocks, strict=True)]

    along = 0 if axis is None else as_axis(axis, len(shape))
    sources = [(ravel(it) if axis is None else it).node for it in blocks]
    results = [tensor(it) for it in building.combine(op, sources, Combining(along, **how), pair)]
    if keep:
        kept = [1 if axis is None or at == along else extent for at, extent in enumerate(shape)]
        results = [reshape(it, kept) for it in results]
    return tuple(results) if isinstance(given, tuple) else results[0]


def _fold(input: Any, axis: int | None, function: Callable[..., Any], keep_dims: bool) -> Any:
    return _combine("reduce", input, axis, function, keep_dims, commutes=True)


@method
def reduce(input: Any, axis: int | None, combine_fn: Callable[..., Any], keep_dims: bool = False) -> Any:
    return _combine("reduce", input, axis, combine_fn, keep_dims)


@method
def associative_scan(input: Any, axis: int, combine_fn: Callable[..., Any], reverse: bool = False) -> Any:
    return _combine("scan", input, operator.index(axis), combine_fn, False, reverse=bool(reverse))


@method
def sum(input: Block, axis: int | None = None, keep_dims: bool = False, dtype: dtypes.dtype | None = None) -> Block:
    """Triton-Ascend keeps the dtype of a narrow integer, where Triton widens it."""
    input = to_tensor(input) if dtype is None else cast(input, dtype)
    kind = input.dtype
    if kind.primitive_bitwidth >= 32:
        return _fold(input, axis, operator.add, keep_dims)
    total = _fold(cast(input, float32 if kind.is_floating() else int64), axis, operator.add, keep_dims)
    narrow = cast(total & 1 if kind == int1 else total, kind)

    def report(program: Any, exact: np.ndarray, kept: np.ndarray) -> None:
        at = np.flatnonzero(exact != kept)[0]
        message = f"tl.sum gives {int(kept.flat[at])} for {exact.flat[at]}, since on Ascend it keeps the dtype {kind}"
        program.report(Kind.INTEGER_WRAP, f"{message}; sum `x.to(tl.int32)`")

    if kind.is_int():
        with building.when_any((cast(narrow, int64) != total).node):
            building.call_python(report, [total.node, narrow.node])
    return narrow


@method
def xor_sum(input: Block, axis: int | None = None, keep_dims: bool = False) -> Block:
    return _fold(input, axis, operator.xor, keep_dims)


@method
def reduce_or(input: Block, axis: int | None, keep_dims: bool = False) -> Block:
    return _fold(input, axis, operator.or_, keep_dims)


def _with_index(input: Block, axis: int | None, beats: Callable[..., Block], keep_dims: bool) -> tuple[Block, Block]:
    """The first of equal lanes wins. So does a NaN, which keeps the result the same in every order."""

    def better(value: Block, index: Block, other: Block, other_index: Block) -> tuple[Block, Block]:
        is_nan = value != value
        ties = (value == other) | (is_nan & (other != other))
        wins = where(ties, index < other_index, beats(value, other) | is_nan)
        return where(wins, value, other), where(wins, index, other_index)

    if axis is None:
        input = reshape(input, [1] * (len(input.shape) - 1) * keep_dims + [input.numel])
    along = as_axis(-1 if axis is None else axis, len(input.shape))
    return _fold((input, tensor(building.iota(input.shape, along))), along, better, keep_dims)


def _declare_extreme(name: str, op: str, beats: Callable[..., Block]) -> tuple[Callable[..., Any], Callable[..., Any]]:
    def value(
        input: Block,
        axis: int | None = None,
        return_indices: bool = False,
        return_indices_tie_break_left: bool = True,
        keep_dims: bool = False,
        propagate_nan: Any = False,
    ) -> Any:
        input = widen_bfloat16(input)
        if return_indices:
            return _with_index(input, axis, beats, keep_dims)
        is_narrow = input.dtype.is_floating() and input.dtype != float64
        pair = functools.partial(extreme, op, propagates_nan=bool(getattr(propagate_nan, "value", propagate_nan)))
        return _fold(cast(input, float32) if is_narrow else input, axis, pair, keep_dims)

    def index(input: Block, axis: int | None, tie_break_left: bool = True, keep_dims: bool = False) -> Block:
        return value(input, axis, return_indices=True, keep_dims=keep_dims)[1]

    value.__name__, index.__name__ = name, f"arg{name}"
    return method(value), method(index)


max, argmax = _declare_extreme("max", "maximum", operator.gt)
min, argmin = _declare_extreme("min", "minimum", operator.lt)


@method
def softmax(x: Block, dim: int | None = None, keep_dims: bool = False, ieee_rounding: bool = False) -> Block:
    powers = arithmetic.exp(x - max(x, dim or 0, keep_dims=keep_dims))
    return arithmetic.fdiv(powers, sum(powers, dim or 0, keep_dims))


@method
def cumsum(input: Block, axis: int = 0, reverse: bool = False, dtype: dtypes.dtype | None = None) -> Block:
    input = widen_bfloat16(input)
    if dtype is None and input.dtype.is_int() and input.dtype.primitive_bitwidth < 32:
        dtype = int32 if input.dtype.is_int_signed() else uint32
    return associative_scan(cast(input, dtype or input.dtype), axis, operator.add, reverse)


@method
def cumprod(input: Block, axis: int = 0, reverse: bool = False) -> Block:
    return associative_scan(widen_bfloat16(input), axis, operator.mul, reverse)


@method
def sort(x: Block, dim: int | None = None, descending: bool = False) -> Block:
    axis = as_axis(-1 if dim is None else dim, len(x.shape))

    def find_order(program: Any, keys: np.ndarray, order: np.ndarray) -> None:
        ascending = np.argsort(keys, axis, kind="stable")
        order[...] = np.flip(ascending, axis) if descending else ascending

    keys = cast(x, float64) if x.dtype.is_floating() else x
    (order,) = building.call_python(Across(find_order, axis), [keys.node], builder().detached("result", int32, x.shape))
    return take_along(x, tensor(order), axis)


bitonic_merge = sort  # of the sequences that it is defined for


def topk(x: Block, k: int, dim: int | None = None) -> Block:
    rank = len(x.shape)
    axis = as_axis(-1 if dim is None else dim, rank)
    sizes = [k if at == axis else extent for at, extent in enumerate(x.shape)]
    return extract_slice(sort(x, axis, descending=True), [0] * rank, sizes, [1] * rank)


@method
def histogram(input: Block, num_bins: int, mask: Block = None) -> Block:
    if len(input.shape) != 1 or not input.dtype.is_int():
        raise TypeError(f"histogram needs a block of integers with one axis, not {input}")
    bins = operator.index(num_bins)

    def count(program: Any, values: np.ndarray, counts: np.ndarray) -> None:
        counts[...] = np.bincount(values[(values >= 0) & (values < bins)], minlength=bins)

    values = cast(input, int64) if mask is None else where(mask, cast(input, int64), -1)
    return tensor(
        building.call_python(Across(count, 0), [values.node], builder().detached("result", int32, (bins,)))[0]
    )
