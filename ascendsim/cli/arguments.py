"""An operator's arguments from `NAME=VALUE` words. All that is known of an operator here is its signature."""

import difflib
import inspect
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..operators import Operator
from .console import print_notice
from .formats import NPY, RAW, named_format
from .readers import read_tensors
from .values import file_named, parse_value

_NAMED = re.compile(r"([A-Za-z_]\w*(?:\.\w+)?)=(.*)", re.DOTALL)

Parameters = Mapping[str, inspect.Parameter]


def _parameters(operator: Operator) -> Parameters:
    parameters = inspect.signature(operator.bind).parameters
    return {name: it for name, it in parameters.items() if it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD)}


def _usage(operator: Operator) -> str:
    def spelled(it: inspect.Parameter) -> str:
        if it.default is it.empty or it.default is None:
            return f"{it.name}=" if it.default is it.empty else f"[{it.name}=]"
        return f"[{it.name}={str(it.default).lower() if isinstance(it.default, bool) else it.default}]"

    return f"{operator.name} takes {' '.join(map(spelled, _parameters(operator).values()))}"


def _named_texts(operator: Operator, words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each argument's name and text. A bare file of named tensors gives all that the operator takes."""
    parameters = _parameters(operator)
    in_order = (name for name, it in parameters.items() if it.kind is not it.KEYWORD_ONLY)
    for word in words:
        if (match := _NAMED.fullmatch(word)) and not _is_path(word, match[2]):
            yield match[1], match[2]
        elif word in parameters and isinstance(parameters[word].default, bool):
            yield word, "true"
        elif keys := _keys(word, parameters):
            yield from ((key, f"{word}:{key}") for key in keys)
        elif name := next(in_order, None):
            yield name, word
        else:
            raise ValueError(f"{word!r} is one argument too many; {_usage(operator)}")


def _existing_file(text: str) -> Path | None:
    return path if (path := file_named(text)) and os.path.exists(path) else None


def _is_path(word: str, value: str) -> bool:
    """Whether the `=` belongs to a file's name, as in lr=0.1/x.npy."""
    return bool(_existing_file(word)) and not _existing_file(value)


def _keys(word: str, parameters: Parameters) -> list[str]:
    """For a file that is given without a key, those of its keys that are the names of arguments."""
    if not ((path := file_named(word)) and word.endswith(path.name)) or named_format(path) in (NPY, RAW):
        return []
    file = read_tensors(path)
    keys, unused = ([it for it in held if it.partition(".")[0] in parameters] for held in (file.tensors, file.others))
    for key in unused if keys else ():
        print_notice(f"{path}:{key} is not used: it holds {file.others[key]}. Give it as {key}=VALUE.")
    return keys


def _value(parameter: inspect.Parameter, key: str, text: str, shapes_only: bool) -> Any:
    if isinstance(parameter.default, str):
        return text
    try:
        value = parse_value(text, key, shapes_only=shapes_only)
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"{key}: {error}") from None
    if isinstance(parameter.default, bool) and not (isinstance(value, int) and value in (0, 1)):
        raise ValueError(f"{key} must be true or false, not {text!r}")
    return value


def parse_arguments(operator: Operator, words: Sequence[str] | None, *, shapes_only: bool = False) -> dict[str, Any]:
    """The keyword arguments for `simulate` and its kin. `operands.w=...` is an entry of the mapping `operands`."""
    parameters = _parameters(operator)
    arguments: dict[str, Any] = {}
    given: set[str] = set()
    for key, text in _named_texts(operator, words or ()):
        name, _, entry = key.partition(".")
        if name not in parameters:
            close = difflib.get_close_matches(name, parameters, n=1)
            hint = f"did you mean {close[0]}?" if close else _usage(operator)
            raise ValueError(f"{name!r} is not an argument of {operator.name}; {hint}")
        if {key, name} & given or (not entry and name in arguments):
            raise ValueError(f"{key} is given twice")
        given.add(key)
        value = _value(parameters[name], key, text, shapes_only)
        arguments[name] = {**arguments.get(name, {}), entry: value} if entry else value
    if missing := [name for name, it in parameters.items() if it.default is it.empty and name not in arguments]:
        raise ValueError(f"missing {', '.join(missing)}; {_usage(operator)}")
    return arguments


def input_files(words: Sequence[str] | None) -> list[Path]:
    """The files that `parse_arguments` reads for these words, which no output may replace."""
    texts = (text for word in words or () for text in (word, word.partition("=")[2]))
    return list(filter(None, map(_existing_file, texts)))
