"""Torch's integer indexing, `x[i, :, j]`, as one index into the rows of a matrix."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from .translation import require, wrapped


class IndexedRows:
    """Each combination of the indexed axes is a row, and `index` has the rows that the call names, in its order."""

    def __init__(self, x: Tensor, indices: Sequence[Tensor | None]) -> None:
        given = {axis: index for axis, index in enumerate(indices) if index is not None}
        require(given and len(indices) <= x.ndim, "the indices do not fit the tensor's dimensions")
        self._axes = tuple(given)
        self._moved = x.movedim(self._axes, tuple(range(len(given))))
        self._row_shape = self._moved.shape[len(given) :]
        flat = torch.zeros((), dtype=torch.int64)
        for axis, index in given.items():
            flat = flat * x.shape[axis] + wrapped(index, x.shape[axis]).long()
        self._index_shape, self.index = flat.shape, flat.reshape(-1)
        self.rows = self._moved.reshape(math.prod(self._moved.shape[: len(given)]), math.prod(self._row_shape))
        # The index's own axes take the place of indexed axes that are neighbours, and otherwise come first.
        first = self._axes[0] if self._axes[-1] - self._axes[0] == len(given) - 1 else 0
        self._leading, self._placed = tuple(range(flat.ndim)), tuple(range(first, first + flat.ndim))
        self._picked_shape = (*self._row_shape[:first], *flat.shape, *self._row_shape[first:])

    def picked(self, rows: Tensor) -> Tensor:
        """`x[indices]`, from one row for each entry of `index`."""
        return rows.view((*self._index_shape, *self._row_shape)).movedim(self._leading, self._placed)

    def updates(self, values: Tensor) -> Tensor:
        """The reverse, for the right side of `x[indices] = values`."""
        moved = values.expand(self._picked_shape).movedim(self._placed, self._leading)
        return moved.reshape(len(self.index), self.rows.shape[1])

    def whole(self, rows: Tensor) -> Tensor:
        """A tensor like `x`, from a matrix like `rows`."""
        return rows.reshape(self._moved.shape).movedim(tuple(range(len(self._axes))), self._axes)
