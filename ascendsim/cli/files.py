"""The files that a command writes: each is checked before any work is done, and appears whole or not at all."""

import contextlib
import io
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy

from ..arrays import is_ml_dtype, to_torch
from ..writing import replacing
from .formats import NPY, NPZ, PT, RAW, SAFETENSORS, SUFFIXES, named_format, torch_for
from .readers import read_tensors

__all__ = ["SUFFIXES", "check_destinations", "check_tensor_destinations", "read_tensors", "write_outputs"]


def check_destinations(paths: Sequence[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, a file that cannot be written or that is one of the inputs."""
    inputs = list(inputs)
    for at, path in enumerate(paths):
        if path.exists() and any(map(path.samefile, inputs)):
            raise ValueError(f"{path} is an input, so it will not be written over")
        target = Path(os.path.realpath(path))
        if str(target) in map(os.path.realpath, paths[:at]):
            raise ValueError(f"{path} is given for two outputs")
        if path.exists() and not path.is_file():
            raise ValueError(f"cannot write {path}: it is not a file")
        if not target.parent.is_dir():
            folder = target.parent if path.is_symlink() else path.parent
            raise ValueError(f"cannot write {path}: the folder {folder} does not exist")


def check_tensor_destinations(paths: Sequence[Path], inputs: Iterable[Path]) -> None:
    check_destinations(paths, inputs)
    for path in paths:
        if not named_format(path):
            raise ValueError(f"cannot write {path}: its name must end in one of {', '.join(SUFFIXES)}")
        if named_format(path) == PT:
            torch_for(path)


def _for_numpy(array: np.ndarray) -> np.ndarray:
    """NumPy's formats have no name for bfloat16 or float8, so those are stored as bare bytes."""
    return array.view(f"V{array.itemsize}") if is_ml_dtype(array.dtype) else array


def _write(path: Path, tensors: Mapping[str, np.ndarray]) -> None:
    if named_format(path) == NPZ:
        np.savez(path, **{name: _for_numpy(array) for name, array in tensors.items()})  # type: ignore[arg-type]
        return
    # Through memory, because torch's and NumPy's own writers do not say why a write failed.
    first, content = next(iter(tensors.values())), io.BytesIO()
    if named_format(path) == NPY:
        np.save(content, _for_numpy(first))
    elif named_format(path) == RAW:
        content.write(first.tobytes())
    elif named_format(path) == SAFETENSORS:
        content.write(safetensors.numpy.save({name: np.array(it, order="C") for name, it in tensors.items()}))
    else:
        stored = {name: to_torch(np.array(array)) for name, array in tensors.items()}
        torch_for(path).save(stored if len(stored) > 1 else stored.popitem()[1], content)
    path.write_bytes(content.getbuffer())


def write_outputs(paths: Sequence[Path], outputs: Sequence[np.ndarray]) -> list[Path]:
    """Save each output in its own file, or all in one that holds several. Returns each output's file."""
    named = {f"output_{at}": array for at, array in enumerate(outputs)}
    if len(paths) == len(outputs):
        files = {path: {name: named[name]} for path, name in zip(paths, named, strict=True)}
    elif len(paths) == 1 and named_format(paths[0]) not in (NPY, RAW):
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
