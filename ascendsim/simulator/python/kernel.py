"""Kernels: Python functions that run compiled where numba can compile them, and as they are where it cannot."""

import functools
import inspect
import sys
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from ...chips import ARCHITECTURES
from ...findings import Finding, Kind, Location
from .. import isa
from ..checks.budget import spend
from ..isa.registry import COUNTED_NAMES
from ..jit.cache import depend_on
from ..jit.kernels import NOT_COMPILABLE, KernelCompiler, compiled_type
from ..jit.passes import Pins
from ..jit.sources import is_ours, keep_text
from ..runtime.launchable import Entry, Launchable
from ..state.handles import Core, Tensor
from ..state.sites import site_text
from ..target.cores import MIXES, VECTOR_ONLY

depend_on(COUNTED_NAMES)

_WORTH_PINNING = 1 << 19  # elements in the largest tensor
_COMPILER = KernelCompiler(spend, functools.partial(site_text, "loop"), [__file__, *isa.SOURCES])


def helper(function: Callable[..., Any]) -> Any:
    """Let compiled kernels call a function. It stays an ordinary function for plain Python."""
    return _COMPILER.helper(function)


def _pins_of(arguments: tuple[Any, ...], path: tuple[int, ...] = ()) -> Pins:
    """The words worth making constants: dtypes, flags and ones. A known sign makes range checks cheaper."""
    pins: Pins = ()
    for position, argument in enumerate(arguments):
        if isinstance(argument, Tensor):
            pins += (((*path, position, Tensor._position("code")), argument._word("code")),)
        elif isinstance(argument, tuple):
            pins += _pins_of(argument, (*path, position))
        elif isinstance(argument, bool) or (isinstance(argument, int) and argument == 1):
            pins += (((*path, position), int(argument)),)
        elif isinstance(argument, int) and 0 <= argument <= sys.maxsize:
            pins += (((*path, position), None),)
    return pins


class Kernel(Launchable):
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
        mix: tuple[int, int] = VECTOR_ONLY,
    ) -> None:
        if mix not in MIXES or (mix != VECTOR_ONLY and not pipes):
            listed = ", ".join(str(tuple(it)) for it in MIXES[: None if pipes else 1])
            raise ValueError(f"mix must be the cube cores and vector cores of a block, one of {listed}, not {mix!r}")
        self.mix = MIXES[MIXES.index(mix)]
        if architecture not in (None, *ARCHITECTURES):
            raise ValueError(f"architecture must be ASCEND_910B, ASCEND_950 or None, not {architecture!r}")
        self.__doc__ = function.__doc__
        self.function = function
        keep_text(function.__code__.co_filename)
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

    def _entry(self, arguments: tuple[Any, ...], largest: int) -> Entry:
        if self._compiled is False:
            return self.function
        pins = _pins_of(arguments) if self.per_dtype and largest >= _WORTH_PINNING else ()
        key = tuple(map(_type_key, arguments)), pins
        with self._lock:
            if key not in self._entries:
                self._entries[key] = self._compile(arguments, pins)
            return self._entries[key]

    def _compile(self, arguments: tuple[Any, ...], pins: Pins) -> Entry:
        try:
            return _COMPILER.compile(self.function, arguments, pins)
        except NOT_COMPILABLE as error:
            if self._compiled:
                raise
            self.why_not_compiled = str(error) or repr(error)
            return self.function

    def _remark(self, entry: Entry) -> Finding | None:
        if entry is not self.function or self._compiled is False:
            return None
        message = (
            f"numba cannot compile {self.name}, so it runs as plain Python, which is up to 100 times slower; "
            f"{self.name}.why_not_compiled has the reason, and @kernel(compiled=False) accepts it"
        )
        code = self.function.__code__
        return Finding(
            kind=Kind.NOT_COMPILED, message=message, location=Location(code.co_filename, code.co_firstlineno)
        )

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
    return compiled_type(argument)


def kernel(
    function: Callable[..., None] | None = None,
    *,
    architecture: int | None = None,
    auto_sync: bool = True,
    flushes_cache: bool = True,
    pipes: bool = True,
    compiled: bool | None = None,
    per_dtype: bool = False,
    mix: tuple[int, int] = VECTOR_ONLY,
) -> Any:
    """Declare a kernel.

    architecture: ASCEND_910B or ASCEND_950. By default that of the chip, or the 910B's.
    auto_sync: whether the compiler adds barriers within V, and the flags to and from S.
    flushes_cache: whether the scalar cache is written back at the kernel's end.
    pipes: False for a Triton program, whose compiler lays out the UB and orders the pipes.
    compiled: True to fail where numba cannot compile it, False to run it as plain Python.
    per_dtype: on large inputs, compile again for each set of dtypes and flags. It speeds up SIMT and scalar loops.
    mix: the cube cores and vector cores that run each block, as in `__mix__`: (0, 1), (1, 0), (1, 1) or (1, 2).
    """

    def declare(function: Callable[..., None]) -> Kernel:
        return Kernel(function, architecture, auto_sync, flushes_cache, pipes, compiled, per_dtype, mix)

    return declare(function) if function else declare
