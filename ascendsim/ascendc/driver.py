"""`ascendsim cc`: a compiler's command line, and the CMake package that uses it.

A program is one file: a few lines of shell that start Python, and after them the shared library that holds main().
"""

import os
import re
import shlex
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from elftools.elf.elffile import ELFFile

from ..chips import ARCHITECTURES, ASCEND_910B
from . import cache
from .building import Built, Unit, compile_unit, link
from .compilers import find_compiler
from .errors import NotModelledError
from .generation import INCLUDE, generated
from .kernels import checked_file
from .loading import build_runtime
from .projects.compiling import framework

FORMAT_VERSION = 1
_MARK = b"\n# ascendsim program, format "
_END_OF_SCRIPT = b"\n\0"
_CMAKE = Path(__file__).parent / "cmake"
_SOURCES = {".asc", ".cpp", ".cc", ".cxx", ".cce", ".c"}
_TAKE_A_VALUE = ("-isystem", "-iquote", "-include", "-MF", "-MT", "-MQ", "-o", "-D", "-U", "-I", "-L", "-l", "-x")
# The toolkit's libraries, whose place the runtime takes.
_TOOLKIT_LIBRARIES = {
    *("ascendcl", "acl_rt", "ascendalog", "ascend_dump", "ascendc_runtime", "c_sec", "error_manager", "graph_base"),
    *("mmpa", "platform", "profapi", "register", "runtime", "tiling_api", "unified_dlog", "tikicpulib"),
}
_FRAMEWORK_SYMBOL = re.compile(rb"_ZNK?(8optiling9TilingDef|2ge)")  # in a program that uses the host's tiling API
# Each gives a kernel on the 950 a part of the UB that is otherwise kept back.
_RESERVES = {
    "--cce-disable-asc-reserved-ubuf": "__ASC_DISABLE_RESERVED_UBUF__",
    "--cce-disable-vf-stack-reserved-ubuf": "__ASC_DISABLE_VF_STACK_RESERVED__",
}
# These choose how code is optimised, warned about or split between host and device, none of which applies here.
_WITHOUT_EFFECT = (
    "-O",
    "-g",
    "-W",
    "-w",
    "-f",
    "-m",
    "-std=",
    "-pipe",
    "-dc",
    "-MD",
    "-MMD",
    "-MP",
    "-rdynamic",
    "--cce-",
    "--asc-",
    "--run-mode",
    "-sanitizer",
)


@dataclass
class _Job:
    architecture: int = ASCEND_910B
    auto_sync: bool = True
    only_compiles: bool = False
    is_shared: bool = False
    named: dict[str, str] = field(default_factory=dict)  # -o, -MF and -MT
    preprocessing: list[str] = field(default_factory=list)
    inputs: list[str | Path] = field(default_factory=list)  # sources as paths, and the linker's words between them

    def take_valued(self, flag: str, value: str) -> None:
        if flag in ("-I", "-isystem", "-iquote"):
            self.preprocessing += [flag, os.path.abspath(value)]
        elif flag in ("-D", "-U", "-include"):
            self.preprocessing += [flag, value]
        elif flag in ("-L", "-l"):
            self.inputs += [flag + value] * (flag == "-L" or value not in _TOOLKIT_LIBRARIES)
            self.inputs += [f"-Wl,-rpath,{os.path.abspath(value)}"] * (flag == "-L")
        else:
            self.named[flag] = value

    def take(self, word: str) -> None:
        flag, _, value = word.partition("=")
        if flag in ("--npu-arch", "--cce-aicore-arch"):
            self.architecture = _architecture(value)
        elif flag == "--cce-auto-sync":
            self.auto_sync = value != "off"
        elif word in _RESERVES:
            self.preprocessing += ["-D", _RESERVES[word]]
        elif word == "--enable-simt":
            self.preprocessing += ["-D", "ASCENDSIM_ONLY_SIMT"]
        elif word in ("-c", "-shared"):
            self.only_compiles, self.is_shared = self.only_compiles or word == "-c", self.is_shared or word != "-c"
        elif word.startswith("-Wl,") or word == "-pthread":
            self.inputs.append(word)
        elif not word.startswith("-"):
            is_source = Path(word).suffix in _SOURCES or (
                (self.only_compiles or "-x" in self.named) and Path(word).suffix not in (".o", ".a", ".so")
            )
            self.inputs.append(checked_file("a source", word) if is_source else word)
        elif not word.startswith(_WITHOUT_EFFECT):
            raise ValueError(f"cc does not take {word}; `ascendsim cc --help` lists what it does")


def _architecture(name: str) -> int:
    known = {f"dav-{number}": number for number in ARCHITECTURES}
    spelled = {"dav-c220": "dav-2201", "dav-c310": "dav-3510"}.get(name.removesuffix("-vec"), name)
    if spelled not in known:
        raise NotModelledError(f"ascendsim does not model the architecture {name!r}; it has {' and '.join(known)}")
    return known[spelled]


