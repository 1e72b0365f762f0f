"""Lending a call's tensors to the simulator, and handing results back as the call's schema promises."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..arrays import as_array
from .translation import require, unbroadcast


def tensors_in(values: Sequence[Any]) -> Iterator[Tensor]:
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, list | tuple):
            yield from tensors_in(value)


def is_plain(tensor: Tensor) -> bool:
    return tensor.is_cpu and tensor.layout == torch.strided and not (tensor.is_nested or tensor.is_quantized)


def alias(value: Any) -> Any:
    """Tensors as aliases, because `Tensor.numpy` would leave the caller's own storage unable to be resized."""
    if isinstance(value, Tensor):
        return torch.from_dlpack(value.detach().resolve_conj().resolve_neg())
    return value


def borrowed(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: borrowed(it) for name, it in value.items()}
    return as_array("a tensor", alias(value)) if isinstance(value, Tensor) else value


def require_writable(target: Tensor, others: Sequence[Any]) -> None:
    require(unbroadcast(target).numel() == target.numel(), "the destination is a broadcast view")
    shared = any(np.may_share_memory(borrowed(target), borrowed(other)) for other in tensors_in(others))
    require(not shared, "the destination shares memory with an input")


class Call:
    """One call from the dispatcher. `options` are its keywords without `out`, and `written` the tensors it changes."""

    def __init__(self, function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        self.function, self.args, self.kwargs = function, args, kwargs
        parameters = function._schema.arguments
        given = dict(zip((it.name for it in parameters), args, strict=False)) | dict(kwargs)
        outs = {it.name for it in parameters if it.is_out}
        self.options = {name: value for name, value in kwargs.items() if name not in outs}
        self.outs = list(tensors_in([kwargs[name] for name in outs & kwargs.keys()]))
        self.written = list(tensors_in([given.get(it.name) for it in parameters if _is_written(it)]))

    def in_torch(self) -> Any:
        return self.function(*self.args, **self.kwargs)

    def deliver(self, results: Any, stacklevel: int) -> Any:
        """The first results go into the tensors that the call writes. The rest go into memory that torch can resize."""
        results = list(results) if isinstance(results, tuple | list) else [results]
        returns = self.function._schema.returns
        fresh = sum(not _is_written(it) for it in returns)
        if len(results) != len(self.written) + fresh:
            raise ValueError(
                f"{self.function} needs {len(self.written) + fresh} results, for the {len(self.written)} tensors that "
                f"it writes and the {fresh} that it returns, but its operator gave {len(results)}"
            )
        pairs = list(zip(self.written, results, strict=False))
        for target, result in pairs:
            if target.dtype != result.dtype or not (target.shape == result.shape or self._is_out(target)):
                raise ValueError(
                    f"{self.function} writes a tensor of {target.dtype} {tuple(target.shape)}, "
                    f"but its operator gave {result.dtype} {tuple(result.shape)}"
                )
        for target, result in pairs:
            if target.shape != result.shape:
                if target.numel():
                    message = f"out has shape {tuple(target.shape)}, and is resized to {tuple(result.shape)}"
                    warnings.warn(message, stacklevel=stacklevel + 1)
                target.resize_(result.shape)
            target.copy_(result)
        written, others = iter(self.written), map(_owned, results[len(pairs) :])
        returned = tuple(next(written if _is_written(it) else others) for it in returns)
        return returned[0] if len(returned) == 1 else returned or None

    def _is_out(self, tensor: Tensor) -> bool:
        return any(tensor is it for it in self.outs)


def _is_written(parameter: Any) -> bool:
    return parameter.alias_info is not None and parameter.alias_info.is_write


def _owned(result: Any) -> Any:
    return result.clone(memory_format=torch.contiguous_format) if isinstance(result, Tensor) else result
