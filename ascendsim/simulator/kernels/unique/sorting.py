"""The sort before the kernels, which upstream leaves to the framework.

NumPy's stable sort is a radix sort only for keys of up to 16 bits, and several times slower for wider ones. So it is
given the keys as digits.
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


def _radix_order(digits: np.ndarray) -> np.ndarray:
    """The stable order of uint32 `digits`."""
    high, low = digits >> 16, digits.astype(np.uint16)
    top = high.max()
    return np.lexsort((low, high.astype(np.min_scalar_type(top)))) if top else np.argsort(low, kind="stable")


def stable_sort(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The elements in ascending order, and the position that each came from."""
    keys = _keys(flat)
    if flat.size <= _SMALL:
        order = np.argsort(keys, kind="stable")
        return flat.take(order), order
    least = keys.min()
    excess = max(0, (int(keys.max()) - int(least)).bit_length() - 32)
    offsets = np.subtract(keys, least, dtype=np.uint64 if excess else np.uint32, casting="unsafe")
    order = _radix_order((offsets >> excess).astype(np.uint32) if excess else offsets)
    if excess == 0 and keys is flat:  # fetching the narrow offsets misses the cache less
        return np.add(offsets.take(order), least, dtype=flat.dtype, casting="unsafe"), order
    if excess:  # the high digits nearly always decide, and a second sort of the ties settles the rest
        offsets = offsets.take(order)
        ties = (offsets[1:] ^ offsets[:-1]) < 1 << excess
        tied = np.flatnonzero(np.append(ties, False) | np.append(False, ties))
        settled = tied[np.argsort(offsets[tied], kind="stable")]
        order[tied], offsets[tied] = order[settled], offsets[settled]
        if keys is flat:
            return np.add(offsets.view(flat.dtype), least, out=offsets.view(flat.dtype)), order
    return flat.take(order), order
