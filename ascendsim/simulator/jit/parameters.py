"""The kinds of argument that a method takes. Each turns a Python value, or a compiled one, into words."""

import operator
import struct
from collections.abc import Callable
from numbers import Integral
from typing import Any

from numba import types
from numba.core import cgutils
from numba.np.numpy_support import as_dtype

from ..target.dtypes import FLOAT64, INT64, code_of
from .handles import Handle, HandleType, pack
from .memory import WORD

NO_VALUE = -1  # the dtype code of an optional scalar that was left out
PLAIN = -1  # the field count of a tuple argument that was given as one integer
MAX_FIELDS = 6
_INTEGERS = (types.Integer, types.Boolean)
_LEAST, _GREATEST = -(1 << 63), (1 << 63) - 1


def _word(context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
    return context.cast(builder, value, numba_type, types.int64)


def _saturated(value: Any) -> int:
    """A Python integer that no word holds must not pass for its low bits."""
    number = operator.index(value)
    return number if _LEAST <= number < 1 << 64 else _GREATEST if number > 0 else _LEAST


def constant_text(context: Any, builder: Any, text: str) -> Any:
    return builder.ptrtoint(context.insert_const_string(builder.module, text), WORD)


class Integer:
    expected = "an integer"
    is_literal = False

    def from_python(self, value: Any) -> tuple[int, ...]:
        return (_saturated(value),)

    def accepts(self, numba_type: Any) -> bool:
        return isinstance(numba_type, _INTEGERS)

    def from_compiled(self, context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
        return _word(context, builder, numba_type, value)

    def join(self, builder: Any, words: list[Any]) -> Any:
        return words[0]


class WrappingInteger(Integer):
    def from_python(self, value: Any) -> tuple[int, ...]:
        return (operator.index(value),)


class HandleParameter(Integer):
    def __init__(self, handle: type[Handle], expected: str) -> None:
        self.handle, self.expected = handle, expected

    def from_python(self, value: Any) -> tuple[int, ...]:
        if not isinstance(value, self.handle):
            raise TypeError
        return value._words

    def accepts(self, numba_type: Any) -> bool:
        return isinstance(numba_type, HandleType) and numba_type.handle == self.handle.__name__

    def from_compiled(self, context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
        return value

    def join(self, builder: Any, words: list[Any]) -> Any:
        return pack(builder, words)


class DTypeParameter(HandleParameter):
    """A handle whose one word is a dtype's code, or anything that NumPy takes for a dtype."""

    def from_python(self, value: Any) -> tuple[int, ...]:
        return value._words if isinstance(value, self.handle) else (code_of(value),)

    def accepts(self, numba_type: Any) -> bool:
        return super().accepts(numba_type) or isinstance(numba_type, types.DTypeSpec)

    def from_compiled(self, context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
        if isinstance(numba_type, HandleType):
            return value
        return pack(builder, [WORD(code_of(as_dtype(numba_type.dtype)))])


class ScalarParameter(HandleParameter):
    """A handle with `bits` and a dtype's `code`, or a plain number, whose other words are zero."""

    def _words(self, zero: Any, **known: Any) -> tuple[Any, ...]:
        return tuple(known.get(name, zero) for name in Handle.layouts[self.handle.__name__])

    def from_python(self, value: Any) -> tuple[int, ...]:
        if isinstance(value, self.handle):
            return value._words
        if value is None:
            return self._words(0, code=NO_VALUE)
        if isinstance(value, Integral):
            return self._words(0, bits=int(value), code=INT64)
        if not hasattr(value, "__float__"):
            raise TypeError
        return self._words(0, bits=struct.unpack("q", struct.pack("d", value))[0], code=FLOAT64)

    def accepts(self, numba_type: Any) -> bool:
        return super().accepts(numba_type) or isinstance(numba_type, (*_INTEGERS, types.Float))

    def from_compiled(self, context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
        if isinstance(numba_type, HandleType):
            return value
        if isinstance(numba_type, types.Float):
            bits = builder.bitcast(context.cast(builder, value, numba_type, types.float64), WORD)
            return pack(builder, self._words(WORD(0), bits=bits, code=WORD(FLOAT64)))
        return pack(builder, self._words(WORD(0), bits=_word(context, builder, numba_type, value), code=WORD(INT64)))


class TextParameter(Integer):
    expected = "a string"
    is_literal = True

    def __init__(self, intern: Callable[[str], int]) -> None:
        self._intern = intern

    def from_python(self, value: Any) -> tuple[int, ...]:
        if not isinstance(value, str | None):
            raise TypeError
        return (self._intern(value) if value else 0,)

    def accepts(self, numba_type: Any) -> bool:
        return isinstance(numba_type, types.StringLiteral)

    def from_compiled(self, context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
        return constant_text(context, builder, numba_type.literal_value)


class TupleParameter(Integer):
    """Its words are how many fields were given, or PLAIN, and then the fields."""

    expected = f"an integer, or a tuple of up to {MAX_FIELDS} integers"

    def from_python(self, value: Any) -> tuple[int, ...]:
        fields = [_saturated(field) for field in (value if isinstance(value, tuple) else (value,))]
        if len(fields) > MAX_FIELDS:
            raise TypeError
        return len(fields) if isinstance(value, tuple) else PLAIN, *fields, *[0] * (MAX_FIELDS - len(fields))

    def accepts(self, numba_type: Any) -> bool:
        fields = numba_type.types if isinstance(numba_type, types.BaseTuple) else (numba_type,)
        return len(fields) <= MAX_FIELDS and all(isinstance(field, _INTEGERS) for field in fields)

    def from_compiled(self, context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
        if isinstance(numba_type, types.BaseTuple):
            fields = zip(numba_type.types, cgutils.unpack_tuple(builder, value, len(numba_type)), strict=True)
            words = [WORD(len(numba_type)), *(_word(context, builder, *field) for field in fields)]
        else:
            words = [WORD(PLAIN), _word(context, builder, numba_type, value)]
        return self.join(builder, words + [WORD(0)] * (1 + MAX_FIELDS - len(words)))

    def join(self, builder: Any, words: list[Any]) -> Any:
        return cgutils.pack_array(builder, words)
