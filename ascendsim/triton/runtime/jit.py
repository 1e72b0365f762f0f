"""`triton.jit`: a function that is compiled for the constexprs and dtypes of each launch."""

import functools
import hashlib
import importlib
import inspect
import operator
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from ..compiler.expressions import as_value
from ..compiler.flow import map_leaves
from ..compiler.source import Source
from ..compiler.statements import inline
from ..ir import dtypes
from ..ir.building import builder
from ..language.tensor import constexpr, dtype_of_number, unwrap
from .session import current_session
from .specialisation import Runtime, Specialisation

_ANNOTATED_TYPES = {
    **dtypes.DTYPES,
    **{it.name.replace("uint", "u").replace("int", "i"): it for it in dtypes.DTYPES.values()},
}


class KernelInterface:
    """What is launched as `kernel[grid](...)`."""

    launches_with_grid = True
    run: Callable[..., Any]

    def __getitem__(self, grid: Any) -> Callable[..., Any]:
        return functools.partial(self.run, grid=grid, warmup=False)

    def warmup(self, *args: Any, grid: Any, **kwargs: Any) -> Any:
        return self.run(*args, grid=grid, warmup=True, **kwargs)

    def __class_getitem__(cls, item: Any) -> type:
        return cls


class KernelParam:
    def __init__(self, num: int, parameter: inspect.Parameter, do_not_specialize: bool) -> None:
        self.num, self.name, self.default = num, parameter.name, parameter.default
        self.has_default, self.do_not_specialize = parameter.default is not parameter.empty, do_not_specialize
        given = parameter.annotation
        self.annotation = "" if given is parameter.empty else getattr(given, "__name__", None) or str(given)
        self.is_constexpr = "constexpr" in self.annotation
        self.kind = _ANNOTATED_TYPES.get(self.annotation.rpartition(".")[2])

    def describe(self, value: Any, runtime: list[Any]) -> Any:
        """What the compiler knows of an argument. The values that it does not know are added to `runtime`."""
        if self.is_constexpr or isinstance(value, constexpr):
            value = as_value(value)
            return value.item() if isinstance(value, np.generic) else value
        if isinstance(value, tuple | list):
            return map_leaves(
                tuple(value) if isinstance(value, list) else value, lambda _, it: self.describe(it, runtime)
            )
        if hasattr(value, "data_ptr"):
            if getattr(value, "is_cpu", True) is not True:
                raise ValueError(
                    f"{self.name} is on the device {value.device}; the simulator takes tensors in host memory"
                )
            kind: dtypes.dtype = dtypes.pointer_to(value.dtype)
        elif isinstance(value, bool | np.bool_):
            kind = self.kind or dtypes.int1
        elif isinstance(value, Integral):
            if value == 1 and not (self.do_not_specialize or self.kind):
                return 1
            kind = self.kind or dtype_of_number(value)
            kind = dtypes.int64 if kind == dtypes.uint32 and not self.kind else kind
        elif isinstance(value, Real):
            kind = self.kind or dtypes.float32
        elif value is None or isinstance(value, JITFunction | dtypes.dtype | str):
            return value
        else:
            raise TypeError(f"{self.name} must be a tensor, a number, a tuple or None, not {type(value).__name__}")
        runtime.append(value)
        return Runtime(kind)


def _key(value: Any) -> Any:
    """Tells 1 from 1.0 and True, and 0.0 from -0.0."""
    if isinstance(value, tuple):
        return type(value), *map(_key, value)
    return (
        value.kind.name
        if isinstance(value, Runtime)
        else (repr(value) if isinstance(value, float | dict) else value, type(value))
    )


def as_grid(grid: Any, arguments: Mapping[str, Any]) -> tuple[int, ...]:
    grid = grid(dict(arguments)) if callable(grid) else grid
    try:
        extents = tuple(operator.index(unwrap(it)) for it in grid)
    except TypeError:
        raise TypeError(f"the grid must be a tuple of integers, or a function that returns one, not {grid!r}") from None
    if not 1 <= len(extents) <= 3 or min(extents) < 0:
        raise ValueError(f"the grid must have one to three extents, none of them negative, but it is {grid!r}")
    return (*extents, 1, 1)[:3]


class CompiledKernel:
    """What a launch returns. `compiled[grid](...)` launches it again."""

    n_regs = n_spills = 0

    def __init__(self, function: "JITFunction", code: Specialisation, constexprs: dict[str, Any], grid: Any) -> None:
        self._function, self._constexprs, self.code, self.grid = function, constexprs, code, grid
        self.name = code.name
        self.metadata = SimpleNamespace(name=code.name, shared=0)

    @property
    def asm(self) -> Any:
        raise NotImplementedError("the stages of Triton's compiler, which `asm` holds, are not modelled")

    def _init_handles(self) -> None:
        """There is nothing to load onto a device."""

    def __getitem__(self, grid: Any) -> Callable[..., Any]:
        def launch(*args: Any, stream: Any = None) -> Any:
            """Triton wants the constexprs among the arguments since 3.3, and did not before."""
            names = self._function.arg_names
            names = names if len(args) == len(names) else [it for it in names if it not in self._constexprs]
            return self._function.run(**dict(zip(names, args, strict=True)) | self._constexprs, grid=grid)

        return launch


