"""A kernel in a C++ file, as a Kernel like any other."""

import ctypes
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

from ..arrays import as_flag
from ..chips import ASCEND_910B, ASCEND_950, Chip
from ..findings import Finding, Kind
from ..simulator.language import Device, Kernel
from ..simulator.runtime import handover
from . import machine
from .arguments import Packer
from .blocks import NativeLaunch, write_out
from .building import Built, Unit, build_for_each_core
from .compilers import Compiler, find_compiler
from .dialect import AscendC
from .errors import BuildError
from .isolation import ChildDied, in_child, is_being_debugged
from .loading import AddressSpace, Runtime
from .registers_and_threads import launch_defines, require_threads_given
from .signatures import ENTRY_POINTER, Signature, signature_of
from .symbols import is_watched_throughout

_ENTRY = re.compile(r"(?:::)?(?:\w+::)*(?P<name>[^\W\d]\w*)\s*(?:<[^\n;{}]*>)?")
_EPILOGUE = """
extern "C" {{
auto* {pointer} = &{entry};
void ascendsim_entry(void* arguments) {{
#ifdef ASCENDSIM_DYNAMIC_BYTES
    ::ascendsim::simt::give_dynamic_bytes(ASCENDSIM_DYNAMIC_BYTES);
#endif
#ifdef ASCENDSIM_THREADS
    ::ascendsim::simt::in_threads({{ASCENDSIM_THREADS}}, 0, [=] {{ ::ascendsim::call_packed({pointer}, arguments); }});
#else
    ::ascendsim::call_packed({pointer}, arguments);
#endif
}}
}}
"""
WRAPS_UNCHECKED = Finding(
    kind=Kind.INTEGER_WRAP,
    message="the check for unsigned wraps and implicit narrowing is off, since g++ built this kernel; clang++ has it",
)

PathLike = str | os.PathLike[str]


def assumption(auto_sync: bool) -> str:
    if auto_sync:
        return "Auto-sync is assumed: the compiler orders V's instructions, and the scalar unit's accesses."
    return "Auto-sync is not assumed: only the source's own flags and barriers order the pipes."


class NativeKernel(Kernel):
    """Its blocks are those of the NativeLaunch that is its first argument."""

    dialect = AscendC()

    def __init__(self, name: str, architecture: int | None, auto_sync: bool) -> None:
        super().__init__(_run_block, architecture, auto_sync, True, True, False, False)
        self.name, self.__doc__ = name, None
        self.why_not_compiled = None
        self.assumptions = (assumption(auto_sync),)


def _run_block(core: Any, launch: NativeLaunch, *tensors: Any) -> None:
    __tracebackhide__ = True
    launch.run_block(core)


@dataclass(frozen=True)
class _Build:
    compiler: Compiler
    library: Built
    signature: Signature
    for_cube: Built | None  # where the source needs a build for each kind of core

    @property
    def libraries(self) -> list[Built]:
        return [it for it in (self.library, self.for_cube) if it]

    def is_current(self) -> bool:
        return all(it.is_current() for it in self.libraries)

    def needs_a_child(self) -> bool:
        is_proven = _HAS_ALWAYS_FINISHED.get(self.library.path)
        return not is_proven or not all(is_watched_throughout(it.path) for it in self.libraries)


