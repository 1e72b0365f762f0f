import numpy as np

from ..signatures.rows import require_below
from ..signatures.scatter import is_scalar
from ..signatures.scatter_add_with_sorted import bind
from ._binding import bound_by


@bound_by(bind)
def scatter_add_with_sorted(
    var: np.ndarray,
    updates: np.ndarray,
    sorted_index: np.ndarray,
    pos: np.ndarray | None = None,
    *,
    deterministic: bool = False,
) -> np.ndarray:
    """`var` after `var[sorted_index[j]] += updates[pos[j]]` for each j in turn, rounded to its dtype each time.

    A kernel may add floats in another order, and so differ by rounding.
    """
    result, index = np.array(var, order="C"), sorted_index.reshape(-1)
    if var.size == 0:
        return result
    require_below("sorted_index", index, len(var))
    rows = updates.reshape(()) if is_scalar(updates) else updates.reshape(index.shape + var.shape[1:])
    if pos is not None and not is_scalar(updates):
        require_below("pos", pos.reshape(-1), index.size)
        rows = rows[pos.reshape(-1)]
    with np.errstate(all="ignore"):
        np.add.at(result, index, rows)
    return result
