"""Translators for the calls that add to a tensor's rows or replace them."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from .translation import (
    Translation,
    axis_of,
    index_vector,
    lone_mask,
    require,
    require_indices,
    selected_shape,
    unbroadcast,
)

_ANOTHER_OPERATOR = "torch_npu has another operator for this call"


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
    return Translation("scatter_add_with_sorted", arguments, _from_rows(x, axis), stand_in)


def _copy(x: Tensor, axis: int, index: Tensor, source: Tensor, stand_in: str | None) -> Translation:
    _require_slices(x, axis, index, source)
    arguments = {
        "var": _as_rows(x, axis),
        "indices": index,
        "updates": _as_rows(source, axis),
        "deterministic": torch.are_deterministic_algorithms_enabled(),
    }
    return Translation("scatter_update", arguments, _from_rows(x, axis), stand_in)


def _reshaped(translation: Translation, shape: Sequence[int]) -> Translation:
    return translation._replace(assemble=lambda rows: translation.assemble(rows).reshape(shape))


def _scatter_add_stand_in(x: Tensor, axis: int, index: Tensor, src: Tensor) -> str | None:
    """The gate in `aclnnScatterAdd`, which otherwise launches ScatterAdd or ScatterElements."""
    needs = {
        "2-D tensors and dim 0": x.ndim == 2 and axis == 0,
        "an index with strides (1, 0) and src's shape": index.stride() == (1, 0) and index.shape == src.shape,
        "a float dtype": x.is_floating_point(),
        "deterministic algorithms": torch.are_deterministic_algorithms_enabled(),
        "over 32 rows or 512 elements": len(index) > 32 or index.numel() > 512,
    }
    missing = [need for need, met in needs.items() if not met]
    return f"torch_npu launches this kernel only with {missing[0]}" if missing else None


def scatter_add(x: Tensor, dim: int, index: Tensor, src: Tensor) -> Translation:
    axis = axis_of(x, dim)
    require(x.ndim == index.ndim == src.ndim, "the tensors differ in their number of dimensions")
    others = [at for at in range(x.ndim) if at != axis]
    fits = all(map(int.__le__, index.shape, src.shape)) and all(index.shape[at] <= x.shape[at] for at in others)
    require(fits, "the index is larger than the other tensors")
    require_indices(index, x.shape[axis])
    used = src[tuple(map(slice, index.shape))]
    stored = unbroadcast(index)
    if all(stored.shape[at] == 1 and index.shape[at] == x.shape[at] for at in others):
        rows = stored.reshape(-1).expand(index.shape[axis])
        return _add(x, axis, rows, used, _scatter_add_stand_in(x, axis, index, src))

    # Each element has its own target, so each is a row of its own.
    coordinates = list(torch.meshgrid(*map(torch.arange, index.shape), indexing="ij"))
    coordinates[axis] = index.long()
    flat = sum(along * math.prod(x.shape[at + 1 :]) for at, along in enumerate(coordinates))
    stand_in = "torch_npu launches this kernel only for an index that is expanded along whole rows"
    return _reshaped(_add(x.reshape(-1), 0, torch.flatten(flat), used.reshape(-1), stand_in), x.shape)


def index_add(x: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: complex = 1) -> Translation:
    axis = axis_of(x, dim)
    require(source.dtype == x.dtype, "the source has another dtype")
    if alpha != 1:
        torch.full((), alpha, dtype=x.dtype)  # raises if the dtype cannot hold it
        source = source * alpha
    return _add(x, axis, index_vector(index, x.shape[axis]), source, _ANOTHER_OPERATOR)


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
    return _add(zeros, 0, index, rows, _ANOTHER_OPERATOR)


def index_copy(x: Tensor, dim: int, index: Tensor, source: Tensor) -> Translation:
    axis = axis_of(x, dim)
    require(index.dtype == torch.int64, f"the index has dtype {index.dtype}")
    stand_in = None
    if axis and not torch.are_deterministic_algorithms_enabled():  # with them, aclnn transposes first, as we do
        stand_in = "torch_npu launches this kernel only for dim 0, or with deterministic algorithms"
    if x.is_floating_point() and x.itemsize == 1:
        stand_in = f"torch_npu is not known to launch this kernel for {x.dtype}"
    return _copy(x, axis, index_vector(index, x.shape[axis]), source, stand_in)


def index_fill(x: Tensor, dim: int, index: Tensor, value: Tensor | complex) -> Translation:
    """Part of the backward pass of `index_copy`. Unlike that, it counts a negative index from the end."""
    axis = axis_of(x, dim)
    require(not isinstance(value, Tensor) or value.ndim == 0, "the value is not 0-d")
    filling = torch.full((), value.item() if isinstance(value, Tensor) else value, dtype=x.dtype)
    source = filling.expand(*x.shape[:axis], index.numel(), *x.shape[axis + 1 :])
    return index_copy(x, axis, index.where(index >= 0, index + x.shape[axis]), source)._replace(
        stand_in=_ANOTHER_OPERATOR
    )


def masked_scatter(x: Tensor, mask: Tensor, source: Tensor) -> Translation:
    """The backward pass of `masked_select`."""
    require(mask.dtype == torch.bool, f"the mask has dtype {mask.dtype}")
    places = mask.expand(x.shape).reshape(-1).nonzero().view(-1)
    return _reshaped(_copy(x.reshape(-1), 0, places, source.reshape(-1)[: len(places)], _ANOTHER_OPERATOR), x.shape)


def index_put(
    x: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool = False
) -> Translation | None:
    """`x[mask] = values`, and the backward pass of `x[mask]`."""
    if not (found := lone_mask(x, indices)):
        return None
    axis, mask = found
    merged, places = x.flatten(axis, axis + mask.ndim - 1), mask.reshape(-1).nonzero().view(-1)
    source = values.expand(selected_shape(x, axis, mask))
    return _reshaped((_add if accumulate else _copy)(merged, axis, places, source, _ANOTHER_OPERATOR), x.shape)