class SourceKernel(NativeKernel):
    """It is built when it is launched: for that chip's architecture, and again when one of its files has changed."""

    def __init__(
        self, unit: Unit, entry: str, *, compiler: PathLike | None = None, isolated: bool | None = None
    ) -> None:
        if not isinstance(entry, str) or not (match := _ENTRY.fullmatch(entry)):
            raise ValueError(f"entry must be a function's name, such as 'add' or 'add<float, 256>', not {entry!r}")
        super().__init__(match["name"], unit.architecture, unit.auto_sync)
        self._unit, self._entry_name, self._compiler, self._isolated = unit, entry, compiler, isolated
        self._architecture = unit.architecture or ASCEND_910B
        self._builds: dict[int, _Build] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self._unit, self._entry_name, self._compiler, self._isolated)

    def for_chip(self, chip: Chip) -> "SourceKernel":
        chosen = object.__new__(type(self))
        vars(chosen).update(vars(self), _architecture=self.architecture or chip.architecture or ASCEND_910B)
        return chosen

    def build(self) -> _Build:
        __tracebackhide__ = True
        with self._lock:
            known = self._builds.get(self._architecture)
            if known and known.is_current():
                return known
            compiler = find_compiler(self._compiler)
            epilogue = self._unit.epilogue + _EPILOGUE.format(pointer=ENTRY_POINTER, entry=self._entry_name)
            try:
                unit = replace(self._unit, architecture=self._architecture, epilogue=epilogue)
                library, for_cube = build_for_each_core(compiler, unit)
            except BuildError as error:
                raise self._blamed_on_entry(error) from None
            if not (signature := signature_of(library.path)):
                raise BuildError(f"{self._unit.source.name} declares {self._entry_name}, but does not define it")
            require_threads_given(self.name, library.path)
            self._builds[self._architecture] = _Build(compiler, library, signature, for_cube)
            return self._builds[self._architecture]

    def _blamed_on_entry(self, error: BuildError) -> BuildError:
        """Where the first error is in the lines that we added, the entry's name is at fault."""
        first = re.search(r"^(.*?):\d+:\d+: error: ", error.output, re.MULTILINE)
        if not first or first[1] != "<ascendsim>":
            return error
        text = self._unit.source.read_text(errors="replace")
        kernels = ", ".join(dict.fromkeys(re.findall(r"__global__[^;{]*?\bvoid\s+(\w+)", text))) or "none"
        return BuildError(
            f"entry {self._entry_name!r} names no single function of {self._unit.source.name}, whose kernels are: "
            f"{kernels}. A template needs its arguments, as in 'add<float, 256>'",
            error.output,
        )

    def parameter_names(self, count: int) -> list[str]:
        __tracebackhide__ = True
        names = [name for name, _ in self.build().signature.parameters]
        if count != len(names):
            raise TypeError(f"kernel {self.name}({', '.join(names)}) was launched with {count} arguments")
        return names

    def around_launch(
        self, device: Device, arguments: Sequence[Any], proceed: Callable[[tuple[Any, ...]], None]
    ) -> None:
        __tracebackhide__ = True
        self.parameter_names(len(arguments))
        build = self.build()
        runtime = Runtime.get(build.compiler)
        libraries = (runtime.load_safely(it.path, self._unit.source.name) for it in build.libraries)
        entry, *cube_entry = (ctypes.cast(it.ascendsim_entry, ctypes.c_void_p).value or 0 for it in libraries)
        space = AddressSpace(runtime)
        packed = Packer(device, space, build.signature).pack(arguments)
        tensors = list(space.slots)
        if device.check and not build.compiler.is_clang:
            device.report(WRAPS_UNCHECKED, note=True)

        def run(write: Callable[[str], object]) -> None:
            __tracebackhide__ = True
            proceed((NativeLaunch(runtime, device, space, entry, packed, write, *cube_entry), *tensors))

        def run_and_export() -> tuple[Any, list[str]]:
            printed: list[str] = []
            run(printed.append)
            return handover.export(device, tensors), printed

        if machine.is_replay(device):
            if build.library.path in _FATAL:
                raise RuntimeError(f"{self.name} has killed its process, so it cannot be replayed")
            return run(lambda text: None)
        if not (build.needs_a_child() if self._isolated is None else self._isolated) or is_being_debugged():
            with space.used_here():
                run(write_out)
        else:
            try:
                state, printed = in_child(run_and_export, handover.changed_arrays(tensors))
            except ChildDied as death:
                _FATAL.add(build.library.path)
                device.report(
                    Finding(kind=Kind.ILLEGAL_INSTRUCTION, message=f"the process that ran {self.name} {death}")
                )
                device.halted = True
            else:
                handover.restore(device, tensors, state)
                write_out("".join(printed))
        path = build.library.path
        _HAS_ALWAYS_FINISHED[path] = _HAS_ALWAYS_FINISHED.get(path, True) and not device.halted


