"""The kinds of argument that an instruction takes. Each turns a Python value, or a compiled one, into words."""

import operator
import struct
from numbers import Integral
from typing import Any, NewType

from numba import types
from numba.core import cgutils
from numba.np.numpy_support import as_dtype

from ..jit.handles import HandleType, pack
from ..jit.memory import WORD
from ..state.dtypes import FLOAT64, INT64, DType, code_of
from ..state.handles import NO_VALUE, Tensor, Value
from ..state.sites import intern

Text = NewType("Text", int)  # the address of a string that is a constant in the kernel, or 0
# An inlined instruction's last parameter, which no caller gives. The instruction stores it in `State.site` itself,
# and only where it leaves its fast path.
Line = NewType("Line", int)
Number = NewType("Number", int)  # a result: an integer, or a float64's bits where the receiver is a float
Params = tuple[int, int, int, int, int, int, int]  # how many fields were given (PLAIN for an integer), then the fields
PLAIN = -1
_FIELDS = 6
_INTEGERS = (types.Integer, types.Boolean)


def _word(context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
    return context.cast(builder, value, numba_type, types.int64)


class Integer:
    expected = "an integer"

    def from_python(self, value: Any) -> tuple[int, ...]:
        return (operator.index(value),)

    def accepts(self, numba_type: Any) -> bool:
        return isinstance(numba_type, _INTEGERS)

    def from_compiled(self, context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
        return _word(context, builder, numba_type, value)

    def join(self, builder: Any, words: list[Any]) -> Any:
        return words[0]


class _Handle(Integer):
    handle: type

    def from_python(self, value: Any) -> tuple[int, ...]:
        if not isinstance(value, self.handle):
            raise TypeError
        return value._words  # type: ignore[attr-defined]

    def accepts(self, numba_type: Any) -> bool:
        return isinstance(numba_type, HandleType) and numba_type.handle == self.handle.__name__

    def from_compiled(self, context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
        return value

    def join(self, builder: Any, words: list[Any]) -> Any:
        return pack(builder, words)


class _Tensor(_Handle):
    expected, handle = "a tensor", Tensor


class _DType(_Handle):
    expected, handle = "a dtype", DType

    def from_python(self, value: Any) -> tuple[int, ...]:
        return (code_of(value),)

    def accepts(self, numba_type: Any) -> bool:
        return super().accepts(numba_type) or isinstance(numba_type, types.DTypeSpec)

    def from_compiled(self, context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
        if isinstance(numba_type, HandleType):
            return value
        return pack(builder, [WORD(code_of(as_dtype(numba_type.dtype)))])


class _Scalar(_Handle):
    expected, handle = "a number", Value

    def from_python(self, value: Any) -> tuple[int, ...]:
        if isinstance(value, Value):
            return value._words
        if value is None:
            return 0, 0, NO_VALUE, 0
        if isinstance(value, Integral):
            return 0, int(value), INT64, 0
        if not hasattr(value, "__float__"):
            raise TypeError
        return 0, *struct.unpack("q", struct.pack("d", value)), FLOAT64, 0

    def accepts(self, numba_type: Any) -> bool:
        return super().accepts(numba_type) or isinstance(numba_type, (*_INTEGERS, types.Float))

    def from_compiled(self, context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
        if isinstance(numba_type, HandleType):
            return value
        if isinstance(numba_type, types.Float):
            bits = builder.bitcast(context.cast(builder, value, numba_type, types.float64), WORD)
            return pack(builder, [WORD(0), bits, WORD(FLOAT64), WORD(0)])
        return pack(builder, [WORD(0), _word(context, builder, numba_type, value), WORD(INT64), WORD(0)])


class _Text(Integer):
    expected = "a string"

    def from_python(self, value: Any) -> tuple[int, ...]:
        if not isinstance(value, str | None):
            raise TypeError
        return (intern(value) if value else 0,)

    def accepts(self, numba_type: Any) -> bool:
        return isinstance(numba_type, types.StringLiteral)

    def from_compiled(self, context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
        return constant_text(context, builder, numba_type.literal_value)


class _Params(Integer):
    expected = f"an integer, or a tuple of up to {_FIELDS} integers"

    def from_python(self, value: Any) -> tuple[int, ...]:
        fields = [operator.index(field) for field in (value if isinstance(value, tuple) else (value,))]
        if len(fields) > _FIELDS:
            raise TypeError
        return len(fields) if isinstance(value, tuple) else PLAIN, *fields, *[0] * (_FIELDS - len(fields))

    def accepts(self, numba_type: Any) -> bool:
        fields = numba_type.types if isinstance(numba_type, types.BaseTuple) else (numba_type,)
        return len(fields) <= _FIELDS and all(isinstance(field, _INTEGERS) for field in fields)

    def from_compiled(self, context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
        if isinstance(numba_type, types.BaseTuple):
            fields = zip(numba_type.types, cgutils.unpack_tuple(builder, value, len(numba_type)), strict=True)
            words = [WORD(len(numba_type)), *(_word(context, builder, *field) for field in fields)]
        else:
            words = [WORD(PLAIN), _word(context, builder, numba_type, value)]
        return self.join(builder, words + [WORD(0)] * (1 + _FIELDS - len(words)))

    def join(self, builder: Any, words: list[Any]) -> Any:
        return cgutils.pack_array(builder, words)


def constant_text(context: Any, builder: Any, text: str) -> Any:
    return builder.ptrtoint(context.insert_const_string(builder.module, text), WORD)


PARAMETERS: dict[Any, Integer] = {
    int: Integer(),
    Tensor: _Tensor(),
    DType: _DType(),
    Value: _Scalar(),
    Text: _Text(),
    Params: _Params(),
}

# Defaults, as a kernel would write them, for the parameters above.
OMITTED: Any = None
NO_PARAMS: Any = ()
