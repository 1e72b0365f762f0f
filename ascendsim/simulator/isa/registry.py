"""Declaring an instruction: one routine becomes a method for compiled kernels and for plain Python alike.

The first parameter picks the class (`State` for `Core`), and the others' annotations pick their kind from
`parameters`. Either front end notes the caller's line, counts the instruction, and then runs the same compiled code.
"""

import functools
import inspect
import struct
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing import templates
from numba.extending import lower_builtin, lower_getattr

from ..checks.report import REFUEL
from ..jit.cache import depend_on
from ..jit.handles import Handle, HandleType
from ..jit.memory import WORD
from ..jit.records import RecordType, field_pointer
from ..jit.routine import Routine, numba_type
from ..state.dtypes import DType
from ..state.handles import Core
from ..state.records import MAX_INSTRUCTIONS, State
from ..state.sites import intern, site_text
from .parameters import PARAMETERS, Line, Number, constant_text

INSTRUCTION_NAMES: list[str] = []  # in the order of `State.counts`
depend_on(INSTRUCTION_NAMES)

_STATE = RecordType("State")
_METHODS: dict[tuple[str, str], "Instruction"] = {}
_ATTRIBUTES: dict[tuple[str, str], "Instruction"] = {}


@functools.cache
def _python_site(name: str, file: str, line: int) -> int:
    return intern(site_text(name, file, line))


