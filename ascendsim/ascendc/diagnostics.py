"""A compiler's pages of output, cut down to the user's lines."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from .errors import BuildError, NotModelledError
from .sources import is_users, lines_from

_MOST_ERRORS = 3
_LONGEST_MESSAGE = 300
_LINE = re.compile(
    r"(?P<file>[^:\n]+):(?P<line>\d+):(?:\d+:)? +(?:(?:fatal )?(?P<level>error|note|warning): )?(?P<text>.*)"
)
_UNDECLARED = re.compile(
    r"no (?:member|type|template) named '(\w+)' in (?:namespace )?'AscendC"
    r"|'(\w+)' (?:is not a member of|in namespace) '\{?(?:\w+ )?AscendC"
    r"|'(?:const )?(?:class|struct) AscendC[^']*' has no member named '(\w+)'"
    r"|'AscendC::(\w+)' has not been declared"
)
_UNKNOWN = re.compile(
    r"(?:undeclared identifier|unknown type name|no template named|no arguments to) '(\w+)'"
    r"|'(\w+)' (?:was not declared|has not been declared|does not name a type)"
)
_ONLY_ON_950 = re.compile(
    r"(?:named|identifier|^) ?'(?:AscendC::)?(Reg|MicroAPI|Simt|asc_vf_call|threadIdx|dim3|__VEC_SCOPE__)'"
)
_AMBIGUOUS = re.compile(r"reference to '(\w+)' is ambiguous")
_NO_FORM = re.compile(r"no matching (?:member )?function for call to '(?:[^'(]*::)?(\w+)")
_MISSING_HEADER = re.compile(r"'(.+)' file not found|(.+): No such file or directory")
_NOISE = re.compile(r"; did you mean .*| \(aka '[^']*'\)| \{aka '[^']*'\}| \[-f\w+\]")


class _Error(NamedTuple):
    file: str | None
    line: int
    text: str


def _follows_from(error: _Error, earlier: _Error) -> bool:
    """A variable whose declaration has failed is undeclared at each of its uses."""
    match = _UNKNOWN.search(error.text)
    if not (match and earlier.file):
        return False
    declaration = rf"[\w>*&]\s+[*&]?{match[match.lastindex or 0]}\s*[;=({{\[]"
    return bool(re.search(declaration, lines_from(earlier.file, earlier.line)))


def _errors(output: str) -> list[_Error]:
    """Each error at the user's line. g++ says how it got into our templates before the error, and clang after it."""
    errors: list[_Error] = []
    context: tuple[str, int] | None = None
    for match in filter(None, map(_LINE.fullmatch, output.splitlines())):
        place = (match["file"], int(match["line"])) if is_users(match["file"]) else None
        if match["level"] == "error":
            file, line = place or context or (None, 0)
            errors.append(_Error(file, line, match["text"]))
            context = None
        elif match["level"] is None:
            context = context or place
        elif place and errors and errors[-1].file is None and "requested here" in match["text"]:
            errors[-1] = _Error(*place, errors[-1].text)
    firsts: dict[tuple[str | None, int], _Error] = {}  # a line's later errors mostly follow from its first
    for error in errors:
        firsts.setdefault(error[:2], error)
    kept: list[_Error] = []
    for error in firsts.values():
        kept += [] if any(_follows_from(error, it) for it in kept[:_MOST_ERRORS]) else [error]
    return kept


def _explained(text: str) -> tuple[str, bool]:
    """The message with our advice, and whether it may be about something that we lack."""
    text = _NOISE.sub("", text).replace("ascendsim::NarrowFloat<5, 10>", "half")
    text = text.replace("ascendsim::NarrowFloat<8, 7>", "bfloat16_t")[:_LONGEST_MESSAGE]
    if match := _ONLY_ON_950.search(text):
        return f"{match[1]} exists only on the 950; launch on such a chip, or build with --npu-arch=dav-3510", False
    if match := _UNDECLARED.search(text):
        return f"ascendsim does not model {match[match.lastindex or 0]}, or Ascend C has no such name", True
    if match := _UNKNOWN.search(text):
        name = match[match.lastindex or 0]
        advice = "give it in `defines`" if name.startswith(("DTYPE_", "ORIG_DTYPE_")) else ""
        return f"{name} is not declared; {advice or 'if it is part of Ascend C, ascendsim does not model it'}", False
    if match := _AMBIGUOUS.search(text):
        return f"{text}; if AscendC has that name too, rename yours or write ::{match[1]}", False
    if match := _NO_FORM.search(text):
        return f"{match[1]} takes no such arguments; if Ascend C's does, ascendsim does not model that form", False
    if match := _MISSING_HEADER.search(text):
        advice = "add its folder to the include path; if it is the toolkit's, ascendsim does not model it"
        return f"{match[match.lastindex or 0]} was not found; {advice}", False
    return text, "ascendsim does not model" in text


def build_error(subject: Path, stderr: bytes) -> BuildError:
    output = os.fsdecode(stderr)
    errors = _errors(output)
    lines = [f"{subject.name} does not build:"]
    for error in errors[:_MOST_ERRORS]:
        place = f"{error.file}:{error.line}: " if error.file else ""
        lines.append(place + _explained(error.text)[0])
        if error.file and (source := lines_from(error.file, error.line).strip()):
            lines.append(f"    {source[:_LONGEST_MESSAGE]}")
    if len(errors) > _MOST_ERRORS:
        lines.append(f"and {len(errors) - _MOST_ERRORS} more")
    lines += [] if errors else output.strip().splitlines()[-2 * _MOST_ERRORS :]
    message = "".join(it if it.isprintable() or it in "\n\t" else "\ufffd" for it in "\n".join(lines))
    is_lacking = bool(errors) and _explained(errors[0].text)[1]
    return (NotModelledError if is_lacking else BuildError)(message, output)
