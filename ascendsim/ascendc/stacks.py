"""A C++ call stack as a site: the API that was called, the user's lines, and the buffer that is made there."""

import ctypes
import functools
import re
from collections.abc import Callable
from pathlib import Path

from ..findings import Location
from ..simulator.state.sites import Site
from . import protocol
from .line_tables import Frame, frame_at
from .sources import is_ours, is_users, lines_from
from .symbols import library_at

_OPERATOR = re.compile(r"\boperator(\(\)|\[\]|[-+*/<>=!&|]+)")
_BRACKETED = re.compile(r"<[^<>()]*>|\([^<>()]*\)")
_NAME = r"(?:this->)?(?P<name>[A-Za-z_][\w.]*(?:->\w+)*(?:\[\w+\])?)"
_NAMED_BY_ARGUMENT = re.compile(
    rf"\b(?:InitBuffer|InitBufPool|PopStackBuffer|aclrtMalloc\w*)\s*(?:<[^()]*>)?\([^,;]*?{_NAME}[\s)]*[,;]"
)
_NAMED_BY_RESULT = re.compile(rf"{_NAME}\s*=[^;=]*?\b(?:Alloc|GmAlloc|LocalTensor)\b")
_NAMED_BY_DECLARATION = re.compile(rf"\bLocalTensor\s*<[^;=]*?>\s+{_NAME}\s*[({{]")
_COPY_OPERATION = re.compile(r"(?:aS|C[12])E(?:RK|O)S\w*_$")  # a mangled copy or move, by assignment or construction
_STATEMENT_LINES = 3
UNNAMED = "the kernel"  # the instruction of a site that is no call of the API


@functools.cache
def _frame(address: int) -> Frame | None:
    if not (library := library_at(address)):
        return None
    path, base = library
    return frame_at(path, address - 1 - base) if _has_hooks(path) else None  # the call is just before


@functools.cache
def _has_hooks(library: Path) -> bool:
    """Whether we built it. Reading the lines of the system's libraries, or Python's, would take long."""
    try:
        content = library.read_bytes()
        return b"__sanitizer_cov_trace_pc" in content and b"ascendsim_run_block" not in content
    except OSError:
        return False


def _plain_name(signature: str) -> str:
    """`Add`, from `void AscendC::Add<float>(...)`."""
    if operator := _OPERATOR.search(signature):
        return operator[0]
    while (shorter := _BRACKETED.sub("", signature)) != signature:
        signature = shorter
    return re.split(r"::| ", signature.removesuffix(" const"))[-1]


def _declared_name(frame: Frame) -> str | None:
    text = lines_from(frame.file, frame.line, _STATEMENT_LINES)
    first_line = len(text.partition("\n")[0])
    patterns = (_NAMED_BY_ARGUMENT, _NAMED_BY_RESULT, _NAMED_BY_DECLARATION)
    matches = [match for pattern in patterns for match in pattern.finditer(text) if match.start() < first_line]
    if not matches:  # a compiler may give the line on which the call ends, or on which the value of `name =` starts
        text = lines_from(frame.file, frame.line - 1, 2)
        ends = len(text.partition("\n")[0])
        matches = [it for pattern in patterns for it in pattern.finditer(text) if ";" not in text[it.start() : ends]]
    return min(matches, key=lambda match: abs(match.start() - frame.column))["name"] if matches else None


class Stacks:
    def __init__(self, demangle: Callable[[str], str]) -> None:
        self._demangle = demangle
        self._sites: dict[int, Site | None] = {}

    def site_at(self, address: int) -> Site | None:
        if address not in self._sites:
            self._sites[address] = self._resolve(protocol.Site.from_address(address))
        return self._sites[address]

    def is_in_users_code(self, address: int) -> bool:
        """Whether the innermost frame is, and not one in a header of ours or the system's."""
        innermost = _frame(protocol.Site.from_address(address).frames[0])
        return innermost is not None and is_users(innermost.file)

    def _resolve(self, site: ctypes.Structure) -> Site | None:
        frames = list(filter(None, map(_frame, site.frames[: site.depth])))
        users = [frame for frame in frames if is_users(frame.file)]
        if len(users) > 1 and site.what and _COPY_OPERATION.search(users[0].symbol):
            del users[0]  # the compiler wrote it, and gave it the line of the struct
        if not users:
            return None
        called = [frame for frame in frames[: frames.index(users[0])] if is_ours(frame.file)]
        what = ctypes.string_at(site.what).decode() if site.what else ""
        api = _plain_name(self._demangle(called[-1].symbol)) if called else ""
        is_api = (api[:1].isupper() and api not in ("NarrowFloat", "Scope")) or api.startswith("asc_")
        name = api if is_api else what or api or UNNAMED
        location, *callers = (Location(frame.file, frame.line) for frame in users)
        return Site(name, location, tuple(callers), _declared_name(users[0]))
