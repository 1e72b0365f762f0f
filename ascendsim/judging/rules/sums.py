"""Which floating-point values a sum can have. Each column of `terms` is one sum."""

import ml_dtypes
import numpy as np

from ..comparison import both_nan, same_bits

MAX_ENUMERATED = 6  # 720 orders
_WIDE_ROUNDOFF = 2.0**-53


def ulp(magnitude: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """The spacing of `dtype` at each float64 magnitude, as if its exponent had no upper limit."""
    info = ml_dtypes.finfo(dtype)
    return np.ldexp(1.0, np.frexp(np.maximum(magnitude, float(info.smallest_normal)))[1] - 1 - info.nmant)


def _quantum(terms: np.ndarray) -> np.ndarray:
    """The greatest power of two that divides every term."""
    fraction, exponent = np.frexp(terms)
    digits = np.ldexp(fraction, 53).astype(np.int64)
    return np.ldexp((digits & -digits).astype(np.float64), exponent - 53).min(0, initial=np.inf, where=terms != 0)


def finite_sums(terms: np.ndarray, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The least and greatest sum of finite float64 `terms`, and whether a partial sum can overflow down or up.

    It covers every order and bracketing, with each addition rounded to nearest in `dtype` or in a wider type.
    """
    info, additions = ml_dtypes.finfo(dtype), len(terms) - 1
    gains, losses = np.maximum(terms, 0).sum(0), -np.minimum(terms, 0).sum(0)
    magnitudes, reach = gains + losses, np.maximum(gains, losses)
    slack = 4 * len(terms) * _WIDE_ROUNDOFF * magnitudes  # for the float64 arithmetic here
    # Jeannerod and Rump, "Improved error bounds for inner products in floating-point arithmetic" (2013).
    error = additions * float(info.eps) / 2 * magnitudes + slack
    # No partial sum is further from 0 than reach + error, so no addition loses more than half an ulp of that.
    error = np.minimum(error, additions * ulp(reach + error, dtype) / 2 + slack)
    # Multiples of one power of two add exactly while they fit the significand.
    error[reach < _quantum(terms) * 2.0 ** (info.nmant + 1)] = 0

    # Rounding is monotonic, so terms of one sign never sum to less than the largest of them.
    low = np.maximum(gains - losses - error, np.where(losses == 0, terms.max(0), -np.inf))
    high = np.minimum(gains - losses + error, np.where(gains == 0, terms.min(0), np.inf))
    return low, high, losses + error > float(info.max), gains + error > float(info.max)


def bounded_sums(terms: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Whether each observed value is within the rounding bound of its sum, infinities and NaN included."""
    wide, seen = terms.astype(np.float64), observed.astype(np.float64)
    low, high, falls, rises = finite_sums(np.where(np.isfinite(wide), wide, 0), terms.dtype)
    nan, below, above = np.isnan(wide).any(0), (wide == -np.inf).any(0), (wide == np.inf).any(0)
    return np.select(
        [np.isnan(seen), seen == np.inf, seen == -np.inf],
        [nan | ((below | falls) & (above | rises)), (above | rises) & ~(nan | below), (below | falls) & ~(nan | above)],
        ~(seen < low) & ~(seen > high) & ~(nan | below | above),
    )


def enumerated_sums(start: np.ndarray, terms: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Whether adding the terms to `start` one at a time, in some order, gives each observed value."""

    def reaches(partial: np.ndarray, left: list[np.ndarray]) -> np.ndarray:
        if not left:
            return same_bits(partial, observed) | both_nan(partial, observed)
        found = np.zeros(observed.shape, bool)
        for place, term in enumerate(left):
            found |= reaches(partial + term, left[:place] + left[place + 1 :])
            if found.all():
                break
        return found

    return reaches(start, list(terms))