class Instruction:
    def __init__(self, function: Callable[..., Any], inline: bool, counted: bool) -> None:
        self.routine = Routine(function, inline=inline)
        self.name = function.__name__.strip("_")
        receiver, *parameters = self.routine.declared.parameters.values()
        self.takes_line = bool(parameters) and parameters[-1].annotation is Line
        parameters = parameters[:-1] if self.takes_line else parameters
        self.declared = self.routine.declared.replace(parameters=[receiver, *parameters])
        self.receiver = Core if receiver.annotation is State else receiver.annotation
        self.parameters = parameters
        self.kinds = [PARAMETERS[parameter.annotation] for parameter in parameters]
        self.result = self.routine.declared.return_annotation
        self.public = inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters])
        self.counter = len(INSTRUCTION_NAMES) if counted else None
        if counted:
            INSTRUCTION_NAMES.append(self.name)
            assert len(INSTRUCTION_NAMES) <= MAX_INSTRUCTIONS

    # Plain Python

    def run(self, caller: FrameType, receiver: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        __tracebackhide__ = True
        core = receiver._owner
        if not core._running:
            raise RuntimeError(f"{self.name}: its core has finished; a kernel's tensors and queues last for one block")
        words = list(receiver._words)
        if keywords or len(arguments) != len(self.kinds):
            arguments = self._bind(arguments, keywords)
        for parameter, kind, value in zip(self.parameters, self.kinds, arguments, strict=True):
            if getattr(value, "_owner", None) not in (None, core):
                raise ValueError(f"{self.name}: {parameter.name} belongs to another block")
            try:
                words += kind.from_python(value)
            except TypeError:
                raise TypeError(f"{self.name}: {parameter.name} must be {kind.expected}, not {value!r}") from None
        state = core._state
        state.site = _python_site(self.name, caller.f_code.co_filename, caller.f_lineno)
        if self.counter is not None:
            state.counts[self.counter] += 1
        state.fuel -= 1
        if state.fuel < 0:
            core._seat(REFUEL)
        return self._from_words(receiver, self.routine.call(*words, *[state.site] * self.takes_line))

    def _bind(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
        defaults = tuple(parameter.default for parameter in self.parameters[len(arguments) :])
        if not keywords and defaults and defaults[0] is not inspect.Parameter.empty:
            return arguments + defaults
        try:
            bound = self.public.bind(*arguments, **keywords)
        except TypeError as error:
            raise TypeError(f"{self.name}{self.public}: {error}") from None
        bound.apply_defaults()
        return bound.args

    def _from_words(self, receiver: Any, words: Any) -> Any:
        if self.result is None:
            return None
        if self.result is Number and receiver._is_floating():
            return struct.unpack_from("d", words)[0]
        if self.result in (int, Number):
            return words[0]
        owner = None if self.result is DType else receiver._owner
        return self.result(tuple(words[: len(Handle.layouts[self.result.__name__])]), owner)

    def as_method(self) -> Callable[..., Any]:
        def method(receiver: Any, *arguments: Any, **keywords: Any) -> Any:
            __tracebackhide__ = True
            return self.run(sys._getframe(1), receiver, arguments, keywords)

        method.__name__, method.__doc__ = self.name, self.routine.function.__doc__
        method.__signature__ = self.declared  # type: ignore[attr-defined]
        return method

    # Compiled

    def result_type(self, receiver: Any, arguments: list[Any]) -> Any:
        floating = getattr(receiver, "floating", False)
        for parameter, given in zip(self.parameters, arguments, strict=True):
            if parameter.annotation is DType:
                floating = given.floating if isinstance(given, HandleType) else isinstance(given.dtype, types.Float)
        if self.result is Number:
            return types.float64 if floating else types.int64
        declared = numba_type(self.result)
        return HandleType(declared.handle, floating) if isinstance(declared, HandleType) else declared

    def type_call(self, receiver: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> list[Any] | None:
        """The type of each parameter, or None if the call is not legal."""
        try:
            given = self.public.bind(*arguments, **keywords).arguments
        except TypeError:
            return None
        typed = [given.get(parameter.name, types.Omitted(parameter.default)) for parameter in self.parameters]
        legal = all(
            isinstance(it, types.Omitted) or kind.accepts(it) for kind, it in zip(self.kinds, typed, strict=True)
        )
        return typed if legal else None

    def lower(self, context: Any, builder: Any, signature: Any, arguments: Any, loc: Any = None) -> Any:
        receiver, *given = arguments
        site = WORD(0)
        if loc is not None:
            state = receiver if self.receiver is Core else builder.extract_value(receiver, 0)
            site = constant_text(context, builder, site_text(self.name, loc.filename, loc.line))
            if not self.takes_line:
                builder.store(site, field_pointer(builder, _STATE, state, "site"))
            if self.counter is not None:
                counter = builder.gep(field_pointer(builder, _STATE, state, "counts"), [WORD(self.counter)])
                builder.store(cgutils.increment_index(builder, builder.load(counter)), counter)
        values = [receiver]
        for kind, given_type, value in zip(self.kinds, signature.args[1:], given, strict=True):
            if isinstance(given_type, types.Omitted):
                values.append(kind.join(builder, [WORD(word) for word in kind.from_python(given_type.value)]))
            else:
                values.append(kind.from_compiled(context, builder, given_type, value))
        result = self.routine.emit_call(context, builder, values + [site] * self.takes_line)
        return builder.bitcast(result, ir.DoubleType()) if signature.return_type == types.float64 else result

    @functools.cached_property
    def template(self) -> Any:
        instruction = self

        class Template(templates.AbstractTemplate):
            key = instruction
            prefer_literal = any(kind.accepts(types.StringLiteral("")) for kind in instruction.kinds)

            def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
                typed = instruction.type_call(self.this, arguments, keywords)
                if typed is None:
                    return None
                typed = [it if isinstance(it, types.StringLiteral) else types.unliteral(it) for it in typed]
                signature = templates.signature(instruction.result_type(self.this, typed), *typed, recvr=self.this)
                return signature.replace(pysig=instruction.public)

        return Template


def _receiver_name(receiver: Any) -> str:
    return receiver.handle if isinstance(receiver, HandleType) else "Core" if receiver == _STATE else ""


class _Members(templates.AttributeTemplate):
    def generic_resolve(self, receiver: Any, name: str) -> Any:
        key = _receiver_name(receiver), name
        if key in _ATTRIBUTES:
            return _ATTRIBUTES[key].result_type(receiver, [])
        return types.BoundFunction(_METHODS[key].template, receiver) if key in _METHODS else None


for _owner in (HandleType, RecordType):
    templates.infer_getattr(type("Members", (_Members,), {"key": _owner}))


def declare_method(declared: Instruction) -> Routine:
    _METHODS[declared.receiver.__name__, declared.name] = declared
    setattr(declared.receiver, declared.name, declared.as_method())
    lower_builtin(declared, types.VarArg(types.Any))(declared.lower)
    return declared.routine


def instruction(function: Callable[..., Any] | None = None, *, inline: bool = False, counted: bool = True) -> Any:
    """Declare a method of Core, Tensor, Queue or Value. Returns its routine, which other routines may call."""
    if function is None:
        return functools.partial(instruction, inline=inline, counted=counted)
    return declare_method(Instruction(function, inline, counted))


def attribute(function: Callable[..., Any]) -> Any:
    """Declare a property of a handle."""
    declared = Instruction(function, inline=True, counted=False)
    name = declared.name.removeprefix(f"{declared.receiver.__name__.lower()}_")
    _ATTRIBUTES[declared.receiver.__name__, name] = declared
    if declared.receiver is not DType:  # which belongs to no core, and has its own properties
        setattr(declared.receiver, name, property(declared.as_method()))

    @lower_getattr(HandleType, name)
    def lower(context: Any, builder: Any, receiver: Any, value: Any) -> Any:
        chosen = _ATTRIBUTES[receiver.handle, name]
        return chosen.lower(context, builder, chosen.result_type(receiver, [])(receiver), [value], None)

    return declared.routine
