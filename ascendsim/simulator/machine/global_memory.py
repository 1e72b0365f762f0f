"""Allocations in global memory, as the host holds them."""

import os

import numpy as np

from ..jit.bitmaps import bitmap_bytes
from ..state.dtypes import code_of
from ..state.handles import Core, Tensor
from ..state.records import CHECKING, INPUT, OUTPUT, UNCHECKED, WORKSPACE, Region
from ..state.sites import intern

PHYSICAL_BYTES = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def require_memory(name: str, length: int) -> None:
    if length > PHYSICAL_BYTES:
        raise MemoryError(
            f"{name} needs {length / 2**30:.1f} GiB, and this machine has {PHYSICAL_BYTES / 2**30:.1f} GiB; "
            "`plan` works on shapes of any size"
        )


class GlobalTensor:
    """An allocation on a `Device`. Passed to a launch, it reaches the kernel as a `Tensor`."""

    def __init__(self, name: str, array: np.ndarray, role: int, checking: int) -> None:
        self.name = name
        self._array = array
        base, code = array.ctypes.data, code_of(array.dtype)
        self._region = Region(
            base=base,
            size=array.nbytes,
            role=role,
            code=code,
            label=intern(name),
            floor=base,
            ceiling=base + array.nbytes,
        )
        if checking and role in (OUTPUT, WORKSPACE):
            self._defined = np.zeros(bitmap_bytes(array.nbytes), np.uint8)
            self._region.defined, self._region.defined_prefix = self._defined.ctypes.data, base
        readable = array.size if checking <= (CHECKING if role == INPUT else UNCHECKED) else 0
        self._words = self._region.address, base, code, readable, 0 if role == INPUT else readable

    def _bind(self, core: Core) -> Tensor:
        return Tensor(core._words + self._words, core)

    def __repr__(self) -> str:
        return f"<{self.name}: {self._array.dtype}{list(self._array.shape)} in global memory>"
