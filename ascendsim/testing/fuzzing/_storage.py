"""Pickling operators, strategies and arrays. An array keeps its strides, which are part of some operators' input."""

import io
import marshal
import threading
from types import CodeType
from typing import Any

import cloudpickle
import numpy as np

from ...simulator.language import Kernel

# Kernels and some of Hypothesis's strategies hold these. A copy gets new ones.
_PER_PROCESS: dict[type, Any] = {type(make()): make for make in (threading.Lock, threading.RLock, threading.local)}


def _over(storage: np.ndarray, shape: tuple[int, ...], strides: tuple[int, ...]) -> np.ndarray:
    return np.ndarray(shape, storage.dtype, storage, strides=strides)


def is_view(array: np.ndarray) -> bool:
    """Whether it has gaps, repeats or another order. A reversed view counts as its copy."""
    return not array.flags.c_contiguous and min(array.strides) >= 0


def storage_of(view: np.ndarray) -> np.ndarray:
    """The flat memory from the view's first element to its last, with zeros in the gaps."""
    span = sum((extent - 1) * stride for extent, stride in zip(view.shape, view.strides, strict=True))
    storage = np.zeros(-(-span // view.itemsize) + 1, view.dtype)
    _over(storage, view.shape, view.strides)[...] = view
    return storage


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if type(value) is np.ndarray and is_view(value) and not value.dtype.hasobject:
            return _over, (storage_of(value), value.shape, value.strides)
        if type(value) is Kernel:  # without its compiled code. One in C++ pickles itself
            return object.__new__, (Kernel,), {**vars(value), "_entries": {}}
        if isinstance(value, CodeType):  # cloudpickle would drop the file's name, which findings quote
            return marshal.loads, (marshal.dumps(value),)
        if type(value) in _PER_PROCESS:
            return _PER_PROCESS[type(value)], ()
        return super().reducer_override(value)


def pickled(value: Any) -> bytes:
    """As cloudpickle does it, so that any executor can carry a closure."""
    with io.BytesIO() as file:
        _Pickler(file).dump(value)
        return file.getvalue()
