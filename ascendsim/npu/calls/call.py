"""The device's part of an operator."""

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ...arrays import dtypes

# torch_npu turns float64 into float32, and CANN's host functions refuse some of the others.
_SENT_AS_INTEGERS = dtypes("float64 uint16 uint32 uint64 float8_e4m3fn float8_e5m2 float8_e8m0fnu")


class Unsupported(ValueError):
    """The device has no way to compute this, even with another kernel."""


class Place(Protocol):
    """Makes a new contiguous tensor on the device."""

    def __call__(self, array: np.ndarray, is_index: bool = False) -> Any: ...


def for_copying(array: np.ndarray) -> np.ndarray:
    """The same bits in a dtype that the device takes. A kernel that only copies sees no more than the width."""
    return array.view(f"i{array.itemsize}") if array.dtype in _SENT_AS_INTEGERS else array


def refuse_dtype(name: str, array: np.ndarray, allowed: tuple[np.dtype, ...]) -> None:
    if array.dtype not in allowed:
        raise Unsupported(f"{name} has dtype {array.dtype}, and torch_npu takes {', '.join(map(str, allowed))} here")


@dataclass(frozen=True, kw_only=True)
class DeviceCall:
    """Each function but `restore` takes the bound arguments by name, after what is listed here.

    lower() -> the arguments of the same operation as the device will see it. It refuses what must not be sent.
    compute(place) -> output tensors, from lowered arguments; and scope() -> what to enter for that on a device.
    restore(outputs, arguments) -> the outputs in the caller's dtypes and shapes.
    obstacle(chip) -> why these arguments cannot reach the simulated kernel, or None.
    kernel: a pattern for its type or name in the profiler. With `one_launch`, its blocks are the plan's cores.
    dtypes: those of the data that the device takes, if fewer than the simulator does.
    """

    name: str
    bind: Callable[..., dict[str, Any]]
    compute: Callable[..., tuple[Any, ...]]
    obstacle: Callable[..., str | None]
    kernel: str
    one_launch: bool = True
    dtypes: tuple[np.dtype, ...] | None = None
    lower: Callable[..., dict[str, Any]] = dict
    scope: Callable[..., contextlib.AbstractContextManager[Any]] = lambda **arguments: contextlib.nullcontext()
    restore: Callable[[tuple[np.ndarray, ...], Mapping[str, Any]], tuple[np.ndarray, ...]] = lambda outputs, _: outputs
