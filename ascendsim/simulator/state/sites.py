"""Source positions and names, which compiled code carries as addresses of C strings.

A site is "instruction, line and file" joined by a separator. A label is a tensor's name, or the site that made it.
A front end whose sites are costly to resolve starts them with DEFERRED_MARK, and reads them through `defer_to`.
"""

import ast
import ctypes
import functools
import re
from collections.abc import Callable
from typing import NamedTuple

from ...findings import Location
from ..jit.sources import PACKAGE

_SEPARATOR, _IN_PACKAGE = "\x1f", "\x1d"
_DECLARATION = re.compile(r"\.(buffer|queue)\(")
ORDINAL_SHIFT = 56  # a label's top byte says which of its line's buffers it is
_INTERNED: dict[str, ctypes.Array[ctypes.c_char]] = {}


class Site(NamedTuple):
    instruction: str
    location: Location
    stack: tuple[Location, ...] = ()  # the callers, innermost first
    declares: str | None = None  # the name of the buffer that is made here


DEFERRED_MARK = "\x1e"
_RESOLVERS: list[Callable[[int], Site | None]] = []


def defer_to(resolver: Callable[[int], Site | None]) -> None:
    _RESOLVERS[:] = [resolver]


def site_text(instruction: str, file: str, line: int, *callers: Location) -> str:
    """It names our own files from the package on, so that cached code serves any installation."""
    places = (part for name, number in ((file, line), *callers) for part in (str(number), name))
    return _SEPARATOR.join((instruction, *places)).replace(str(PACKAGE), _IN_PACKAGE)


def intern(text: str) -> int:
    """An address for the text, valid as long as the process lives."""
    if text not in _INTERNED:
        _INTERNED.setdefault(text, ctypes.create_string_buffer(text.encode(errors="replace")))
    return ctypes.addressof(_INTERNED[text])


def text_at(address: int) -> str:
    return ctypes.string_at(address % (1 << ORDINAL_SHIFT)).decode().replace(_IN_PACKAGE, str(PACKAGE))


def site_at(address: int) -> Site | None:
    parts = text_at(address).split(_SEPARATOR) if address else []
    if parts == [DEFERRED_MARK]:
        return _RESOLVERS[0](address % (1 << ORDINAL_SHIFT))
    if len(parts) < 3 or not all(map(str.isdigit, parts[1::2])):
        return None
    location, *callers = map(Location, parts[2::2], map(int, parts[1::2]))
    return Site(parts[0], location, tuple(callers))


def _assigned_names(source: str) -> list[str]:
    """The variables to which a line assigns buffers or queues."""
    try:
        (statement,) = ast.parse(source + ")" * source.endswith("(")).body
    except (SyntaxError, ValueError):
        return []
    match statement:
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
            targets = [
                it for it, value in zip(targets, values, strict=False) if _DECLARATION.search(ast.unparse(value))
            ]
        case ast.Assign(targets=[ast.Tuple(elts=targets)]):
            pass
        case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target):
            targets = [target]
        case _:
            return []
    return [ast.unparse(target).removeprefix("self.") for target in targets]


@functools.lru_cache(maxsize=1024)
def _name_on_line(source: str, ordinal: int) -> str | None:
    names = _assigned_names(source)
    return names[ordinal % len(names)] if names else None


def label_name(label: int) -> str:
    """A buffer without a name takes that of the variable that it was assigned to."""
    site = site_at(label)
    if site is None:
        return text_at(label)
    name = site.declares or _name_on_line(site.location.source, label >> ORDINAL_SHIFT)
    return name or f"{site.instruction}@{site.location.line}"
