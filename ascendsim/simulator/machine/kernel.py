"""Kernels: Python functions that run compiled where numba can compile them, and as they are where it cannot."""

import functools
import inspect
import threading
import warnings
from collections.abc import Callable
from typing import Any

import numba
from numba.core import compiler, errors, ir
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.untyped_passes import IRProcessing
from numba.extending import register_jitable

from ...chips import ARCHITECTURES
from ..jit.cache import compile_function, is_ours
from ..jit.records import RecordType
from .lifecycle import step

_NOT_COMPILABLE = (errors.NumbaError, errors.UnsupportedBytecodeError, NotImplementedError, TypeError, ValueError)


@register_pass(mutates_CFG=False, analysis_only=False)
class _CountSteps(FunctionPass):
    """Put a call to `step` at the head of every loop, so that none can outrun the budget or Ctrl-C."""

    _name = "ascendsim_count_steps"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        blocks = state.func_ir.blocks
        if RecordType("State") not in state.args:
            return False
        position = state.args.index(RecordType("State"))
        for header in compute_cfg_from_blocks(blocks).loops():
            block = blocks[header]
            core, function, result = (block.scope.make_temp(block.loc) for _ in range(3))
            block.body[:0] = [
                ir.Assign(block.scope.get_exact(state.func_ir.arg_names[position]), core, block.loc),
                ir.Assign(ir.Global("step", step, block.loc), function, block.loc),
                ir.Assign(ir.Expr.call(function, [core], (), block.loc), result, block.loc),
            ]
        return True


class _Compiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.passes.insert([it for it, _ in passes.passes].index(IRProcessing), (_CountSteps, "count steps"))
        passes.finalize()
        return [passes]


_OPTIONS: dict[str, Any] = {"pipeline_class": _Compiler, "boundscheck": True}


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

    def _entry(self, arguments: tuple[Any, ...]) -> Callable[..., None]:
        """What to call with a core and these arguments."""
        if self._compiled is False:
            return self.function
        signature = None
        with self._lock:
            try:
                signature = tuple(map(numba.typeof, arguments))
                if signature not in self._entries:
                    with warnings.catch_warnings():
                        warnings.simplefilter("ignore", errors.NumbaWarning)
                        compiled = compile_function(self.function, signature, {}, nogil=True, **_OPTIONS)
                    self._entries[signature] = _keeping_alive(compiled)
            except _NOT_COMPILABLE as error:
                if self._compiled:
                    raise
                self.why_not_compiled = str(error)
                if signature is None:
                    return self.function
                self._entries[signature] = self.function
            return self._entries[signature]

    def __repr__(self) -> str:
        return f"<kernel {self.name}>"


def _keeping_alive(compiled: Any) -> Callable[..., None]:
    entry = functools.partial(compiled.entry_point)
    entry.compiled = compiled  # type: ignore[attr-defined]
    return entry


def kernel(
    function: Callable[..., None] | None = None,
    *,
    architecture: int | None = None,
    auto_sync: bool = True,
    flushes_cache: bool = True,
    pipes: bool = True,
    compiled: bool | None = None,
) -> Any:
    """Declare a kernel.

    architecture: ASCEND_910B or ASCEND_950. By default that of the chip, or the 910B's.
    auto_sync: whether the compiler adds barriers within V, and the flags to and from S.
    flushes_cache: whether the scalar cache is written back at the kernel's end.
    pipes: False for a Triton program, whose compiler lays out the UB and orders the pipes.
    compiled: True to fail where numba cannot compile it, False to run it as plain Python.
    """

    def declare(function: Callable[..., None]) -> Kernel:
        return Kernel(function, architecture, auto_sync, flushes_cache, pipes, compiled)

    return declare(function) if function else declare
