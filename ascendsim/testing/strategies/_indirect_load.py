import math
from collections.abc import Callable
from typing import Any

import numpy as np
from hypothesis import strategies as st

from ...arrays import dtypes
from ...chips import SIMT_CACHE_BYTES
from ...signatures.scatter import INDEX_DTYPES
from ..case import Case
from ._arrays import draw_generator, draw_strays, draw_values
from ._request import Request
from ._sizes import draw_size, one_in

DTYPES = dtypes("float32 float16 bfloat16 int32 uint32 int16 uint16")
PATHS = ("simd", "simt", "sk")
_EDGES = (8, 16, 64, 128, 1024, 2048)  # blocks of 32 bytes, registers, and launches of threads

_Shape = tuple[int, ...]
_ONE_ARGUMENT = ("-({})", "abs({})", "relu({})")
_TWO_ARGUMENTS = ("({} + {})", "({} - {})", "({} * {})", "maximum({}, {})", "minimum({}, {})")
_FLOATS_ONLY = ("({} / {})", "copysign({}, {})")


def _draw_layout(draw: st.DrawFn, shape: _Shape, fill: Callable[[_Shape], np.ndarray]) -> np.ndarray:
    """A dense, broadcast or gapped view of `shape`, over an array that `fill` makes."""
    layout = draw(st.sampled_from(("dense", "dense", "dense", "zero_stride", "strided")))
    chosen = draw(st.integers(1, 2 ** len(shape) - 1))
    marked = [bool(chosen >> dimension & 1) for dimension in range(len(shape))]
    if layout == "zero_stride":
        return np.broadcast_to(fill(tuple(1 if mark else it for it, mark in zip(shape, marked, strict=True))), shape)
    if layout == "strided":
        step = draw(st.integers(1, 2))
        larger = fill(tuple(it * step + 1 if mark else it for it, mark in zip(shape, marked, strict=True)))
        cuts = (slice(0, it * step, step) if mark else slice(None) for it, mark in zip(shape, marked, strict=True))
        return larger[tuple(cuts)]
    return fill(shape)


