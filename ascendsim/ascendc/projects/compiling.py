"""A project's host files as one library, with the hooks that report an endless loop or a division by zero.

Such files spend most of their build in the standard library's headers, so clang precompiles those.
"""

import ctypes
import functools
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .. import cache
from ..building import Built, link, stamp
from ..compilers import WRAPPED, Compiler, find_compiler
from ..diagnostics import build_error
from ..errors import BuildError
from ..generation import INCLUDE, generated
from ..loading import Runtime
from ..sources import is_users
from ..symbols import imported_symbols
from .layout import code_of
from .toolkit import HEADERS, other_names

FRAMEWORK = sorted((HEADERS / "projects").glob("*.cpp"))
_FIRST = HEADERS / "projects/host.h"
_FLAGS = (
    *("-std=c++17", "-fPIC", "-O0", "-g1", "-gdwarf-4", "-w", "-U_FORTIFY_SOURCE", "-D__ASCENDSIM__=1"),
    *("-fno-omit-frame-pointer", "-ffp-contract=off", "-fno-strict-aliasing", "-Wno-narrowing"),
    *(f"-fno-builtin-{name}" for name in WRAPPED),
)
_CLANG_FLAGS = (
    *("-gline-tables-only", "-fsanitize=integer-divide-by-zero,array-bounds", "-fsanitize-recover=all"),
    *("-fsanitize-coverage=trace-pc,no-prune", "-fno-strict-return", "-fno-caret-diagnostics"),
    "-fpch-instantiate-templates",
)
_GCC_FLAGS = (
    *("-fsanitize=integer-divide-by-zero,bounds", "-fsanitize-coverage=trace-pc"),
    *("-fpermissive", "-fno-diagnostics-show-caret"),
)
_EXPORTS = "{ global: ascendsim_ask; local: *; };"  # or reading its thousands of symbols takes longer than the build
_OWN_LIMIT = re.compile(r"\bconst(?:expr)?\s[\w\s:]*?\b((?:U?(?:INT|L?LONG|SHRT)|FLT|DBL)_(?:MIN|MAX|EPSILON))\s*=")
_STUB = 'void missing{0}() asm("{1}");\nvoid missing{0}() {{ ascendsim::refuse(R"name({2})name"); }}\n'


@dataclass(frozen=True)
class Options:
    defines: Mapping[str, str] = field(default_factory=dict)
    include: Sequence[Path] = ()
    late: Sequence[Path] = ()  # searched after our headers

    def words(self) -> list[str]:
        folders = (*self.include, HEADERS, INCLUDE, other_names(), generated(), *self.late)
        defines = {"OPBASE_API": "", **self.defines} if self.late else self.defines  # opbase's own log.h would give it
        return [*(f"-D{name}={value}" for name, value in defines.items()), *(f"-I{it}" for it in folders)]


def _run(compiler: Compiler, words: Sequence[str | Path], subject: Path, text: bytes = b"") -> bytes:
    done = compiler.run([*_FLAGS, *(_CLANG_FLAGS if compiler.is_clang else _GCC_FLAGS), *words], text)
    if done.returncode:
        raise build_error(subject, done.stderr)
    return done.stdout


@functools.cache
def _first_header(compiler: Compiler, root: Path) -> tuple[str, tuple[str | Path, ...]]:
    """A digest of the header that every file starts with, and the words that include it. `root` is the cache's."""
    words: list[str | Path] = [*Options().words(), "-x", "c++-header", _FIRST]
    text = _run(compiler, ["-E", "-P", "-dD", *words], _FIRST)
    key = cache.digest(compiler.identity, _FLAGS, _CLANG_FLAGS, _GCC_FLAGS, text)
    if not compiler.is_clang or len(compiler.command) > 1:
        return key, ("-include", _FIRST)
    # clang refuses one whose headers have been moved or touched.
    headers = [*sorted(HEADERS.rglob("*.h")), INCLUDE / "ascendsim/host.h", *(INCLUDE / "tiling/platform").iterdir()]
    stamps = [(it, it.stat().st_mtime_ns) for it in headers]
    folder = cache.entry(
        "precompiled", cache.digest(key, stamps), lambda it: _run(compiler, [*words, "-o", it / "host.pch"], _FIRST)
    )
    return key, ("-include-pch", folder / "host.pch")


def _included(compiler: Compiler, words: Sequence[str | Path], source: Path) -> list[str]:
    """The source and its headers. The system's are only named, since reading them would take most of the time."""
    rule = os.fsdecode(_run(compiler, ["-M", "-MG", "-MT", "unit", "-nostdinc", *words], source))
    names = re.findall(r"(?:\\[ #]|[^ \n])+", rule.removeprefix("unit:").replace("\\\n", " "))
    return [re.sub(r"\\([ #])", r"\1", name).replace("$$", "$") for name in names]


