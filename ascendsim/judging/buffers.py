"""An output whose length depends on the values is made in a buffer for the most that it can hold.

A dump of that buffer has the output first, and then whatever the memory held.
"""

import contextlib
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from .comparison import Outputs


def _capacities(arguments: Mapping[str, Any]) -> set[int]:
    shapes = [it.shape for it in arguments.values() if isinstance(it, np.ndarray)]
    with contextlib.suppress(ValueError):
        shapes.append(np.broadcast_shapes(*shapes))
    return set(map(math.prod, shapes))


def without_spare_room(
    observed: Outputs, expected: Outputs, simulated: Outputs, arguments: Mapping[str, Any]
) -> Outputs:
    """Each output that is a whole buffer, cut to the right length.

    It is not taken for one if the simulated kernel returns as much, or if it is one element too long: a count that is
    off by one is too common a fault to excuse.
    """
    capacities = _capacities(arguments)

    def cut(seen: np.ndarray, wanted: np.ndarray, ours: np.ndarray) -> np.ndarray:
        is_buffer = wanted.ndim == 1 and seen.size in capacities and seen.size > wanted.size + 1
        return seen.reshape(-1)[: wanted.size] if is_buffer and seen.size != ours.size else seen

    return tuple(map(cut, observed, expected, simulated or expected))
