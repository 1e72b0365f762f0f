"""Routines: functions with one fixed signature, compiled at their first call and never again.

Compiled callers reach a routine through a table of addresses. So a caller compiles without its callees, and a run
compiles only the code that it executes: an error path costs nothing until something goes wrong.
"""

import ctypes
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, get_args, get_origin

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.callconv import RETCODE_EXC, RETCODE_OK
from numba.core.typing import templates
from numba.extending import lower_builtin, register_jitable, typeof_impl

from .cache import compile_function
from .handles import Handle, HandleType
from .interrupts import interruptibly
from .memory import WORD, emit_python_call
from .prologues import PROLOGUE, Call, PrologueCompiler
from .records import Record, RecordType
from .sources import importing_module

_PLAIN_TYPES = {int: types.int64, float: types.float64, bool: types.boolean, None: types.none}
DECLARED_IN = "__declared_in__"  # among a variant's globals: the file that the others come from
_MOST_RESULT_WORDS = 8
_Result = ctypes.c_int64 * _MOST_RESULT_WORDS


def numba_type(annotation: Any) -> Any:
    annotation = getattr(annotation, "__supertype__", annotation)
    if annotation in _PLAIN_TYPES:
        return _PLAIN_TYPES[annotation]
    if get_origin(annotation) is tuple:
        return types.UniTuple(types.int64, len(get_args(annotation)))
    if issubclass(annotation, Record):
        return RecordType(annotation.__name__)
    if issubclass(annotation, Handle):
        return HandleType(annotation.__name__)
    raise TypeError(f"a routine cannot take {annotation!r}")


class Routine:
    """With `variants`, the first argument picks one, and `specialise` gives the globals that it is compiled with.

    The calls of the `prologue` come before the function's own body.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        inline: bool = False,
        cold: bool = False,
        variants: int = 0,
        specialise: Callable[[int], dict[str, Any]] | None = None,
        prologue: Sequence[Call] = (),
    ) -> None:
        self.function, self.prologue = function, prologue
        self._declared_in = importing_module().get("__file__", "")
        self.inline, self.cold = inline, cold
        self.specialise = specialise
        self.declared = inspect.signature(function)
        parameters = [numba_type(parameter.annotation) for parameter in self.declared.parameters.values()]
        self.signature = numba_type(self.declared.return_annotation)(*parameters)
        self._compiled: dict[int, Any] = {}
        self._entry: Any = None

        # Slot 0 holds the Python object that fills the other slots.
        self._linker = self._link
        slots = np.zeros(1 + max(variants, 1), np.int64)  # whose pages cost nothing until they are touched
        self._table = (ctypes.c_int64 * slots.size).from_buffer(slots.data)
        self._table[0] = id(self._linker)
        self._symbol = f"{function.__module__}.{function.__name__}"
        binding.add_symbol(self._symbol, ctypes.addressof(self._table))

        typed = templates.make_concrete_template(self._symbol, self, [self.signature])
        self.numba_type = types.Function(typed)
        lower_builtin(self, types.VarArg(types.Any))(
            lambda context, builder, signature, arguments: self.emit_call(context, builder, arguments)
        )

    def _link(self, variant: int) -> Any:
        return self._compiled.get(variant) or interruptibly(functools.partial(self._compile, variant))

    def _compile(self, variant: int) -> Any:
        if variant not in self._compiled:
            constants = self.specialise(variant) if self.specialise else {}
            options: dict[str, Any] = {"forceinline": self.inline, "error_model": "numpy", "no_cpython_wrapper": True}
            if self.prologue:
                constants[PROLOGUE], options["pipeline_class"] = self.prologue, PrologueCompiler
            sources = self._declared_in, constants.get(DECLARED_IN, "")
            compiled = compile_function(self.function, self.signature, constants, str(variant), sources, **options)
            self._table[1 + variant] = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
            self._compiled[variant] = compiled
        return self._compiled[variant]

    def _trampoline(self, context: Any, module: Any) -> Any:
        """The module's function that links the routine if it must, and jumps to it."""
        name = f"{self._symbol}.call"
        if name in module.globals:
            return module.globals[name]
        prototype = context.call_conv.get_function_type(self.signature.return_type, self.signature.args)
        trampoline = ir.Function(module, prototype, name)
        trampoline.linkage = "internal"
        trampoline.attributes.add("noinline")
        if self.cold:
            trampoline.calling_convention = "preserve_mostcc"
        builder = ir.IRBuilder(trampoline.append_basic_block())
        table = cgutils.add_global_variable(module, WORD, self._symbol)
        variant = context.call_conv.get_arguments(trampoline)[0] if self.specialise else WORD(0)
        slot = builder.gep(table, [builder.add(variant, WORD(1))])
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(slot))):
            emit_python_call(context, builder, builder.load(table), variant)
        target = builder.inttoptr(builder.load(slot), prototype.as_pointer())
        builder.ret(builder.call(target, trampoline.args, tail=True))
        return trampoline

    def emit_call(self, context: Any, builder: Any, arguments: Sequence[Any]) -> Any:
        returned, parameters = self.signature.return_type, self.signature.args
        if self.inline:
            compiled = self._link(0)
            context.add_linking_libs([compiled.library])
            callee = context.declare_function(builder.module, compiled.fndesc)
        else:
            callee = self._trampoline(context, builder.module)
        # numba's own helper for a call clears two stack slots first, which an inner loop would pay for.
        with builder.goto_entry_block():
            result = builder.alloca(callee.args[0].type.pointee)
        words = context.get_arg_packer(parameters).as_arguments(builder, arguments)
        status = builder.call(callee, [result, builder.function.args[1], *words])
        with cgutils.if_unlikely(builder, builder.icmp_signed("!=", status, RETCODE_OK)):
            builder.ret(RETCODE_EXC)  # a constant, or LLVM keeps paths on which a helper's caller takes it for success
        return context.get_returned_value(builder, returned, builder.load(result))

    def call(self, *words: int) -> Any:
        """Call from Python, with every argument flattened into words. Returns the result's words."""
        if self._entry is None:
            self._link(0)
            # PYFUNCTYPE raises the Python exception that a callee has left set.
            prototype = ctypes.PYFUNCTYPE(
                ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, *[ctypes.c_int64] * len(words)
            )
            self._entry = prototype(self._table[1])
        result = _Result()
        if self._entry(result, result, *words):
            raise RuntimeError(f"internal error in {self._symbol}")
        return result


@typeof_impl.register(Routine)
def _typeof(routine: Routine, context: Any) -> Any:
    return routine.numba_type


def routine(function: Callable[..., Any]) -> Any:
    return Routine(function)


def cold(function: Callable[..., Any]) -> Any:
    """The slow path of an inlined routine. It saves the caller's registers, so that the fast path need not."""
    return Routine(function, cold=True)


def inlined(function: Callable[..., Any]) -> Any:
    return Routine(function, inline=True)


def family(variants: int, specialise: Callable[[int], dict[str, Any]]) -> Callable[[Callable[..., Any]], Any]:
    return lambda function: Routine(function, variants=variants, specialise=specialise)


def jitable(function: Callable[..., Any]) -> Any:
    """Let a routine inline a function of any types. It stays an ordinary function for plain Python."""
    return register_jitable(forceinline=True, error_model="numpy")(function)
