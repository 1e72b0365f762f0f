"""`triton.autotune` and `triton.heuristics`. Nothing is timed: the first configuration that fits the chip wins."""

import contextlib
import inspect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ..compiler.errors import CompilationError
from . import storages
from .jit import KernelInterface
from .session import current_session


class Config:
    def __init__(
        self,
        kwargs: Mapping[str, Any],
        num_warps: int = 4,
        num_stages: int = 3,
        num_ctas: int = 1,
        maxnreg: int | None = None,
        pre_hook: Callable[..., None] | None = None,
        ir_override: str | None = None,
        **options: Any,
    ) -> None:
        self.kwargs, self.pre_hook, self.ir_override, self._options = kwargs, pre_hook, ir_override, options
        self.num_warps, self.num_stages, self.num_ctas, self.maxnreg = num_warps, num_stages, num_ctas, maxnreg

    def all_kwargs(self) -> dict[str, Any]:
        general = {name: getattr(self, name) for name in ("num_warps", "num_ctas", "num_stages", "maxnreg")}
        return {**self.kwargs, **{name: it for name, it in general.items() if it is not None}, **self._options}

    def __str__(self) -> str:
        return ", ".join(f"{name}: {value}" for name, value in self.all_kwargs().items())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Config) and (self.all_kwargs(), self.pre_hook) == (other.all_kwargs(), other.pre_hook)

    def __hash__(self) -> int:
        return hash(frozenset(self.all_kwargs()))


@contextlib.contextmanager
def _restoring(arguments: Sequence[Any]) -> Iterator[None]:
    held = [it.untyped_storage() for it in arguments if hasattr(it, "untyped_storage")]
    bitmaps = map(storages.bitmap_of, held)
    saved = [
        (storages.as_bytes(it).copy(), None if bits is None else bits.copy())
        for it, bits in zip(held, bitmaps, strict=True)
    ]
    try:
        yield
    finally:
        for storage, (data, bitmap) in zip(held, saved, strict=True):
            storages.as_bytes(storage)[:] = data
            storages.set_bitmap(storage, bitmap)


class Autotuner(KernelInterface):
    """FlagGems derives its own from this, so the names are Triton's."""

    def __init__(
        self,
        fn: Any,
        arg_names: Sequence[str],
        configs: Sequence[Config],
        key: Sequence[str],
        reset_to_zero: Sequence[str] | None = None,
        restore_value: Sequence[str] | None = None,
        pre_hook: Callable[..., None] | None = None,
        post_hook: Callable[..., None] | None = None,
        prune_configs_by: Mapping[str, Any] | None = None,
        *timing: Any,
        **options: Any,
    ) -> None:
        self.fn = self.base_fn = fn
        while not inspect.isfunction(self.base_fn):
            self.base_fn = self.base_fn.fn
        self.arg_names, self.configs, self.keys = arg_names, configs or [Config({})], key
        self.reset_to_zero, self.restore_value = reset_to_zero or (), restore_value or ()
        self.pre_hook, self._pruning = pre_hook or self._reset, prune_configs_by or {}
        self.post_hook, self.do_bench = post_hook, options.get("do_bench")
        self.cache: dict[Any, Config] = {}
        self.nargs: dict[str, Any] = {}

    def _reset(self, arguments: Mapping[str, Any], reset_only: bool = False) -> None:
        for name in self.reset_to_zero:
            arguments[name].zero_()

    def prune_configs(self, kwargs: Mapping[str, Any]) -> Sequence[Config]:
        prune = self._pruning.get("early_config_prune")
        return prune(self.configs, self.nargs, **kwargs) if prune else self.configs

    def _fits(self, args: Sequence[Any], kwargs: Mapping[str, Any], config: Config) -> bool:
        from .launching import is_too_large

        try:
            compiled = self.fn.run(*args, **{**kwargs, **config.all_kwargs(), "warmup": True})
        except CompilationError:
            return False
        overflows = any(not is_note for _, is_note in compiled.code.limits(current_session().chip))
        return not (overflows or is_too_large(compiled.grid or ()))

    def _launch(self, args: Sequence[Any], kwargs: Mapping[str, Any], config: Config) -> Any:
        __tracebackhide__ = True
        session = current_session()
        if config.pre_hook:
            config.pre_hook({**self.nargs, **kwargs, **config.all_kwargs()})
        session.configuration = ", ".join(f"{name}={value}" for name, value in config.kwargs.items())
        try:
            return self.fn.run(*args, **kwargs, **config.all_kwargs())
        finally:
            session.configuration = None

    def _try(self, args: Sequence[Any], kwargs: Mapping[str, Any], config: Config) -> None:
        """Launch it for its findings alone."""
        with _restoring([*args, *kwargs.values()]):
            self.pre_hook({**self.nargs, **kwargs, **config.all_kwargs()})
            self._launch(args, kwargs, config)

    def _bench(self, *args: Any, config: Config, **kwargs: Any) -> list[float]:
        """In place of three quantiles of its time."""
        fits = self._fits(args, kwargs, config)
        if fits and current_session().all_configs:
            self._try(args, kwargs, config)
        return [1.0 if fits else math.inf] * 3

    def run(self, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        session = current_session()
        self.nargs = dict(zip(self.arg_names, args, strict=False))
        given = {**self.nargs, **kwargs}
        key = (
            *(str(given.get(name)) for name in self.keys),
            *(it.dtype for it in given.values() if hasattr(it, "dtype")),
        )
        configs = self.prune_configs(kwargs) if len(self.configs) > 1 else self.configs
        fitting = (it for it in configs if len(configs) == 1 or self._fits(args, kwargs, it))
        self.best_config = next(fitting, configs[0])  # if none fits, its launch says why
        for config in fitting if session.all_configs and not kwargs.get("warmup") else ():
            self._try(args, kwargs, config)
        if len(self.configs) > 1 and key not in self.cache:
            self.pre_hook({**given, **self.best_config.all_kwargs()}, reset_only=True)
        self.cache[key] = self.best_config
        try:
            return self._launch(args, kwargs, self.best_config)
        finally:
            self.nargs = {}


class Heuristics(KernelInterface):
    def __init__(self, fn: Any, arg_names: Sequence[str], values: Mapping[str, Callable[..., Any]]) -> None:
        self.fn, self.arg_names, self.values = fn, arg_names, values

    def run(self, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        for name, choose in self.values.items():
            kwargs[name] = choose({**dict(zip(self.arg_names, args, strict=False)), **kwargs})
        return self.fn.run(*args, **kwargs)


def autotune(
    configs: Sequence[Config], key: Sequence[str], prune_configs_by: Any = None, **options: Any
) -> Callable[..., Any]:
    return lambda fn: Autotuner(fn, fn.arg_names, configs, key, prune_configs_by=prune_configs_by, **options)


def heuristics(values: Mapping[str, Callable[..., Any]]) -> Callable[..., Any]:
    return lambda fn: Heuristics(fn, fn.arg_names, values)
