from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..arrays import as_data, as_flag, as_integer, dtypes, require_dtype
from .expressions import DTYPES, Expression, parse

TEMPLATES = ("simd", "simd_gather", "simt", "sk")
REDUCTIONS = ("sum", "max", "min")

_INDEX_DTYPES = dtypes("int32 int64")
_X_DTYPES = tuple(dtype for dtype in DTYPES if dtype.itemsize < 8)


class Fusion(NamedTuple):
    """The trees of `input_expr`, `index_expr` and `post_expr`."""

    before: Expression
    indexing: Expression
    after: Expression


def parse_fusion(
    x: np.ndarray,
    index: np.ndarray,
    operands: Mapping[str, np.ndarray],
    input_expr: str,
    index_expr: str,
    post_expr: str,
) -> Fusion:
    others = {name: operand.dtype for name, operand in operands.items()}
    before = parse("input_expr", input_expr, "x", {"x": x.dtype} | others)
    indexing = parse("index_expr", index_expr, "index", {"index": index.dtype} | others)
    if indexing.dtype not in _INDEX_DTYPES:
        raise TypeError(f"index_expr gives {indexing.dtype}; it must give int32 or int64")
    after = parse("post_expr", post_expr, "y", {"y": before.dtype, "index": index.dtype} | others)
    return Fusion(before, indexing, after)


def _axis(name: str, value: Any, rank: int) -> int:
    axis = as_integer(name, value)
    if not -rank <= axis < rank:
        raise ValueError(f"{name} is {axis}, but it must be from {-rank} to {rank - 1} at rank {rank}")
    return axis % rank


def _choice(name: str, value: Any, choices: Sequence[str]) -> str | None:
    if value is not None and not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be one of {', '.join(choices)} or None, not {value!r:.60}")
    return value


def _check_shapes(x: np.ndarray, index: np.ndarray, axis: Any) -> int:
    shapes = f"x has shape {x.shape} and index has shape {index.shape}"
    if x.ndim != index.ndim or x.ndim == 0:
        raise ValueError(f"{shapes}; they must have the same rank, 1 or more")
    if x.size == 0 or index.size == 0:
        raise ValueError(f"{shapes}; neither may be empty")
    axis = _axis("axis", axis, x.ndim)
    for dimension in range(x.ndim):
        if dimension != axis and x.shape[dimension] < index.shape[dimension]:
            raise ValueError(f"{shapes}; x may be smaller only on axis {axis}, not on {dimension}")
    return axis


def _operands(operands: Any) -> dict[str, np.ndarray]:
    if not isinstance(operands, Mapping | None):
        raise TypeError(f"operands must map names to arrays, not be a {type(operands).__name__}")
    arrays = {}
    for name, value in (operands or {}).items():
        if not isinstance(name, str) or not name.isidentifier() or name in ("x", "index", "y"):
            raise ValueError(f"operands has the key {name!r:.60}; each must be a name other than x, index and y")
        arrays[name] = as_data(f"operand {name}", value)
        require_dtype(f"operand {name}", arrays[name], DTYPES)
    return arrays


def _check_operands(operands: Mapping[str, np.ndarray], fusion: Fusion, x: np.ndarray, index: np.ndarray) -> None:
    users = ("x", x.shape, fusion.before.uses()), ("index", index.shape, fusion.indexing.uses() + fusion.after.uses())
    for name, operand in operands.items():
        targets = {target: shape for target, shape, names in users if name in names}
        if not targets:
            raise ValueError(f"operand {name} is not used by any expression")
        for target, shape in targets.items():
            extents = zip(operand.shape[::-1], shape[::-1], strict=False)
            if operand.ndim > len(shape) or any(own not in (1, wanted) for own, wanted in extents):
                raise ValueError(
                    f"operand {name} has shape {operand.shape}, which does not broadcast to {target}'s {shape}"
                )


def _reduce_axes(reduce: str | None, reduce_axes: Any, rank: int, dtype: np.dtype) -> tuple[int, ...] | None:
    if (reduce is None) != (reduce_axes is None):
        raise ValueError("reduce and reduce_axes go together: give both or neither")
    if reduce is None:
        return None
    if dtype.kind == "u":
        raise TypeError(f"reduce takes no unsigned values, and post_expr gives {dtype}")
    given = reduce_axes if isinstance(reduce_axes, Iterable) else [reduce_axes]
    axes = sorted(_axis("an axis in reduce_axes", axis, rank) for axis in given)
    if not axes or len(set(axes)) < len(axes):
        raise ValueError(f"reduce_axes must name one or more axes, each once, not {reduce_axes!r:.60}")
    return tuple(axes)


def bind(
    x: Any,
    index: Any,
    axis: int,
    *,
    input_expr: str = "x",
    index_expr: str = "index",
    post_expr: str = "y",
    reduce: str | None = None,
    reduce_axes: Sequence[int] | None = None,
    template: str | None = None,
    dynamic_shapes: bool = False,
    operands: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    x, index, operands = as_data("x", x), as_data("index", index), _operands(operands)
    axis = _check_shapes(x, index, axis)
    require_dtype("x", x, _X_DTYPES)
    require_dtype("index", index, _INDEX_DTYPES)
    fusion = parse_fusion(x, index, operands, input_expr, index_expr, post_expr)
    _check_operands(operands, fusion, x, index)
    return {
        "x": x,
        "index": index,
        "axis": axis,
        "input_expr": input_expr,
        "index_expr": index_expr,
        "post_expr": post_expr,
        "reduce": _choice("reduce", reduce, REDUCTIONS),
        "reduce_axes": _reduce_axes(reduce, reduce_axes, x.ndim, fusion.after.dtype),
        "template": _choice("template", template, TEMPLATES),
        "dynamic_shapes": as_flag("dynamic_shapes", dynamic_shapes),
        "operands": operands,
    }
