"""Translators for the calls that pick elements out of a tensor."""

from collections.abc import Sequence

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
    wrapped,
)

_NOT_MASKED_SELECT_V3 = (torch.uint16, torch.uint32, torch.uint64)


def masked_select(x: Tensor, mask: Tensor) -> Translation:
    require(mask.dtype == torch.bool, f"the mask has dtype {mask.dtype}")
    stand_in = f"torch_npu does not launch this kernel for {x.dtype}" if x.dtype in _NOT_MASKED_SELECT_V3 else None
    return Translation("masked_select", {"x": x, "mask": mask}, lambda selected: selected, stand_in)


def index(x: Tensor, indices: Sequence[Tensor | None]) -> Translation:
    if not (found := lone_mask(x, indices)):
        indexed = IndexedRows(x, indices)
        return _rows_of(indexed.rows, indexed.index).then(indexed.picked)
    axis, mask = found
    shape, aligned = selected_shape(x, axis, mask), mask.reshape(*mask.shape, *[1] * (x.ndim - axis - mask.ndim))
    stand_in = "torch_npu runs x[mask] as another operator, Index"
    return Translation("masked_select", {"x": x, "mask": aligned}, lambda selected: selected.view(shape), stand_in)


def unique(x: Tensor, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False) -> Translation:
    def assemble(values: Tensor, *others: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        inverse = others[0] if return_inverse else x.new_empty(0, dtype=torch.int64)
        return values, inverse, others[-1] if return_counts else x.new_empty(0, dtype=torch.int64)

    arguments = {"x": x, "return_inverse": return_inverse, "return_counts": return_counts}
    return Translation("unique", arguments, assemble, "torch_npu launches these kernels only under FlagGems")


def unique_dim(*arguments: object) -> Translation:
    raise ValueError("the unique kernels take no dim")


def gather(x: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Translation:
    axis = axis_of(x, dim)
    require_indices(index, x.shape[axis])
    # The kernel takes broadcast views, but neither transposed ones nor those that have gaps too.
    x, index = (unbroadcast(it).contiguous().expand(it.shape) for it in (x, index))
    stand_in = "eager torch_npu uses its Gather operators; only torch.compile makes this kernel"
    return Translation("indirect_load", {"x": x, "index": index, "axis": axis}, lambda gathered: gathered, stand_in)


def index_select(x: Tensor, dim: int, index: Tensor) -> Translation:
    axis = axis_of(x, dim)
    along = index_vector(index, x.shape[axis]).reshape(-1, *[1] * (x.ndim - axis - 1))
    return gather(x, axis, along.expand(*x.shape[:axis], len(along), *x.shape[axis + 1 :]))


def _rows_of(matrix: Tensor, index: Tensor) -> Translation:
    return index_select(matrix, 0, index.reshape(-1))._replace(stand_in=ANOTHER_OPERATOR)


def take(x: Tensor, index: Tensor) -> Translation:
    require(index.dtype == torch.int64, f"the index has dtype {index.dtype}")
    return _rows_of(x.reshape(-1), wrapped(index, x.numel())).then(lambda taken: taken.view(index.shape))


def embedding(
    weight: Tensor, indices: Tensor, padding_idx: int = -1, scale_grad_by_freq: bool = False, sparse: bool = False
) -> Translation:
    require(not sparse, "with sparse=True the gradient's rows are not summed, so no kernel of ours has a part in it")
    require(weight.ndim == 2, "the table is not 2-D")
    return _rows_of(weight, indices).then(lambda rows: rows.view(*indices.shape, weight.shape[1]))
