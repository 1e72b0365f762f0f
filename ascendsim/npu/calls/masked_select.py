"""`torch.masked_select` is `aclnnMaskedSelect`, which broadcasts and then launches MaskedSelectV3."""

from typing import Any

import numpy as np

from ...chips import ASCEND_910B, Chip
from ...signatures.masked_select import bind
from .call import DeviceCall, Place, for_copying


def _lower(x: np.ndarray, mask: np.ndarray, double_buffer: bool) -> dict[str, Any]:
    return {"x": x, "mask": mask.astype(bool, copy=False), "double_buffer": False}


def _compute(place: Place, x: np.ndarray, mask: np.ndarray, **_: Any) -> tuple[Any, ...]:
    return (place(for_copying(x)).masked_select(place(mask)),)


def _obstacle(chip: Chip, x: np.ndarray, mask: np.ndarray, double_buffer: bool) -> str | None:
    if double_buffer:
        return "the double-buffered prototype is not in CANN"
    if chip.architecture != ASCEND_910B:
        return "only a 910B or a 910_93 has this kernel"
    return "empty input launches nothing" if x.size == 0 or mask.size == 0 else None


CALL = DeviceCall(
    name="masked_select",
    bind=bind,
    lower=_lower,
    compute=_compute,
    restore=lambda outputs, arguments: (outputs[0].view(arguments["x"].dtype),),
    obstacle=_obstacle,
    kernel="MaskedSelectV3",
)
