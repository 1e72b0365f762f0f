"""`torch.npu.graph`: what is captured takes no effect until it is replayed, on the very same tensors."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from ..runtime.session import current_session
from .routing import PlainDispatchMode


class NPUGraph:
    def __init__(self) -> None:
        self.steps: list[Callable[[], Any]] = []

    def replay(self) -> None:
        __tracebackhide__ = True
        with torch.no_grad(), torch._C.DisableTorchFunction():
            for step in self.steps:
                step()

    def reset(self) -> None:
        self.steps.clear()


def _compute_again(call: Callable[[], Any], results: Any) -> None:
    for result, fresh in zip(tree_leaves(results), tree_leaves(call()), strict=True):
        result.copy_(fresh)


class _Capture(PlainDispatchMode):
    def __init__(self, steps: list[Callable[[], Any]]) -> None:
        super().__init__()
        self._steps = steps

    def __torch_dispatch__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        call = functools.partial(func, *args, **kwargs or {})
        if func.is_view or torch.Tag.inplace_view in func.tags or "empty" in func.name():
            return call()
        if func._schema.is_mutable:
            self._steps.append(call)
            given = dict(zip((it.name for it in func._schema.arguments), args, strict=False)) | (kwargs or {})
            changed = [given[it.name] for it in func._schema.arguments if it.is_write][: len(func._schema.returns)]
            return tuple(changed) if len(changed) > 1 else next(iter(changed), None)
        results = call()
        if not all(isinstance(it, torch.Tensor) for it in tree_leaves(results)):
            raise RuntimeError(f"{func.name()} reads a tensor on the host, which a graph cannot capture")
        self._steps.append(functools.partial(_compute_again, call, results))
        return results


@contextlib.contextmanager
def graph(npu_graph: NPUGraph, *where: Any, **options: Any) -> Iterator[None]:
    session = current_session()
    session.captured = npu_graph.steps
    try:
        with _Capture(npu_graph.steps):
            yield
    finally:
        session.captured = None
