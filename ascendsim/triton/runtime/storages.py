"""What the mode knows of a tensor's storage: which device it is on, and which of its bytes were never written.

The host can write to a storage in many ways that torch does not see, as through NumPy. So fresh memory is filled with
a pattern, and bytes that no longer hold it count as written.
"""

import weakref
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

GARBAGE = 0xCD
TELLING_BYTES = 4  # an element this wide does not hold the pattern by chance
_WORD = 8  # bytes for each byte of a bitmap
_ALL_DEFINED = 0xFF
_DEVICE, _DEFINED = "_ascendsim_device", "_ascendsim_defined"

# The storages whose address the host's code has taken, which a kernel may reach through an integer.
exposed: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


class _Bytes:
    def __init__(self, storage: Any) -> None:
        self._storage = storage
        self.__array_interface__ = {
            "version": 3,
            "typestr": "|u1",
            "shape": (storage.nbytes(),),
            "data": (storage.data_ptr(), False),
        }


def as_bytes(storage: Any) -> np.ndarray:
    """In place. The array keeps the storage alive."""
    return np.asarray(_Bytes(storage)) if storage.nbytes() else np.empty(0, np.uint8)


def device_of(storage: Any) -> str | None:
    """Either "npu"; or "cpu", for what has been brought back from there; or None."""
    return getattr(storage, _DEVICE, None)


def place(storage: Any, device: str) -> None:
    setattr(storage, _DEVICE, device)


def _bitmap_size(length: int) -> int:
    return (length // 64 + 2) * _WORD  # the machine reads whole words, and one past the end


def undefine(storage: Any) -> None:
    if length := storage.nbytes():
        as_bytes(storage).fill(GARBAGE)
        bitmap = np.zeros(_bitmap_size(length), np.uint8)
        bitmap[length // _WORD], bitmap[length // _WORD + 1 :] = (
            _ALL_DEFINED << length % _WORD & _ALL_DEFINED,
            _ALL_DEFINED,
        )
        setattr(storage, _DEFINED, (length, bitmap))


def bitmap_of(storage: Any) -> np.ndarray | None:
    """A bit for each byte, set where it is defined; or None if all are."""
    length, bitmap = getattr(storage, _DEFINED, (None, None))
    return bitmap if bitmap is not None and length == storage.nbytes() else None


def set_bitmap(storage: Any, bitmap: np.ndarray | None) -> None:
    setattr(storage, _DEFINED, (storage.nbytes(), None if bitmap is None else bitmap.copy()))


def define(tensor: Any) -> None:
    """The host has written every element of this view."""
    storage = tensor.untyped_storage()
    if (bitmap := bitmap_of(storage)) is None:
        return
    size = tensor.element_size()
    if tensor.is_contiguous() and tensor.numel() * size == storage.nbytes():
        set_bitmap(storage, None)
    elif size < TELLING_BYTES:
        flags = np.unpackbits(bitmap, bitorder="little")
        strides = [it * size for it in tensor.stride()]
        as_strided(flags[tensor.storage_offset() * size :], (*tensor.shape, size), (*strides, 1))[...] = 1
        bitmap[:] = np.packbits(flags, bitorder="little")


def refresh(storage: Any, itemsize: int) -> np.ndarray | None:
    """`bitmap_of`, after taking in what the host has written. A changed byte stands for its element, or if that is
    narrow for its word."""
    bitmap = bitmap_of(storage)
    if bitmap is not None and (unfinished := np.flatnonzero(bitmap != _ALL_DEFINED)).size:
        first, end = unfinished[0], unfinished[-1] + 1
        known, data = bitmap[first:end], as_bytes(storage)[first * _WORD : end * _WORD]
        changed = np.packbits(data != GARBAGE, bitorder="little") & ~known
        for part in (0x0F, 0xF0) if itemsize == TELLING_BYTES else (_ALL_DEFINED,):
            known |= (changed & part != 0) * np.uint8(part)
        if (known != _ALL_DEFINED).any():
            return bitmap
    set_bitmap(storage, None)
    return None
