"""Routines as the methods, attributes and operators of handles and records, in compiled code.

Each receiver belongs to a record, its owner: a record is its own, and a handle's is its first word. A call notes its
source line there, and counts itself there.
"""

import functools
import inspect
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing import templates
from numba.extending import lower_builtin, lower_getattr

from .handles import HandleType
from .memory import WORD, word_pointer
from .parameters import DTypeParameter, Integer, constant_text
from .records import RecordType
from .routine import Routine

_METHODS: dict[tuple[str, str], "Method"] = {}
_ATTRIBUTES: dict[tuple[str, str], "Method"] = {}


def _name_of(receiver: Any) -> str:
    return getattr(receiver, "handle", None) or getattr(receiver, "record", "")


@dataclass(eq=False, kw_only=True)
class Method:
    routine: Routine
    public: inspect.Signature  # without the receiver
    kinds: Sequence[Integer]
    site_text: Callable[[str, int], str]  # of a file and a line
    site_offset: int | None  # in the owner; None passes the site as the routine's last argument instead
    counter_offset: int | None
    returns_number: bool  # an integer, or a float64's bits where the receiver is a float

    @property
    def receiver(self) -> str:
        return _name_of(self.routine.signature.args[0])

    def result_type(self, receiver: Any, arguments: list[Any]) -> Any:
        floating = getattr(receiver, "floating", False)
        for kind, given in zip(self.kinds, arguments, strict=True):
            if isinstance(kind, DTypeParameter):
                floating = given.floating if isinstance(given, HandleType) else isinstance(given.dtype, types.Float)
        if self.returns_number:
            return types.float64 if floating else types.int64
        declared = self.routine.signature.return_type
        return HandleType(declared.handle, floating) if isinstance(declared, HandleType) else declared

    def type_call(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> list[Any] | None:
        """The type of each parameter, or None if the call is not legal."""
        try:
            given = self.public.bind(*arguments, **keywords).arguments
        except TypeError:
            return None
        typed = [given.get(it.name, types.Omitted(it.default)) for it in self.public.parameters.values()]
        if all(isinstance(it, types.Omitted) or kind.accepts(it) for kind, it in zip(self.kinds, typed, strict=True)):
            return [it if isinstance(it, types.StringLiteral) else types.unliteral(it) for it in typed]
        return None

    def lower(self, context: Any, builder: Any, signature: Any, arguments: Any, loc: Any = None) -> Any:
        receiver, *given = arguments
        site = WORD(0)
        if loc is not None:
            owner = receiver if receiver.type == WORD else builder.extract_value(receiver, 0)
            site = constant_text(context, builder, self.site_text(loc.filename, loc.line))
            if self.site_offset is not None:
                builder.store(site, word_pointer(builder, owner, self.site_offset))
            if self.counter_offset is not None:
                counter = word_pointer(builder, owner, self.counter_offset)
                builder.store(cgutils.increment_index(builder, builder.load(counter)), counter)
        values = [receiver]
        for kind, given_type, value in zip(self.kinds, signature.args[1:], given, strict=True):
            if isinstance(given_type, types.Omitted):
                values.append(kind.join(builder, [WORD(word) for word in kind.from_python(given_type.value)]))
            else:
                values.append(kind.from_compiled(context, builder, given_type, value))
        result = self.routine.emit_call(context, builder, values + [site] * (self.site_offset is None))
        return builder.bitcast(result, ir.DoubleType()) if signature.return_type == types.float64 else result

    @functools.cached_property
    def template(self) -> Any:
        method = self

        class Template(templates.AbstractTemplate):
            key = method
            prefer_literal = any(kind.is_literal for kind in method.kinds)

            def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
                typed = method.type_call(arguments, keywords)
                if typed is None:
                    return None
                signature = templates.signature(method.result_type(self.this, typed), *typed, recvr=self.this)
                return signature.replace(pysig=method.public)

        return Template


class Arithmetic(Method):
    """Its result is a float if any operand is."""

    def result_type(self, receiver: Any, arguments: list[Any]) -> Any:
        given = (receiver, *arguments)
        return HandleType(self.receiver, any(getattr(it, "floating", isinstance(it, types.Float)) for it in given))


class _Members(templates.AttributeTemplate):
    def generic_resolve(self, receiver: Any, name: str) -> Any:
        key = _name_of(receiver), name
        if key in _ATTRIBUTES:
            return _ATTRIBUTES[key].result_type(receiver, [])
        return types.BoundFunction(_METHODS[key].template, receiver) if key in _METHODS else None


for _owner in (HandleType, RecordType):
    templates.infer_getattr(type("Members", (_Members,), {"key": _owner}))


def define_method(name: str, method: Method) -> None:
    _METHODS[method.receiver, name] = method
    lower_builtin(method, types.VarArg(types.Any))(method.lower)


def define_attribute(name: str, method: Method) -> None:
    _ATTRIBUTES[method.receiver, name] = method

    @lower_getattr(HandleType, name)
    def lower(context: Any, builder: Any, receiver: Any, value: Any) -> Any:
        chosen = _ATTRIBUTES[receiver.handle, name]
        return chosen.lower(context, builder, chosen.result_type(receiver, [])(receiver), [value], None)


def define_operator(method: Method, *operators: Callable[[Any, Any], Any]) -> None:
    """A binary operator whose left operand is the receiver."""

    class Applying(templates.AbstractTemplate):
        def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            first, *rest = arguments
            typed = method.type_call(tuple(rest), {}) if _name_of(first) == method.receiver else None
            return typed and method.result_type(first, typed)(first, *typed)

    for applied in operators:
        templates.infer_global(applied)(Applying)
        lower_builtin(applied, HandleType, types.Any)(method.lower)


def define_reflected_operator(method: Method, *operators: Callable[[Any, Any], Any]) -> None:
    """A binary operator with a plain number on its left, and the receiver on its right."""

    class Applying(templates.AbstractTemplate):
        def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            number, receiver = map(types.unliteral, arguments)
            is_ours = isinstance(number, types.Integer | types.Float) and _name_of(receiver) == method.receiver
            return method.result_type(receiver, [number])(number, receiver) if is_ours else None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any, loc: Any = None) -> Any:
        return method.lower(context, builder, signature.return_type(*signature.args[::-1]), arguments[::-1], loc)

    for applied in operators:
        templates.infer_global(applied)(Applying)
        lower_builtin(applied, types.Number, HandleType)(lower)


def define_unary_operator(method: Method, applied: Callable[[Any], Any]) -> None:
    @templates.infer_global(applied)
    class Applying(templates.AbstractTemplate):
        def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            return arguments[0](*arguments) if list(map(_name_of, arguments)) == [method.receiver] else None

    lower_builtin(applied, HandleType)(method.lower)


def define_slicing(method: Method) -> None:
    """`receiver[start:stop]`, for a method of those two integers."""

    @templates.infer_global(operator.getitem)
    class Slicing(templates.AbstractTemplate):
        def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            receiver, bounds = arguments
            is_ours = _name_of(receiver) == method.receiver and bounds == types.slice2_type
            return receiver(receiver, bounds) if is_ours else None

    @lower_builtin(operator.getitem, HandleType, types.SliceType)
    def lower(context: Any, builder: Any, signature: Any, arguments: Any, loc: Any = None) -> Any:
        receiver, bounds_type = signature.args
        bounds = context.make_helper(builder, bounds_type, arguments[1])
        typed = receiver(receiver, types.int64, types.int64)
        return method.lower(context, builder, typed, [arguments[0], bounds.start, bounds.stop], loc)
