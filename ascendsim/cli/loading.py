"""Finding the operator that a word names, and importing it if it is the user's."""

import importlib
import importlib.util
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from types import ModuleType
from typing import Any

from ..operators import Operator, find_operator

CPP_SUFFIXES = ".asc", ".cpp", ".cc", ".cxx"


def refuse_cpp(word: str) -> None:
    """Source alone does not say which arguments its kernel takes."""
    if word.endswith(CPP_SUFFIXES):
        raise ValueError(
            f"{word} is C++ source. If it has a main(), build it with `ascendsim cc {word} -o demo`; "
            "if not, launch its kernel from Python with ascendsim.ascendc.kernel"
        )


def _import_file(path: Path) -> ModuleType:
    """As `python` would run it, with its folder on the path. Worker processes can then import it by name too."""
    path = path.resolve(strict=True)
    sys.path.insert(0, str(path.parent))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(path.stem, module)
    spec.loader.exec_module(module)
    return module


def _import(source: str) -> ModuleType:
    """A user's file or module."""
    try:
        if source.endswith(".py"):
            return _import_file(Path(source))
        sys.path.insert(0, str(Path.cwd()))
        return importlib.import_module(source)
    except SyntaxError as error:
        raise ValueError(f"{source} is not valid Python: {error}") from None
    except ModuleNotFoundError as error:
        if error.name != "triton":
            raise
        raise ImportError(f"{source} must import its Triton kernels inside `with TritonMode():`") from None


def load_operator(word: str) -> Operator:
    """A built-in operator by its name, or a user's as `file.py:name` or `module:name`."""
    source, _, name = word.rpartition(":")
    refuse_cpp(source or word)
    if word.endswith(".py"):
        raise ValueError(f"name the operator in the file too, as {word}:NAME")
    if not source:
        return find_operator(word)
    operators = {key: value for key, value in vars(_import(source)).items() if isinstance(value, Operator)}
    if name not in operators:
        held = f"it has {', '.join(operators)}" if operators else "make one with ascendsim.lang.operator"
        raise ValueError(f"{source} has no operator named {name!r}; {held}")
    return operators[name]


def _members(source: str) -> dict[str, Any]:
    """The globals of a file or a module that has been imported."""
    return vars(sys.modules[Path(source).stem if source.endswith(".py") else source])


def own_strategy(source: str, name: str, alternative: str = "") -> Any:
    """From the file or the module that `load_operator` has imported."""
    if name not in _members(source):
        raise ValueError(f"{source} has no {name!r}; define it there as a strategy of arguments{alternative}")
    return _members(source)[name]


def load_function(word: str, imported: Collection[str]) -> Callable[..., Any]:
    """A user's function, as `file.py:name` or `module:name`. The sources in `imported` are not run again."""
    source, _, name = word.rpartition(":")
    function = (_members(source) if source in imported else vars(_import(source))).get(name)
    if not callable(function):
        raise ValueError(f"{source} has no function named {name!r}")
    return function
