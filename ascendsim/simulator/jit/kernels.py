"""Compiling whole functions that Python calls, and the helpers that they call."""

import functools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numba
from numba.core import errors
from numba.extending import register_jitable

from .cache import compile_function
from .interrupts import interruptibly
from .passes import PINS, Pins, kernel_compiler
from .routine import Routine

NOT_COMPILABLE = (
    errors.NumbaError,
    errors.UnsupportedBytecodeError,
    AssertionError,  # some of numba's passes assert what they do not support
    NotImplementedError,
    TypeError,
    ValueError,
)


def compiled_type(value: Any) -> Any:
    """None for what compiled code cannot hold."""
    try:
        return numba.typeof(value)
    except NOT_COMPILABLE:
        return None


class KernelCompiler:
    def __init__(self, spend: Routine, loop_site: Callable[[str, int], str], sources: Sequence[str]) -> None:
        """`sources` are the files of the methods that kernels call."""
        self._sources = sources
        self._options = {"pipeline_class": kernel_compiler(spend, loop_site), "boundscheck": True}

    def helper(self, function: Callable[..., Any]) -> Any:
        unwrapped = {"no_cfunc_wrapper": True, "no_cpython_wrapper": True}
        return register_jitable(forceinline=True, **unwrapped, **self._options)(function)

    def compile(self, function: Callable[..., None], arguments: tuple[Any, ...], pins: Pins) -> Callable[..., None]:
        """For arguments like these. Raises one of NOT_COMPILABLE if numba cannot."""

        def job() -> Any:
            signature = tuple(map(numba.typeof, arguments))
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", errors.NumbaWarning)
                return compile_function(
                    function, signature, {PINS: pins}, str(pins), self._sources, nogil=True, **self._options
                )

        compiled = interruptibly(job)
        entry = functools.partial(compiled.entry_point)
        entry.compiled = compiled  # type: ignore[attr-defined]  # the code lives only as long as this does
        return entry
