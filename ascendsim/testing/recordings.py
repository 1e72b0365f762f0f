"""Cases and what a back end gave for them, in a file that any machine can check. `docs/parity.md` has the format.

The file is JSON Lines and only grows, so whatever was written before an interruption can be read.
"""

import base64
import json
import math
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np

from ..chips import Chip
from ..operators import OPERATORS, Operator, find_operator
from .backends import Observation
from .case import Case

__all__ = ["Recorder", "Recording"]

FORMAT = "ascendsim parity recording"
FORMAT_VERSION = 1
MAX_ARRAY_BYTES = 2**30
_MAX_HEADER_BYTES = 2**16
_REASONS = ("values_only", "withheld", "error")
_DAMAGE = (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError, zlib.error)


def _span(shape: tuple[int, ...], strides: tuple[int, ...], dtype: np.dtype) -> int:
    """The bytes from an array's first element to the end of its last, within the limit."""
    span = sum((extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)) + dtype.itemsize
    if max(span, math.prod(shape) * dtype.itemsize) > MAX_ARRAY_BYTES:
        raise ValueError(f"an array of {dtype} {shape} is over a recording's limit of {MAX_ARRAY_BYTES} bytes")
    return span


def _stored_array(array: np.ndarray) -> dict[str, Any]:
    """Strides are part of some operators' input, so they are kept. A reversed or misaligned view is copied."""
    if array.size == 0 or any(stride < 0 or stride % array.itemsize for stride in array.strides):
        array = np.array(array, order="C")
    _span(array.shape, array.strides, array.dtype)
    data = base64.b64encode(zlib.compress(array.tobytes(), 1)).decode()
    return {"dtype": array.dtype.name, "shape": array.shape, "strides": array.strides, "data": data}


def _loaded_array(stored: Mapping[str, Any]) -> np.ndarray:
    dtype, shape, strides = np.dtype(stored["dtype"]), tuple(stored["shape"]), tuple(stored["strides"])
    numeric = dtype.kind in "biuf" or "float" in dtype.name
    if not numeric or min(shape + strides, default=0) < 0 or any(stride % dtype.itemsize for stride in strides):
        raise ValueError(f"an array has dtype {dtype}, shape {shape} and strides {strides}")
    span, size = _span(shape, strides, dtype), math.prod(shape) * dtype.itemsize
    inflater = zlib.decompressobj()
    data = inflater.decompress(base64.b64decode(stored["data"], validate=True), size + 1)
    if len(data) != size or not inflater.eof:
        raise ValueError(f"the data of an array of {dtype} {shape} does not have {size} bytes")
    if size == 0:
        return np.empty(shape, dtype)
    array = np.ndarray(shape, dtype, bytearray(span), strides=strides)
    array[...] = np.frombuffer(data, dtype).reshape(shape)
    return array


