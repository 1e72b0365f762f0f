"""Compiling through numba's disk cache, without its staleness and whatever state its files are in."""

import contextlib
import functools
import hashlib
from collections.abc import Callable, Sized
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core.caching import FunctionCache

_SIMULATOR = Path(__file__).parent.parent
_PACKAGE = _SIMULATOR.parent
_KERNELS = _SIMULATOR / "kernels"
_NUMBERINGS: list[Sized] = []


def depend_on(numbering: Sized) -> None:
    """Compiled code holds positions in this list, which fills as modules are imported. Its `repr` joins the key."""
    _NUMBERINGS.append(numbering)


@functools.cache
def _source_digest(home: Path) -> bytes:
    """Of all that a function in the folder `home` may have inlined."""
    machine = {path for path in _SIMULATOR.rglob("*.py") if _KERNELS not in path.parent.parents}
    own = _PACKAGE / home.relative_to(_PACKAGE).parts[0] if _SIMULATOR not in home.parents else home
    sources = {*machine, *own.rglob("*.py"), _PACKAGE / "chips.py", _PACKAGE / "findings.py"}
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).digest()


def _fingerprint(function: Callable[..., Any], variant: str) -> str:
    """The folder is part of it, since findings quote the path."""
    home = Path(function.__code__.co_filename).parent
    return hashlib.sha256(_source_digest(home) + f"{home}{variant}{_NUMBERINGS}".encode()).hexdigest()[:16]


def is_ours(function: Callable[..., Any]) -> bool:
    return _PACKAGE in Path(function.__code__.co_filename).parents


class _OptionalCache(FunctionCache):
    """A damaged or unwritable cache costs time, and never a run."""

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(signature, target_context)
        except Exception:  # unpickling damaged bytes can raise any kind
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError, EOFError):
            super().save_overload(signature, compiled)


def compile_function(
    function: Callable[..., Any], signature: Any, constants: dict[str, Any], variant: str = "", **options: Any
) -> Any:
    """numba's compile result for `function`, with `constants` in place of the globals of those names.

    Only this package's functions are cached, since only their sources are known. numba watches just the function's
    own file, so the fingerprint goes into the name that it files the code under.
    """
    copy = FunctionType(
        function.__code__, function.__globals__ | constants, function.__name__, None, function.__closure__
    )
    ours = is_ours(function)
    if ours:
        copy.__qualname__ = f"{function.__name__}_{_fingerprint(function, f'{variant}{signature}')}"
    dispatcher = numba.njit(no_cfunc_wrapper=True, **options)(copy)
    if ours:
        with contextlib.suppress(RuntimeError):  # no folder is writable
            dispatcher._cache = _OptionalCache(copy)
    dispatcher.compile(signature)
    return next(iter(dispatcher.overloads.values()))
