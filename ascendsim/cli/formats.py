"""Which format a tensor file has. Its first bytes decide, because `.bin` is the name of raw bytes and of much else."""

import importlib
import importlib.util
import re
import zipfile
from pathlib import Path
from typing import Any

NPY, NPZ, PT, SAFETENSORS, RAW = ".npy", ".npz", ".pt", ".safetensors", ".bin"
_NAMED = {NPY: NPY, NPZ: NPZ, PT: PT, ".pth": PT, SAFETENSORS: SAFETENSORS, RAW: RAW}
SUFFIXES = tuple(_NAMED)

_HEAD_BYTES = 32
_ZIP = b"PK\x03\x04"
_SIGNATURES = {
    NPY: rb"\x93NUMPY",
    PT: rb"\x80.(\x95.{8})?\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19",  # torch's format before zip
    SAFETENSORS: rb'.{4}\0{4}\{\s*"[^\0]{4}',
}
_REFUSED = {
    rb"version https://git-lfs": "a Git LFS pointer, not the data; fetch that with `git lfs pull`",
    rb"\$Version=": "an ATB dump; convert it with `msprobe parse -d DIR -t npy`",
    rb"\x1f\x8b\x08[\x00\x08]": "compressed with gzip; unpack it first",
    rb"\x80(\x02c|\x03c|[\x04\x05]\x95.{8}\x8c.)(numpy|torch)": "a pickle, and loading one could run code",
    rb"\x89HDF\r\n": "an HDF5 file; save the tensor as .npy",
    rb"GGUF.\0\0\0": "a GGUF file; save the tensor as .npy",
}


def named_format(path: Path) -> str | None:
    return _NAMED.get(path.suffix.lower())


def stored_format(path: Path) -> str:
    """The format of its content, and failing that of its name. Raises ValueError for one that we do not read."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    for signature, what in _REFUSED.items():
        if re.match(signature, head, re.DOTALL):
            raise ValueError(f"it is {what}")
    if head.startswith(_ZIP):
        with zipfile.ZipFile(path) as archive:
            return PT if any(name.endswith("/data.pkl") for name in archive.namelist()) else NPZ
    found = (name for name, signature in _SIGNATURES.items() if re.match(signature, head, re.DOTALL))
    return next(found, None) or _NAMED[path.suffix.lower()]


def torch_for(path: Path) -> Any:
    if importlib.util.find_spec("torch") is None:
        raise ImportError(f"{path}: a .pt file needs torch; pip install torch")
    return importlib.import_module("torch")
