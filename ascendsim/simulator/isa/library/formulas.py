"""The functions that NumPy lacks, on float64 arrays."""

import math
from collections.abc import Callable

import numpy as np

Formula = Callable[..., np.ndarray]

_GELU_SLOPE, _GELU_CUBIC, _FASTER_GELU_SLOPE = math.sqrt(8 / math.pi), 0.044715, 1.702
_PARABOLA_SLOPE, _PARABOLA_END, _PARABOLA_HEIGHT, _NUDGE = 0.7071, 1.769, -0.1444, 1e-12
# B(2k) / 2k for k from 6 down to 1, in the series of digamma. It is accurate from _SERIES_START on.
_SERIES, _SERIES_START = (-691 / 32760, 1 / 132, -1 / 240, 1 / 252, -1 / 120, 1 / 12, 0), 12


def _each(function: Callable[[float], float]) -> Formula:
    return lambda x: np.fromiter(map(function, x.ravel().tolist()), np.float64, x.size).reshape(x.shape)


erf, erfc = _each(math.erf), _each(math.erfc)
lgamma = _each(lambda x: math.inf if x <= 0 and x.is_integer() else math.lgamma(x))


def digamma(x: np.ndarray) -> np.ndarray:
    positive = np.where(x < 0, 1 - x, x)
    far = positive + _SERIES_START
    result = np.log(far) - 0.5 / far - np.polyval(_SERIES, far**-2)
    result -= sum((1 / (positive + step) for step in range(1, _SERIES_START)), 1 / positive)
    fraction = x - np.floor(x)
    return np.where(x < 0, np.where(fraction == 0, np.nan, result - np.pi / np.tan(np.pi * fraction)), result)


def swish(x: np.ndarray, beta: np.ndarray | float) -> np.ndarray:
    return x / (1 + np.exp(-beta * x))


def gelu(x: np.ndarray) -> np.ndarray:
    return swish(x, _GELU_SLOPE * (1 + _GELU_CUBIC * x * x))


def faster_gelu(x: np.ndarray) -> np.ndarray:
    return swish(x, _FASTER_GELU_SLOPE)


def faster_gelu_v2(x: np.ndarray) -> np.ndarray:
    parabola = _PARABOLA_HEIGHT * (np.minimum(abs(_PARABOLA_SLOPE * x), _PARABOLA_END) - _PARABOLA_END) ** 2 + 0.5
    return x * (np.sign(x + _NUDGE) * parabola + 0.5)


def power(base: np.ndarray, exponent: np.ndarray) -> np.ndarray:
    """Of integers too, where a negative exponent truncates."""
    if base.dtype.kind == "f":
        return base**exponent
    return np.where(exponent >= 0, base ** np.maximum(exponent, 0), (abs(base) == 1) * base ** (exponent & 1))


def remainder_in_steps(dividend: np.ndarray, divisor: np.ndarray) -> np.ndarray:
    """The 910B's, each step of which rounds to float32."""
    dividend, divisor = dividend.astype(np.float32), divisor.astype(np.float32)
    return dividend - np.trunc(dividend / divisor) * divisor
