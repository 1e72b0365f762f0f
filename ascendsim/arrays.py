"""NumPy arrays, torch tensors and nested lists, as the NumPy arrays that the rest of the package works on.

Nothing here imports torch unless the caller already has, and only a list's elements are read.
"""

import math
import mmap
import operator
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import ml_dtypes  # noqa: F401  (gives NumPy the names of bfloat16 and the float8 types)
import numpy as np
from numpy.typing import DTypeLike

MAX_PLACEHOLDER_BYTES = 2**44  # of address space
MAP_NORESERVE = 0x4000  # which `mmap` lacks before Python 3.13
_EXACT_INTEGERS = 2**53  # in a float64


def is_tensor(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_ml_dtype(dtype: np.dtype) -> bool:
    """Whether it is bfloat16 or narrower. NumPy's own have an `isbuiltin` of 1, or of 0 once they are unpickled."""
    return dtype.isbuiltin == 2


def has_four_bits(dtype: np.dtype) -> bool:
    """NumPy gives each such element a byte of its own."""
    return dtype.type.__name__.startswith(("int4", "uint4", "float4_"))  # `dtype.name` is far slower


def pack_pairs(array: np.ndarray) -> np.ndarray:
    """Elements of 4 bits in C order, two to a byte with the first one low."""
    nibbles = np.pad(as_bits(array).ravel() & 0xF, (0, array.size % 2))
    return nibbles[::2] | nibbles[1::2] << 4


def unpack_pairs(packed: np.ndarray, shape: Sequence[int], dtype: DTypeLike) -> np.ndarray:
    nibbles = np.stack([packed & 0xF, packed >> 4], axis=-1)
    return nibbles.ravel()[: math.prod(shape)].reshape(shape).view(dtype)


def tensors_among(values: Iterable[Any]) -> list[Any]:
    """The torch tensors among an operator's arguments, which may hold them in a mapping."""
    flat = (item for value in values for item in (value.values() if isinstance(value, Mapping) else (value,)))
    return [item for item in flat if is_tensor(item)]


def placeholder(shape: int | Sequence[int], dtype: DTypeLike) -> np.ndarray:
    """A read-only array of zeros in C order that takes no memory, for `plan`."""
    extents = tuple(as_integer("shape", it) for it in (shape if isinstance(shape, Iterable) else (shape,)))
    if (size := math.prod(extents) * np.dtype(dtype).itemsize) > MAX_PLACEHOLDER_BYTES:
        raise ValueError(f"{np.dtype(dtype)} {extents} takes {size} bytes, and the limit is 2**44")
    # Untouched pages, since a tiling would take zero strides for a broadcast.
    return np.ndarray(extents, dtype, mmap.mmap(-1, max(size, 1), mmap.MAP_PRIVATE, mmap.PROT_READ))


def _from_torch(name: str, tensor: Any) -> np.ndarray:
    import torch

    if tensor.layout != torch.strided or tensor.is_nested or tensor.is_quantized:
        raise TypeError(f"{name} must be a dense tensor, not a sparse, nested or quantized one")
    if str(tensor.dtype) == "torch.float4_e2m1fn_x2":
        pairs = _from_torch(name, torch.atleast_1d(tensor).view(torch.uint8))
        return unpack_pairs(pairs, (*pairs.shape[:-1], 2 * pairs.shape[-1]), "float4_e2m1fn")
    try:
        dtype = np.dtype(str(tensor.dtype).removeprefix("torch."))
    except TypeError:
        raise TypeError(f"{name} has dtype {tensor.dtype}, which no operator takes") from None
    if tensor.is_meta:
        span = 1 + sum(
            max(extent - 1, 0) * stride for extent, stride in zip(tensor.shape, tensor.stride(), strict=True)
        )
        strides = [stride * dtype.itemsize for stride in tensor.stride()]
        return np.ndarray(tensor.shape, dtype, placeholder(span * dtype.itemsize, np.uint8), strides=strides)
    tensor = tensor.detach().cpu().resolve_conj().resolve_neg()
    if not is_ml_dtype(dtype):
        return tensor.numpy()
    return tensor.view(torch.uint8 if dtype.itemsize == 1 else torch.int16).numpy().view(dtype)


def as_array(name: str, value: Any, dtype: DTypeLike | None = None) -> np.ndarray:
    """`value` as an array, sharing its memory where it can. `dtype` is for lists and numbers, which have none."""
    if is_tensor(value):
        return _from_torch(name, value)
    try:
        array = np.asarray(value)
    except (ValueError, RuntimeError) as error:
        raise ValueError(f"{name} is not a rectangular array of numbers: {error}") from None
    if isinstance(value, list | tuple | int) and _may_have_lost_integers(array):
        array = _with_whole_integers(name, value, array, None if dtype is None else np.dtype(dtype))
    if array.dtype.kind in "OSUMm" or (array.dtype.kind == "V" and not is_ml_dtype(array.dtype)):
        held = f"dtype {array.dtype}" if isinstance(value, np.ndarray) else f"{value!r:.60}"
        raise TypeError(f"{name} must be an array, a tensor or a nested list of numbers, not {held}")
    if dtype is not None and not hasattr(value, "dtype"):
        return _list_as(name, array, np.dtype(dtype))
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _may_have_lost_integers(array: np.ndarray) -> bool:
    """NumPy makes floats or objects of a list whose integers do not all fit one type."""
    return array.dtype == object or (array.dtype == np.float64 and bool((abs(array) >= _EXACT_INTEGERS).any()))


def _with_whole_integers(name: str, value: Any, array: np.ndarray, dtype: np.dtype | None) -> np.ndarray:
    items = np.array(value, object)
    if not all(isinstance(it, int | float) for it in items.flat):
        return array
    if dtype is None:
        dtype = np.dtype(np.uint64 if all(isinstance(it, int) for it in items.flat) else np.float64)
    try:
        converted = items.astype(dtype if dtype.kind in "iu" else np.float64)
    except (OverflowError, ValueError):
        raise TypeError(f"{name} must hold {dtype} values, but it holds {max(items.flat, key=abs)!s:.40}") from None
    return array if dtype.kind in "iu" and (converted != items).any() else converted


def _list_as(name: str, array: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if array.dtype.kind == "c":
        return array
    with np.errstate(all="ignore"):
        converted = array.astype(dtype)
        if dtype.kind in "iub":
            lost = converted != array
        else:  # rounding is what was asked for, and overflow is not
            lost = (np.isinf(converted) != np.isinf(array)) | (np.isnan(converted) != np.isnan(array))
    if lost.any():
        raise TypeError(f"{name} must hold {dtype} values, but it holds {array[lost].flat[0]}")
    return converted


def as_data(name: str, value: Any) -> np.ndarray:
    """As `as_array`, but a list holds float32 or int32, as the chip has little use for anything wider."""
    array = as_array(name, value)
    if hasattr(value, "dtype") or array.dtype.kind not in "fi":
        return array
    return _list_as(name, array, np.dtype(np.float32 if array.dtype.kind == "f" else np.int32))


def as_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_ | int):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def as_integer(name: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None


def as_bits(array: np.ndarray) -> np.ndarray:
    """The same elements as unsigned integers."""
    return array.view(f"u{array.itemsize}")


def require_dtype(name: str, array: np.ndarray, allowed: Sequence[np.dtype]) -> None:
    if array.dtype not in allowed:
        raise TypeError(f"{name} has dtype {array.dtype}; it must be one of {', '.join(map(str, allowed))}")


def dtypes(names: str) -> tuple[np.dtype, ...]:
    return tuple(map(np.dtype, names.split()))


def to_torch(array: np.ndarray) -> Any:
    import torch

    if not is_ml_dtype(array.dtype):
        return torch.from_numpy(array)
    if array.dtype.name == "float4_e2m1fn" and array.ndim and array.shape[-1] % 2 == 0:
        pairs = pack_pairs(array).reshape(*array.shape[:-1], array.shape[-1] // 2)
        return torch.from_numpy(pairs).view(torch.float4_e2m1fn_x2)
    return torch.from_numpy(as_bits(array)).view(getattr(torch, array.dtype.name, torch.uint8))


def like_inputs(outputs: Iterable[np.ndarray], inputs: Iterable[Any]) -> tuple[Any, ...]:
    """The outputs as torch tensors if any input is one."""
    tensors = tensors_among(inputs)
    return tuple(map(to_torch, outputs)) if tensors else tuple(outputs)


def require_values(inputs: Iterable[Any]) -> None:
    if any(tensor.is_meta for tensor in tensors_among(inputs)):
        raise ValueError("a tensor on the meta device has no values to compute with; only `plan` takes one")


def unpacked(outputs: tuple[Any, ...]) -> Any:
    """What an operator's function returns: its one output, or the tuple of several."""
    return outputs[0] if len(outputs) == 1 else outputs
