"""Tensors "on the npu": they stay in host memory, and their storage carries a mark that results inherit."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._device import _device_constructors

from ..runtime import storages
from . import npu, routing
from .npu import NpuDevice, is_npu

Tensor = torch.Tensor
_UNINITIALISED = {
    *(torch.empty, torch.empty_like, torch.empty_strided, torch.empty_permuted),
    *(Tensor.new_empty, Tensor.new_empty_strided),
}
_COPIES = {Tensor.to, Tensor.contiguous, Tensor.clone, torch.clone}
_OVERWRITES = ("copy_", "fill_", "zero_", "random_", "uniform_", "normal_")
_SCATTERS = ("index_put", "index_copy", "index_fill", "scatter_", "masked_", "put_")
_PROPERTIES: dict[Any, Any] = {Tensor.device.__get__: NpuDevice(), Tensor.is_cpu.__get__: False, Tensor.get_device: 0}


def _storages(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, Tensor):
            with contextlib.suppress(RuntimeError, NotImplementedError):  # a sparse or a batched tensor has none
                yield value.untyped_storage()
        elif isinstance(value, tuple | list) and value and not isinstance(value[0], int | float):
            yield from _storages(value)


def is_on_npu(tensor: Any) -> bool:
    """A routed operator takes every tensor that it is given for the device's."""
    with torch._C.DisableTorchFunction():
        device = next(map(storages.device_of, _storages([tensor])), "cpu")
    return device == "npu" or (device is None and routing.is_inside_operator())


def _device_asked_for(function: Any, args: list[Any], kwargs: dict[str, Any]) -> str | None:
    """Where the call wants its result. The arguments are changed to ask for the host's memory."""
    if function is Tensor.to and len(args) > 1 and not isinstance(args[1], torch.dtype):
        if isinstance(args[1], Tensor):
            return "npu" if is_on_npu(args[1]) else "cpu"
        holder, key = args, 1
    else:
        holder, key = kwargs, "device"  # type: ignore[assignment]
        if kwargs.get("device") is None:
            if npu.default_devices[-1] is None or function not in _device_constructors():
                return None
            kwargs["device"] = npu.default_devices[-1]
    if is_npu(holder[key]):
        holder[key] = "cpu"
        return "npu"
    return "cpu" if str(holder[key]) == "cpu" else None


def _note_host_writes(function: Any, args: list[Any], kwargs: dict[str, Any]) -> None:
    """`storages.refresh` finds most by their bytes. But a narrow element may be given the very pattern of garbage."""
    name, written = getattr(function, "__name__", ""), kwargs.get("out")
    if name == "__setitem__" or name in _OVERWRITES or name.startswith(_SCATTERS):
        written = (args[0] if args else kwargs.get("tensor")) if name.endswith("_") else written
    if isinstance(written, Tensor) and any(storages.bitmap_of(it) is not None for it in _storages([written])):
        if name == "__setitem__" and (part := written[args[1]]).untyped_storage() is written.untyped_storage():
            storages.define(part)
        elif name in _OVERWRITES or written is kwargs.get("out") or written.element_size() < storages.TELLING_BYTES:
            storages.define(written)


class NpuTensors(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        args, kwargs = list(args), dict(kwargs or {})
        if kwargs.get("pin_memory"):  # all memory is as near to this device
            kwargs["pin_memory"] = False
        if func in _PROPERTIES and is_on_npu(args[0]):
            return _PROPERTIES[func]
        if func in _SPECIAL and (answer := _SPECIAL[func](*args, **kwargs)) is not None:
            return answer
        if func is Tensor.copy_ and len(pair := list(_storages(args[:2]))) == 2 and pair[0] is pair[1]:
            args[1] = args[1].clone()  # code for the device shifts rows so, which the host's copy would smear
        if func is Tensor.cpu:
            func, args = Tensor.to, [args[0], "cpu"]
        asked, given = _device_asked_for(func, args, kwargs), list(_storages([*args, *kwargs.values()]))
        devices = set(map(storages.device_of, given))
        device = "npu" if asked == "npu" or "npu" in devices else "cpu" if "cpu" in devices else None
        device = device and (asked or device)  # a tensor that was never on the npu keeps no mark
        with routing.routed(self, args, device == "npu" or (device is None and bool(given))):
            result = func(*args, **kwargs)
        _note_host_writes(func, args, kwargs)
        if asked and isinstance(result, Tensor) and any(it in given for it in _storages([result])):
            result = result if is_on_npu(result) == (asked == "npu") else result.clone()
        for storage in (it for it in _storages([result]) if it not in given):
            if device and storages.device_of(storage) is None:
                storages.place(storage, device)
            if func in _UNINITIALISED and result.is_cpu:
                storages.undefine(storage)
            elif (
                func in _COPIES
                and given
                and given[0].nbytes() == storage.nbytes()
                and args[0].stride() == result.stride()
            ):
                storages.set_bitmap(storage, storages.bitmap_of(given[0]) if args[0].dtype == result.dtype else None)
        return result


def _make_device(type: Any = None, index: int | None = None, device: Any = None) -> Any:
    name = device if type is None else type
    if not is_npu(name):
        return None
    return NpuDevice(f"npu:{name}" if isinstance(name, int) else str(name) if index is None else f"npu:{index}")


def _parse_to(*args: Any, **kwargs: Any) -> Any:
    """Stands in for the function with which `Module.to` parses its arguments."""
    if not is_npu(kwargs.get("device", args[0] if args else None)):
        return None
    kwargs.pop("device", None)
    return NpuDevice(), *torch._C._nn._parse_to("cpu", *(it for it in args if not is_npu(it)), **kwargs)[1:]


def _expose(tensor: Any) -> None:
    storages.exposed.update({id(it): it for it in _storages([tensor])})


_SPECIAL: dict[Any, Callable[..., Any]] = {
    torch.device: _make_device,
    torch._C._nn._parse_to: _parse_to,
    Tensor.data_ptr: _expose,
    Tensor.pin_memory: lambda tensor, device=None: tensor.clone(),
    Tensor.record_stream: lambda tensor, stream: tensor,
}
