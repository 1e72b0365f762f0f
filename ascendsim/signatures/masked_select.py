from typing import Any

import numpy as np

from ..arrays import as_array, as_flag, dtypes, require_dtype

_MASK_DTYPES = dtypes("bool uint8")


def bind(x: Any, mask: Any, *, double_buffer: bool = False) -> dict[str, Any]:
    x, mask = as_array("x", x), as_array("mask", mask, np.bool_)
    require_dtype("mask", mask, _MASK_DTYPES)
    try:
        np.broadcast_shapes(x.shape, mask.shape)
    except ValueError:
        raise ValueError(f"x has shape {x.shape} and mask has shape {mask.shape}, which do not broadcast") from None
    return {"x": x, "mask": mask, "double_buffer": as_flag("double_buffer", double_buffer)}
