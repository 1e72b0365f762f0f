"""What every command prints: its result as text or JSON, an error, or the notice that it is compiling."""

import codecs
import contextlib
import dataclasses
import io
import json
import math
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import typer
from rich.console import Console, RenderableType

from ..progress import working
from ..report.terminal import counted, plain, show
from ..results import Run
from ..simulator.execution import watching

CLEAN, FAILED, BAD_USAGE = 0, 1, 2
JSON_FORMAT_VERSION = 1

_BAD_INPUT = (ValueError, TypeError, OSError, MemoryError, ImportError, typer.TyperException)
_BUILD_ERRORS = "BuildError", "CompilationError"  # by name, since their packages are slow to import
_LIBRARIES = (Path(__file__).parents[1], *(Path(sysconfig.get_path(it)) for it in ("stdlib", "purelib", "platlib")))
_PLAIN_SIGNS = {"━": "=", "…": "...", "×": "x", "≤": "<=", "≥": ">=", "µ": "u"}


def _spelled_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    letters = error.object[error.start : error.end]
    return "".join(_PLAIN_SIGNS.get(it) or ascii(it)[1:-1] for it in letters), error.end


def tolerate_any_encoding() -> None:
    """What the terminal's encoding lacks is then printed as an escape, where it would have been an error."""
    codecs.register_error(__name__, _spelled_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=__name__)


def jsonable(value: Any) -> Any:
    """Dataclasses and named tuples as objects, and NumPy's values as Python's. JSON has no NaN, so that is a string."""
    if dataclasses.is_dataclass(value):
        value = {it.name: getattr(value, it.name) for it in dataclasses.fields(value) if not it.name.startswith("_")}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    elif isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if isinstance(value, float) and math.isfinite(value):
        return value
    return value if value is None or isinstance(value, int) else str(value)


def finish(document: Mapping[str, Any], shown: RenderableType, *, as_json: bool, failed: bool = False) -> NoReturn:
    """Print `document` as JSON or `shown` as text, and exit."""
    if as_json:
        print(json.dumps({"format_version": JSON_FORMAT_VERSION, **jsonable(document)}, indent=2), flush=True)
    else:
        show(shown)
    raise typer.Exit(FAILED if failed else CLEAN)


def print_notice(message: str, style: str = "dim") -> None:
    """One line on stderr, which leaves stdout to the result."""
    Console(stderr=True).print(plain(message, style), soft_wrap=True)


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


@contextlib.contextmanager
def compiling_notice(activity: Callable[[], str] | None = None) -> Iterator[None]:
    """Say so, once, if numba compiles anything within. Code from its cache does not count.

    activity: what the line of progress says meanwhile. By default it counts the runs.
    """
    from ..simulator.jit.activity import CompilerActivity

    notice = CompilerActivity(lambda: print_notice("Compiling what this run needs. Later runs find most of it cached."))
    runs = [0]

    def count(run: Run) -> None:
        runs[0] += 1

    def describe() -> str:
        return f"Working, {counted(runs[0], 'run')} done" if runs[0] else "Simulating"

    with notice.watching(), watching(count), working(activity or describe):
        yield
