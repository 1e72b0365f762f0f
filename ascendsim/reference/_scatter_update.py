import numpy as np

from ..signatures.scatter import is_scalar
from ..signatures.scatter_update import bind
from ._binding import bound_by


@bound_by(bind)
def scatter_update(
    var: np.ndarray, indices: np.ndarray, updates: np.ndarray, *, deterministic: bool = False
) -> np.ndarray:
    """`var` after `var[indices[i]] = updates[i]` for each i in turn. An index outside `[0, len(var))` is skipped.

    So the last of several equal indices wins. Unless `deterministic`, a kernel may let any of them win.
    """
    result, index = np.array(var, order="C"), indices.reshape(-1)
    backwards = np.flatnonzero((index >= 0) & (index < len(var)))[::-1]
    rows, first = np.unique(index[backwards], return_index=True)
    if is_scalar(updates):
        result[rows] = updates.reshape(())
    else:
        result[rows] = updates.reshape(index.shape + var.shape[1:])[backwards[first]]
    return result
