"""Lines of the user's files, and which files are the user's."""

import functools
import os
from pathlib import Path

from . import cache

_OURS = Path(__file__).parent
_SYSTEM = ("/usr/include/", "/usr/lib/", "/include/c++/", "/lib/clang/", "/lib/gcc/", "/ziglang/")
WRAPPER = "<ascendsim>"  # the file name of the text that we put around the user's


def is_ours(file: str) -> bool:
    if file.endswith(WRAPPER):
        return True
    folders = (_OURS / "include", _OURS / "runtime", cache.root() / "headers")
    return any(map(Path(os.path.normpath(file)).is_relative_to, folders))


def is_users(file: str) -> bool:
    return not is_ours(file) and not any(part in os.path.normpath(file) for part in _SYSTEM)


@functools.lru_cache(maxsize=64)
def _lines(file: str, changed: int) -> list[str]:
    return Path(file).read_text("utf-8-sig", errors="replace").split("\n")


def lines_from(file: str, line: int, count: int = 1) -> str:
    try:
        return "\n".join(_lines(file, os.stat(file).st_mtime_ns)[max(line - 1, 0) :][:count])
    except OSError:
        return ""
