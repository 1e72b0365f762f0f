"""The text of DumpTensor. Its first line has the vendor's fields, since kernels' own scripts look for them."""

import ctypes
import math
from typing import Any

import numpy as np

from ..simulator.language import Core, Tensor
from ..simulator.python.printing import matrix_positions
from ..simulator.state.regions import Region
from ..simulator.target.dtypes import CODES, UINT8
from ..simulator.target.memories import BIAS_TABLE, FIXPIPE_BUFFER, GM, MEMORY_NAMES
from ..simulator.target.narrow_formats import NARROW_FORMATS
from . import machine

_MOST_DUMPED = 1 << 16
_POSITIONS = {GM: "GM", BIAS_TABLE: "BIAS", FIXPIPE_BUFFER: "FIXBUF"}
_KEPT_SCALE_BITS = np.uint64(0x7FE0_FFFF_E0FF)  # all that the chip's Fixpipe buffer gives back of a word


def _listed(words: np.ndarray) -> str:
    return np.array2string(words, separator=", ", formatter={"all": str}, threshold=_MOST_DUMPED)


def dumped(core: Core, it: Any) -> str:
    """For a `protocol.Dump`: the elements as they lie, and then as a matrix if they are the whole of one."""
    name, values = machine.elements(core, it.region, it.address, it.dtype)
    memory, is_narrow = Region.from_address(it.region).memory, it.dtype >= CODES
    if core._state.absent_memories >> memory & 1:
        return ""
    values = values[: min(it.count, _MOST_DUMPED)]
    if memory == FIXPIPE_BUFFER and values.dtype == np.uint64:
        values &= _KEPT_SCALE_BITS
    words = np.where(np.ma.getmaskarray(values), "--", [str(value) for value in values.data]).astype(str)
    shape = list((ctypes.c_uint32 * it.rank).from_address(it.shape)) if it.rank else []
    text = (
        f"DumpTensor: desc={it.label}, core {core.id}, {name}, "
        f"data_type={NARROW_FORMATS[it.dtype - CODES].name if is_narrow else values.dtype}, "
        f"position={_POSITIONS.get(memory, MEMORY_NAMES[memory])}\n"
        f"{_listed(words.reshape(shape) if shape and math.prod(shape) == words.size else words)}\n"
    )
    if is_narrow and NARROW_FORMATS[it.dtype - CODES].per_byte > 1:
        return text
    tensor = Tensor((core._state.address, it.region, it.address, UINT8 if is_narrow else it.dtype, 0, 0), core)
    positions = matrix_positions(tensor)
    if positions is None or len(positions) == 1 or positions.max() >= words.size:
        return text
    return (
        f"{text}as the {' × '.join(map(str, positions.shape))} matrix in its fractals:\n{_listed(words[positions])}\n"
    )
