"""Compiling through numba's disk cache, with a key that is never stale and that names no folder.

numba watches just a function's own file. So each function is filed under a digest of all the source that it may have
inlined, in one folder that can be copied to another machine.
"""

import contextlib
import functools
import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import platformdirs
from numba.core import caching

from .sources import PACKAGE, as_files, closure, digest, importing_module

_NUMBERINGS: dict[Path, list[str]] = {}


def depend_on(numbering: list[str]) -> None:
    """This list of the calling module's fills as others are imported, and code that imports it holds its positions."""
    _NUMBERINGS[Path(importing_module()["__file__"])] = numbering


def is_ours(function: Callable[..., Any]) -> bool:
    return PACKAGE in Path(function.__code__.co_filename).parents


def _fingerprint(files: Iterable[str], variant: str) -> str:
    sources = closure(as_files(files))
    numberings = sorted(numbering for path, numbering in _NUMBERINGS.items() if path in sources)
    return hashlib.sha256(digest(sources) + f"{variant}{numberings}".encode()).hexdigest()[:16]


@functools.cache
def _folder() -> str | None:
    """The first that can be written to or, failing that, read."""
    chosen = [Path(numba.config.CACHE_DIR, "ascendsim")] if numba.config.CACHE_DIR else []
    folders = [*chosen, PACKAGE / "__pycache__", platformdirs.user_cache_path("ascendsim") / "machine"]
    for folder in folders:
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return str(folder)
    return next((str(folder) for folder in folders if os.path.isdir(folder)), None)


class _Locator(caching._CacheLocator):
    def __init__(self, file: str) -> None:
        self._py_file = file

    def get_cache_path(self) -> str | None:
        return _folder()

    def get_source_stamp(self) -> int:
        return 0

    def get_disambiguator(self) -> str:
        return numba.__version__

    @classmethod
    def from_function(cls, function: Any, file: str) -> "_Locator":
        return cls(file)


class _Files(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class _OptionalCache(caching.FunctionCache):
    """A damaged or unwritable cache costs time, and never a run."""

    _impl_class = _Files

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(signature, target_context)
        except Exception:  # unpickling damaged bytes can raise any kind
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):  # it reads the index first
            super().save_overload(signature, compiled)


def compile_function(
    function: Callable[..., Any],
    signature: Any,
    constants: dict[str, Any],
    variant: str,
    also_from: Iterable[str],
    **options: Any,
) -> Any:
    """numba's compile result for `function`, with `constants` in place of the globals of those names.

    It depends on its own file and those `also_from`, and on what they import. Only this package's functions are
    cached, since only their sources are known.
    """
    copy = FunctionType(
        function.__code__, function.__globals__ | constants, function.__name__, None, function.__closure__
    )
    is_cached = is_ours(function) and _folder()
    if is_cached:
        files = function.__code__.co_filename, *also_from
        copy.__qualname__ = f"{function.__name__}_{_fingerprint(files, f'{function.__module__}{variant}{signature}')}"
    dispatcher = numba.njit(no_cfunc_wrapper=True, **options)(copy)
    if is_cached:
        dispatcher._cache = _OptionalCache(copy)
    dispatcher.compile(signature)
    return next(iter(dispatcher.overloads.values()))
