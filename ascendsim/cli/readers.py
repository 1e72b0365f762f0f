"""Reading tensor files, which never runs code. An entry is read only when it is asked for."""

import contextlib
import functools
import math
import pickle
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
import safetensors

from ..arrays import as_array, is_tensor
from . import formats

MAX_DEPTH, MAX_ENTRIES = 32, 2**20  # of a .pt file's containers, which may hold themselves

_DAMAGE = (
    ValueError,
    TypeError,
    EOFError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    TokenError,
    zipfile.BadZipFile,
    zlib.error,
    safetensors.SafetensorError,
)
_OBJECTS = "Python objects, and loading those could run code"
_SAFETENSORS_DTYPES = {
    "BOOL": "bool",
    "BF16": "bfloat16",
    "C64": "complex64",
    "F8_E4M3": "float8_e4m3fn",
    "F8_E5M2": "float8_e5m2",
    "F8_E8M0": "float8_e8m0fnu",
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}


@contextlib.contextmanager
def _reading(subject: object) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        cause = "it is truncated or damaged, or is no zip archive" if isinstance(error, zipfile.BadZipFile) else error
        raise ValueError(f"cannot read {subject}: {cause}") from None


@dataclass
class TensorFile:
    """Iterating gives the tensors' keys. A lone tensor's is "", and a raw file's one tensor is its bytes.

    `others` says what each remaining entry holds, and `valueless` has the keys of tensors with only a shape.
    """

    path: Path
    format: str
    tensors: dict[str, Callable[[], np.ndarray]] = field(default_factory=dict)
    others: dict[str, str] = field(default_factory=dict)
    valueless: set[str] = field(default_factory=set)

    def __iter__(self) -> Iterator[str]:
        return iter(self.tensors)

    def __contains__(self, key: str) -> bool:
        return key in self.tensors or key in self.others

    def add(self, key: str, entry: Callable[[], np.ndarray] | str) -> None:
        if key in self:
            self.tensors.pop(key, None)
            entry = "two entries of that name"
        if isinstance(entry, str):
            self.others[key] = entry
        else:
            self.tensors[key] = entry

    def read(self, key: str, *, shapes_only: bool = False) -> np.ndarray:
        with _reading(f"{self.path}:{key}" if key else self.path):
            if key in self.others:
                raise ValueError(f"it holds {self.others[key]}")
            if key in self.valueless and not shapes_only:
                raise ValueError("it holds a tensor on the meta device, which has no values; only `plan` takes one")
            return self.tensors[key]()


def _npy_header(stream: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    major, _ = np.lib.format.read_magic(stream)
    read_header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    return shape, dtype


def _open_npy(file: TensorFile) -> None:
    with file.path.open("rb") as stream:
        shape, dtype = _npy_header(stream)
        held, needed = file.path.stat().st_size - stream.tell(), math.prod(shape) * dtype.itemsize
        if dtype.hasobject:
            raise ValueError(f"it holds {_OBJECTS}")
        if not 0 <= needed <= held:
            raise ValueError(f"it is truncated: {dtype} {shape} takes {needed} bytes, and it holds {held}")
        stream.seek(needed, 1)
        if stream.read(len(np.lib.format.MAGIC_PREFIX)) == np.lib.format.MAGIC_PREFIX:
            raise ValueError("it holds several arrays, one after another; save each in its own file, or use .npz")
    file.add("", lambda: np.asarray(np.load(file.path, mmap_mode="r")))


def _open_npz(file: TensorFile) -> None:
    def read(member: zipfile.ZipInfo) -> np.ndarray:
        with zipfile.ZipFile(file.path) as archive, archive.open(member) as stream:
            return np.lib.format.read_array(stream)

    with zipfile.ZipFile(file.path) as archive:
        for member in archive.infolist():
            with archive.open(member) as stream:
                if stream.peek().startswith(np.lib.format.MAGIC_PREFIX):  # type: ignore[attr-defined]
                    entry = _OBJECTS if _npy_header(stream)[1].hasobject else None
                    file.add(member.filename.removesuffix(".npy"), entry or functools.partial(read, member))


def _open_safetensors(file: TensorFile) -> None:
    # Not through safetensors.numpy, which has no float8.
    def read(stored: Mapping[str, Any]) -> np.ndarray:
        return np.frombuffer(stored["data"], _SAFETENSORS_DTYPES[stored["dtype"]]).reshape(stored["shape"])

    for key, stored in sorted(dict(safetensors.deserialize(file.path.read_bytes())).items()):
        unknown = stored["dtype"] not in _SAFETENSORS_DTYPES and f"dtype {stored['dtype']}, which no operator takes"
        file.add(key, unknown or functools.partial(read, stored))


def _leaves(stored: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    """What nested containers hold, under keys such as `model.x`. A list of plain numbers is one entry."""
    if len(keys) > MAX_DEPTH:
        raise ValueError(f"its containers are nested more than {MAX_DEPTH} deep")
    if isinstance(stored, list | tuple) and not all(isinstance(it, int | float | str) for it in stored):
        stored = dict(enumerate(stored))
    if isinstance(stored, Mapping) and stored:
        for key, item in stored.items():
            yield from _leaves(item, (*keys, str(key)))
    else:
        yield ".".join(keys), stored


def _open_pt(file: TensorFile) -> None:
    torch = formats.torch_for(file.path)
    try:
        with warnings.catch_warnings(action="ignore"), file.path.open("rb") as stream:
            stored = torch.load(stream, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise ValueError("it is damaged, or holds more than tensors, and loading the rest could run code") from None
    except Exception:  # torch's readers raise many types, with messages about their own insides
        raise ValueError("it is truncated, or was not written by torch.save") from None
    for count, (key, leaf) in enumerate(_leaves(stored)):
        if count == MAX_ENTRIES:
            raise ValueError(f"it has more than {MAX_ENTRIES} entries")
        other = not is_tensor(leaf) and f"a Python {type(leaf).__name__}, which is not a tensor"
        file.add(key, other or functools.partial(as_array, "the tensor", leaf))
        if not other and leaf.is_meta:
            file.valueless.add(key)


_OPENERS: dict[str, Callable[[TensorFile], None]] = {
    formats.NPY: _open_npy,
    formats.NPZ: _open_npz,
    formats.PT: _open_pt,
    formats.SAFETENSORS: _open_safetensors,
    formats.RAW: lambda file: file.add("", lambda: np.fromfile(file.path, "V1")),
}


def read_tensors(path: Path) -> TensorFile:
    if not path.is_file():
        raise ValueError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
    with _reading(path):
        file = TensorFile(path, formats.stored_format(path))
        _OPENERS[file.format](file)
    if not (file.tensors or file.others):
        raise ValueError(f"{path} holds no tensors")
    return file
