"""Compiling whole functions that Python calls, and the helpers that they call."""

import functools
import warnings
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

import numba
from numba import types
from numba.core import errors, funcdesc
from numba.core.environment import Environment
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from .cache import cached_library, symbol_for
from .interrupts import interruptibly
from .libraries import Library, context_for, define
from .linking import provide_thunk
from .operands import Computed, Emitter, Operand
from .passes import PINS, Pins, borrowed, emit_step, kernel_compiler, pinned, pins_by_argument
from .routine import Routine
from .sources import is_ours, keep_text
from .translator import Translation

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
    """The package's own kernels are translated and cached, as routines are. A user's go through all of numba."""

    def __init__(self, spend: Routine, loop_site: Callable[[str, int], str], sources: Sequence[str]) -> None:
        """`sources` are the files of the methods that kernels call."""
        self._spend, self._loop_site, self._sources = spend, loop_site, sources
        self._options = {
            "pipeline_class": kernel_compiler(spend, loop_site),
            "boundscheck": True,
            "no_cfunc_wrapper": True,
        }

    def helper(self, function: Callable[..., Any]) -> Any:
        keep_text(function.__code__.co_filename)
        return register_jitable(forceinline=True, no_cpython_wrapper=True, **self._options)(function)

    def compile(self, function: Callable[..., None], arguments: tuple[Any, ...], pins: Pins) -> Callable[..., None]:
        """For arguments like these. Raises one of NOT_COMPILABLE if numba cannot."""
        build = self._translated if is_ours(function) else self._compiled_by_numba

        def job() -> Callable[..., None]:
            provide_thunk()
            return build(function, tuple(map(numba.typeof, arguments)), pins)

        return interruptibly(job)

    def _compiled_by_numba(self, function: Any, kinds: tuple[Any, ...], pins: Pins) -> Callable[..., None]:
        constants = function.__globals__ | {PINS: pins}
        copy = FunctionType(function.__code__, constants, function.__name__, None, function.__closure__)
        dispatcher = numba.njit(nogil=True, **self._options)(copy)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", errors.NumbaWarning)
            entry = functools.partial(dispatcher.compile(kinds))
        entry.dispatcher = dispatcher  # type: ignore[attr-defined]  # the code lives only as long as this does
        return entry

    def _translated(self, function: Any, kinds: tuple[Any, ...], pins: Pins) -> Callable[..., None]:
        symbol = symbol_for(function, f"{kinds} {pins}", self._sources)
        names = function.__code__.co_varnames[: len(kinds)]
        described = funcdesc.PythonFunctionDescriptor(
            True, function.__module__, symbol, symbol, "", None, types.none, None, names, (), argtypes=kinds
        )
        environment = Environment.from_fndesc(described)

        def body(translation: Translation, arguments: Sequence[Operand]) -> Operand:
            builder, own = translation.emitter.builder, pins_by_argument(pins)
            values = [borrowed(builder, kind, it.value) for kind, it in zip(kinds, arguments, strict=True)]
            for position in own:
                values[position] = pinned(builder, kinds[position], values[position], own[position], values[0])
            return translation.expand(function, list(map(Computed, kinds, values)))

        def fill(library: Library) -> None:
            context = context_for("python", True)
            define(library, context, described.mangled_name, types.none(*kinds), body, self._count_step)
            with context.push_code_library(library):
                context.create_cpython_wrapper(library, described, environment, None, release_gil=True)

        rtsys.initialize(cpu_target.target_context)  # arrays and lists call numba's runtime
        return cpu_target.target_context.get_executable(cached_library(symbol, fill), described, environment)

    def _count_step(
        self, emitter: Emitter, arguments: Sequence[Operand], iterator: Computed | None, place: Any
    ) -> None:
        cores = [it.value for it in arguments if isinstance(it, Computed) and it.type == self._spend.signature.args[0]]
        if cores:
            site = self._loop_site(place.filename, place.line)
            emit_step(emitter.context, emitter.builder, self._spend, cores[0], iterator and iterator.type, site)
