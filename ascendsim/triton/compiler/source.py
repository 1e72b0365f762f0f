"""A function under `@triton.jit`, as its source."""

import ast
import builtins
import functools
import inspect
import linecache
import textwrap
from collections.abc import Callable, Mapping
from typing import Any

from ...findings import Location
from .errors import CompilationError


class Source:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.signature = function, inspect.signature(function)
        self.location = Location(function.__code__.co_filename, function.__code__.co_firstlineno)
        # Read now, as Triton does, so that an edit to the file cannot change a function that is already imported.
        linecache.checkcache(self.location.file)
        self._lines = linecache.getlines(self.location.file, function.__globals__)

    @functools.cached_property
    def text(self) -> str:
        if not self._lines:
            raise CompilationError(f"{self.function.__name__} has no source; define it in a file or a notebook's cell")
        return "".join(inspect.getblock(self._lines[self.location.line - 1 :]))

    @functools.cached_property
    def definition(self) -> ast.FunctionDef:
        """With the line numbers of its file."""
        is_indented = self.text[0].isspace()  # `dedent` would fail on a string or a comment that is less so
        tree = ast.parse("if True:\n" * is_indented + self.text)
        ast.increment_lineno(tree, self.location.line - 1 - is_indented)
        return next(it for it in ast.walk(tree) if isinstance(it, ast.FunctionDef))

    @property
    def without_decorators(self) -> str:
        return textwrap.dedent("".join(self.text.splitlines(True)[self.definition.lineno - self.location.line :]))

    def home_of(self, name: str) -> Mapping[str, Any]:
        """The namespace in which the function finds a name that is not its own."""
        cells = dict(zip(self.function.__code__.co_freevars, self.function.__closure__ or (), strict=True))
        if name in cells:
            return {name: cells[name].cell_contents}
        for home in (self.function.__globals__, vars(builtins)):
            if name in home:
                return home
        raise NameError(f"{name} is not defined")
