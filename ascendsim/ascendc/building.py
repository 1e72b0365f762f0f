"""From a source file to an object, and from objects to a library.

A source is always preprocessed, and its object is cached by the resulting text. So every included file is in the key.
"""

import codecs
import linecache
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from ..chips import ASCEND_910B, ASCEND_950
from . import cache
from .compilers import LANGUAGE, Compiler
from .conditionals import rewrite_conditionals
from .diagnostics import build_error
from .generation import INCLUDE, generated
from .kernel_types import CUBE_CODE, Builds, builds_of, has_cube_code, rewrite_kernel_types
from .launch_syntax import rewrite_launches
from .qualifiers import rewrite_qualifiers
from .sources import WRAPPER, is_users

_ARCHITECTURE_MACROS = {
    ASCEND_910B: ("__CCE_AICORE__=220", "__DAV_C220_VEC__=1", "__DAV_VEC__=1"),
    ASCEND_950: ("__CCE_AICORE__=310", "__DAV_C310__=1", "__DAV_C310_VEC__=1", "__DAV_VEC__=1"),
}
_LINE_MARKER = re.compile(rb'^# \d+ "((?:[^"\\]|\\.)*)"', re.MULTILINE)


@dataclass(frozen=True, kw_only=True)
class Unit:
    """One translation unit: `prelude`, the file, and `epilogue`. With no architecture it is plain host code."""

    source: Path
    architecture: int | None
    defines: Mapping[str, str] = field(default_factory=dict)
    include: Sequence[Path] = ()
    auto_sync: bool = True
    prelude: str = ""
    epilogue: str = ""
    flags: Sequence[str] = ()  # for the preprocessor
    is_for_cube: bool = False


class Built(NamedTuple):
    path: Path
    stamps: Mapping[str, tuple[int, int] | None]  # of the user's files that went into it
    builds: Builds = Builds.VECTOR_ONLY

    def is_current(self) -> bool:
        return self.path.exists() and all(stamp(file) == known for file, known in self.stamps.items())


def stamp(file: str) -> tuple[int, int] | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_size


def stamps_of(preprocessed: bytes) -> dict[str, tuple[int, int] | None]:
    files = (os.fsdecode(codecs.escape_decode(it)[0]) for it in set(_LINE_MARKER.findall(preprocessed)))
    stamps = {file: stamp(file) for file in files if is_users(file) and os.path.isfile(file)}
    for file in stamps:
        linecache.checkcache(file)  # or a finding would quote the line as it was before an edit
    return stamps


def preprocess(compiler: Compiler, unit: Unit) -> bytes:
    macros = ["__ASCENDSIM__=1", f"ASCENDSIM_AUTO_SYNC={int(unit.auto_sync)}"]
    if unit.architecture:
        macros += [f"__NPU_ARCH__={unit.architecture}", *_ARCHITECTURE_MACROS[unit.architecture]]
        macros = [it.replace("_VEC__", "_CUBE__") for it in macros] if unit.is_for_cube else macros
    macros += [f"{name}={value}" for name, value in unit.defines.items()]
    # The user's folders come first, as they do before the toolkit's.
    words = [*(f"-D{it}" for it in macros), *(f"-I{it}" for it in unit.include), *unit.flags]
    words += [f"-I{it}" for it in (INCLUDE, INCLUDE / "host", generated())]
    first = "entries.h" if unit.architecture else "keywords.h"
    lines = [f'#line 1 "{WRAPPER}"', f'#include "ascendsim/{first}"', unit.prelude]
    lines += [f"#include <{unit.source}>" if '"' in str(unit.source) else f'#include "{unit.source}"', unit.epilogue]
    done = compiler.run(
        [*LANGUAGE, "-funsigned-char", "-w", *words, "-E", "-x", "c++", "-"], os.fsencode("\n".join(lines))
    )
    if done.returncode:
        raise build_error(unit.source, done.stderr)
    text = rewrite_launches(rewrite_qualifiers(done.stdout))
    return rewrite_kernel_types(text, _builds(unit, stamps_of(text)))


def _builds(unit: Unit, files: Iterable[str]) -> Builds:
    return builds_of(files, unit.prelude + unit.epilogue) if unit.architecture else Builds.VECTOR_ONLY


def compile_unit(compiler: Compiler, unit: Unit) -> Built:
    """An object file, with the hooks that the runtime answers."""
    text = preprocess(compiler, unit)
    stamps = stamps_of(text)
    builds = _builds(unit, stamps)
    words = [*LANGUAGE, *compiler.watching, "-w"]

    def fill(folder: Path) -> None:
        tried, mended = None, text
        while mended != tried:
            (folder / "unit.ii").write_bytes(tried := mended)
            done = compiler.run([*words, "-c", folder / "unit.ii", "-o", folder / "unit.o"])
            mended = rewrite_conditionals(tried, done.stderr) if unit.architecture else tried
        if done.returncode:
            raise build_error(unit.source, done.stderr)
        (folder / "unit.ii").unlink()

    return Built(cache.entry("objects", cache.digest(compiler.identity, words, text), fill) / "unit.o", stamps, builds)


def link(compiler: Compiler, words: Sequence[str | Path], target: Path, subject: Path) -> None:
    """The library's calls of the runtime stay open until it is loaded."""
    done = compiler.run([*compiler.linking, *words, "-o", target])
    if done.returncode:
        raise build_error(subject, done.stderr)


def build_for_each_core(compiler: Compiler, unit: Unit) -> tuple[Built, Built | None]:
    """A kernel's library, and a second for cube cores where one cannot serve both kinds."""
    library = build_library(compiler, [unit])
    if library.builds != Builds.ONE_FOR_EACH:
        return library, None
    for_cube = build_library(compiler, [replace(unit, is_for_cube=True)])
    if has_cube_code(for_cube.path) and not has_cube_code(library.path):
        library = build_library(compiler, [replace(unit, epilogue=unit.epilogue + CUBE_CODE)])
    return library, for_cube


def build_library(compiler: Compiler, units: Sequence[Unit]) -> Built:
    objects = [compile_unit(compiler, unit) for unit in units]
    paths = [it.path for it in objects]
    folder = cache.entry(
        "libraries",
        cache.digest(compiler.command, compiler.linking, [path.parent.name for path in paths]),
        lambda folder: link(compiler, paths, folder / "library.so", units[0].source),
    )
    return Built(
        folder / "library.so", {file: stamp for it in objects for file, stamp in it.stamps.items()}, objects[0].builds
    )
