"""Reading and writing tensor files. Reading never runs code, and a file is written whole or not at all."""

import contextlib
import importlib.util
import pickle
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from ..arrays import as_array, is_ml_dtype, is_tensor, to_torch
from ..writing import replacing

SUFFIXES = (".npy", ".npz", ".pt", ".pth", ".safetensors", ".bin")
_ONE_TENSOR = (".npy", ".bin")
_DAMAGE = (
    ValueError,
    EOFError,
    RuntimeError,
    SyntaxError,
    TokenError,
    zipfile.BadZipFile,
    zlib.error,
    safetensors.SafetensorError,
)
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


def _torch(path: Path) -> Any:
    if importlib.util.find_spec("torch") is None:
        raise ValueError(f"{path}: a {path.suffix} file needs torch; pip install 'ascendsim[torch]'")
    return importlib.import_module("torch")


def _read_npy(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file:
        major, _ = np.lib.format.read_magic(file)
        read_header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
        shape, _, dtype = read_header(file)
        held = path.stat().st_size - file.tell()
    if dtype.hasobject:
        raise ValueError("it holds Python objects, and loading those could run code")
    if held < (needed := int(np.prod(shape, dtype=object)) * dtype.itemsize):
        raise ValueError(f"it is truncated: {dtype} {shape} takes {needed} bytes, and it holds {held}")
    return {"": np.asarray(np.load(path, mmap_mode="r"))}


def _read_npz(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
        return {name: array for name, array in archive.items() if isinstance(array, np.ndarray)}


def _read_safetensors(path: Path) -> dict[str, np.ndarray]:
    # Not through safetensors.numpy, which has no float8.
    stored = dict(safetensors.deserialize(path.read_bytes()))
    if unknown := {it["dtype"] for it in stored.values()} - _SAFETENSORS_DTYPES.keys():
        raise ValueError(f"it holds dtype {unknown.pop()}, which no operator takes")
    return {
        name: np.frombuffer(it["data"], _SAFETENSORS_DTYPES[it["dtype"]]).reshape(it["shape"])
        for name, it in sorted(stored.items())
    }


def _read_pt(path: Path) -> dict[str, np.ndarray]:
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            stored = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise ValueError("it is damaged, or holds more than tensors, and loading the rest could run code") from None
    except Exception:  # torch's readers raise many types, with messages about their own insides
        raise ValueError("it is truncated, or was not written by torch.save") from None
    if isinstance(stored, list | tuple):
        stored = dict(enumerate(stored))
    named = stored if isinstance(stored, Mapping) else {"": stored}
    return {str(name): as_array(f"{path} {name}".strip(), it) for name, it in named.items() if is_tensor(it)}


_READERS: dict[str, Callable[[Path], dict[str, np.ndarray]]] = {
    ".npy": _read_npy,
    ".npz": _read_npz,
    ".pt": _read_pt,
    ".pth": _read_pt,
    ".safetensors": _read_safetensors,
    ".bin": lambda path: {"": np.fromfile(path, "V1")},
}


def read_tensors(path: Path) -> dict[str, np.ndarray]:
    """The tensors in a file by name. A lone one has the name "", and a raw file's is its bytes."""
    if not path.is_file():
        raise ValueError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
    if _READERS[path.suffix] is _read_pt:
        _torch(path)
    try:
        tensors = _READERS[path.suffix](path)
    except _DAMAGE as error:
        cause = "it is truncated, or is no zip archive" if isinstance(error, zipfile.BadZipFile) else error
        raise ValueError(f"cannot read {path}: {cause}") from None
    if not tensors:
        raise ValueError(f"{path} holds no tensors")
    return tensors


def check_destinations(paths: Sequence[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, a file that cannot be written or that is one of the inputs."""
    inputs = list(inputs)
    for at, path in enumerate(paths):
        if path.exists() and any(map(path.samefile, inputs)):
            raise ValueError(f"{path} is an input, so it will not be written over")
        if path.resolve() in (earlier.resolve() for earlier in paths[:at]):
            raise ValueError(f"{path} is given for two outputs")
        if path.exists() and not path.is_file():
            raise ValueError(f"cannot write {path}: it is not a file")
        if not path.parent.is_dir():
            raise ValueError(f"cannot write {path}: the folder {path.parent} does not exist")


def check_tensor_destinations(paths: Sequence[Path], inputs: Iterable[Path]) -> None:
    check_destinations(paths, inputs)
    for path in paths:
        if path.suffix not in SUFFIXES:
            raise ValueError(f"cannot write {path}: its name must end in one of {', '.join(SUFFIXES)}")
        if _READERS[path.suffix] is _read_pt:
            _torch(path)


def _for_numpy(array: np.ndarray) -> np.ndarray:
    """NumPy's formats have no name for bfloat16 or float8, so those are stored as bare bytes."""
    return array.view(f"V{array.itemsize}") if is_ml_dtype(array.dtype) else array


def _write(path: Path, tensors: Mapping[str, np.ndarray]) -> None:
    first = next(iter(tensors.values()))
    if path.suffix == ".npy":
        np.save(path, _for_numpy(first))
    elif path.suffix == ".bin":
        first.tofile(path)
    elif path.suffix == ".npz":
        np.savez(path, **{name: _for_numpy(array) for name, array in tensors.items()})  # type: ignore[arg-type]
    elif path.suffix == ".safetensors":
        path.write_bytes(safetensors.numpy.save({name: np.array(it, order="C") for name, it in tensors.items()}))
    else:
        stored = {name: to_torch(np.array(array)) for name, array in tensors.items()}
        _torch(path).save(stored if len(stored) > 1 else stored.popitem()[1], path)


def write_outputs(paths: Sequence[Path], outputs: Sequence[np.ndarray]) -> list[Path]:
    """Save each output in its own file, or all in one that holds several. Returns each output's file."""
    named = {f"output_{at}": array for at, array in enumerate(outputs)}
    if len(paths) == len(outputs):
        files = {path: {name: named[name]} for path, name in zip(paths, named, strict=True)}
    elif len(paths) == 1 and paths[0].suffix not in _ONE_TENSOR:
        files = {paths[0]: named}
    else:
        raise ValueError(
            f"the operator gave {len(outputs)} outputs and --output names {len(paths)}; "
            "name a file for each, or one .npz, .pt or .safetensors for all"
        )
    with contextlib.ExitStack() as drafts:
        for path, tensors in files.items():
            _write(drafts.enter_context(replacing(path)), tensors)
    return [path for path, tensors in files.items() for _ in tensors]