def _stored(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {"array": _stored_array(value)}
    if isinstance(value, Mapping):
        return {"mapping": {name: _stored(item) for name, item in value.items()}}
    if isinstance(value, list | tuple) and any(isinstance(it, np.ndarray) for it in value):
        return {"list": list(map(_stored, value))}
    return value.item() if isinstance(value, np.generic) else value


def _loaded(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    if "array" in stored:
        return _loaded_array(stored["array"])
    if "list" in stored:
        return tuple(map(_loaded, stored["list"]))
    return {name: _loaded(item) for name, item in stored["mapping"].items()}


class Recorder:
    """Writes a new recording, in a `with` block. Each case is on disk when `add` returns."""

    def __init__(self, path: str | os.PathLike[str], backend: str, versions: Mapping[str, str]) -> None:
        self._file = Path(path).open("x", encoding="ascii")  # noqa: SIM115
        self._cases = 0
        self._write({"format": FORMAT, "format_version": FORMAT_VERSION, "backend": backend, "versions": versions})

    def _write(self, entry: Mapping[str, Any]) -> None:
        self._file.write(json.dumps(entry) + "\n")
        self._file.flush()
        os.fsync(self._file.fileno())

    def add(self, case: Case, observation: Observation) -> None:
        operator, outputs = find_operator(case.operator), observation.outputs
        entry = {
            "operator": operator.name,
            **({"own": True} if OPERATORS.get(operator.name) is not operator else {}),
            "chip": asdict(case.chip),
            "arguments": {name: _stored(value) for name, value in operator.bind(**case.arguments).items()},
            "outputs": outputs and list(map(_stored_array, outputs)),
        }
        self._write(entry | {name: getattr(observation, name) for name in _REASONS})
        self._cases += 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *error: object) -> None:
        with self._file:
            if kind is None:
                self._write({"end": self._cases})


class _UnknownOperator(Exception):
    pass


def _entry(stored: Mapping[str, Any], own: Mapping[str, Operator]) -> tuple[Case, Observation]:
    if stored.get("own") and stored["operator"] not in own:
        raise _UnknownOperator(stored["operator"])
    operator = own[stored["operator"]] if stored.get("own") else find_operator(stored["operator"])
    reasons = {name: stored[name] for name in _REASONS}
    arguments = operator.bind(**{name: _loaded(value) for name, value in stored["arguments"].items()})
    outputs = None if stored["outputs"] is None else tuple(map(_loaded_array, stored["outputs"]))
    if not all(isinstance(reason, str | None) for reason in reasons.values()):
        raise ValueError("a reason is not text")
    if [outputs, reasons["withheld"], reasons["error"]].count(None) != 2:
        raise ValueError("a case must have exactly one of outputs, withheld and error")
    return Case(operator if stored.get("own") else operator.name, arguments, Chip(**stored["chip"])), Observation(
        outputs, **reasons
    )


class Recording:
    """A recording's `backend` and `versions`. Iterating gives each case with its observation, one at a time.

    Afterwards `complete` says whether the recording was finished, and not interrupted. A recording holds no code, so
    one of your own operators needs them as `operators`.
    """

    def __init__(self, path: str | os.PathLike[str], operators: Iterable[Operator] = ()) -> None:
        self._own = {it.name: it for it in operators}
        self.path, self.complete = Path(path), False
        with self.path.open("rb") as file:
            self.backend, self.versions = self._header(file)

    def _header(self, file: BinaryIO) -> tuple[str, dict[str, str]]:
        try:
            header = json.loads(file.readline(_MAX_HEADER_BYTES))
            version = header["format_version"] if header["format"] == FORMAT else None
            if version == FORMAT_VERSION:
                return str(header["backend"]), {name: str(value) for name, value in header["versions"].items()}
        except _DAMAGE:
            version = None
        if version is None:
            raise ValueError(f"{self.path} is not a recording from `ascendsim parity --record`")
        raise ValueError(f"{self.path} has format version {version!r:.20}, and this ascendsim reads {FORMAT_VERSION}")

    def __iter__(self) -> Iterator[tuple[Case, Observation]]:
        self.complete = False
        with self.path.open("rb") as file:
            self._header(file)
            lines = ((number, line) for number, line in enumerate(file, 2) if line.strip())
            for cases, (number, line) in enumerate(lines):
                try:
                    stored = json.loads(line)
                    if "end" in stored:
                        if stored["end"] != cases or next(lines, None):
                            raise ValueError(f"it should be the last line, after {stored['end']} cases")
                        self.complete = True
                        return
                    entry = _entry(stored, self._own)
                except _UnknownOperator as name:
                    raise ValueError(
                        f"{self.path} has cases of the operator {name}, which is not built in; name it, as file.py:NAME"
                    ) from None
                except _DAMAGE as error:
                    if not line.endswith(b"\n"):  # cut off while it was being written
                        return
                    cause = f"{error} is missing" if isinstance(error, KeyError) else error
                    raise ValueError(f"{self.path} is damaged at line {number}: {cause}") from None
                yield entry
