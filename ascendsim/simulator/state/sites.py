"""Source positions and names, which compiled code carries as addresses of C strings.

A site is "instruction, line and file" joined by a separator. A label is a tensor's name, or the site that made it.
"""

import ctypes
import linecache
import re
from typing import NamedTuple

from ...findings import Location

_SEPARATOR = "\x1f"
_ASSIGNMENT = re.compile(r"\s*(?:self\.)?([\w.]+)\s*(?::[^=]+)?=[^=]")
_INTERNED: dict[str, ctypes.Array[ctypes.c_char]] = {}


class Site(NamedTuple):
    instruction: str
    location: Location


def site_text(instruction: str, file: str, line: int) -> str:
    return _SEPARATOR.join((instruction, str(line), file))


def intern(text: str) -> int:
    """An address for the text, valid as long as the process lives."""
    if text not in _INTERNED:
        _INTERNED.setdefault(text, ctypes.create_string_buffer(text.encode(errors="replace")))
    return ctypes.addressof(_INTERNED[text])


def text_at(address: int) -> str:
    return ctypes.string_at(address).decode()


def site_at(address: int) -> Site | None:
    parts = text_at(address).split(_SEPARATOR) if address else []
    return Site(parts[0], Location(parts[2], int(parts[1]))) if len(parts) == 3 and parts[1].isdigit() else None


def label_name(label: int) -> str:
    """A buffer without a name takes that of the variable that it was assigned to."""
    site = site_at(label)
    if site is None:
        return text_at(label)
    assignment = _ASSIGNMENT.match(linecache.getline(*site.location))
    return assignment[1] if assignment else f"the {site.instruction} of line {site.location.line}"