_HAS_ALWAYS_FINISHED: dict[Path, bool] = {}  # of each library that has been launched
_FATAL: set[Path] = set()  # libraries that a replay, which runs in this process, must not load


def _rebuilt(unit: Unit, entry: str, compiler: PathLike | None, isolated: bool | None) -> SourceKernel:
    return SourceKernel(unit, entry, compiler=compiler, isolated=isolated)


def checked_path(name: str, value: Any) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name} must be a path, not {value!r}")
    return Path(os.path.abspath(Path(value).expanduser()))


def checked_file(name: str, value: Any) -> Path:
    path = checked_path(name, value)
    if not path.is_file():
        raise FileNotFoundError(
            f"{name} must be a file, and {path} {'is not one' if path.exists() else 'does not exist'}"
        )
    with path.open("rb") as stream:
        if b"\0" in stream.read(1024):
            raise ValueError(f"{name} {path} is binary or UTF-16; save it as UTF-8")
    return path


def checked_folders(include: PathLike | Iterable[PathLike] | None) -> tuple[Path, ...]:
    listed = include if isinstance(include, Iterable) and not isinstance(include, str) else [include] * bool(include)
    folders = tuple(checked_path("include", it) for it in listed)
    for folder in folders:
        if not folder.is_dir():
            raise NotADirectoryError(f"include must name folders, and {folder} is not one")
    return folders


def checked_defines(defines: Mapping[str, Any] | None) -> dict[str, str]:
    """As the preprocessor takes them: True and None are 1, and a string is C++ text."""
    if not isinstance(defines, Mapping | None):
        raise TypeError(f"defines must be a mapping such as {{'TILE': 256}}, not {defines!r}")
    texts = {}
    for name, value in (defines or {}).items():
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_]\w*(\([\w, .]*\))?", name):
            raise ValueError(f"defines has the key {name!r}, which is not a macro's name")
        if not isinstance(value, str | Real | None) or "\n" in str(value):
            raise TypeError(f"defines[{name!r}] must be a number or one line of C++, not {value!r}")
        texts[name] = "1" if value is None else str(int(value) if isinstance(value, bool) else value)
    return texts


def kernel(
    source: PathLike,
    entry: str,
    *,
    defines: Mapping[str, Any] | None = None,
    include: PathLike | Iterable[PathLike] | None = None,
    auto_sync: bool = True,
    architecture: int | None = None,
    compiler: PathLike | None = None,
    isolated: bool | None = None,
    threads: int | Sequence[int] | None = None,
    dynamic_ub_bytes: int = 0,
) -> Kernel:
    """The function `entry` of an Ascend C file, as a kernel for `lang.launch`.

    entry: its name, with any template arguments, as in "add<float, 256>".
    defines, include: as the compiler's -D and -I.
    auto_sync: whether the vendor's compiler is assumed to add barriers within V, and the flags to and from S.
    architecture: ASCEND_910B or ASCEND_950. By default that of each launch's chip, or the 910B's.
    compiler: a clang++ or a g++, or "zig". By default ASCENDSIM_CXX, or the first of these that is installed.
    isolated: whether each launch runs in a child process. By default a build's first does, and later ones only if one
        has halted or the kernel calls a function that the checks cannot see into. Under gdb none does.
    threads: for a pure SIMT kernel, those of a block: a number, or (x, y, z). It is then a kernel for the 950.
    dynamic_ub_bytes: the size of its `extern __ubuf__` array.
    """
    unit = Unit(
        source=checked_file("source", source),
        architecture=architecture or (None if threads is None else ASCEND_950),
        defines=checked_defines(defines) | launch_defines(threads, dynamic_ub_bytes),
        include=checked_folders(include),
        auto_sync=as_flag("auto_sync", auto_sync),
    )
    return SourceKernel(
        unit, entry, compiler=compiler, isolated=None if isolated is None else as_flag("isolated", isolated)
    )
