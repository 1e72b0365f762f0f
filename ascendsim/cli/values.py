"""The value of one argument: a tensor file, a dtype and shape, a literal or a word."""

import ast
import math
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import as_array, is_ml_dtype, placeholder
from .console import print_notice
from .formats import RAW, SUFFIXES, named_format
from .readers import TensorFile, read_tensors

_FILE_END = re.compile(rf"(?<=[^/])({'|'.join(map(re.escape, SUFFIXES))})(?=:|\Z)", re.IGNORECASE | re.ASCII)
_UNNAMED = re.compile(r"((arr_|output_)?\d+)?")  # the keys that NumPy, a list and our own --output give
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


def _pick(file: TensorFile, words: list[str], name: str) -> str:
    """Take the key off the front of `words`. Without one, use the argument's name, or else the only tensor's."""
    for count in range(len(words), 0, -1):  # a key may have colons of its own
        if (key := ":".join(words[:count])) in file:
            del words[:count]
            return key
    keys = list(file.tensors or file.others)
    names_another = words and "" not in file and not re.match(f"{_DTYPE.pattern}|[0-9]|scalar|broadcast=", words[0])
    if not names_another and name in file:
        return name
    # A key below the argument's name, such as x.0, or ending in it, shows that the only tensor may not be the one.
    is_doubtful = any(name in key.split(".") for key in file.others)
    if not names_another and len(keys) == 1 and not is_doubtful:
        if file.tensors and not _UNNAMED.fullmatch(keys[0]):
            print_notice(f"{name or 'The tensor'} is {file.path}:{keys[0]}, the only tensor in that file.")
        return keys[0]
    keys.sort(key=lambda key: name not in key.split("."))
    listed = ", ".join(keys[:_MOST_NAMES_LISTED]) + (", ..." if len(keys) > _MOST_NAMES_LISTED else "")
    missing = (
        f"has no tensor {words[0]!r}" if names_another else f"holds several {'entries' if file.others else 'tensors'}"
    )
    raise ValueError(f"{file.path} {missing}; pick one as {file.path}:KEY, from {listed}")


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


def _split(text: str) -> tuple[Path, list[str]] | None:
    """A file and the words after it. A folder's name may look like a file's end, so one that exists is preferred."""
    splits = [
        (Path(os.path.expanduser(text[: it.end()])), text[it.end() :].split(":")[1:]) for it in _FILE_END.finditer(text)
    ]
    return next((it for it in splits if os.path.isfile(it[0])), splits[0] if splits else None)


def file_named(text: str) -> Path | None:
    """The tensor file that a value reads, if it reads one."""
    return split[0] if (split := _split(text)) else None


def read_tensor(text: str, name: str = "", *, shapes_only: bool = False) -> np.ndarray:
    """The tensor in `FILE[:KEY][:DTYPE][:SHAPE][:broadcast=SHAPE]`. `name` is the key where none is given."""
    if not (split := _split(text)):
        raise ValueError(f"{text!r} is not a tensor file, whose name ends in one of {', '.join(SUFFIXES)}")
    path, words = split
    file = read_tensors(path)
    array, suffixes = file.read(_pick(file, words, name), shapes_only=shapes_only), _parse_suffixes(words)
    typed = _from_raw(path, array, suffixes) if file.format == RAW else _reinterpreted(path, array, suffixes.dtype)
    if file.format != named_format(path):
        print_notice(f"{path} has the format of {file.format}, and is read as that.")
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

        def visit_Constant(self, node: ast.Constant) -> ast.AST:
            if node.value == math.inf:
                raise OverflowError(f"{ast.get_source_segment(text.strip(), node)} is too large for any dtype")
            return node

    return ast.literal_eval(Constants().visit(ast.parse(text.strip(), mode="eval")))


def parse_value(text: str, name: str, *, shapes_only: bool = False) -> Any:
    """What `text` stands for. With `shapes_only` it may be a dtype and a shape, with no values."""
    if file_named(text):
        return read_tensor(text, name, shapes_only=shapes_only)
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
    array = as_array("the value", value, suffixes.dtype)
    if suffixes.dtype is not None and array.dtype != suffixes.dtype:
        raise ValueError(f"the value is complex, which {suffixes.dtype} cannot hold")
    return _shaped(array, suffixes)
