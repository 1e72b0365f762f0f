"""Operators that a library registers for the npu, as FlagGems' `enable` and `use_gems` do.

torch would call them for tensors of its device PrivateUse1. Ours are in host memory, so they are called from here.
"""

import contextlib
import functools
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

_NPU_KEYS = ("PrivateUse1", "NPU")
_library_impl, _library_destroy = torch.library.Library.impl, torch.library.Library._destroy
_REGISTERED: weakref.WeakKeyDictionary[Any, dict[str, Callable[..., Any]]] = weakref.WeakKeyDictionary()
_IS_INSIDE = ContextVar("is_inside_operator", default=False)


def is_inside_operator() -> bool:
    return _IS_INSIDE.get()


@contextlib.contextmanager
def under(functions: Any) -> Iterator[None]:
    """torch turns a mode off while it handles a call. This turns it on for the user's code that the call runs."""
    if functions in torch.overrides._get_current_function_mode_stack():
        yield
    else:
        with torch._C._EnableTorchFunction(), functions:
            yield


def _call_operator(functions: Any, operator: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """The torch calls that an operator makes itself are not routed again."""
    token = _IS_INSIDE.set(True)
    try:
        with under(functions):
            return operator(*args, **kwargs)
    finally:
        _IS_INSIDE.reset(token)


def library_methods(functions: Any) -> dict[str, Callable[..., Any]]:
    """The methods that replace those of `torch.library.Library` under the mode."""

    def impl(library: Any, op_name: Any, fn: Callable[..., Any], dispatch_key: str = "", **options: Any) -> Any:
        if (dispatch_key or library.dispatch_key) not in _NPU_KEYS:
            return _library_impl(library, op_name, fn, dispatch_key, **options)
        if library.ns != "aten":
            return _library_impl(library, op_name, functools.partial(_call_operator, functions, fn), "CPU", **options)
        name = op_name if isinstance(op_name, str) else op_name.name()
        _REGISTERED.setdefault(library, {})["aten::" + name.removeprefix("aten::")] = fn
        return None

    def destroy(library: Any) -> None:
        _REGISTERED.pop(library, None)
        _library_destroy(library)

    return {"impl": impl, "_destroy": destroy}


class PlainDispatchMode(TorchDispatchMode):
    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or torch would import dynamo, which takes seconds


class _Router(PlainDispatchMode):
    def __init__(self, functions: Any) -> None:
        super().__init__()
        self._functions = functions

    def __torch_dispatch__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        for operators in reversed(list(_REGISTERED.values())):
            if operator := operators.get(func.name()):
                return _call_operator(self._functions, operator, *args, **kwargs or {})
        if func.has_kernel_for_dispatch_key(torch.DispatchKey.CompositeImplicitAutograd):
            with self:
                return func._op_dk(torch.DispatchKey.CompositeImplicitAutograd, *args, **kwargs or {})
        return func(*args, **kwargs or {})


@contextlib.contextmanager
def _routing(functions: Any, args: Sequence[Any]) -> Iterator[None]:
    # Autograd takes composite operators apart before a mode sees them, so it is passed by where it has no work.
    needs_gradient = torch.is_grad_enabled() and any(
        getattr(it, "requires_grad", False) for it in torch.utils._pytree.tree_leaves(args)
    )
    with contextlib.nullcontext() if needs_gradient else torch._C._AutoDispatchBelowAutograd(), _Router(functions):
        yield


def routed(functions: Any, args: Sequence[Any], is_for_npu: bool) -> contextlib.AbstractContextManager[None]:
    return (
        _routing(functions, args)
        if _REGISTERED and is_for_npu and not is_inside_operator()
        else contextlib.nullcontext()
    )
