"""Allocations in global memory, as the host holds them."""

import mmap
import os

import numpy as np

from ...findings import Finding, Kind
from ..checks.shadows import first_marked
from ..jit.bitmaps import bitmap_size
from ..jit.routine import routine
from ..state.handles import unchecked_counts
from ..state.inspection import undefined_elements
from ..state.regions import OUTPUT, WORKSPACE, Region
from ..state.sites import intern
from ..target.dtypes import code_of
from ..target.memories import GM

PHYSICAL_BYTES = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


@routine
def _first_marked(region: Region, start: int, end: int) -> int:
    return first_marked(region, start, end)


def _untouched_zeros(size: int) -> np.ndarray:
    """They cost nothing until they are written, whereas calloc clears memory that it has used before."""
    return np.frombuffer(mmap.mmap(-1, size + 1, mmap.MAP_PRIVATE), np.uint8, size)


class GlobalTensor:
    """An allocation on a `Device`. Passed to a launch, it reaches the kernel as a `Tensor`."""

    def __init__(self, name: str, array: np.ndarray, role: int, checking: int, clean: np.ndarray | None = None) -> None:
        """`clean` is a bitmap of its defined bytes, of `bitmap_size` bytes, that the caller keeps."""
        self.name = name
        self._array = array
        base, size = array.ctypes.data, array.nbytes
        self._region = region = Region(base, size, GM, role, code_of(array.dtype), intern(name), base, base + size)
        if clean is None and checking and role in (OUTPUT, WORKSPACE):
            clean = np.zeros(bitmap_size(size), np.uint8)
        self._clean, self._marks = clean, _untouched_zeros(size) if role == WORKSPACE and clean is not None else None
        if clean is not None:
            shadow = region.shadow
            shadow.start, shadow.clean_end, shadow.clean = base, base, clean.ctypes.data
            shadow.marks = 0 if self._marks is None else self._marks.ctypes.data

    def _handle_words(self, checking: int) -> tuple[int, ...]:
        """Those of a kernel's Tensor that follow its core."""
        region = self._region
        return region.address, region.base, region.code, *unchecked_counts(checking, region.role, self._array.size)

    def _unwritten(self, start: int, count: int) -> Finding | None:
        """The finding for the undefined ones among these elements."""
        region, size = self._region, self._array.itemsize
        low, high = region.base + start * size, region.base + (start + count) * size
        if not region.shadow.clean or (hole := _first_marked.call(region.address, low, high)[0]) == high:
            return None
        start = (hole - region.base) // size
        undefined = undefined_elements(region, region.base + start * size, (high - region.base) // size - start, size)
        first, more = start + int(undefined.argmax()), np.count_nonzero(undefined) - 1
        if more < 0:
            return None
        message = f"no core wrote a defined value to {self.name}[{first}]" + f", nor to {more:,} more" * bool(more)
        return Finding(kind=Kind.UNWRITTEN_OUTPUT, message=message, tensor=self.name, offset=first)

    def __repr__(self) -> str:
        return f"<{self.name}: {self._array.dtype}{list(self._array.shape)} in global memory>"
