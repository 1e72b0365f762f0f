"""Structs that Python and compiled code share: one annotated class gives both layouts.

A field is an `int`, `Int32` or `Int16`, or a pointer to a record. `Annotated[Words or a record, length]` is an array
held in place, and `Annotated[a record, IN_PLACE]` is one record held so.
Compiled code holds a record as its address, and indexes it as C indexes a pointer.
"""

import ctypes
import operator
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeVar, get_args, get_origin

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing import templates
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)

from .memory import BYTE, WORD, pointer

Int32 = Annotated[int, "int32"]
Int16 = Annotated[int, "int16"]
_NARROW = {Int32: ctypes.c_int32, Int16: ctypes.c_int16}
Words = list[int]
IN_PLACE = "in place"


class Record(ctypes.Structure):
    @property
    def address(self) -> int:
        return ctypes.addressof(self)

    if TYPE_CHECKING:

        def __getitem__(self, index: int) -> Self: ...


_RECORDS: dict[str, type[Record]] = {}
R = TypeVar("R", bound=Record)


class RecordType(types.Type):
    def __init__(self, record: str) -> None:
        self.record = record
        super().__init__(f"ascendsim.{record}")


@register_model(RecordType)
class _RecordModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, WORD)


def _held_in_place(annotation: Any) -> bool:
    return get_origin(annotation) is Annotated and annotation not in _NARROW


def _c_type(annotation: Any) -> Any:
    if _held_in_place(annotation):
        element, length = get_args(annotation)
        return element if length == IN_PLACE else (ctypes.c_int64 if element == Words else element) * length
    return _NARROW.get(annotation, ctypes.c_int64)


def _numba_type(annotation: Any) -> Any:
    if _held_in_place(annotation):
        annotation = get_args(annotation)[0]
    if annotation == Words:
        return types.CPointer(types.int64)
    return types.int64 if annotation in (int, *_NARROW) else RecordType(annotation.__name__)


def record(cls: type[R]) -> type[R]:
    cls._fields_ = [(name, _c_type(annotation)) for name, annotation in cls.__annotations__.items()]
    _RECORDS[cls.__name__] = cls
    return cls


def caster(cls: type[Record]) -> Any:
    """A function for compiled code: the record at an address."""

    @intrinsic
    def at(typing_context: Any, address: Any) -> Any:
        return RecordType(cls.__name__)(types.int64), lambda context, builder, signature, arguments: arguments[0]

    return at


def offset_in(cls: type[Record], *path: str) -> int:
    """Of a field, or of a field of a record that is held in place."""
    name, *rest = path
    return getattr(cls, name).offset + (offset_in(get_args(cls.__annotations__[name])[0], *rest) if rest else 0)


def _size(record_type: RecordType) -> Any:
    return WORD(ctypes.sizeof(_RECORDS[record_type.record]))


@intrinsic
def size_in_bytes(typing_context: Any, record: Any) -> Any:
    return types.int64(record), lambda context, builder, signature, arguments: _size(record)


@intrinsic
def clear(typing_context: Any, record: Any) -> Any:
    """Set every field to zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cgutils.memset(builder, pointer(builder, arguments[0], BYTE), _size(record), 0)
        return context.get_dummy_value()

    return types.none(record), generate


@intrinsic
def copy_record(typing_context: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cgutils.raw_memmove(builder, *(pointer(builder, it, BYTE) for it in arguments), _size(target), 1)
        return context.get_dummy_value()

    return (types.none(target, source), generate) if target == source else None


def _field_pointer(builder: Any, record_type: RecordType, base: Any, name: str) -> Any:
    cls = _RECORDS[record_type.record]
    element = ir.IntType(8 * ctypes.sizeof(_NARROW.get(cls.__annotations__[name], ctypes.c_int64)))
    return builder.gep(pointer(builder, base, element), [WORD(getattr(cls, name).offset * 8 // element.width)])


@templates.infer_getattr
class _Fields(templates.AttributeTemplate):
    key = RecordType

    def generic_resolve(self, record_type: RecordType, name: str) -> Any:
        annotation = int if name == "address" else _RECORDS[record_type.record].__annotations__.get(name)
        return annotation and _numba_type(annotation)


@lower_getattr_generic(RecordType)
def _get(context: Any, builder: Any, record_type: RecordType, base: Any, name: str) -> Any:
    if name == "address":
        return base
    annotation = _RECORDS[record_type.record].__annotations__[name]
    field = _field_pointer(builder, record_type, base, name)
    if _held_in_place(annotation):
        return field if get_args(annotation)[0] == Words else builder.ptrtoint(field, WORD)
    return builder.sext(builder.load(field, align=2), WORD)


@lower_setattr_generic(RecordType)
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    record_type, value_type = signature.args
    base, value = arguments
    if not isinstance(value_type, RecordType):
        value = context.cast(builder, value, value_type, types.int64)
    field = _field_pointer(builder, record_type, base, name)
    builder.store(builder.trunc(value, field.type.pointee), field, align=2)


@type_callable(operator.getitem)
def _type_index(context: Any) -> Any:
    def typer(array: Any, index: Any) -> Any:
        return array if isinstance(array, RecordType) and isinstance(index, types.Integer) else None

    return typer


@lower_builtin(operator.getitem, RecordType, types.Integer)
def _index(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    index = context.cast(builder, arguments[1], signature.args[1], types.int64)
    return builder.add(arguments[0], builder.mul(index, _size(signature.args[0])))
