"""One of torch's calls as a call of one of our operators.

A translator takes the arguments of an aten function. It raises for a call that it cannot express. That includes all
that torch refuses, so that torch raises its own error.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..operators import Operator

ANOTHER_OPERATOR = "torch_npu has another operator for this call"


class Translation(NamedTuple):
    """`assemble` makes torch's result of the operator's outputs. See `SimulatedCall` for `stand_in`.

    `collision` says that updates meet in one place and that torch gives them no order, whichever kernel runs.
    """

    operator: str | Operator
    arguments: dict[str, Any]
    assemble: Callable[..., Any]
    stand_in: str | None
    collision: str | None = None

    def then(self, finish: Callable[[Tensor], Tensor]) -> "Translation":
        return self._replace(assemble=lambda *outputs: finish(self.assemble(*outputs)))


def require(condition: Any, reason: str) -> None:
    if not condition:
        raise ValueError(reason)


def axis_of(x: Tensor, dim: int) -> int:
    require(x.ndim, "the tensor is 0-d")
    require(-x.ndim <= dim < x.ndim, "dim is out of range")
    return dim % x.ndim


def unbroadcast(x: Tensor) -> Tensor:
    """The view with each axis of stride 0 cut down to one element."""
    return x[tuple(slice(None) if stride else slice(1) for stride in x.stride())]


def require_indices(index: Tensor, size: int) -> None:
    require(index.dtype in (torch.int32, torch.int64), f"the index has dtype {index.dtype}")
    if index.numel():
        least, most = map(int, unbroadcast(index).aminmax())
        require(least >= 0 and most < size, f"an index is outside [0, {size})")


def wrapped(index: Tensor, size: int) -> Tensor:
    """For the calls that count a negative index from the end."""
    require(index.dtype in (torch.int32, torch.int64), f"the index has dtype {index.dtype}")
    require_indices(index := index.where(index >= 0, index + size), size)
    return index


def index_vector(index: Tensor, size: int) -> Tensor:
    require(index.ndim <= 1, "the index has several dimensions")
    require_indices(index, size)
    return index.reshape(-1)


def lone_mask(x: Tensor, indices: Sequence[Tensor | None]) -> tuple[int, Tensor] | None:
    """The first axis that the mask of `x[..., mask]` covers, and the mask. None if all indices are integers."""
    given = [(axis, index) for axis, index in enumerate(indices) if index is not None]
    if not any(index.dtype == torch.bool for _, index in given):
        return None
    require(len(given) == 1, "a mask is mixed with other index tensors")
    axis, mask = given[0]
    fits = mask.ndim and len(indices) - 1 + mask.ndim <= x.ndim and mask.shape == x.shape[axis : axis + mask.ndim]
    require(fits, "the mask does not have the shape of the axes that it picks from")
    return axis, mask


def selected_shape(x: Tensor, axis: int, mask: Tensor) -> tuple[int, ...]:
    return *x.shape[:axis], int(mask.count_nonzero()), *x.shape[axis + mask.ndim :]
