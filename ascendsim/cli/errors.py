"""An exception as what a command prints: a line for bad input, and a traceback for a bug."""

import sysconfig
import traceback
from pathlib import Path

import typer

from .console import print_notice

_BAD_INPUT = (ValueError, TypeError, OSError, MemoryError, ImportError, typer.TyperException)
_BUILD_ERRORS = "BuildError", "CompilationError"  # by name, since their packages are slow to import
_LIBRARIES = (Path(__file__).parents[1], *(Path(sysconfig.get_path(it)) for it in ("stdlib", "purelib", "platlib")))


def _users_line(error: Exception) -> str:
    """The last line of the user's own operator that the error passed through."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if path.is_file() and not any(map(path.is_relative_to, _LIBRARIES)):
            return f" ({path.name}:{frame.lineno})"
    return ""


def print_error(error: Exception) -> None:
    """One line for bad input. Any other error is a bug, ours or the user's, and keeps its traceback.

    Source that does not build gets the compiler's lines, which have their own places.
    """
    message = str(error)
    if any(it.__name__ in _BUILD_ERRORS for it in type(error).__mro__):
        for line in f"error: {message}".splitlines():
            print_notice(line, "red")
        return
    if not isinstance(error, _BAD_INPUT):
        traceback.print_exception(error)
        message = f"{type(error).__name__}: {error}"
    elif isinstance(error, typer.TyperException):
        message = getattr(error, "format_message", error.__str__)()
    elif isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}"
    elif isinstance(error, MemoryError):
        message = f"out of memory. {error}"
    print_notice(f"error: {' '.join(message.split())}{_users_line(error)}", "red")
