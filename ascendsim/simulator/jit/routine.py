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
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.callconv import RETCODE_EXC, RETCODE_OK
from numba.core.typing import templates
from numba.extending import lower_builtin, typeof_impl

from .cache import cached_library, symbol_for
from .handles import Handle, HandleType
from .interrupts import interruptibly
from .libraries import InlineLibrary, Library, context_for, declare, define
from .linking import emit_table_call, provide_thunk, register_table
from .memory import WORD
from .operands import Operand
from .prologues import Call, emit_prologue
from .records import Record, RecordType
from .sources import importing_module, keep_text
from .translator import Translation

_PLAIN_TYPES = {int: types.int64, float: types.float64, bool: types.boolean, None: types.none}
DECLARED_IN = "__declared_in__"  # among a variant's globals: the file that the others come from
ROUTINES: dict[str, "Routine"] = {}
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


def word_count(kind: Any) -> int:
    if isinstance(kind, HandleType):
        return len(kind.layout)
    return len(kind) if isinstance(kind, types.BaseTuple) else 1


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
        keep_text(function.__code__.co_filename)
        self.inline, self.cold = inline, cold
        self.specialise = specialise
        self._compiled: dict[int, Any] = {}
        self._entry: Any = None

        slots = np.zeros(max(variants, 1), np.int64)  # whose pages cost nothing until they are touched
        self._table = (ctypes.c_int64 * slots.size).from_buffer(slots.data)
        self._symbol = f"{function.__module__}.{function.__name__}"
        ROUTINES[self._symbol] = self
        register_table(self._symbol, self._table, self._link)

    @functools.cached_property
    def declared(self) -> inspect.Signature:
        return inspect.signature(self.function)

    @functools.cached_property
    def signature(self) -> Any:
        parameters = [numba_type(parameter.annotation) for parameter in self.declared.parameters.values()]
        return numba_type(self.declared.return_annotation)(*parameters)

    @functools.cached_property
    def numba_type(self) -> Any:
        lower_builtin(self, types.VarArg(types.Any))(
            lambda context, builder, signature, arguments: self.emit_call(context, builder, arguments)
        )
        return types.Function(templates.make_concrete_template(self._symbol, self, [self.signature]))

    def _link(self, variant: int) -> Any:
        return self._compiled.get(variant) or interruptibly(functools.partial(self._compile, variant))

    def _compile(self, variant: int) -> Any:
        if variant not in self._compiled:
            constants = self.specialise(variant) if self.specialise else {}
            sources = self._declared_in, constants.get(DECLARED_IN, "")
            symbol = symbol_for(self.function, f"{variant} {self.signature}", sources)
            provide_thunk()
            library = cached_library(symbol, functools.partial(self._define, constants))
            self._table[variant] = library.get_pointer_to_function(symbol)
            self._compiled[variant] = library
        return self._compiled[variant]

    def _define(self, constants: dict[str, Any], library: Library) -> None:
        def body(translation: Translation, arguments: Sequence[Operand]) -> Operand:
            emit_prologue(
                translation.emitter, self.prologue, dict(zip(self.declared.parameters, arguments, strict=True))
            )
            return translation.expand(self.function, arguments, constants)

        define(library, context_for("numpy", False), library.name, self.signature, body)

    @functools.cached_property
    def _inlinable(self) -> Library:
        library = InlineLibrary(f"{self._symbol}.inline")
        self._define({}, library)
        return library

    def _call_through_table(self, builder: Any, prototype: Any, arguments: Sequence[Any]) -> Any:
        _, _, *words = arguments
        return emit_table_call(builder, self._symbol, words[0] if self.specialise else WORD(0), prototype, arguments)

    def _register_saver(self, module: Any, prototype: Any) -> Any:
        name = f"{self._symbol}.cold"
        if name not in module.globals:
            saver = ir.Function(module, prototype, name)
            saver.linkage, saver.calling_convention = "internal", "preserve_mostcc"
            saver.attributes.add("noinline")
            builder = ir.IRBuilder(saver.append_basic_block())
            builder.ret(self._call_through_table(builder, prototype, saver.args))
        return module.globals[name]

    def emit_call(self, context: Any, builder: Any, arguments: Sequence[Any]) -> Any:
        returned, parameters = self.signature.return_type, self.signature.args
        prototype = context.call_conv.get_function_type(returned, parameters)
        # numba's own helper for a call clears two stack slots first, which an inner loop would pay for.
        with builder.goto_entry_block():
            result = builder.bitcast(builder.alloca(ir.ArrayType(WORD, word_count(returned))), prototype.args[0])
        words = [result, builder.function.args[1], *context.get_arg_packer(parameters).as_arguments(builder, arguments)]
        if self.inline:
            context.add_linking_libs([self._inlinable])
            status = builder.call(declare(context, builder.module, self._inlinable.name, self.signature), words)
        elif self.cold:
            status = builder.call(self._register_saver(builder.module, prototype), words)
        else:
            status = self._call_through_table(builder, prototype, words)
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
            self._entry = prototype(self._table[0])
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
