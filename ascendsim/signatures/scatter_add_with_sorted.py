from typing import Any

from ..arrays import as_array, as_flag, require_dtype
from .scatter import INDEX_DTYPES, bind_rows


def bind(var: Any, updates: Any, sorted_index: Any, pos: Any = None, *, deterministic: bool = False) -> dict[str, Any]:
    var, sorted_index, updates = bind_rows(var, "sorted_index", sorted_index, updates)
    if pos is not None:
        pos = as_array("pos", pos, sorted_index.dtype)
        require_dtype("pos", pos, INDEX_DTYPES)
        if pos.size != sorted_index.size:
            raise ValueError(f"pos has {pos.size} elements; it must have as many as sorted_index, {sorted_index.size}")
    flag = as_flag("deterministic", deterministic)
    return {"var": var, "updates": updates, "sorted_index": sorted_index, "pos": pos, "deterministic": flag}