class JITFunction(KernelInterface):
    def __init__(
        self, fn: Callable[..., Any], do_not_specialize: Iterable[int | str] | None = None, **options: Any
    ) -> None:
        if not inspect.isfunction(fn):
            raise TypeError(f"triton.jit takes a function, not {fn!r}")
        functools.update_wrapper(self, fn, updated=())
        self.fn, self.source, self.__globals__ = fn, Source(fn), fn.__globals__
        self.signature, self.do_not_specialize = self.source.signature, list(do_not_specialize or ())
        self.params = [
            KernelParam(at, it, at in self.do_not_specialize or it.name in self.do_not_specialize)
            for at, it in enumerate(self.signature.parameters.values())
        ]
        self.arg_names = [it.name for it in self.params]
        self.constexprs = [it.num for it in self.params if it.is_constexpr]
        self.pre_run_hooks: list[Callable[..., None]] = []
        self._specialisations: dict[Any, Specialisation] = {}

    @property
    def src(self) -> str:
        return self.source.without_decorators

    @functools.cached_property
    def cache_key(self) -> str:
        return hashlib.sha256(f"{self.source.location}{self.src}".encode()).hexdigest()

    def add_pre_run_hook(self, hook: Callable[..., None]) -> None:
        self.pre_run_hooks.append(hook)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            builder()
        except RuntimeError:
            raise RuntimeError(
                f"{self.fn.__name__} is under @triton.jit, so launch it as {self.fn.__name__}[grid](...)"
            ) from None
        return inline(self.source, args, kwargs)

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """Other keywords, such as `num_warps` and `multibuffer`, are options of the vendor's compiler."""
        given, name = dict(zip(self.arg_names, args, strict=False)), self.fn.__name__
        if len(args) > len(given):
            raise TypeError(f"{name} takes {len(given)} arguments, but was launched with {len(args)}")
        if repeated := given.keys() & kwargs:
            raise TypeError(f"{name} was launched with two values for {repeated.pop()}")
        for parameter in self.params[len(args) :]:
            if parameter.name not in kwargs and not parameter.has_default:
                raise TypeError(f"{name} was launched without its argument {parameter.name}")
            given[parameter.name] = kwargs.get(parameter.name, parameter.default)
        return given

    def run(self, /, *args: Any, grid: Any, warmup: bool = False, **kwargs: Any) -> CompiledKernel:
        from .launching import Launch  # which imports numba

        __tracebackhide__ = True
        session, arguments, values = current_session(), self._bind(args, kwargs), list[Any]()
        for hook in self.pre_run_hooks:
            hook(*args, **kwargs)
        extents = grid and as_grid(grid, arguments) if warmup else as_grid(grid, arguments)
        with torch._C.DisableTorchFunction():
            known = {it.name: it.describe(arguments[it.name], values) for it in self.params}
            key = tuple(map(_key, known.values()))
            code = self._specialisations.get(key)
            if code is None or not code.is_current():
                code = self._specialisations[key] = Specialisation(self.source, known)
            if session.captured is not None and not warmup:
                session.captured.append(lambda: Launch(current_session(), code, extents, values).run())
            elif not warmup:
                Launch(session, code, extents, values).run()
        return CompiledKernel(
            self, code, {self.arg_names[at]: known[self.arg_names[at]] for at in self.constexprs}, extents
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _jit_again, (self.fn, self.do_not_specialize)

    def __repr__(self) -> str:
        return f"JITFunction({self.fn.__module__}:{self.fn.__qualname__})"


def _jit_again(fn: Callable[..., Any], do_not_specialize: list[int | str]) -> Any:
    """With whichever Triton the process that unpickles it has."""
    return importlib.import_module("triton").jit(fn, do_not_specialize=do_not_specialize)


def jit(fn: Callable[..., Any] | None = None, **options: Any) -> Any:
    return JITFunction(fn, **options) if fn else functools.partial(JITFunction, **options)


class TensorWrapper:
    """A tensor whose bytes a kernel takes as another dtype."""

    def __init__(self, base: Any, dtype: Any) -> None:
        self.base, self.dtype = getattr(base, "base", base), dtype

    def __getattr__(self, name: str) -> Any:
        return getattr(self.base, name)
