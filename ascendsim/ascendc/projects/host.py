"""Asking a project's host code, in a child process. include/host/projects/calls.cpp is the other side."""

import ctypes
import functools
import json
import struct
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...chips import DEFAULT_CHIPS, Chip
from ...findings import KernelError, Location
from ..compilers import Compiler
from ..host_calls import guarded
from ..isolation import ChildDied, in_child, is_being_debugged
from ..loading import Runtime
from ..sources import is_users
from .compiling import Options, build_host
from .definitions import Attribute, Definition, Form
from .layout import Layout, opbase_sources

ELEMENTS = {"Int": np.int64, "Float": np.float32, "Bool": np.bool_}  # of attributes
_SUBJECTS = {
    "describe": "the definition",
    "shapes": "the InferShape",
    "ranges": "the InferShapeRange",
    "dtypes": "the InferDataType",
    "tiling": "the tiling",
}


class Tensor(NamedTuple):
    form: Form
    shape: tuple[int, ...]
    data: bytes | None = None


Tensors = Sequence[Sequence[Tensor]]  # for each parameter: none, one, or a list's


def _words(*values: int) -> bytes:
    return struct.pack(f"{len(values)}q", *values)


def _bytes(data: bytes | str) -> bytes:
    """With a whole word of zeros after them, since host code may read a bool or a float as something wider."""
    data = data.encode() if isinstance(data, str) else data
    data += bytes(8 + -len(data) % 8)
    return _words(len(data)) + data


def _counted(parts: Iterable[bytes]) -> bytes:
    listed = list(parts)
    return _words(len(listed)) + b"".join(listed)


def _tensor(tensor: Tensor) -> bytes:
    head = _words(*tensor.form, len(tensor.shape), *tensor.shape, tensor.data is not None)
    return head if tensor.data is None else head + _bytes(tensor.data)


def _attribute(kind: str, value: Any) -> bytes:
    if kind == "ListListInt":
        return _counted(_attribute("ListInt", row) for row in value)
    data = value if kind == "String" else np.array(value, ELEMENTS[kind.removeprefix("List")]).tobytes()
    return (_words(len(value)) if kind.startswith("List") else b"") + _bytes(data)


@functools.lru_cache(maxsize=256)
def _answer(compiler: Compiler, library: Path, subject: str, chip: Chip, request: bytes) -> dict[str, Any]:
    __tracebackhide__ = True
    runtime = Runtime.get(compiler)

    def call() -> bytes:
        words, answer = ctypes.create_string_buffer(request), ctypes.c_char_p()
        exchange = _words(ctypes.addressof(words), ctypes.addressof(answer))
        guarded(runtime, runtime.load(library, subject).ascendsim_ask, exchange, subject=subject, chip=chip)
        return answer.value or b""

    try:
        return json.loads((call() if is_being_debugged() else in_child(call)).decode(errors="surrogateescape"))
    except ChildDied as death:
        raise KernelError(f"{subject} failed: the process that ran it {death}") from None


def logged_errors(answer: Mapping[str, Any]) -> str:
    """What the host code logged, a line each."""
    lines = (f"{Location(*place)}: {text}" if is_users(place[0]) else text for place, text in answer["errors"])
    return "".join("\n    " + "".join(it if it.isprintable() else " " for it in line).strip() for line in lines)


class Host:
    """The host code of one operator, built for one architecture."""

    def __init__(self, compiler: Compiler, layout: Layout, architecture: int, options: Options) -> None:
        self.compiler, self.op_type, self.architecture = compiler, layout.op_type, architecture
        sure, spare = layout.host_sources(architecture)
        self.library = build_host(compiler, sure, [*spare, *opbase_sources(options.late)], options)
        described = self._ask("describe", DEFAULT_CHIPS[architecture], b"")
        self.definition = Definition(self.op_type, described["definition"], architecture)
        self.tiling_classes: dict[str, Any] = {
            owner: it
            for owner, it in described["tiling_classes"].items()
            if owner == self.op_type or owner.rpartition("_")[0] == self.op_type
        }
        self._functions: dict[str, dict[str, Any]] = described["functions"]

    def owner_of(self, question: str) -> str | None:
        """The type that has registered such a function. A later version may borrow its one forerunner's inference."""
        owners = [op_type for op_type, functions in self._functions.items() if functions[question]]
        if self.op_type in owners:
            return self.op_type
        return owners[0] if question != "tiling" and len(owners) == 1 and self.op_type.startswith(owners[0]) else None

    def reads(self, position: int) -> bool:
        """Whether host code may read the data of that input."""
        owners = filter(None, map(self.owner_of, ("shapes", "tiling")))
        return self.definition.inputs[position].is_read or any(
            position in self._functions[it]["reads"] for it in owners
        )

    def _ask(self, question: str, chip: Chip, rest: bytes) -> dict[str, Any]:
        __tracebackhide__ = True
        subject = f"{_SUBJECTS[question]} of {self.op_type}"
        answer = _answer(
            self.compiler, self.library.path, subject, chip, _bytes(question) + _bytes(self.op_type) + rest
        )
        if "thrown" in answer:
            raise KernelError(f"{subject} failed: it threw {answer['thrown']!r}{logged_errors(answer)}")
        if not answer.get("is_accepted", True):
            raise ValueError(f"{subject} refuses this call{logged_errors(answer) or ', and logs no reason'}")
        return answer

    def ask(
        self,
        question: str,
        chip: Chip,
        inputs: Tensors,
        outputs: Tensors,
        attributes: Sequence[tuple[Attribute, Any]],
        deterministic: bool,
    ) -> dict[str, Any]:
        """Raises ValueError if the function refuses, and KernelError if it crashes."""
        __tracebackhide__ = True
        tensors = (_counted(_counted(map(_tensor, members)) for members in side) for side in (inputs, outputs))
        values = _counted(_words(it.kind.count("List")) + _attribute(it.kind, value) for it, value in attributes)
        owner = self.owner_of(question) or self.op_type
        return self._ask(question, chip, b"".join([_bytes(owner), _words(deterministic), *tensors, values]))
