"""Routines whose body stays in Python, for work on whole arrays that NumPy does as quickly with nothing to compile."""

import ctypes
import functools
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from .handles import Handle, pack
from .memory import WORD, emit_python_call
from .parameters import HandleParameter, ScalarParameter
from .prologues import Argument
from .routine import Routine, word_count


class HostedRoutine(Routine):
    """Its function gets a tuple of words for each parameter, and returns one word or None. Callers cannot tell."""

    @functools.cached_property
    def _spans(self) -> dict[str, slice]:
        spans, end = {}, 0
        for name, numba_type in zip(self.declared.parameters, self.signature.args, strict=True):
            spans[name] = slice(end, end := end + word_count(numba_type))
        return spans

    def _compile(self, variant: int) -> Any:
        if variant not in self._compiled:
            context, name = cpu_target.target_context, f"{self._symbol}.entry"
            count = sum(map(word_count, self.signature.args))
            self._frame, self._handler = ctypes.c_int64 * (count + 1), self._run
            library = context.codegen().create_library(name)
            module = library.create_ir_module(name)
            entry = ir.Function(module, context.call_conv.get_function_type(types.int64, [types.int64] * count), name)
            builder = ir.IRBuilder(entry.append_basic_block())
            words = [*context.call_conv.get_arguments(entry), WORD(0)]  # the last is for the result
            frame = cgutils.alloca_once_value(builder, cgutils.pack_array(builder, words))
            emit_python_call(context, builder, WORD(id(self._handler)), builder.ptrtoint(frame, WORD))
            context.call_conv.return_value(builder, builder.load(cgutils.gep_inbounds(builder, frame, 0, count)))
            library.add_ir_module(module)
            self._table[0] = library.get_pointer_to_function(name)
            self._compiled[variant] = library
        return self._compiled[variant]

    def _run(self, address: int) -> None:
        __tracebackhide__ = True
        frame = self._frame.from_address(address)
        words = tuple(frame[:])
        given = {name: words[span] for name, span in self._spans.items()}
        for check, operands in self.prologue:
            check.call(*(word for operand in operands for word in self._words_of(operand, given)))
        frame[-1] = self.function(*given.values()) or 0

    def _words_of(self, operand: Any, given: dict[str, tuple[int, ...]]) -> tuple[int, ...]:
        if not isinstance(operand, Argument):
            return operand if isinstance(operand, tuple) else (operand,)
        name, field = operand
        if field is None:
            return given[name]
        return (given[name][self.declared.parameters[name].annotation._position(field)],)


class EitherParameter(HandleParameter):
    """A handle with a `region`, or a scalar, or None. A scalar comes as such a handle whose region is 0."""

    SCALAR_WORDS = (("address", "bits"), ("code", "code"), ("readable", "origin"))

    def __init__(self, handle: type[Handle], scalar: ScalarParameter, expected: str) -> None:
        super().__init__(handle, expected)
        self._scalar = scalar

    def _disguised(self, zero: Any, scalar: Any) -> tuple[Any, ...]:
        known = {name: scalar[self._scalar.handle._position(own)] for name, own in self.SCALAR_WORDS}
        return tuple(known.get(name, zero) for name in Handle.layouts[self.handle.__name__])

    def from_python(self, value: Any) -> tuple[int, ...]:
        return value._words if isinstance(value, self.handle) else self._disguised(0, self._scalar.from_python(value))

    def accepts(self, numba_type: Any) -> bool:
        return numba_type == types.none or super().accepts(numba_type) or self._scalar.accepts(numba_type)

    def from_compiled(self, context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
        if numba_type == types.none:
            return pack(builder, map(WORD, self.from_python(None)))
        if super().accepts(numba_type):
            return value
        scalar = self._scalar.from_compiled(context, builder, numba_type, value)
        return pack(builder, self._disguised(WORD(0), cgutils.unpack_tuple(builder, scalar)))
