"""The value of one argument: a tensor file, a dtype and shape, a literal or a word."""

import ast
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import as_array, is_ml_dtype, placeholder
from .files import SUFFIXES, read_tensors

_FILE = re.compile(rf"(.+?(?:{'|'.join(map(re.escape, SUFFIXES))}))(:.*)?", re.DOTALL)
_SHAPE = re.compile(r"\d+(x\d+)*|scalar")
_DTYPE = re.compile(r"bool|(u?int|b?float|complex)\d\w*")
_CONSTANTS = {"true": True, "false": False, "none": None, "nan": math.nan, "inf": math.inf}
_MOST_NAMES_LISTED = 12


@dataclass
class _Suffixes:
    """What may follow a file or a literal, each after a colon."""

    dtype: np.dtype | None = None
    shape: tuple[int, ...] | None = None
    broadcast: tuple[int, ...] | None = None


def _parse_shape(text: str) -> tuple[int, ...]:
    if not _SHAPE.fullmatch(text):
        raise ValueError(f"{text!r} is not a shape, such as 1000x64, 8 or scalar")
    return () if text == "scalar" else tuple(map(int, text.split("x")))


def _parse_suffixes(words: list[str]) -> _Suffixes:
    parsed = _Suffixes()
    for word in words:
        if word.startswith("broadcast=") and parsed.broadcast is None:
            parsed.broadcast = _parse_shape(word.removeprefix("broadcast="))
        elif word in np.sctypeDict and _DTYPE.fullmatch(word) and parsed.dtype is None:
            parsed.dtype = np.dtype(word)
        elif _SHAPE.fullmatch(word) and parsed.shape is None:
            parsed.shape = _parse_shape(word)
        else:
            raise ValueError(f"{word!r} is not understood here; expected :DTYPE:SHAPE, such as :float16:1000x64")
    return parsed


def _pick(path: Path, tensors: dict[str, np.ndarray], words: list[str], name: str) -> np.ndarray:
    """The tensor named by the first word, which is then removed, or else by the argument."""
    if words and words[0] in tensors:
        return tensors[words.pop(0)]
    names_another = words and "" not in tensors and not re.match(f"{_DTYPE.pattern}|[0-9]|scalar|broadcast=", words[0])
    if not names_another and (name in tensors or len(tensors) == 1):
        return tensors[name] if name in tensors else next(iter(tensors.values()))
    listed = ", ".join(list(tensors)[:_MOST_NAMES_LISTED]) + (", ..." if len(tensors) > _MOST_NAMES_LISTED else "")
    missing = f"has no tensor {words[0]!r}" if names_another else "holds several tensors"
    raise ValueError(f"{path} {missing}; pick one as {path}:KEY, from {listed}")


def _from_raw(path: Path, raw: np.ndarray, suffixes: _Suffixes) -> np.ndarray:
    dtype, shape = suffixes.dtype, suffixes.shape
    if dtype is None:
        raise ValueError(f"{path} has no header, so give its dtype and shape, as {path}:float16:1000x64")
    if shape is not None and (needed := math.prod(shape) * dtype.itemsize) != raw.size:
        raise ValueError(f"{path} has {raw.size} bytes, but {dtype} {shape} takes {needed}")
    if raw.size % dtype.itemsize:
        raise ValueError(f"{path} has {raw.size} bytes, which is no whole number of {dtype} elements")
    return raw.view(dtype)


def _reinterpreted(path: Path, array: np.ndarray, dtype: np.dtype | None) -> np.ndarray:
    """Bits that were stored under another dtype, because the format had no name for their own."""
    array = array.astype(array.dtype.newbyteorder("="), copy=False) if not array.dtype.isnative else array
    bare = array.dtype.type is np.void and array.dtype.names is None
    if dtype is None and bare:
        likely = "bfloat16" if array.itemsize == 2 else "float8_e4m3fn"
        raise ValueError(f"{path} holds {array.itemsize}-byte elements of no dtype; name it, as {path}:{likely}")
    if dtype is None or dtype == array.dtype:
        return array
    if dtype.itemsize != array.itemsize or not (bare or (array.dtype.kind in "iu" and is_ml_dtype(dtype))):
        raise ValueError(f"{path} holds {array.dtype}, not the bits of {dtype}; a dtype after a file converts nothing")
    return array.view(dtype)


def _shaped(array: np.ndarray, suffixes: _Suffixes) -> np.ndarray:
    if suffixes.shape is not None:
        array = array.reshape(suffixes.shape)
    if suffixes.broadcast is None:
        return array
    try:
        return np.broadcast_to(array, suffixes.broadcast)
    except ValueError:
        raise ValueError(f"shape {array.shape} does not broadcast to {suffixes.broadcast}") from None


def file_named(text: str) -> Path | None:
    """The tensor file that a value reads, if it reads one."""
    match = _FILE.fullmatch(text)
    return Path(match[1]).expanduser() if match else None


def read_tensor(text: str, name: str = "") -> np.ndarray:
    """The tensor in `FILE[:KEY][:DTYPE][:SHAPE][:broadcast=SHAPE]`. `name` is the key where none is given."""
    match = _FILE.fullmatch(text)
    if not match:
        raise ValueError(f"{text!r} is not a tensor file, whose name ends in one of {', '.join(SUFFIXES)}")
    path, words = Path(match[1]).expanduser(), (match[2] or "").split(":")[1:]
    array = _pick(path, read_tensors(path), words, name)
    suffixes = _parse_suffixes(words)
    typed = _from_raw(path, array, suffixes) if path.suffix == ".bin" else _reinterpreted(path, array, suffixes.dtype)
    return _shaped(typed, suffixes)


def _without_values(words: list[str]) -> np.ndarray:
    """Zeros in C order, since strides can steer a plan. Pages that cannot be written take no memory."""
    suffixes = _parse_suffixes(words)
    if suffixes.shape is None:
        raise ValueError(f"a dtype needs a shape too, as {suffixes.dtype}:1000x64")
    assert suffixes.dtype is not None
    return _shaped(placeholder(suffixes.shape, suffixes.dtype), suffixes)


def _literal(text: str) -> Any:
    class Constants(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.AST:
            return ast.Constant(_CONSTANTS[node.id.lower()]) if node.id.lower() in _CONSTANTS else node

    return ast.literal_eval(Constants().visit(ast.parse(text.strip(), mode="eval")))


def parse_value(text: str, name: str, *, shapes_only: bool = False) -> Any:
    """What `text` stands for. With `shapes_only` it may be a dtype and a shape, with no values."""
    if file_named(text):
        return read_tensor(text, name)
    head, *words = text.split(":")
    if words and head in np.sctypeDict and _DTYPE.fullmatch(head):
        if not shapes_only:
            raise ValueError(f"{text} has no values; give a file, or use `ascendsim plan`")
        return _without_values([head, *words])
    try:
        value = _literal(head)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        if head.startswith(("[", "(")):
            raise ValueError(f"{text!r:.60} is not a list of numbers, such as [[1,2],[3,4]]") from None
        if words and shapes_only:
            raise ValueError(f"{head!r} is not a dtype, such as float16 or int64") from None
        if words or re.fullmatch(r"[\w./~-]*\.[A-Za-z]\w*", text):
            return read_tensor(text, name)
        return text
    if not words:
        return list(value) if isinstance(value, tuple) else value
    suffixes = _parse_suffixes(words)
    return _shaped(as_array("the value", value, suffixes.dtype), suffixes)
