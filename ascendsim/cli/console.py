"""What every command prints: its result as text or JSON, and its notices."""

import codecs
import contextlib
import dataclasses
import io
import json
import math
import sys
from collections.abc import Callable, Iterator, Mapping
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


@contextlib.contextmanager
def compiling_notice(activity: Callable[[], str] | None = None) -> Iterator[None]:
    """Say so, once, if numba compiles anything within. Code from its cache does not count.

    activity: what the line of progress says meanwhile. By default it counts the runs.
    """
    runs = [0]

    def count(run: Run) -> None:
        runs[0] += 1

    def describe() -> str:
        return f"Working, {counted(runs[0], 'run')} done" if runs[0] else "Simulating"

    def announce() -> None:
        print_notice("Compiling what this run needs. Later runs find most of it cached.")

    with working(activity or describe), watching(count):
        from ..simulator.jit.activity import CompilerActivity  # which imports numba, and so lasts too

        with CompilerActivity(announce).watching():
            yield
