"""`torch.unique` is the simulated Triton kernel under FlagGems, and otherwise `aclnnUnique2`, another algorithm."""

import contextlib
import hashlib
import importlib
import importlib.metadata
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import dtypes
from ...chips import Chip
from ...signatures.unique import bind
from ..versions import installed
from .call import DeviceCall, Place, refuse_dtype

NO_FLAGGEMS = "the simulated revision of FlagGems is not installed; flag-gems 5.0.2 has it"
NO_EMPTY_INPUT = "FlagGems' kernel cannot take empty input"

_DTYPES = dtypes("float32 float16 bfloat16 bool int8 uint8 int16 int32 int64")
_SOURCE = "flag_gems/runtime/backend/_ascend/ops/unique.py"
_SOURCE_SHA256 = "30402d6e0117a44b865dd4a55094548f99b3097a5a73e19cefadb01b0ff23fe3"  # with LF line ends


def flaggems_source() -> Path | None:
    """The installed file of FlagGems' kernel, if it is the simulated revision."""
    try:
        path = Path(str(importlib.metadata.distribution("flag-gems").locate_file(_SOURCE)))
        digest = hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    except (importlib.metadata.PackageNotFoundError, OSError):
        return None
    return path if digest == _SOURCE_SHA256 else None


def _lower(x: np.ndarray, **options: bool) -> dict[str, Any]:
    refuse_dtype("x", x, _DTYPES)
    return {"x": x, **options}


def _obstacle(chip: Chip | None, x: np.ndarray, **_: Any) -> str | None:
    if x.size == 0:
        return NO_EMPTY_INPUT
    if not flaggems_source():
        return NO_FLAGGEMS
    return None if installed("triton-ascend") else "FlagGems needs triton-ascend, which is not installed"


def _scope(x: np.ndarray, **_: Any) -> contextlib.AbstractContextManager[Any]:
    if _obstacle(None, x):
        return contextlib.nullcontext()
    return importlib.import_module("flag_gems").use_gems(include=["_unique2"])


def _compute(place: Place, x: np.ndarray, **options: bool) -> tuple[Any, ...]:
    outputs = place(x).unique(sorted=True, **options)
    return outputs if isinstance(outputs, tuple) else (outputs,)


CALL = DeviceCall(
    name="unique",
    bind=bind,
    lower=_lower,
    scope=_scope,
    compute=_compute,
    obstacle=_obstacle,
    kernel=r"(simple_unique|local_quick_unique|local_ne)_flat_kernel\w*",
    one_launch=False,
    dtypes=_DTYPES,
)
