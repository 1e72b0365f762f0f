"""What the two scatter operators' strategies have in common."""

from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

from ...arrays import placeholder
from ._arrays import draw_values, draw_view
from ._sizes import draw_shape


class Extents(NamedTuple):
    """`var` has `rows` of `width` elements, and there are so many `indices`."""

    rows: int
    width: int
    indices: int

    def placeholders(self, dtype: np.dtype, index_dtype: np.dtype, scalar: bool) -> tuple[np.ndarray, ...]:
        """var, the indices and the updates, for `plan`."""
        updates = placeholder(() if scalar else (self.indices, self.width), dtype)
        return placeholder((self.rows, self.width), dtype), placeholder(self.indices, index_dtype), updates


def draw_empty(draw: st.DrawFn) -> Extents:
    return draw(st.sampled_from((Extents(1, 1, 0), Extents(2, 0, 3), Extents(0, 2, 0))))


def draw_operands(
    draw: st.DrawFn, extents: Extents, dtype: np.dtype, index: np.ndarray, scalar: bool, agreeing: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """var, the flat `index` in a shape, and the updates. If `agreeing`, equal indices have equal updates."""
    row, index = draw_shape(draw, extents.width), index.reshape(draw_shape(draw, extents.indices))
    var = draw_values(draw, (extents.rows, *row), dtype, zeros=True)
    if scalar:
        updates = draw_values(draw, draw(st.sampled_from(((), (1,)))), dtype)
    elif agreeing:
        distinct, which = np.unique(index, return_inverse=True)
        updates = draw_values(draw, (distinct.size, *row), dtype)[which.reshape(-1)].reshape(index.shape + row)
    else:
        updates = draw_values(draw, index.shape + row, dtype)
    return draw_view(draw, var), index, draw_view(draw, updates)
