"""The disk cache of machine code, with a key that is never stale and that names no folder.

Each function is filed under a digest of all the source that it may have inlined, in one folder that can be copied to
another machine.
"""

import contextlib
import functools
import hashlib
import marshal
import os
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import llvmlite
import numba
import platformdirs
from numba.core import event
from numba.core.registry import cpu_target

from .activity import TRANSLATING
from .libraries import Library
from .sources import PACKAGE, closure, digest, importing_module

_NUMBERINGS: dict[str, list[str]] = {}
_LOADED: dict[str, Any] = {}
_QUICKEST = 1  # of zlib's levels; its checksum is what finds a damaged file


def depend_on(numbering: list[str]) -> None:
    """This list of the calling module's fills as others are imported, and code that imports it holds its positions."""
    _NUMBERINGS[importing_module()["__file__"]] = numbering


@functools.cache
def _platform() -> str:
    processor = cpu_target.target_context.codegen().magic_tuple()
    return repr((processor, numba.__version__, llvmlite.__version__, sys.implementation.cache_tag))


def symbol_for(function: Callable[..., Any], variant: str, also_from: Iterable[str]) -> str:
    """A name that changes with the function's own file, with those `also_from`, and with all that they import."""
    sources = closure(frozenset((function.__code__.co_filename, *also_from)))
    numberings = sorted(numbering for path, numbering in _NUMBERINGS.items() if path in sources)
    rest = f"{function.__module__} {function.__code__.co_firstlineno} {variant} {numberings} {_platform()}"
    return f"{function.__name__.strip('<>')}_{hashlib.sha256(digest(sources) + rest.encode()).hexdigest()[:16]}"


@functools.cache
def _folder() -> Path:
    """The first that can be written to or, failing that, read."""
    chosen = [Path(numba.config.CACHE_DIR, "ascendsim")] if numba.config.CACHE_DIR else []
    folders = [*chosen, PACKAGE / "__pycache__", platformdirs.user_cache_path("ascendsim") / "machine"]
    for folder in folders:
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return next(filter(os.path.isdir, folders), folders[0])


def _save(path: Path, content: bytes) -> None:
    """Whole or not at all. A cache that cannot be written costs time, and never a run."""
    draft = path.with_suffix(f".{os.getpid()}.partial")
    with contextlib.suppress(OSError):
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def _load(path: Path) -> Any:
    try:
        stored = marshal.loads(zlib.decompress(path.read_bytes()))
    except (OSError, zlib.error):
        return None
    return cpu_target.target_context.codegen().unserialize_library(stored)


def _build(path: Path, fill: Callable[[Library], None]) -> Library:
    with event.trigger_event(TRANSLATING):
        library = Library(path.stem)
        library.enable_object_caching()
        fill(library)
        _save(path, zlib.compress(marshal.dumps(library.serialize_using_object_code()), _QUICKEST))
    return library


def cached_library(symbol: str, fill: Callable[[Library], None]) -> Any:
    """The machine code that `fill` defines. Only this package's functions come here, since their sources are known."""
    if symbol not in _LOADED:
        path = _folder() / f"{symbol}.code"
        _LOADED[symbol] = _load(path) or _build(path, fill)
    return _LOADED[symbol]
