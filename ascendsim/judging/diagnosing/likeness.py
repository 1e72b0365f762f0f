"""When two values count as the same, and how much it proves that they are.

A pattern is named only if chance would seldom give it. Its evidence is in bits: a match on a value that one element
in 2**n has is worth n. A search among k candidates must find log2(k) bits, and a margin more.
"""

from dataclasses import dataclass
from functools import cached_property

import ml_dtypes
import numpy as np

from ..comparison import both_nan, same_bits

MARGIN_BITS = 10
_SAMPLE = 1 << 16
_MOST_BITS_PER_BYTE = 7  # no real data is spread evenly over a dtype's values
# A long float32 sum is tens of roundings from another order of it. Narrow floats are summed in float32, and round once.
_ROUNDINGS_BY_ITEMSIZE = {1: 1, 2: 4, 4: 64, 8: 64}


def wide(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float64)


def sampled(values: np.ndarray, most: int = _SAMPLE) -> np.ndarray:
    """With an odd step, which rows of a power of two do not keep in one column."""
    return values[:: (values.size - 1) // most | 1] if values.size > most else values


def epsilon(dtype: np.dtype) -> float:
    return float(ml_dtypes.finfo(dtype).eps)


@dataclass(frozen=True)
class Slack:
    """How far a value may be from another: `relative` times that other, or `absolute` if that is more."""

    relative: float
    absolute: float

    @staticmethod
    def of_rounding(expected: np.ndarray) -> "Slack":
        """A few roundings of a value, or of the output's typical value, since a small one may be a difference."""
        sizes, relative = (
            abs(wide(sampled(expected))),
            _ROUNDINGS_BY_ITEMSIZE[expected.itemsize] * epsilon(expected.dtype),
        )
        sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
        typical = float(np.quantile(sizes, 0.5, method="lower")) if sizes.size else 0.0
        return Slack(relative, relative * max(typical, float(ml_dtypes.finfo(expected.dtype).smallest_normal)))

    def around(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isfinite(values), np.maximum(self.relative * abs(values), self.absolute), 0)

    def covers(self, observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
        wanted = wide(expected)
        return abs(wide(observed) - wanted) <= self.around(wanted)


@dataclass(frozen=True, eq=False)
class Likeness:
    """Equal bits or, with a `slack`, values that are close. `population` is the right output, flat."""

    population: np.ndarray
    slack: Slack | None = None

    def __call__(self, observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
        alike = same_bits(observed, expected)
        return alike | both_nan(observed, expected) | self.slack.covers(observed, expected) if self.slack else alike

    @cached_property
    def _ordered(self) -> np.ndarray:
        return np.sort(wide(sampled(self.population)))

    def bits(self, values: np.ndarray) -> np.ndarray:
        """What a match on each of these values proves. The match itself is not counted among its like."""
        seen = wide(values)
        room = self.slack.around(seen) if self.slack else 0
        alike = self._ordered.searchsorted(seen + room, "right") - self._ordered.searchsorted(seen - room)
        least = self.slack.relative if self.slack else 2.0 ** (-_MOST_BITS_PER_BYTE * values.itemsize)
        return -np.log2(np.maximum((alike - 1) / self._ordered.size, least))
