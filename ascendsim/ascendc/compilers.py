"""Finding a C++ compiler, and the flags that make it show a kernel's every access."""

import functools
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..progress import working
from .errors import BuildError

_HOW_TO_INSTALL = "install clang++ 14 or g++ 12, or a later one (`apt install clang`), or run `pip install ziglang`"
_ZIG = (sys.executable, "-m", "ziglang", "c++", "-fno-sanitize=undefined")  # or it links handlers of its own
_OLDEST = {"clang": 14, "g++": 12}

LANGUAGE = ("-std=c++20", "-fPIC", "-fno-omit-frame-pointer", "-ffp-contract=off", "-U_FORTIFY_SOURCE")
# Optimisers merge equal calls, and a finding would then name the wrong line.
_FAITHFUL = ("-O0", "-gdwarf-4", "-fno-strict-aliasing", "-funsigned-char")
_STORE_THROUGH_POINTERS = ("frexpf", "modff", "remquof", "sincosf")
# The linker sends the user's calls of these to the runtime.
WRAPPED = (
    "memcpy",
    "memmove",
    "memset",
    "memcmp",
    "printf",
    "exit",
    "_exit",
    "abort",
    "clock",
    "readlink",
    *_STORE_THROUGH_POINTERS,
)
_GUARDS = ("__cxa_guard_acquire", "__cxa_guard_release")

_CLANG_HOOKS = (
    "-fsanitize=thread,signed-integer-overflow,integer-divide-by-zero,array-bounds",
    "-fsanitize=unsigned-integer-overflow,implicit-integer-truncation",
    "-fsanitize-recover=all",
    "-fno-sanitize-thread-func-entry-exit",
    "-fsanitize-coverage=bb,trace-pc,no-prune",
    *("-mllvm", "-tsan-instrument-read-before-write"),
    "-fno-strict-return",
    "-fstandalone-debug",
    "-fbracket-depth=1024",  # our headers fold over a call's arguments, of which there may be hundreds
    "-Wno-c++11-narrowing",
    "-Wno-register",
    "-Wno-invalid-constexpr",  # the vendor's half is built in, so its kernels may use one in any constexpr function
    "-fno-caret-diagnostics",
)
_GCC_HOOKS = (
    "-fsanitize=thread,signed-integer-overflow,integer-divide-by-zero,bounds",
    "--param=tsan-instrument-func-entry-exit=0",
    "-fsanitize-coverage=trace-pc",
    "-fno-elide-constructors",  # or a struct that a call takes or returns is copied with no hook
    "-fpermissive",
    "-Wno-narrowing",
    "-fno-diagnostics-show-caret",
)


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    is_clang: bool
    identity: str  # its predefined macros, which hold its version and its target

    @property
    def watching(self) -> tuple[str, ...]:
        """The flags for the user's code."""
        unexpanded = (f"-fno-builtin-{name}" for name in WRAPPED)
        return *_FAITHFUL, *unexpanded, *(_CLANG_HOOKS if self.is_clang else _GCC_HOOKS)

    @property
    def linking(self) -> tuple[str, ...]:
        return "-shared", "-Wl,-Bsymbolic", *(f"-Wl,--wrap={name}" for name in (*WRAPPED, *_GUARDS))

    def run(self, words: Sequence[str | Path], text: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        # Its messages are read by their English words.
        command, environment = [*self.command, *words], os.environ | {"LC_ALL": "C"}
        with working("Building C++"):
            return subprocess.run(command, input=text, capture_output=True, env=environment, check=False)


@functools.cache
def _identify(command: tuple[str, ...]) -> Compiler:
    answer = Compiler(command, False, "").run(["-dM", "-E", "-x", "c++", "-"])
    identity = answer.stdout.decode(errors="replace")
    macros = dict(line.split(" ", 2)[1:] for line in identity.splitlines() if line.count(" ") >= 2)
    is_clang = "__clang_major__" in macros
    family, version = ("clang", macros["__clang_major__"]) if is_clang else ("g++", macros.get("__GNUC__", "0"))
    if int(version) < _OLDEST[family]:
        found = f"{family} {version}" if answer.returncode == 0 and int(version) else "no C++ compiler that works"
        raise BuildError(f"{shlex.join(command)} is {found}; {_HOW_TO_INSTALL}", answer.stderr.decode(errors="replace"))
    return Compiler(command, is_clang, identity)


def find_compiler(name: str | os.PathLike[str] | None = None) -> Compiler:
    """The one named, here or in ASCENDSIM_CXX. Otherwise clang++, which checks more, then g++, then ziglang's."""
    if sys.platform != "linux":
        raise BuildError(f"Ascend C runs only on Linux, and this is {sys.platform}")
    name = os.fspath(name) if name else os.environ.get("ASCENDSIM_CXX")
    zig = _ZIG if importlib.util.find_spec("ziglang") else None
    if name:
        if name == "zig" and zig:
            return _identify(zig)
        if not (path := shutil.which(name)):
            raise BuildError(f"the compiler {str(name)!r} was not found; {_HOW_TO_INSTALL}")
        return _identify((path,))
    problem = BuildError(f"Ascend C needs a C++ compiler, and none was found; {_HOW_TO_INSTALL}")
    for command in (*((path,) for path in map(shutil.which, ("clang++", "g++")) if path), *filter(None, [zig])):
        try:
            return _identify(command)
        except BuildError as error:
            problem = error
    raise problem
