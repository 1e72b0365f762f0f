"""The registry of instructions. One routine becomes a method for compiled kernels and for plain Python alike.

The first parameter picks the class (`State` for `Core`), and the others' annotations pick their kind from
`parameters`. Every front end notes the caller's line, counts the instruction, and then runs the same compiled code.
"""

import difflib
import functools
import inspect
import struct
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from ..access.batches import close_batches
from ..jit.handles import Handle
from ..jit.keeping_dtypes import KeepsDType
from ..jit.methods import Method, define_attribute, define_method
from ..jit.prologues import Argument, Call
from ..jit.records import offset_in
from ..jit.routine import Routine
from ..state.cores import MAX_INSTRUCTIONS, State
from ..state.handles import Core, DType, Queue, Tensor, Value
from ..state.requests import Ask
from ..state.sites import intern, site_text
from .parameters import PARAMETERS, Line, Number
from .rules import Rules, prologue

INSTRUCTIONS: list["Instruction"] = []  # every method of a Core, a Tensor, a Queue or a Value
COUNTED_NAMES: list[str] = []  # in the order of `Work.counts`

_WORD_BYTES = 8
_MOST_NEIGHBOURS, _LEAST_LIKENESS = 3, 0.5


@functools.cache
def _python_site(name: str, file: str, line: int) -> int:
    return intern(site_text(name, file, line))


class Instruction:
    """`ascend_c` is its name there. One that is not `counted` is not among a run's counts."""

    routine_class = Routine

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        ascend_c: str = "",
        inline: bool = False,
        counted: bool = True,
        **rules: Any,
    ) -> None:
        self.name, self.ascend_c, self.rules = function.__name__.strip("_"), ascend_c, Rules(**rules)
        signature = inspect.signature(function)
        receiver, *parameters = signature.parameters.values()
        self.takes_line = bool(parameters) and parameters[-1].annotation is Line
        self.parameters = parameters[:-1] if self.takes_line else parameters
        self.declared = signature.replace(parameters=[receiver, *self.parameters])
        self.public = inspect.Signature(
            [parameter.replace(annotation=parameter.empty) for parameter in self.parameters]
        )
        self.receiver = Core if receiver.annotation is State else receiver.annotation
        self.kinds = [PARAMETERS[parameter.annotation] for parameter in self.parameters]
        self.result = signature.return_annotation

        core = Argument(receiver.name, None if self.receiver is Core else "core")
        typed = next((it.name for it in (receiver, *parameters) if it.annotation in (Tensor, DType)), None)
        calls = tuple(prologue(self.rules, core, typed))
        if (
            self.rules.pipe is None
            and not inline
            and Tensor in (self.result, *(it.annotation for it in signature.parameters.values()))
        ):
            calls = Call(close_batches, (core,)), *calls  # as `issue` does for the others
        self.routine = self.routine_class(function, inline=inline, prologue=calls)
        self.counter = len(COUNTED_NAMES) if counted else None
        if counted:
            COUNTED_NAMES.append(self.name)
            assert len(COUNTED_NAMES) <= MAX_INSTRUCTIONS

    def for_compiled_code(self, kind: type[Method] = Method, **more: Any) -> Method:
        given = [it.annotation for it in self.declared.parameters.values()]
        if self.result in (Tensor, Queue) and (DType in given or self.receiver is Queue) and not self.routine.inline:
            kind, more = KeepsDType, {"dtype_position": given.index(DType if DType in given else Queue)}
        counts = offset_in(State, "work", "counts")
        return kind(
            routine=self.routine,
            public=self.public,
            kinds=self.kinds,
            site_text=functools.partial(site_text, self.name),
            site_offset=None if self.takes_line else offset_in(State, "site"),
            counter_offset=None if self.counter is None else counts + _WORD_BYTES * self.counter,
            returns_number=self.result is Number,
            **more,
        )

    def for_python(self) -> Callable[..., Any]:
        def method(receiver: Any, *arguments: Any, **keywords: Any) -> Any:
            __tracebackhide__ = True
            return self.run(sys._getframe(1), receiver, arguments, keywords)

        method.__name__, method.__doc__ = self.name, self.routine.function.__doc__
        method.__signature__ = self.declared  # type: ignore[attr-defined]
        return method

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
            state.work.counts[self.counter] += 1
        state.steps_left -= 1
        if state.steps_left < 0:
            core._runner(Ask.COUNT_STEPS)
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


def register(declared: Instruction, compiled: Method | None = None) -> Routine:
    INSTRUCTIONS.append(declared)
    setattr(declared.receiver, declared.name, declared.for_python())
    define_method(declared.name, compiled or declared.for_compiled_code())
    return declared.routine


def instruction(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Declare a method of Core, Tensor, Queue or Value, with the options of `Instruction` and the fields of `Rules`.

    The result is its routine, which other routines may call.
    """
    return lambda function: register(Instruction(function, **options))


def declare(function: Callable[..., Any], name: str, summary: str, **options: Any) -> None:
    """Declare one of several instructions that share a body."""
    function.__name__ = function.__qualname__ = name
    function.__doc__ = summary
    instruction(**options)(function)


def attribute(function: Callable[..., Any]) -> Any:
    """Declare a property of a handle."""
    declared = Instruction(function, inline=True, counted=False)
    name = declared.name.removeprefix(f"{declared.receiver.__name__.lower()}_")
    define_attribute(name, declared.for_compiled_code())
    if declared.receiver is not DType:  # which belongs to no core, and has its own properties
        setattr(declared.receiver, name, property(declared.for_python()))
    return declared.routine


def _name_what_is_missing(receiver: Any, name: str) -> Any:
    """Its neighbours are found by their names here and in Ascend C."""
    __tracebackhide__ = True
    owner = type(receiver)
    if name.startswith("_"):
        raise AttributeError(f"{owner.__name__} has no attribute {name!r}")
    spellings = {it.ascend_c.lower(): it.name for it in reversed(INSTRUCTIONS) if it.receiver is owner and it.ascend_c}
    spellings |= {it: it for it in vars(owner) if not it.startswith("_")}
    close = difflib.get_close_matches(name.lower(), spellings, n=2 * _MOST_NEIGHBOURS, cutoff=_LEAST_LIKENESS)
    neighbours = list(dict.fromkeys(spellings[it] for it in close))[:_MOST_NEIGHBOURS]
    hint = f"; did you mean {', '.join(neighbours)}?" if neighbours else "."
    raise AttributeError(
        f"{owner.__name__} has no instruction {name!r}{hint} docs/instructions.md lists them", name=name, obj=None
    )


for _owner in (Core, Tensor, Queue, Value):
    _owner.__getattr__ = _name_what_is_missing  # type: ignore[method-assign]
