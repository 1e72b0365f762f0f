"""Running an operator's torch calls, on the device or on the CPU."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..arrays import as_array, like_inputs, require_values, to_torch, unpacked
from .calls.call import DeviceCall
from .presence import require_device


@contextlib.contextmanager
def _determinism(wanted: bool | None) -> Iterator[None]:
    """The flag is the whole process's, and CANN picks kernels by it. None leaves it as it is."""
    import torch

    before = torch.are_deterministic_algorithms_enabled()
    warn_only = torch.is_deterministic_algorithms_warn_only_enabled()
    # torch.use_deterministic_algorithms would overwrite Inductor's setting too.
    torch._C._set_deterministic_algorithms(before if wanted is None else wanted, warn_only=warn_only)
    try:
        yield
    finally:
        torch._C._set_deterministic_algorithms(before, warn_only=warn_only)


def run_on_cpu(call: DeviceCall, arguments: Mapping[str, Any]) -> tuple[np.ndarray, ...]:
    """The device's calls on torch's CPU operators, which take only int64 indices."""

    def place(array: np.ndarray, is_index: bool = False) -> Any:
        return to_torch(np.array(array, np.int64 if is_index else None, order="C"))

    with _determinism(arguments.get("deterministic")):
        tensors = call.compute(place, **call.lower(**arguments))
    return call.restore(tuple(as_array("output", tensor) for tensor in tensors), arguments)


def run_on_device(call: DeviceCall, arguments: Mapping[str, Any]) -> tuple[np.ndarray, ...]:
    npu, lowered = require_device().npu, call.lower(**arguments)
    from .fallback import NoCpuFallback

    def place(array: np.ndarray, is_index: bool = False) -> Any:
        return to_torch(np.array(array, order="C")).to("npu")

    npu.synchronize()  # so that a failure of earlier work is not blamed on this call
    try:
        with _determinism(arguments.get("deterministic")), call.scope(**lowered):
            with NoCpuFallback():
                tensors = call.compute(place, **lowered)
            npu.synchronize()
            outputs = tuple(as_array("output", tensor) for tensor in tensors)
    except RuntimeError as error:
        raise RuntimeError(f"{call.name} failed on the device: {error}") from error
    return call.restore(outputs, arguments)


def outputs_on_device(call: DeviceCall, *positional: Any, **keywords: Any) -> Any:
    """The body of each `npu.<operator>` function."""
    __tracebackhide__ = True
    require_device()
    inputs = (*positional, *keywords.values())
    require_values(inputs)
    return unpacked(like_inputs(run_on_device(call, call.bind(*positional, **keywords)), inputs))
