"""Translators for the calls that add to a tensor's rows or replace them."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .indexing import IndexedRows
from .translation import (
    ANOTHER_OPERATOR,
    Translation,
    axis_of,
    index_vector,
    lone_mask,
    require,
    require_indices,
    selected_shape,
    unbroadcast,
)

_Write = Callable[[Tensor, int, Tensor, Tensor, str | None], Translation]
_UNORDERED = "torch gives them no order unless deterministic algorithms are on"


def _as_rows(x: Tensor, axis: int) -> Tensor:
    """Always 2-D, since our operators take updates of shape (1,) for a scalar."""
    moved = x.movedim(axis, 0)
    return moved.reshape(len(moved), math.prod(moved.shape[1:]))


def _from_rows(x: Tensor, axis: int) -> Callable[[Tensor], Tensor]:
    return lambda rows: rows.view(x.movedim(axis, 0).shape).movedim(0, axis)


def _require_slices(x: Tensor, axis: int, index: Tensor, source: Tensor) -> None:
    fits = source.shape == (*x.shape[:axis], len(index), *x.shape[axis + 1 :])
    require(fits, "the source does not have one slice for each index")


def _add(x: Tensor, axis: int, index: Tensor, source: Tensor, stand_in: str | None) -> Translation:
    """As aclnn does it: a stable sort, whose permutation is `pos`."""
    _require_slices(x, axis, index, source)
    sorted_index, pos = index.sort(stable=True)
    arguments = {
        "var": _as_rows(x, axis),
        "updates": _as_rows(source, axis),
        "sorted_index": sorted_index,
        "pos": pos.to(index.dtype),
        "deterministic": torch.are_deterministic_algorithms_enabled(),
    }
    is_unordered = x.is_floating_point() and x.numel() and not arguments["deterministic"]
    repeats = is_unordered and bool((sorted_index[1:] == sorted_index[:-1]).any())
    collision = f"several updates are added to one place, and {_UNORDERED}" if repeats else None
    return Translation("scatter_add_with_sorted", arguments, _from_rows(x, axis), stand_in, collision)


def _colliding_stores(index: Tensor, rows: Tensor) -> str | None:
    sorted_index, order = index.sort(stable=True)
    repeats = (sorted_index[1:] == sorted_index[:-1]).nonzero().view(-1)
    if torch.are_deterministic_algorithms_enabled() or not (len(repeats) and rows.numel()):
        return None
    earlier, later = order[repeats], order[repeats + 1]
    first, second = (rows[it].reshape(-1).view(torch.uint8).view(len(it), -1) for it in (earlier, later))
    differing = (first != second).any(1).nonzero().view(-1)
    if not len(differing):
        return None
    pair = f"{int(earlier[differing[0]])} and {int(later[differing[0]])}"
    return f"updates {pair} store different values in one place, and {_UNORDERED}"


def _copy(x: Tensor, axis: int, index: Tensor, source: Tensor, stand_in: str | None) -> Translation:
    _require_slices(x, axis, index, source)
    arguments = {
        "var": _as_rows(x, axis),
        "indices": index,
        "updates": _as_rows(source, axis),
        "deterministic": torch.are_deterministic_algorithms_enabled(),
    }
    collision = _colliding_stores(index, arguments["updates"])
    return Translation("scatter_update", arguments, _from_rows(x, axis), stand_in, collision)


def _copy_stand_in(x: Tensor) -> str | None:
    is_float8 = x.is_floating_point() and x.itemsize == 1
    return f"torch_npu is not known to launch this kernel for {x.dtype}" if is_float8 else None


def _reshaped(translation: Translation, shape: Sequence[int]) -> Translation:
    return translation.then(lambda result: result.reshape(shape))


def _scatter_add_stand_in(x: Tensor, axis: int, index: Tensor, src: Tensor) -> str | None:
    """The conditions in `aclnnScatterAdd` for this kernel. It otherwise launches ScatterAdd or ScatterElements."""
    needs = {
        "2-D tensors and dim 0": x.ndim == 2 and axis == 0,
        "an index with strides (1, 0) and src's shape": index.stride() == (1, 0) and index.shape == src.shape,
        "a float dtype": x.is_floating_point(),
        "deterministic algorithms": torch.are_deterministic_algorithms_enabled(),
        "over 32 rows or 512 elements": len(index) > 32 or index.numel() > 512,
    }
    missing = [need for need, met in needs.items() if not met]
    return f"torch_npu launches this kernel only with {missing[0]}" if missing else None


def _scatter(write: _Write, x: Tensor, axis: int, index: Tensor, src: Tensor, stand_in: str | None) -> Translation:
    """`stand_in` is for an index that is expanded along whole rows."""
    require(x.ndim == index.ndim == src.ndim, "the tensors differ in their number of dimensions")
    others = [at for at in range(x.ndim) if at != axis]
    fits = all(map(int.__le__, index.shape, src.shape)) and all(index.shape[at] <= x.shape[at] for at in others)
    require(fits, "the index is larger than the other tensors")
    require_indices(index, x.shape[axis])
    used = src[tuple(map(slice, index.shape))]
    stored = unbroadcast(index)
    if all(stored.shape[at] == 1 and index.shape[at] == x.shape[at] for at in others):
        return write(x, axis, stored.reshape(-1).expand(index.shape[axis]), used, stand_in)

    # Each element has its own target, so each is a row of its own.
    coordinates = list(torch.meshgrid(*map(torch.arange, index.shape), indexing="ij"))
    coordinates[axis] = index.long()
    flat = sum(along * math.prod(x.shape[at + 1 :]) for at, along in enumerate(coordinates))
    stand_in = "torch_npu launches this kernel only for an index that is expanded along whole rows"
    return _reshaped(write(x.reshape(-1), 0, torch.flatten(flat), used.reshape(-1), stand_in), x.shape)


def scatter_add(x: Tensor, dim: int, index: Tensor, src: Tensor) -> Translation:
    axis = axis_of(x, dim)
    return _scatter(_add, x, axis, index, src, _scatter_add_stand_in(x, axis, index, src))


def scatter(x: Tensor, dim: int, index: Tensor, src: Any, *, reduce: str | None = None) -> Translation:
    require(reduce in (None, "add"), f"no kernel of ours reduces by {reduce}")
    axis = axis_of(x, dim)
    is_number = not isinstance(src, Tensor)
    source = torch.full((), src, dtype=x.dtype).expand(index.shape) if is_number else src
    if reduce or is_number:
        return _scatter(_add if reduce else _copy, x, axis, index, source, None)._replace(stand_in=ANOTHER_OPERATOR)
    is_known = x.ndim == 2 and axis == 0 and index.stride() == (1, 0) and index.shape == source.shape
    stand_in = _copy_stand_in(x) if is_known else "torch_npu is known to launch this kernel only for 2-D rows on dim 0"
    return _scatter(_copy, x, axis, index, source, stand_in)


def scatter_reduce(
    x: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Translation:
    require(reduce == "sum", f"no kernel of ours reduces by {reduce}")
    return scatter_add(x if include_self else x.scatter(dim, index, 0), dim, index, src)._replace(
        stand_in=ANOTHER_OPERATOR
    )


def index_add(x: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: complex = 1) -> Translation:
    axis = axis_of(x, dim)
    require(source.dtype == x.dtype, "the source has another dtype")
    if alpha != 1:
        torch.full((), alpha, dtype=x.dtype)  # raises if the dtype cannot hold it
        source = source * alpha
    return _add(x, axis, index_vector(index, x.shape[axis]), source, ANOTHER_OPERATOR)


def embedding_dense_backward(
    grad: Tensor, indices: Tensor, num_weights: int, padding_idx: int, scale_grad_by_freq: bool
) -> Translation:
    index = index_vector(indices.reshape(-1), num_weights)
    rows = grad.reshape(len(index), grad.shape[-1])
    if scale_grad_by_freq:
        rows = rows / index.bincount()[index, None]
    if padding_idx >= 0:
        rows, index = rows[index != padding_idx], index[index != padding_idx]
    zeros = grad.new_zeros(()).expand(num_weights, grad.shape[-1])
    return _add(zeros, 0, index, rows, ANOTHER_OPERATOR)


def index_copy(x: Tensor, dim: int, index: Tensor, source: Tensor) -> Translation:
    axis = axis_of(x, dim)
    require(index.dtype == torch.int64, f"the index has dtype {index.dtype}")
    stand_in = None
    if axis and not torch.are_deterministic_algorithms_enabled():  # with them, aclnn transposes first, as we do
        stand_in = "torch_npu launches this kernel only for dim 0, or with deterministic algorithms"
    return _copy(x, axis, index_vector(index, x.shape[axis]), source, _copy_stand_in(x) or stand_in)


def index_fill(x: Tensor, dim: int, index: Tensor, value: Tensor | complex) -> Translation:
    """Part of the backward pass of `index_copy`. Unlike that, it counts a negative index from the end."""
    axis = axis_of(x, dim)
    require(not isinstance(value, Tensor) or value.ndim == 0, "the value is not 0-d")
    filling = torch.full((), value.item() if isinstance(value, Tensor) else value, dtype=x.dtype)
    source = filling.expand(*x.shape[:axis], index.numel(), *x.shape[axis + 1 :])
    return index_copy(x, axis, index.where(index >= 0, index + x.shape[axis]), source)._replace(
        stand_in=ANOTHER_OPERATOR
    )


def masked_scatter(x: Tensor, mask: Tensor, source: Tensor) -> Translation:
    """The backward pass of `masked_select`."""
    require(mask.dtype == torch.bool, f"the mask has dtype {mask.dtype}")
    places = mask.expand(x.shape).reshape(-1).nonzero().view(-1)
    return _reshaped(_copy(x.reshape(-1), 0, places, source.reshape(-1)[: len(places)], ANOTHER_OPERATOR), x.shape)


def index_put(
    x: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool = False, unsafe: bool = False
) -> Translation:
    """`x[indices] = values`, and the backward pass of `x[indices]`."""
    write = _add if accumulate else _copy
    if not (found := lone_mask(x, indices)):
        indexed = IndexedRows(x, indices)
        return write(indexed.rows, 0, indexed.index, indexed.updates(values), ANOTHER_OPERATOR).then(indexed.whole)
    axis, mask = found
    merged, places = x.flatten(axis, axis + mask.ndim - 1), mask.reshape(-1).nonzero().view(-1)
    source = values.expand(selected_shape(x, axis, mask))
    return _reshaped(write(merged, axis, places, source, ANOTHER_OPERATOR), x.shape)


def put(x: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Translation:
    """The backward pass of `take`."""
    require(index.dtype == torch.int64, f"the index has dtype {index.dtype}")
    require(index.numel() == source.numel(), "the source does not have one element for each index")
    return _reshaped(index_put(x.reshape(-1), [index.reshape(-1)], source.reshape(-1), accumulate), x.shape)
