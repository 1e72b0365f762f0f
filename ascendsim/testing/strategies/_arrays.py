"""Arrays of any size from a handful of choices: a style, a seed, and a few places."""

import math
from collections.abc import Sequence

import ml_dtypes
import numpy as np
from hypothesis import strategies as st

from ._sizes import draw_positions, draw_size, one_in

_STYLES = ("counting", "whole", "spread", "spread", "special", "bits")
_PERIOD = 65537  # at which a longer array repeats, to save time. A prime, so that it fits no tile


def draw_generator(draw: st.DrawFn) -> np.random.Generator:
    return np.random.default_rng(draw(st.integers(0, 2**16)))


def special_values(dtype: np.dtype) -> np.ndarray:
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return np.array([0, 1, limits.max, limits.max - 1, limits.max // 2 + 1, limits.min, limits.min + 1], dtype)
    info = ml_dtypes.finfo(dtype)
    sizes = np.array([0, 1, info.eps, info.smallest_subnormal, info.smallest_normal, info.max, np.inf, np.nan], float)
    return np.concatenate([sizes, -sizes]).astype(dtype)


def _elements(style: str, generator: np.random.Generator, count: int, dtype: np.dtype) -> np.ndarray:
    if style == "zeros":
        return np.zeros(count, dtype)
    if dtype.kind == "b":
        return generator.integers(0, 2, count, dtype)
    if style == "counting":
        return np.resize(np.arange(1, 252).astype(dtype), count)
    if style == "whole":
        return generator.integers(-8, 9, count, np.int8).astype(dtype)
    if style == "bits" or (style == "spread" and dtype.kind in "iu"):
        return generator.integers(0, 256**dtype.itemsize, count, f"u{dtype.itemsize}").view(dtype)
    if style == "spread":  # over several binades, so that the order of a sum shows in its rounding
        exponents = generator.integers(-4, 5, count, np.int32)
        return np.ldexp(generator.random(count, np.float32) - np.float32(0.5), exponents).astype(dtype)
    values, share = _elements("whole", generator, count, dtype), generator.choice((1, 4, 64))
    chosen = generator.integers(0, share, count, np.uint8) == 0
    specials = generator.permutation(special_values(dtype))[: generator.integers(2, 17)]
    values[chosen] = generator.choice(specials, np.count_nonzero(chosen))
    return values


def draw_values(
    draw: st.DrawFn, shape: Sequence[int], dtype: np.dtype, *, zeros: bool = False, styles: tuple[str, ...] = _STYLES
) -> np.ndarray:
    """Shrinks to 1, 2, 3 and so on, or to `zeros`."""
    style, generator = draw(st.sampled_from(("zeros",) * zeros + styles)), draw_generator(draw)
    with np.errstate(all="ignore"):
        return np.resize(_elements(style, generator, min(math.prod(shape), _PERIOD), dtype), shape)


def draw_view(draw: st.DrawFn, array: np.ndarray) -> np.ndarray:
    """The same elements, now and then with gaps between them or in Fortran's order."""
    if not one_in(draw, 8) or array.ndim == 0:
        return array
    return np.asfortranarray(array) if array.ndim > 1 else array.repeat(2)[::2]


def draw_runs(draw: st.DrawFn, count: int, edges: Sequence[int]) -> np.ndarray:
    """For each of `count` elements, the number of its run. Runs end on, beside and far beyond the `edges`."""
    style, generator = draw(st.sampled_from(("one", "even", "random", "random"))), draw_generator(draw)
    length = draw_size(draw, 1, count, edges)
    starts = np.zeros(count, bool)
    if style == "even":
        starts[::length] = True
    elif style == "random":
        starts = generator.random(count, np.float32) * length < 1
    starts[draw_positions(draw, count, edges)] ^= True
    starts[0] = False
    return np.cumsum(starts)


def draw_strays(draw: st.DrawFn, index: np.ndarray, limit: int, edges: Sequence[int]) -> None:
    """Put one value outside [0, `limit`) in the flat `index`: in a few stretches, as padding, or all over."""
    limits = np.iinfo(index.dtype)
    strays = [-1, limit, -1, -2, limit + 1, 255, 32767, limits.max, limits.min, 2**32, 2**32 + limit - 1, -(2**32)]
    stray = draw(st.sampled_from([it for it in strays if not 0 <= it < limit and limits.min <= it <= limits.max]))
    style, length = draw(st.sampled_from(("stretches", "padding", "all_over"))), draw_size(draw, 1, index.size, edges)
    for start in [0] if style == "padding" else draw_positions(draw, index.size, edges, least=1):
        index[start : start + length] = stray
    if style == "all_over":
        index[draw_generator(draw).random(index.size) < 0.5] = stray
