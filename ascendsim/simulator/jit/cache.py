"""Compiling through numba's disk cache, without its staleness."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import numba

_SIMULATOR = Path(__file__).parent.parent
_MACHINE_PACKAGES = ("jit", "state", "checks", "machine")


@functools.cache
def _source_digest(folder: Path) -> bytes:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).digest()


def _fingerprint(function: Callable[..., Any], variant: str) -> str:
    """Changes with any source that the function may have inlined, and with the path that its findings quote."""
    home = Path(function.__code__.co_filename).parent
    folders = [_SIMULATOR / package for package in _MACHINE_PACKAGES] + [home]
    if home.parent == _SIMULATOR / "kernels":
        folders.append(home.parent)
    return hashlib.sha256(b"".join(map(_source_digest, folders)) + f"{home}{variant}".encode()).hexdigest()[:16]


def is_ours(function: Callable[..., Any]) -> bool:
    return _SIMULATOR in Path(function.__code__.co_filename).parents


def compile_function(
    function: Callable[..., Any], signature: Any, constants: dict[str, Any], variant: str = "", **options: Any
) -> Any:
    """numba's compile result for `function`, with `constants` in place of the globals of those names.

    Only the simulator's own functions are cached, since only their sources are known. numba watches just the
    function's own file, so the fingerprint goes into the name that it files the code under.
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
            dispatcher.enable_caching()
    dispatcher.compile(signature)
    return next(iter(dispatcher.overloads.values()))
