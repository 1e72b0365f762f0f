"""Views of tensors. They touch no memory."""

import operator
import sys
from typing import Any

from numba import types
from numba.core.typing import templates
from numba.extending import lower_builtin

from ..checks.legality import require, rule
from ..jit.handles import HandleType
from ..jit.memory import below, wrapping_add
from ..jit.routine import inlined
from ..state.dtypes import DType
from ..state.handles import Tensor, Value, make_dtype, make_tensor
from ..state.records import CHECKING, INPUT, UNCHECKED, Region, State
from .registry import Instruction, attribute, instruction

NO_END = rule("takes no end: write tensor[offset:], and give the count to the instruction")


@inlined
def tensor_at(core: State, region: Region, address: int, code: int) -> Tensor:
    count = 0
    if region.base <= address <= region.base + region.size:
        count = (region.base + region.size - address) >> (code & 3)
    is_input = region.role == INPUT
    readable = count if core.checking <= (CHECKING if is_input else UNCHECKED) else 0
    return make_tensor((core, region, address, code, readable, 0 if is_input else readable))


@inlined
def moved(tensor: Tensor, length: int) -> Tensor:
    """The tensor `length` bytes further on."""
    return tensor_at(tensor.core, tensor.region, wrapping_add(tensor.address, length), tensor.code)


def _slice(tensor: Tensor, start: int, stop: int) -> Tensor:
    require(tensor.core, stop == sys.maxsize, NO_END, 0, 0)
    address = wrapping_add(tensor.address, start << (tensor.code & 3))
    if below(start, tensor.readable):
        writable = tensor.writable - start if tensor.writable else 0
        return make_tensor((tensor.core, tensor.region, address, tensor.code, tensor.readable - start, writable))
    return make_tensor((tensor.core, tensor.region, address, tensor.code, 0, 0))


_SLICE = Instruction(_slice, inline=True, counted=False)


def _python_slice(tensor: Tensor, offset: Any) -> Tensor:
    if not isinstance(offset, slice) or offset.step is not None:
        raise TypeError(f"write tensor[{offset}:] for a view from that element, or tensor.get_value({offset}) for it")
    bounds = offset.start or 0, sys.maxsize if offset.stop is None else offset.stop
    return _SLICE.run(sys._getframe(1), tensor, bounds, {})


Tensor.__getitem__ = _python_slice  # type: ignore[method-assign]


@templates.infer_global(operator.getitem)
class _Slicing(templates.AbstractTemplate):
    def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        tensor, offset = arguments
        if isinstance(tensor, HandleType) and tensor.handle == "Tensor" and offset == types.slice2_type:
            return tensor(tensor, offset)
        return None


@lower_builtin(operator.getitem, HandleType, types.SliceType)
def _lower_slice(context: Any, builder: Any, signature: Any, arguments: Any, loc: Any = None) -> Any:
    tensor, offset = signature.args
    bounds = context.make_helper(builder, offset, arguments[1])
    typed = tensor(tensor, types.int64, types.int64)
    return _SLICE.lower(context, builder, typed, [arguments[0], bounds.start, bounds.stop], loc)


@instruction(inline=True, counted=False)
def reinterpret_cast(tensor: Tensor, dtype: DType) -> Tensor:
    """The same bytes as another dtype."""
    return tensor_at(tensor.core, tensor.region, tensor.address, dtype.code)


@attribute
def tensor_size(tensor: Tensor) -> int:
    """The elements from here to the end of the allocation or buffer."""
    return max(0, tensor.region.base + tensor.region.size - tensor.address) >> (tensor.code & 3)


@attribute
def tensor_itemsize(tensor: Tensor) -> int:
    return 1 << (tensor.code & 3)


@attribute
def tensor_dtype(tensor: Tensor) -> DType:
    return make_dtype((tensor.code,))


@attribute
def value_dtype(value: Value) -> DType:
    return make_dtype((value.code,))


@attribute
def dtype_itemsize(dtype: DType) -> int:
    return 1 << (dtype.code & 3)


@templates.infer_global(operator.eq)
@templates.infer_global(operator.ne)
class _Comparing(templates.AbstractTemplate):
    def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        if all(isinstance(it, HandleType) and it.handle == "DType" for it in arguments):
            return types.boolean(*arguments)
        return None


def _comparison(symbol: str) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.icmp_signed(symbol, *(builder.extract_value(dtype, 0) for dtype in arguments))

    return lower


lower_builtin(operator.eq, HandleType, HandleType)(_comparison("=="))
lower_builtin(operator.ne, HandleType, HandleType)(_comparison("!="))
