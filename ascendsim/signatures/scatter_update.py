from typing import Any

from ..arrays import as_flag
from .scatter import bind_rows


def bind(var: Any, indices: Any, updates: Any, *, deterministic: bool = False) -> dict[str, Any]:
    var, indices, updates = bind_rows(var, "indices", indices, updates)
    flag = as_flag("deterministic", deterministic)
    return {"var": var, "indices": indices, "updates": updates, "deterministic": flag}
