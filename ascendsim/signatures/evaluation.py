"""What an expression means, in NumPy."""

from collections.abc import Callable, Mapping

import numpy as np

from .expressions import FLOAT32, FLOATS, INT32, Expression, widened

_K0_STEP = 1 / 16


def _bessel_k0(values: np.ndarray) -> np.ndarray:
    """The integral of exp(-x cosh t) over t > 0, by the trapezoid rule."""
    x = np.where(values > 0, values, np.inf)
    total, t = np.exp(-x) / 2, _K0_STEP
    while (term := np.exp(-x * np.cosh(t))).any():
        total, t = total + term, t + _K0_STEP
    return np.where(values > 0, total * _K0_STEP, np.where(values == 0, np.inf, np.nan))


def _rounded_once(function: Callable[[np.ndarray], np.ndarray]) -> Callable[[np.ndarray], np.ndarray]:
    return lambda values: function(values.astype(np.float64)).astype(FLOAT32)


def _saturated(whole: np.ndarray, dtype: np.dtype) -> np.ndarray:
    limits, whole = np.iinfo(dtype), np.nan_to_num(whole.astype(np.float64))
    return np.where(whole >= limits.max, dtype.type(limits.max), np.maximum(whole, limits.min).astype(dtype))


# NumPy leaves the sign of max(0.0, -0.0) to the processor. Here a tie goes to the second.
def _maximum(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.where((second >= first) | (second != second), second, first)


def _minimum(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.where((second <= first) | (second != second), second, first)


_FUNCTIONS: dict[str, Callable[..., np.ndarray]] = {
    "negate": np.negative,
    "abs": np.abs,
    "relu": lambda values: _maximum(values, np.zeros((), values.dtype)),
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "maximum": _maximum,
    "minimum": _minimum,
    "copysign": np.copysign,
    "exp": _rounded_once(np.exp),
    "exp2": _rounded_once(np.exp2),
    "log2": _rounded_once(np.log2),
    "bessel_k0": _rounded_once(_bessel_k0),
    "floor_to_int": lambda values: _saturated(np.floor(values), INT32),
    "lt": np.less,
    "gt": np.greater,
    "eq": np.equal,
    "le": np.less_equal,
    "ge": np.greater_equal,
    "ne": np.not_equal,
    "where": np.where,
}


@np.errstate(all="ignore")
def evaluate(expression: Expression, arrays: Mapping[str, np.ndarray]) -> np.ndarray:
    """The values, with extent 1 wherever every array is broadcast. A float that was computed is float32."""
    if expression.operation == "literal":
        return np.asarray(expression.value)
    if expression.operation == "array":
        array = arrays[expression.value]
        return array[(..., *(slice(None if stride else 1) for stride in array.strides))]
    arguments = [evaluate(argument, arrays) for argument in expression.arguments]
    if expression.operation != "cast":
        return np.asarray(_FUNCTIONS[expression.operation](*(it.astype(widened(it.dtype)) for it in arguments)))
    (values,) = arguments
    if values.dtype not in FLOATS:
        return values.astype(widened(expression.dtype))
    return values if expression.dtype in FLOATS else _saturated(np.trunc(values.astype(FLOAT32)), expression.dtype)


def is_broadcast_along(
    axis: int, expression: Expression, arrays: Mapping[str, np.ndarray], shape: tuple[int, ...]
) -> bool:
    """Whether the result has a zero stride there. It is dense unless all of its arrays are broadcast alike."""
    views = (np.broadcast_to(arrays[name], shape) for name in expression.uses())
    patterns = {tuple(step == 0 and size > 1 for step, size in zip(it.strides, shape, strict=True)) for it in views}
    return len(patterns) == 1 and patterns.pop()[axis]


def first_stray(indices: np.ndarray, shape: tuple[int, ...], axis: int, extent: int) -> tuple[str, int, int] | None:
    """Of `indices` broadcast to `shape`, the first outside `extent`: in words, its flat position, and how many are."""
    if int(indices.view(f"u{indices.itemsize}").max()) < min(extent, 1 << 8 * indices.itemsize - 1):
        return None
    outside = (indices < 0) | (indices >= extent)
    place = tuple(map(int, np.unravel_index(outside.argmax(), outside.shape)))
    message = f"the index at {list(place)} is {indices[place]}, outside x's extent of {extent} on axis {axis}"
    count = int(outside.sum()) * (int(np.prod(shape)) // outside.size)
    return message, int(np.ravel_multi_index(place, shape)), count
