"""Python's values as the bytes of a kernel's C++ arguments."""

import dataclasses
import difflib
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import ml_dtypes  # noqa: F401  # teaches NumPy the name "bfloat16"
import numpy as np

from ..arrays import is_tensor
from ..simulator.language import Device, GlobalTensor
from . import machine, protocol
from .loading import AddressSpace
from .signatures import Signature, Type

_BYTES = (bytes, bytearray, memoryview)
_BYTE_POINTEES = ("uint8", "int8", "void")
_NO_SHAPE = 0xFFFFFFFF  # a tensor list's word for the shape of a scalar


def _as_mapping(value: Any) -> Mapping[str, Any] | None:
    if dataclasses.is_dataclass(value):
        return {it.name: getattr(value, it.name) for it in dataclasses.fields(value)}
    return value._asdict() if hasattr(value, "_asdict") else value if isinstance(value, Mapping) else None


def _number(name: str, dtype: np.dtype, value: Any) -> bytes:
    if isinstance(value, np.generic):
        value = value.item()
    is_integer = dtype.kind in "iub"
    if not isinstance(value, Integral if is_integer else Real):
        shown = "an array" if isinstance(value, GlobalTensor) else repr(value)
        raise TypeError(
            f"{name} is a {dtype} in C++, so it takes {'an integer' if is_integer else 'a number'}, not {shown}"
        )
    if is_integer:
        least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        if not least <= int(value) <= most:  # type: ignore[call-overload]
            raise ValueError(f"{name} is a {dtype} in C++, which holds {least} to {most}, and not {value}")
    return np.array(value, dtype).tobytes()


class Packer:
    """Packs one launch's arguments, and gives their tensors addresses."""

    def __init__(self, device: Device, space: AddressSpace, signature: Signature) -> None:
        self._device, self._space, self._signature = device, space, signature

    def pack(self, arguments: Sequence[Any]) -> bytes:
        pairs = zip(self._signature.parameters, arguments, strict=True)
        packed = (self._value(name, kind, value) for (name, kind), value in pairs)
        return b"".join(it + bytes(-len(it) % protocol.ARGUMENT_ALIGNMENT) for it in packed)

    def _value(self, name: str, kind: Type, value: Any) -> bytes:
        if kind["kind"] == "number":
            return _number(name, np.dtype(kind["name"]), value)
        if kind["kind"] == "pointer":
            return np.uint64(self._pointer(name, kind["of"], value)).tobytes()
        if isinstance(value, _BYTES):
            if len(value := bytes(value)) != kind["size"]:
                raise ValueError(f"{name} is {kind['name']} in C++, which has {kind['size']} bytes, not {len(value)}")
            return value
        if kind["kind"] == "array" and isinstance(value, Sequence | np.ndarray):
            if len(value) > kind["length"]:
                raise ValueError(f"{name} is {kind['name']} in C++, and was given {len(value)} elements")
            packed = b"".join(self._value(f"{name}[{at}]", kind["of"], it) for at, it in enumerate(value))
            return packed.ljust(kind["size"], b"\0")
        if kind["kind"] == "struct" and (fields := _as_mapping(value)) is not None:
            return self._struct(name, kind, fields)
        wanted = {"array": "a sequence or bytes", "struct": "a mapping of its fields, or bytes"}.get(
            kind["kind"], "bytes"
        )
        raise TypeError(f"{name} is {kind['name']} in C++, so it takes {wanted}, not {value!r}")

    def _struct(self, name: str, kind: Type, values: Mapping[str, Any]) -> bytes:
        names = [field for field, _, _ in kind["fields"]]
        for unknown in (key for key in values if key not in names):
            close = difflib.get_close_matches(str(unknown), names, n=1)
            hint = f"did you mean {close[0]}?" if close else f"it has {', '.join(names)}"
            raise ValueError(f"{name} is {kind['name']} in C++, which has no field {unknown!r}; {hint}")
        given = {offset for field, offset, _ in kind["fields"] if field in values}  # a union needs one of its fields
        if missing := [field for field, offset, _ in kind["fields"] if offset not in given]:
            raise ValueError(f"{name} is {kind['name']} in C++, and lacks a value for {', '.join(missing)}")
        packed = bytearray(kind["size"])
        for field, offset, inner in kind["fields"]:
            if field in values:
                packed[offset : offset + inner["size"]] = self._value(f"{name}.{field}", inner, values[field])
        return bytes(packed)

    def _struct_with(self, name: str, values: Mapping[str, Any]) -> Type:
        """A GM_ADDR does not say what it points at, so the fields must."""

        def shared(struct: Type) -> tuple[int, int]:
            names = {field for field, _, _ in struct["fields"]}
            return len(names & values.keys()), -len(names)

        best = max(map(shared, self._signature.structs), default=(0, 0))
        found = {repr(it["fields"]): it for it in self._signature.structs if shared(it) == best and best[0]}
        if len(found) != 1:
            which = (
                " and ".join(it["name"] for it in found.values()) + " both have"
                if found
                else "no struct of the kernel has"
            )
            raise ValueError(f"{name} is a plain pointer in C++, and {which} the fields {list(values)}; pass bytes")
        return found.popitem()[1]

    def _pointer(self, name: str, target: Type, value: Any) -> int:
        if value is None:
            return 0
        if (fields := _as_mapping(value)) is not None:
            value = self._struct(
                name, target if target["kind"] == "struct" else self._struct_with(name, fields), fields
            )
        if isinstance(value, tuple):
            value = self._tensor_list(name, value)
        if isinstance(value, _BYTES):
            value = np.frombuffer(bytes(value), np.uint8)
        return self._space.pointer_to(self._tensor(name, target, value))

    def _tensor(self, name: str, target: Type, value: Any) -> GlobalTensor:
        if isinstance(value, np.ndarray) or is_tensor(value):
            value = self._device.input(name, value)
        if not isinstance(value, GlobalTensor):
            raise TypeError(
                f"{name} is a pointer in C++, so it takes an array, InOut, Output, Workspace, a mapping, bytes, "
                f"a tuple of arrays or None, not {value!r}"
            )
        dtype = machine.array_of(value).dtype
        if target["kind"] == "number" and target["name"] not in _BYTE_POINTEES and dtype.itemsize > 1:
            if dtype.itemsize != target["size"]:
                raise TypeError(f"{name} points at {target['name']} in C++, but its array is {dtype}")
        return value

    def _tensor_list(self, name: str, values: tuple[Any, ...]) -> np.ndarray:
        """As include/ascendsim/tensor_lists.h reads it. It has one rank, so a lesser one gains leading axes."""
        tensors = [self._tensor(f"{name}[{at}]", Type(kind="other"), it) for at, it in enumerate(values)]
        shapes = [machine.array_of(tensor).shape for tensor in tensors]
        rank = max(map(len, shapes), default=0)
        words = []
        for position, shape in enumerate(shapes):
            words += [rank | (position or len(shapes)) << 32, *((1,) * (rank - len(shape)) + shape or [_NO_SHAPE])]
        return np.array([8 * (1 + len(words)), *words, *map(self._space.pointer_to, tensors)], np.uint64)
