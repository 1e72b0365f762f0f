from typing import Any

from ..arrays import as_array, as_flag


def bind(x: Any, *, return_inverse: bool = False, return_counts: bool = False) -> dict[str, Any]:
    x = as_array("x", x)
    if x.dtype.kind == "c":
        raise TypeError(f"x has dtype {x.dtype}, and complex numbers cannot be sorted")
    return {
        "x": x,
        "return_inverse": as_flag("return_inverse", return_inverse),
        "return_counts": as_flag("return_counts", return_counts),
    }