def _freeing_names(source: Path) -> list[str | Path]:
    """Our first header defines INT_MAX and its like. The toolkit's may not, so a file can have a constant so named."""
    if not (names := sorted(set(_OWN_LIMIT.findall(code_of(source))))):
        return []
    text = "".join(f"#undef {name}\n" for name in names)
    return [
        "-include",
        cache.entry("headers", cache.digest(text), lambda it: (it / "freed.h").write_text(text)) / "freed.h",
    ]


def _compile(compiler: Compiler, source: Path, options: Options) -> Built:
    header, including = _first_header(compiler, cache.root())
    words: list[str | Path] = [*options.words(), "-x", "c++", source]
    files = _included(compiler, words, source)
    built = Built(source, {it: stamp(it) for it in files if os.path.isabs(it) and is_users(it)})
    contents = [Path(it).read_bytes() for it in files if os.path.isabs(it) and os.path.isfile(it)]

    def fill(folder: Path) -> None:
        rest: list[str | Path] = [*_freeing_names(source), "-c", *words, "-o", folder / "unit.o"]
        try:
            _run(compiler, [*including, *rest], source)
        except BuildError as error:  # the vendor builds host code with g++, which takes some that clang does not
            if not compiler.is_clang or not shutil.which("g++"):
                raise
            try:
                _run(find_compiler("g++"), ["-include", _FIRST, *rest], source)
            except BuildError:
                raise error from None
        if not built.is_current():
            raise BuildError(f"{source.name} or a header of it changed while it was being built; run again")

    return built._replace(
        path=cache.entry("objects", cache.digest(header, INCLUDE, options.defines, list(built.stamps), *contents), fill)
        / "unit.o"
    )


@functools.cache
def framework(compiler: Compiler, root: Path) -> list[Path]:
    return [_compile(compiler, source, Options()).path for source in FRAMEWORK]


def _linked(compiler: Compiler, objects: Sequence[Path], subject: Path) -> Path:
    def fill(folder: Path) -> None:
        (folder / "exports").write_text(_EXPORTS)
        link(compiler, [*objects, "-Xlinker", f"--version-script={folder / 'exports'}"], folder / "library.so", subject)

    key = cache.digest(compiler.linking, _EXPORTS, [it.parent.name for it in objects])
    return cache.entry("libraries", key, fill) / "library.so"


def _undefined(library: Path, runtime: Runtime) -> list[str]:
    providers = runtime.library, ctypes.CDLL("libm.so.6"), ctypes.CDLL("libgcc_s.so.1")
    return [name for name in imported_symbols(library) if not any(hasattr(it, name) for it in providers)]


def _may_define(file: Path, function: str) -> bool:
    *scopes, name = re.sub(r"\[abi:\w+\]|<.*>", "", function.split("(")[0]).split(" ")[-1].split("::")
    code = code_of(file)
    is_method = bool(scopes) and f"{scopes[-1]}::{name}" in code
    is_class = not function.endswith((")", "const")) and f"{name}::" in code  # its vtable, say
    return is_method or is_class or bool(re.search(rf"[\w&*>]\s+[&*]?{re.escape(name)}\s*\([^;{{]*\)\s*\{{", code))


def _refusing(compiler: Compiler, names: Mapping[str, str]) -> Path:
    """An object whose functions refuse by name, so that one that this chip never calls need not be built."""
    reason = "{}, which no host file that builds for this chip defines"
    stubs = (_STUB.format(at, name, reason.format(shown)) for at, (name, shown) in enumerate(names.items()))
    text = os.fsencode("".join(['#line 1 "<ascendsim>"\nnamespace ascendsim { void refuse(const char*); }\n', *stubs]))
    words = ["-c", "-x", "c++", "-", "-o"]
    key = cache.digest(compiler.identity, generated().name, text)
    return cache.entry("objects", key, lambda it: _run(compiler, [*words, it / "unit.o"], _FIRST, text)) / "unit.o"


def build_host(compiler: Compiler, sure: Sequence[Path], spare: Sequence[Path], options: Options) -> Built:
    """Like an archive's members, a `spare` file is taken only if it defines something that the others lack."""
    runtime, untried = Runtime.get(compiler), list(spare)
    objects = [_compile(compiler, source, options) for source in sure]
    while True:
        paths = [*(it.path for it in objects), *framework(compiler, cache.root())]
        library = _linked(compiler, paths, sure[0])
        missing = {name: runtime.demangled(name) for name in _undefined(library, runtime)}
        wanted = [file for file in untried if any(_may_define(file, it) for it in missing.values())]
        if not wanted:
            break
        for file in wanted:
            untried.remove(file)
            try:
                objects.append(_compile(compiler, file, options))
            except BuildError:
                continue
    if missing:
        library = _linked(compiler, [*paths, _refusing(compiler, missing)], sure[0])
    return Built(library, {file: stamp for it in objects for file, stamp in it.stamps.items()})
