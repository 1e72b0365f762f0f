"""The package's own source: each function's syntax tree, and the files that its compiled code depends on."""

import ast
import functools
import hashlib
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import CodeType
from typing import Any

PACKAGE = Path(__file__).parents[2]
_PREFIX = f"{PACKAGE}{os.sep}"
_NESTED = re.compile(rb"\blambda\b| def ")
_BRIDGE = list(map(str, Path(__file__).parent.glob("*.py")))
_IMPORTED_AT = time.time()
_RELATIVE_IMPORT = re.compile(rb"^from (\.+)([\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def importing_module() -> dict[str, str]:
    """The globals of the module whose top level is running, and so is declaring whatever its caller declares."""
    frame = sys._getframe(1)
    while frame.f_code.co_name != "<module>" and frame.f_back:
        frame = frame.f_back
    keep_text(frame.f_code.co_filename)
    return frame.f_globals


def is_ours(function: Callable[..., Any]) -> bool:
    return function.__code__.co_filename.startswith(_PREFIX)


@functools.cache
def keep_text(file: str) -> bytes:
    """Call this as a module is imported: its file may have been edited by the time that a function is translated."""
    return Path(file).read_bytes() if file.startswith(_PREFIX) else b""


@functools.cache
def _functions(file: str) -> dict[int, list[ast.FunctionDef | ast.Lambda]]:
    """By their first line. Walking a tree is slow, so most statements are passed over."""
    found: dict[int, list[ast.FunctionDef | ast.Lambda]] = {}
    text = keep_text(file)
    lines = text.splitlines()
    for statement in ast.parse(text).body:
        has_inner = any(_NESTED.search(line) for line in lines[statement.lineno - 1 : statement.end_lineno])
        for node in ast.walk(statement) if has_inner else [statement]:
            if isinstance(node, ast.FunctionDef | ast.Lambda):
                found.setdefault(min(it.lineno for it in (node, *getattr(node, "decorator_list", ()))), []).append(node)
    return found


def syntax_of(code: CodeType) -> ast.FunctionDef | ast.Lambda:
    names = list(code.co_varnames[: code.co_argcount])
    nodes = [it for it in _functions(code.co_filename)[code.co_firstlineno] if [a.arg for a in it.args.args] == names]
    if len(nodes) > 1:
        line, column = [(line, start) for line, _, start, end in code.co_positions() if end][-1]
        nodes = [
            it for it in nodes if (it.lineno, it.col_offset) <= (line, column) < (it.end_lineno, it.end_col_offset)
        ]
    (node,) = nodes
    return node


@functools.cache
def _files_of(module: str) -> tuple[str, ...]:
    return tuple(filter(os.path.isfile, (f"{module}.py", os.path.join(module, "__init__.py"))))


@functools.cache
def _read(file: str) -> tuple[bytes, tuple[str, ...]]:
    """A file's digest, and the package's files that its top level imports."""
    source = keep_text(file)
    imported: list[str] = []
    for dots, name, members in _RELATIVE_IMPORT.findall(source):
        module = os.path.normpath(os.path.join(file, *[os.pardir] * len(dots), *name.decode().split(".")))
        imported += _files_of(module)
        for member in re.findall(rb"\w+", members) if os.path.isdir(module) else ():
            imported += _files_of(os.path.join(module, member.decode()))
    if _IMPORTED_AT < os.stat(file).st_mtime <= time.time():  # this process may be running the file's older text
        source += str(_IMPORTED_AT).encode()
    return hashlib.sha256(source).digest(), tuple(imported)


@functools.cache
def closure(files: frozenset[str]) -> frozenset[str]:
    """These files and the bridge to numba, with all that they import."""
    found: set[str] = set()
    pending = [*files, *_BRIDGE]
    while pending:
        if (file := pending.pop()) not in found and file.startswith(_PREFIX):
            found.add(file)
            pending += _read(file)[1]
    return frozenset(found)


@functools.cache
def digest(files: frozenset[str]) -> bytes:
    """Of their contents alone, so that it is the same wherever the package is installed."""
    return hashlib.sha256(b"".join(sorted(_read(path)[0] for path in files))).digest()
