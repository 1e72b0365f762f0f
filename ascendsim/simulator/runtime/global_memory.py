"""Allocations in global memory, as the host holds them."""

import os

import numpy as np

from ...findings import Finding, Kind
from ..jit.bitmaps import bitmap_bytes
from ..state.dtypes import code_of
from ..state.handles import Core, Tensor
from ..state.records import CHECKING, INPUT, OUTPUT, UNCHECKED, WORKSPACE, Region
from ..state.sites import intern

PHYSICAL_BYTES = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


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

    def _unwritten(self, first: int, end: int) -> Finding:
        """The finding for the undefined elements in [first, end), of which `first` is one."""
        size = self._array.itemsize
        bits = np.unpackbits(self._defined[first * size >> 3 : (end * size >> 3) + 1], bitorder="little")
        defined = bits[first * size & 7 :][: (end - first) * size].reshape(-1, size).all(axis=1)
        more = np.count_nonzero(~defined) - 1
        message = f"no core wrote a defined value to {self.name}[{first}]" + f", nor to {more:,} more" * bool(more)
        return Finding(kind=Kind.UNWRITTEN_OUTPUT, message=message, tensor=self.name, offset=first)

    def __repr__(self) -> str:
        return f"<{self.name}: {self._array.dtype}{list(self._array.shape)} in global memory>"
