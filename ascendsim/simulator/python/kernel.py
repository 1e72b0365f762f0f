"""Kernels: Python functions that run compiled where numba can compile them, and as they are where it cannot."""

import functools
import inspect
import threading
import warnings
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import errors
from numba.extending import register_jitable

from ...chips import ARCHITECTURES
from ..jit.cache import compile_function, is_ours
from ..state.handles import Core, Tensor
from .passes import PINS, KernelCompiler, Pins, pins_of

_WORTH_PINNING = 1 << 19  # elements in the largest tensor
_NOT_COMPILABLE = (
    errors.NumbaError,
    errors.UnsupportedBytecodeError,
    AssertionError,  # some of numba's passes assert what they do not support
    NotImplementedError,
    TypeError,
    ValueError,
)

_OPTIONS: dict[str, Any] = {"pipeline_class": KernelCompiler, "boundscheck": True}


def helper(function: Callable[..., Any]) -> Any:
    """Let compiled kernels call a function. It stays an ordinary function for plain Python."""
    return register_jitable(forceinline=True, no_cfunc_wrapper=True, no_cpython_wrapper=True, **_OPTIONS)(function)


class Kernel:
    """A function of a `Core` and its arguments, with how it is built. Make one with `@kernel`."""

    def __init__(
        self,
        function: Callable[..., None],
        architecture: int | None,
        auto_sync: bool,
        flushes_cache: bool,
        pipes: bool,
        compiled: bool | None,
        per_dtype: bool,
    ) -> None:
        if architecture not in (None, *ARCHITECTURES):
            raise ValueError(f"architecture must be ASCEND_910B, ASCEND_950 or None, not {architecture!r}")
        self.__doc__ = function.__doc__
        self.function = function
        self.name: str = function.__name__
        self.architecture = architecture
        self.auto_sync = auto_sync
        self.flushes_cache = flushes_cache
        self.pipes = pipes
        self.per_dtype = per_dtype
        self.why_not_compiled: str | None = "it is declared with compiled=False" if compiled is False else None
        self._compiled = True if is_ours(function) and compiled is None else compiled
        self._entries: dict[tuple[Any, ...], Callable[..., None]] = {}
        self._lock = threading.Lock()

    def parameter_names(self, count: int) -> list[str]:
        """What the kernel calls that many arguments after the core."""
        signature = inspect.signature(self.function)
        try:
            given = signature.bind(*range(count + 1)).arguments
        except TypeError as error:
            raise TypeError(f"kernel {self.name}{signature} was launched with {count} arguments: {error}") from None
        names = [
            [f"{name}[{at}]" for at in range(len(it))] if isinstance(it, tuple) else [name]
            for name, it in given.items()
        ]
        return [name for group in names for name in group][1:]

    def _entry(self, arguments: tuple[Any, ...], largest: int) -> Callable[..., None]:
        """What to call with a core and these arguments, whose largest tensor has that many elements."""
        if self._compiled is False:
            return self.function
        pins = pins_of(arguments) if self.per_dtype and largest >= _WORTH_PINNING else ()
        key = tuple(map(_type_key, arguments)), pins
        with self._lock:
            if key not in self._entries:
                self._entries[key] = self._compile(arguments, pins)
            return self._entries[key]

    def _compile(self, arguments: tuple[Any, ...], pins: Pins) -> Callable[..., None]:
        try:
            signature = tuple(map(numba.typeof, arguments))
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", errors.NumbaWarning)
                constants = {PINS: pins}
                compiled = compile_function(self.function, signature, constants, str(pins), nogil=True, **_OPTIONS)
        except _NOT_COMPILABLE as error:
            if self._compiled:
                raise
            self.why_not_compiled = str(error) or repr(error)
            return self.function
        entry = functools.partial(compiled.entry_point)
        entry.compiled = compiled  # type: ignore[attr-defined]  # the code lives only as long as this does
        return entry

    def __repr__(self) -> str:
        return f"<kernel {self.name}>"


def _type_key(argument: Any) -> Any:
    """Equal only for arguments of one numba type, and much quicker to find than that."""
    if isinstance(argument, Tensor):
        return argument._is_floating()
    if isinstance(argument, tuple):
        return type(argument), *map(_type_key, argument)
    if type(argument) is np.ndarray:
        return argument.dtype, argument.dtype.type, argument.ndim, argument.flags.num
    if isinstance(argument, float | Core) or (isinstance(argument, int) and abs(argument) < 1 << 63):
        return type(argument)
    try:
        return numba.typeof(argument)
    except _NOT_COMPILABLE:
        return None


def kernel(
    function: Callable[..., None] | None = None,
    *,
    architecture: int | None = None,
    auto_sync: bool = True,
    flushes_cache: bool = True,
    pipes: bool = True,
    compiled: bool | None = None,
    per_dtype: bool = False,
) -> Any:
    """Declare a kernel.

    architecture: ASCEND_910B or ASCEND_950. By default that of the chip, or the 910B's.
    auto_sync: whether the compiler adds barriers within V, and the flags to and from S.
    flushes_cache: whether the scalar cache is written back at the kernel's end.
    pipes: False for a Triton program, whose compiler lays out the UB and orders the pipes.
    compiled: True to fail where numba cannot compile it, False to run it as plain Python.
    per_dtype: on large inputs, compile again for each set of dtypes and flags. It speeds up SIMT and scalar loops.
    """

    def declare(function: Callable[..., None]) -> Kernel:
        return Kernel(function, architecture, auto_sync, flushes_cache, pipes, compiled, per_dtype)

    return declare(function) if function else declare
