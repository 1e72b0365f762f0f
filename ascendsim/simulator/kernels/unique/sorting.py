"""The sort before the kernels, which upstream leaves to the framework.

NumPy sorts integers several times faster than it argsorts them, so each key travels with its position in one word.
"""

import numpy as np

from ....arrays import as_bits

_SMALL = 4096


def _keys(flat: np.ndarray) -> np.ndarray:
    """Integers that order as the elements do, with the two zeros equal and every NaN last."""
    if flat.dtype.kind in "biu":
        return as_bits(flat) if flat.dtype == bool else flat
    signed = flat.view(f"i{flat.itemsize}")
    infinity = np.array(np.inf, flat.dtype).view(signed.dtype)
    magnitude = signed & np.iinfo(signed.dtype).max
    return np.where(magnitude > infinity, infinity + 1, np.where(signed < 0, -magnitude, magnitude))


def _order_by(digits: np.ndarray, position_bits: int) -> tuple[np.ndarray, np.ndarray]:
    """Sort uint64 `digits` in place, stably. Returns them and their order."""
    digits <<= position_bits
    order = np.arange(digits.size, dtype=np.uint64)
    digits |= order
    digits.sort()
    np.bitwise_and(digits, (1 << position_bits) - 1, out=order)
    digits >>= position_bits
    return digits, order.view(np.int64)


def stable_sort(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The elements in ascending order, and the position that each came from."""
    keys, position_bits = _keys(flat), (flat.size - 1).bit_length()
    if flat.size <= _SMALL:
        order = np.argsort(keys, kind="stable").astype(np.int64, copy=False)
        return flat[order], order
    least = keys.min()
    excess = max(0, (int(keys.max()) - int(least)).bit_length() + position_bits - 64)
    offsets = np.subtract(keys, least, dtype=np.uint64, casting="unsafe")
    if excess == 0:
        offsets, order = _order_by(offsets, position_bits)
        if keys is not flat:
            return flat[order], order
        return np.add(offsets, least, out=offsets, dtype=np.uint64, casting="unsafe").astype(flat.dtype), order

    # The high digits alone nearly always decide. Where they tie, a second sort of just those elements settles it.
    high, order = _order_by(offsets >> excess, position_bits)
    ties = high[1:] == high[:-1]
    tied = np.flatnonzero(np.append(ties, False) | np.append(False, ties))
    order[tied] = order[tied][np.argsort(offsets[order[tied]], kind="stable")]
    return flat[order], order
