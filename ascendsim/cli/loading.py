"""Finding the operator that a word names, and importing it if it is the user's."""

import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from ..operators import Operator, find_operator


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


def load_operator(word: str) -> Operator:
    """A built-in operator by its name, or a user's as `file.py:name` or `module:name`."""
    source, _, name = word.rpartition(":")
    if word.endswith(".py"):
        raise ValueError(f"name the operator in the file too, as {word}:NAME")
    if not source:
        return find_operator(word)
    try:
        if source.endswith(".py"):
            module = _import_file(Path(source))
        else:
            sys.path.insert(0, str(Path.cwd()))
            module = importlib.import_module(source)
    except SyntaxError as error:
        raise ValueError(f"{source} is not valid Python: {error}") from None
    operators = {key: value for key, value in vars(module).items() if isinstance(value, Operator)}
    if name not in operators:
        held = f"it has {', '.join(operators)}" if operators else "make one with ascendsim.lang.operator"
        raise ValueError(f"{source} has no operator named {name!r}; {held}")
    return operators[name]


def own_strategy(source: str, name: str, alternative: str = "") -> Any:
    """From the file or the module that `load_operator` has imported."""
    members = vars(sys.modules[Path(source).stem if source.endswith(".py") else source])
    if name not in members:
        raise ValueError(f"{source} has no {name!r}; define it there as a strategy of arguments{alternative}")
    return members[name]