def _parse(words: Sequence[str]) -> _Job:
    job, rest = _Job(), iter(words)
    for word in rest:
        if flag := next((it for it in _TAKE_A_VALUE if word.startswith(it)), None):
            if not (value := word.removeprefix(flag) or next(rest, None)):
                raise ValueError(f"{flag} needs a value")
            job.take_valued(flag, value)
        else:
            job.take(word)
    return job


def _python(module: str) -> str:
    """Shell that runs a module of this very copy of ascendsim."""
    home = Path(__file__).parents[2]
    is_installed = home.name in ("site-packages", "dist-packages")
    path = "" if is_installed else f'export PYTHONPATH={shlex.quote(str(home))}"${{PYTHONPATH:+:$PYTHONPATH}}"\n'
    return f"#!/bin/sh\n{path}exec {shlex.quote(sys.executable)} -P -m {module}"


def library_in(program: Path) -> bytes:
    script, _, library = program.read_bytes().partition(_END_OF_SCRIPT)
    if (version := script.partition(_MARK)[2]) != b"%d" % FORMAT_VERSION:
        cause = (
            f"has format {version.decode(errors='replace')}; build it again"
            if version
            else "is not from `ascendsim cc`"
        )
        raise ValueError(f"{program} {cause}")
    return library


def _publish(target: Path, content: bytes, mode: int) -> None:
    """Whole or not at all, and without disturbing a copy that is running."""
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder) / target.name
        draft.touch(mode)
        draft.write_bytes(content)
        draft.replace(target)


def _write_dependencies(job: _Job, target: Path, built: Built) -> None:
    """For make. Our headers' folder is among them, so that a new version of ascendsim builds the object again."""
    files = [*built.stamps, *map(str, INCLUDE.rglob("*.h"))]
    escaped = (
        it.replace("$", "$$").replace(" ", "\\ ").replace("#", "\\#")
        for it in [job.named.get("-MT", str(target)), *files]
    )
    Path(job.named["-MF"]).write_bytes(os.fsencode(f"{next(escaped)}: {' '.join(escaped)}\n"))


def _has_main(library: Path) -> bool:
    with library.open("rb") as stream:
        return bool(ELFFile(stream).get_section_by_name(".dynsym").get_symbol_by_name("main"))


def _target(job: _Job, default: str) -> Path:
    target = Path(job.named.get("-o", default)).absolute()
    if not target.parent.is_dir() or target.is_dir():
        raise ValueError(f"-o must name a file in a folder that exists, not {target}")
    if target.exists() and any(os.path.exists(it) and target.samefile(it) for it in job.inputs):
        raise ValueError(f"-o names {target}, which is one of the inputs")
    return target


def _uses_framework(file: Path) -> bool:
    return file.suffix in (".o", ".a") and file.is_file() and bool(_FRAMEWORK_SYMBOL.search(file.read_bytes()))


def run(words: Sequence[str]) -> None:
    job, compiler = _parse(words), find_compiler()
    sources = [it for it in job.inputs if isinstance(it, Path)]
    if not any(not str(it).startswith("-") for it in job.inputs):
        raise ValueError("cc needs a source file, as in `ascendsim cc add.asc -o demo`")
    if job.only_compiles and (not sources or ("-o" in job.named and len(sources) > 1)):
        raise ValueError("-c takes source files, and only one with -o")

    def compiled(source: Path) -> Built:
        return compile_unit(
            compiler,
            Unit(source=source, architecture=job.architecture, auto_sync=job.auto_sync, flags=job.preprocessing),
        )

    if job.only_compiles:
        for source in sources:
            target, built = _target(job, f"{source.stem}.o"), compiled(source)
            _publish(target, built.path.read_bytes(), 0o666)
            if "-MF" in job.named:
                _write_dependencies(job, target, built)
        return
    target = _target(job, "a.out")
    inputs = [compiled(it).path if isinstance(it, Path) else it for it in job.inputs]
    inputs += framework(compiler, cache.root()) if any(map(_uses_framework, map(Path, inputs))) else []
    needs = [] if job.is_shared else ["-Wl,--no-undefined"]
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "library.so"
        link(compiler, [*inputs, build_runtime(compiler), *needs], library, target)
        if not job.is_shared and not _has_main(library):
            raise ValueError("a program needs a main(); use -c or -shared for a file without one")
        script = (
            os.fsencode(_python('ascendsim.ascendc.program "$0" "$@"'))
            + _MARK
            + b"%d" % FORMAT_VERSION
            + _END_OF_SCRIPT
        )
        _publish(target, script * (not job.is_shared) + library.read_bytes(), 0o777)


def cmake_folder() -> Path:
    """The package that `find_package(ASC)` looks for, with this installation's paths in it."""
    files = {path.name: path.read_text() for path in _CMAKE.iterdir()}
    files["ascendsim-cc"] = _python('ascendsim cc "$@"\n')
    files["paths.cmake"] = f"set(ASCENDSIM_INCLUDE_DIRS [==[{INCLUDE}]==] [==[{generated()}]==])\n"

    def fill(folder: Path) -> None:
        for name, text in files.items():
            (folder / name).write_text(text)
        (folder / "ascendsim-cc").chmod(0o755)

    return cache.entry("cmake", cache.digest(sorted(files.items())), fill)
