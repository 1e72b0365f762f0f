"""The sort before the kernels, which upstream leaves to the framework.

NumPy's stable sort is several times slower than its vectorised one, and misses the cache more as the input grows. So
each key is packed above its position in one word, which leaves the vectorised sort no ties to reorder.
"""

import numpy as np

from ....arrays import as_bits


def _keys(flat: np.ndarray) -> np.ndarray:
    """Integers that order as the elements do, with the two zeros equal and every NaN last."""
    if flat.dtype.kind in "biu":
        return as_bits(flat) if flat.dtype == bool else flat
    signed = flat.view(f"i{flat.itemsize}")
    infinity = np.array(np.inf, flat.dtype).view(signed.dtype)
    magnitude = signed & np.iinfo(signed.dtype).max
    return np.where(magnitude > infinity, infinity + 1, np.where(signed < 0, -magnitude, magnitude))


def stable_sort(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The elements in ascending order, and the position that each came from."""
    keys, position_bits = _keys(flat), (flat.size - 1).bit_length()
    least = keys.min()
    dropped_bits = max(0, (int(keys.max()) - int(least)).bit_length() + position_bits - 64)
    words = np.subtract(keys, least, dtype=np.uint64, casting="unsafe")
    positions = np.arange(flat.size, dtype=np.uint64)
    if dropped_bits:
        words >>= dropped_bits
    words <<= position_bits
    words |= positions
    words.sort()
    order = np.bitwise_and(words, (1 << position_bits) - 1, out=positions).view(np.int64)
    words >>= position_bits
    if dropped_bits:  # the high bits nearly always decide, and a second sort settles the ties
        ties = words[1:] == words[:-1]
        tied = np.flatnonzero(np.append(ties, False) | np.append(False, ties))
        order[tied] = order[tied[np.argsort(keys.take(order[tied]), kind="stable")]]
    elif keys is flat:  # no need to fetch what the words hold
        ordered = words.view(np.int64).astype(flat.dtype, copy=False)
        return np.add(ordered, least, out=ordered), order
    return flat.take(order), order
