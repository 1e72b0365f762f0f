"""Small values that are a few machine words: tensors, queues, scalars and dtypes.

A handle's dtype is a word like any other, so one compiled kernel serves many dtypes. Only whether it is a float is
part of the numba type, because that decides what kind of number `get_value` returns.
"""

import functools
import inspect
import operator
from typing import Any, ClassVar

from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_constant
from numba.core.typing import templates
from numba.extending import (
    NativeValue,
    box,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

from .memory import WORD
from .records import Record, RecordType


class Handle:
    """A subclass's annotations are its words, which compiled code reads as attributes."""

    layouts: ClassVar[dict[str, dict[str, Any]]] = {}

    def __init_subclass__(cls) -> None:
        Handle.layouts[cls.__name__] = {
            name: types.int64 if annotation is int else RecordType(annotation.__name__)
            for name, annotation in inspect.get_annotations(cls).items()
        }

    def __init__(self, words: tuple[int, ...], owner: Any = None) -> None:
        self._words = words
        self._owner = owner

    def _word(self, name: str) -> int:
        return self._words[self._position(name)]

    @classmethod
    @functools.cache
    def _position(cls, name: str) -> int:
        return list(Handle.layouts[cls.__name__]).index(name)

    def _is_floating(self) -> bool:
        return False


class HandleType(types.Type):
    def __init__(self, handle: str, floating: bool = False) -> None:
        self.handle = handle
        self.floating = floating
        super().__init__(f"ascendsim.{handle}[{'float' if floating else 'int'}]")

    @property
    def layout(self) -> dict[str, Any]:
        return Handle.layouts[self.handle]


@register_model(HandleType)
class _HandleModel(models.StructModel):
    def __init__(self, manager: Any, handle_type: HandleType) -> None:
        super().__init__(manager, handle_type, list(handle_type.layout.items()))


def pack(builder: Any, words: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, list(words))


def constructor(cls: type[Handle]) -> Any:
    """A function for compiled code: a handle from the tuple of its words."""

    @intrinsic
    def make(typing_context: Any, words: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return pack(builder, cgutils.unpack_tuple(builder, arguments[0], len(words)))

        handle_type = HandleType(cls.__name__)
        return handle_type(types.Tuple(list(handle_type.layout.values()))), generate

    return make


@typeof_impl.register(Handle)
def _typeof(handle: Handle, context: Any) -> HandleType:
    return HandleType(type(handle).__name__, handle._is_floating())


def stand_for(cls: type, record: type[Record]) -> None:
    """Let objects of a class reach compiled code as a record, whose address is the first of their `_words`."""
    typeof_impl.register(cls)(lambda value, context: RecordType(record.__name__))


def compare_by_words(cls: type[Handle]) -> None:
    """Give compiled code `==` and `!=` for a handle of one word."""

    class Comparing(templates.AbstractTemplate):
        def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            if all(isinstance(it, HandleType) and it.handle == cls.__name__ for it in arguments):
                return types.boolean(*arguments)
            return None

    def lower(symbol: str, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.icmp_signed(symbol, *(builder.extract_value(handle, 0) for handle in arguments))

    for comparison, symbol in ((operator.eq, "=="), (operator.ne, "!=")):
        templates.infer_global(comparison)(Comparing)
        lower_builtin(comparison, HandleType, HandleType)(functools.partial(lower, symbol))


@templates.infer_getattr
class _Words(templates.AttributeTemplate):
    key = HandleType

    def generic_resolve(self, handle_type: HandleType, name: str) -> Any:
        return handle_type.layout.get(name)


@lower_getattr_generic(HandleType)
def _get(context: Any, builder: Any, handle_type: HandleType, handle: Any, name: str) -> Any:
    return builder.extract_value(handle, list(handle_type.layout).index(name))


@lower_constant(HandleType)
def _constant(context: Any, builder: Any, handle_type: HandleType, handle: Handle) -> Any:
    if handle._owner is not None:
        raise TypeError(f"a {handle_type.handle} must be an argument of the kernel, not a global")
    return pack(builder, map(WORD, handle._words))


def _unbox_words(boxed: Any, count: int, unboxer: Any) -> list[Any]:
    python = unboxer.pyapi
    words = python.object_getattr_string(boxed, "_words")
    values = [python.long_as_longlong(python.tuple_getitem(words, position)) for position in range(count)]
    python.decref(words)
    return values


@unbox(HandleType)
def _unbox_handle(handle_type: HandleType, boxed: Any, unboxer: Any) -> Any:
    return NativeValue(pack(unboxer.builder, _unbox_words(boxed, len(handle_type.layout), unboxer)))


@unbox(RecordType)
def _unbox_record(record_type: RecordType, boxed: Any, unboxer: Any) -> Any:
    return NativeValue(_unbox_words(boxed, 1, unboxer)[0])


@box(HandleType)
@box(RecordType)
def _refuse_to_box(numba_type: Any, value: Any, boxer: Any) -> None:
    """Fails the compilation. numba's default fails in the run, where `print` swallows the error."""
    raise TypeError(f"only plain Python can print or return {numba_type}")
