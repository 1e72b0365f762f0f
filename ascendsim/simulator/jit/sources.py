"""Which of the package's source a piece of compiled code depends on."""

import functools
import hashlib
import re
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

PACKAGE = Path(__file__).parents[2]
_BRIDGE = Path(__file__).parent
_IMPORTED_AT = time.time()
_RELATIVE_IMPORT = re.compile(rb"^from (\.+)([\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def importing_module() -> dict[str, str]:
    """The globals of the module whose top level is running, and so is declaring whatever its caller declares."""
    frame = sys._getframe(1)
    while frame.f_code.co_name != "<module>" and frame.f_back:
        frame = frame.f_back
    return frame.f_globals


def _files_of(module: Path) -> Iterator[Path]:
    yield from (path for path in (module.with_suffix(".py"), module / "__init__.py") if path.is_file())


@functools.cache
def _read(path: Path) -> tuple[bytes, tuple[Path, ...]]:
    """A file's digest, and the package's files that its top level imports."""
    source = path.read_bytes()
    imported: list[Path] = []
    for dots, name, members in _RELATIVE_IMPORT.findall(source):
        module = path.parents[len(dots) - 1].joinpath(*name.decode().split("."))
        imported += _files_of(module)
        for member in re.findall(rb"\w+", members) if module.is_dir() else ():
            imported += _files_of(module / member.decode())
    if _IMPORTED_AT < path.stat().st_mtime <= time.time():  # this process may be running the file's older text
        source += str(_IMPORTED_AT).encode()
    return hashlib.sha256(source).digest(), tuple(imported)


@functools.cache
def closure(files: frozenset[Path]) -> frozenset[Path]:
    """These files and the bridge to numba, with all that they import."""
    found: set[Path] = set()
    pending = [*files, *_BRIDGE.glob("*.py")]
    while pending:
        if (path := pending.pop()) not in found and PACKAGE in path.parents:
            found.add(path)
            pending += _read(path)[1]
    return frozenset(found)


@functools.cache
def digest(files: frozenset[Path]) -> bytes:
    """Of their contents alone, so that it is the same wherever the package is installed."""
    return hashlib.sha256(b"".join(sorted(_read(path)[0] for path in files))).digest()


def as_files(names: Iterable[str]) -> frozenset[Path]:
    return frozenset(map(Path, names))