def _draw_shapes(draw: st.DrawFn, most: int, tile_most: int, cores: int) -> tuple[_Shape, _Shape, int]:
    """The shapes of x and index, and the axis."""
    rank = draw(st.sampled_from((1, 2, 2, 3, 3, 4, 5)))
    axis, extents = draw(st.integers(0, rank - 1)), [1] * rank
    for dimension in draw(st.permutations(range(rank))):
        room = min(most // math.prod(extents), tile_most // math.prod(extents[axis:]) if dimension >= axis else most)
        extents[dimension] = draw_size(draw, min(room, 2) if one_in(draw, 2) else 1, room, (*_EDGES, cores))
        extents[dimension] = min(extents[dimension], draw(st.sampled_from((8, 70, most))))
    larger = one_in(draw, 3)
    x_shape = [extent + (draw(st.integers(0, 2)) if larger else 0) for extent in extents]
    x_shape[axis] = 1
    x_shape[axis] = draw_size(draw, 1, min(most // math.prod(x_shape), tile_most // math.prod(x_shape[axis:])), _EDGES)
    return tuple(x_shape), tuple(extents), axis


def _draw_expression(
    draw: st.DrawFn, text: str, dtype: np.dtype, shape: _Shape, operands: dict[str, np.ndarray], one_argument: bool
) -> tuple[str, np.dtype]:
    """A few operations around `text`, and the result's dtype. New operands are added to `operands`."""
    masks = ("where(index > 0, {}, 0)", "where(index == 1, 2, {})") * (text == "y")
    for _ in range(draw(st.sampled_from((0, 0, 1, 1, 2, 3)))):
        is_float = dtype.kind not in "iu"
        forms = ("cast", *_ONE_ARGUMENT)
        form = draw(
            st.sampled_from(forms if one_argument else forms + _TWO_ARGUMENTS + _FLOATS_ONLY * is_float + masks)
        )
        if form == "cast":  # never from float to integer, which has no meaning for a value out of range
            dtype = draw(st.sampled_from(DTYPES[:3] if is_float else DTYPES))
            text = f"{dtype}({text})"
        elif form.count("{}") == 1:
            text = form.format(text)
        else:
            other = draw(st.sampled_from(("2", "0.5" if is_float else "3", "", "")))
            if not other:
                other = f"w{len(operands)}"
                operands[other] = _draw_layout(draw, shape, lambda size, of=dtype: draw_values(draw, size, of))  # type: ignore[misc]
            text = form.format(*draw(st.permutations([text, other])))
    return text, dtype


def _draw_index(
    draw: st.DrawFn, shape: _Shape, limit: int, valid: bool, operands: dict[str, np.ndarray], by_row: bool
) -> tuple[np.ndarray, str]:
    """The index, and an expression that takes it into [0, `limit`)."""
    dtype = draw(st.sampled_from(INDEX_DTYPES))
    ranges = {
        "index": (0, limit),
        "abs(index)": (1 - limit, limit),
        "index + 1": (-1, limit - 1),
        f"where(index < 0, index + {limit}, index)": (-limit, limit),
        f"minimum(relu(index), {limit - 1})": (-3, limit + 3),
        "int64(index)": (0, limit),
        "floor_to_int(float32(index) / 2)": (0, 2 * limit),
        "minimum(index, cap)": (0, limit),
    }
    expression = draw(st.sampled_from(list(ranges))) if valid and one_in(draw, 2) else "index"

    def fill(size: _Shape) -> np.ndarray:
        low, high = ranges[expression]
        style, generator = draw(st.sampled_from(("cycle", "random", "random", "ends"))), draw_generator(draw)
        if style == "random":
            return generator.integers(low, high, size, dtype)
        values = np.arange(low, high) if style == "cycle" else np.array([high - 1, low, high - 1])
        return np.resize(values.astype(dtype), size)

    def fill_with_strays(size: _Shape) -> np.ndarray:
        index = fill(size)
        draw_strays(draw, index.reshape(-1), limit, _EDGES)
        return index

    if "cap" in expression:
        operands["cap"] = _draw_layout(draw, shape, fill)
    if by_row:
        return np.broadcast_to((fill if valid else fill_with_strays)((shape[0], 1)), shape), expression
    return _draw_layout(draw, shape, fill) if valid else fill_with_strays(shape), expression


def _draw_reduction(draw: st.DrawFn, path: str, rank: int, axis: int) -> dict[str, Any]:
    lowest = axis if path == "simd" else 0
    cut = draw(st.integers(lowest, rank - 1))
    axes = draw(st.sampled_from((range(cut, rank), range(lowest, cut + 1), range(cut, cut + 1))))
    return {"reduce": draw(st.sampled_from(("sum", "sum", "max", "min"))), "reduce_axes": list(axes)}


def draw_case(draw: st.DrawFn, request: Request, path: str) -> Case:
    dtype = draw(st.sampled_from(request.dtypes))
    chip = request.draw_chip(draw, min_ub_bytes=SIMT_CACHE_BYTES + 4096)
    most = max(1, request.max_bytes // 32)  # of which gaps and an int64 index take a share
    tile_most = most if path == "simt" else max(1, min(most, chip.ub_bytes // 32))
    is_embedding = one_in(draw, 8)
    if is_embedding:
        width = draw_size(draw, 1, min(tile_most, 256), (8, 16))
        x_shape: _Shape = (draw_size(draw, 1, tile_most // width), width)
        shape: _Shape = (draw_size(draw, 1, tile_most // width), width)
        axis, x = 0, draw_values(draw, x_shape, dtype)
    else:
        x_shape, shape, axis = _draw_shapes(draw, most, tile_most, chip.cores)
        x = _draw_layout(draw, x_shape, lambda size: draw_values(draw, size, dtype))

    operands: dict[str, np.ndarray] = {}
    index, index_expr = _draw_index(draw, shape, x_shape[axis], request.valid, operands, is_embedding)
    input_expr, dtype = _draw_expression(draw, "x", dtype, x_shape, operands, path != "simd")
    post_expr, dtype = _draw_expression(draw, "y", dtype, shape, operands, False)
    arguments = {"x": x, "index": index, "axis": axis - len(shape) * one_in(draw, 4)}
    expressions = {"input_expr": input_expr, "index_expr": index_expr, "post_expr": post_expr}
    arguments |= {name: text for name, text in expressions.items() if not text.isidentifier()}
    if operands:
        arguments["operands"] = operands
    if one_in(draw, 3) and dtype.kind != "u":
        arguments |= _draw_reduction(draw, path, len(shape), axis)
    if one_in(draw, 6):
        arguments["dynamic_shapes"] = True
    arguments["template"] = draw(st.sampled_from(("simd", "simd_gather", None) if path == "simd" else (path,)))
    return Case(request.operator, arguments, chip)
