"""Putting the stand-ins into the process, and taking them out again."""

import contextlib
import functools
import importlib.machinery
import os
import sys
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any
from unittest import mock

import torch

from . import npu, routing, triton_package
from .tensors import NpuTensors, is_on_npu

TORCH_NPU_VERSION = f"{torch.__version__.partition('+')[0]}+ascendsim"
_FUNCTIONS = NpuTensors()


@functools.cache
def _torch_npu_modules() -> dict[str, ModuleType]:
    contents = npu.contents()
    modules = triton_package.package(
        {
            "torch_npu": {"__version__": TORCH_NPU_VERSION, "is_simulated": True},
            "torch_npu.npu": contents,
            "torch_npu.npu.utils": contents,
        }
    )
    return modules | {"torch.npu": modules["torch_npu.npu"]}


class _Replacement:
    """Stand-ins for some packages. Real ones of their names are hidden meanwhile, with all their submodules."""

    def __init__(self, modules: Mapping[str, ModuleType]) -> None:
        self.hidden, self._is_in_place = dict(modules), False
        self._prefixes = tuple(f"{name}." for name in modules if name.rpartition(".")[0] not in modules)

    def _exchange(self) -> None:
        taken = {name: sys.modules.pop(name) for name in list(sys.modules) if f"{name}.".startswith(self._prefixes)}
        sys.modules.update(self.hidden)
        self.hidden, self._is_in_place = taken, not self._is_in_place

    @contextlib.contextmanager
    def exchanged(self) -> Iterator[None]:
        self._exchange()
        try:
            yield
        finally:
            self._exchange()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        """torch imports its compiler late, and remembers which Triton that found. So it gets the real one."""
        if not (self._is_in_place and name.startswith(("torch._dynamo", "torch._inductor"))):
            return None
        spec: Any = importlib.machinery.PathFinder.find_spec(name, path)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_aside(module: ModuleType) -> None:
                with self.exchanged() if self._is_in_place else contextlib.nullcontext():
                    execute(module)

            spec.loader.exec_module = execute_aside
        return spec


def _refuse_real_kernel(kernel: Any, grid: Any) -> None:
    raise RuntimeError(
        "this kernel was defined with the real Triton; import its module under TritonMode, not before: "
        "put that import inside `with TritonMode():`"
    )


@contextlib.contextmanager
def _default_variable(name: str, value: str) -> Iterator[None]:
    was_set = name in os.environ
    os.environ.setdefault(name, value)
    try:
        yield
    finally:
        if not was_set:
            os.environ.pop(name, None)


def _as_for_the_cpu(function: Any) -> Any:
    """Wrap a function that takes the name of a device type, so that it gets "cpu" for "npu"."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        def renamed(value: Any) -> Any:
            return "cpu" if isinstance(value, str) and npu.is_npu(value) else value

        return function(*map(renamed, args), **{name: renamed(it) for name, it in kwargs.items()})

    return call


def _torch_attributes() -> Iterator[tuple[Any, str, Any]]:
    manual_seed, set_default, backward = (
        torch.manual_seed,
        torch.set_default_device,
        torch.autograd.function.BackwardCFunction.apply,
    )

    def seed_both(seed: int) -> Any:
        npu.default_generators[0].manual_seed(seed)
        return manual_seed(seed)

    def set_default_device(device: Any) -> None:
        npu.default_devices[-1] = device if npu.is_npu(device) else None
        set_default(None if npu.is_npu(device) else device)

    def apply(*arguments: Any) -> Any:
        with routing.under(_FUNCTIONS):
            return backward(*arguments)

    yield torch, "npu", _torch_npu_modules()["torch.npu"]
    yield torch.accelerator, "synchronize", _torch_npu_modules()["torch.npu"].synchronize
    yield torch, "Generator", npu.Generator
    yield torch, "manual_seed", seed_both
    yield torch, "set_default_device", set_default_device
    yield npu, "default_devices", [None]
    yield torch.Tensor, "is_npu", property(is_on_npu)
    yield torch.autograd.function.BackwardCFunction, "apply", apply
    for owner, name in ((torch.autocast, "__init__"), (torch.amp, "custom_fwd"), (torch.amp, "custom_bwd")):
        yield owner, name, _as_for_the_cpu(getattr(owner, name))
    for owner in (torch.Tensor, torch.nn.Module):
        yield owner, "npu", lambda self, device=None, non_blocking=False: self.to("npu")
    for name, method in routing.library_methods(_FUNCTIONS).items():
        yield torch.library.Library, name, method


@contextlib.contextmanager
def _npu_device() -> Iterator[None]:
    """`torch_npu`, `torch.npu` and `device="npu"`."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(_Replacement(_torch_npu_modules()).exchanged())
        for owner, name, value in list(_torch_attributes()):
            stack.enter_context(mock.patch.object(owner, name, value, create=True))
        stack.enter_context(_FUNCTIONS)
        yield


@contextlib.contextmanager
def _triton() -> Iterator[None]:
    replacement = _Replacement(triton_package.modules())
    with contextlib.ExitStack() as stack:
        stack.enter_context(replacement.exchanged())
        sys.meta_path.insert(0, replacement)
        stack.callback(sys.meta_path.remove, replacement)
        if real := replacement.hidden.get("triton.runtime.jit"):
            stack.enter_context(mock.patch.object(real.KernelInterface, "__getitem__", _refuse_real_kernel))
        # FlagGems would keep the choices of its autotuner on disk, and take them for a device's.
        stack.enter_context(_default_variable("FLAGGEMS_DB_URL", "sqlite://"))
        yield


STAND_INS = {"triton": _triton, "torch_npu": _npu_device}
