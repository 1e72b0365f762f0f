"""Views of tensors. They touch no memory."""

import sys
from typing import Any

from ..checks.legality import require, rule
from ..jit.elements import size_log2, size_of
from ..jit.memory import below
from ..jit.methods import define_slicing
from ..jit.routine import inlined
from ..state.handles import DType, Tensor, Value, displaced, make_dtype, make_tensor, retyped
from .registry import Instruction, attribute, instruction

NO_END = rule("takes no end: write tensor[offset:], and give the count to the instruction")


def _slice(tensor: Tensor, start: int, stop: int) -> Tensor:
    require(tensor.core, stop == sys.maxsize, NO_END())
    core, region, code = tensor.core, tensor.region, tensor.code
    if below(start, tensor.readable):
        address, writable = (
            tensor.address + (start << size_log2(code)),
            tensor.writable - start if tensor.writable else 0,
        )
        return make_tensor((core, region, address, code, tensor.readable - start, writable))
    return make_tensor((core, region, displaced(tensor.address, start, size_log2(code)), code, 0, 0))


_SLICE = Instruction(_slice, inline=True, counted=False)
define_slicing(_SLICE.for_compiled_code())


def _python_slice(tensor: Tensor, offset: Any) -> Tensor:
    if not isinstance(offset, slice) or offset.step is not None:
        raise TypeError(f"write tensor[{offset}:] for a view from that element, or tensor.get_value({offset}) for it")
    bounds = offset.start or 0, sys.maxsize if offset.stop is None else offset.stop
    return _SLICE.run(sys._getframe(1), tensor, bounds, {})


Tensor.__getitem__ = _python_slice  # type: ignore[method-assign]


@instruction(ascend_c="ReinterpretCast", inline=True, counted=False)
def reinterpret_cast(tensor: Tensor, dtype: DType) -> Tensor:
    """The same bytes as another dtype."""
    return retyped(tensor, dtype.code)


@attribute
def tensor_size(tensor: Tensor) -> int:
    """The elements from here to the end of the allocation or buffer."""
    return max(0, tensor.region.base + tensor.region.size - tensor.address) >> size_log2(tensor.code)


@inlined
def within_bounds(tensor: Tensor, count: int) -> int:
    """How many of that many elements lie in the allocation or buffer."""
    return max(0, min(count, tensor_size(tensor))) if tensor.address >= tensor.region.base else 0


@attribute
def tensor_itemsize(tensor: Tensor) -> int:
    return size_of(tensor.code)


@attribute
def tensor_dtype(tensor: Tensor) -> DType:
    return make_dtype((tensor.code,))


@attribute
def value_dtype(value: Value) -> DType:
    return make_dtype((value.code,))


@attribute
def dtype_itemsize(dtype: DType) -> int:
    return size_of(dtype.code)
