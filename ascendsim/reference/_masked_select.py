import numpy as np

from ..signatures.masked_select import bind
from ._binding import bound_by


@bound_by(bind)
def masked_select(x: np.ndarray, mask: np.ndarray, *, double_buffer: bool = False) -> np.ndarray:
    """The elements of `x` where `mask` is true, in C order. The two are broadcast together."""
    x, mask = np.broadcast_arrays(x, mask)
    return x[mask.view(np.uint8) != 0]
