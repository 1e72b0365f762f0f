from collections.abc import Mapping, Sequence

import numpy as np

from ..signatures.evaluation import evaluate, first_stray, is_broadcast_along
from ..signatures.expressions import widened
from ..signatures.indirect_load import bind, parse_fusion
from ._binding import bound_by


def _reduced(values: np.ndarray, reduce: str, axes: Sequence[int]) -> np.ndarray:
    values = np.moveaxis(values.astype(widened(values.dtype)), axes, range(-len(axes), 0))
    rows = values.reshape(*values.shape[: -len(axes)], -1)
    if reduce == "sum":
        return np.add.accumulate(rows, -1, rows.dtype)[..., -1]  # np.sum would add pairwise
    rows = rows[..., ::-1]  # of equal zeros, the last wins
    best = (rows.argmax if reduce == "max" else rows.argmin)(-1, keepdims=True)
    return np.take_along_axis(rows, best, -1)[..., 0]


@bound_by(bind)
def indirect_load(
    x: np.ndarray,
    index: np.ndarray,
    axis: int,
    *,
    input_expr: str = "x",
    index_expr: str = "index",
    post_expr: str = "y",
    reduce: str | None = None,
    reduce_axes: Sequence[int] | None = None,
    template: str | None = None,
    dynamic_shapes: bool = False,
    operands: Mapping[str, np.ndarray] | None = None,
) -> np.ndarray:
    """`post_expr` of y = gather(`input_expr`, axis, `index_expr`), reduced over `reduce_axes` in C order.

    An index out of range raises ValueError, unless x is broadcast along `axis`, where no index matters.
    """
    fusion = parse_fusion(x, index, operands or {}, input_expr, index_expr, post_expr)
    arrays = {"x": x, "index": index, **(operands or {})}
    source, indices = np.broadcast_to(evaluate(fusion.before, arrays), x.shape), evaluate(fusion.indexing, arrays)
    if is_broadcast_along(axis, fusion.before, arrays, x.shape):
        indices = np.zeros_like(indices)
    if stray := first_stray(indices, index.shape, axis, x.shape[axis]):
        raise ValueError(stray[0])

    corner = tuple(slice(None if dimension == axis else extent) for dimension, extent in enumerate(index.shape))
    y = np.take_along_axis(source[corner], np.broadcast_to(indices, index.shape), axis)
    values = np.broadcast_to(evaluate(fusion.after, arrays | {"y": y}), index.shape)
    with np.errstate(all="ignore"):
        if reduce and reduce_axes:
            values = _reduced(values, reduce, reduce_axes)
        return np.array(values, fusion.after.dtype, order="C")
