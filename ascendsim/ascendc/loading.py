"""The runtime, which is built once and serves every library of the process, and the addresses that it hands out."""

import contextlib
import ctypes
import mmap
import os
import re
import threading
from collections.abc import Iterator
from pathlib import Path

from ..arrays import MAP_NORESERVE
from ..chips import DEFAULT_CHIPS, Chip
from ..simulator.language import GlobalTensor
from ..simulator.state.sites import defer_to
from . import cache, machine, protocol
from .compilers import LANGUAGE, Compiler
from .diagnostics import build_error
from .errors import BuildError
from .generation import INCLUDE, generated
from .isolation import ChildDied, in_child
from .stacks import Stacks

SOURCES = Path(__file__).parent / "runtime"
RUNTIME_FLAGS = (*LANGUAGE, "-O2", "-fno-optimize-sibling-calls", "-fno-semantic-interposition", "-fno-exceptions")
_SHARED_HEADERS = (
    *("ascendsim/bridge.h", "ascendsim/keywords.h", "ascendsim/floats.h", "ascendsim/host.h", "acl/acl.h"),
    *("register/bridge.h", "simt/bridge.h"),
)
_SONAME = "libascendsim_runtime.so"  # by which a program finds the one that is loaded already
_PREFERRED_START = 1 << 44  # the same in every process, so that a printed pointer is too
_WORD = ctypes.c_int64
_MOST_STAGED_BYTES_KEPT = 1 << 26  # of one allocation; touching fresh pages would slow the next launch
_LOADING, _STAGING = threading.Lock(), threading.RLock()


def build_runtime(compiler: Compiler) -> Path:
    sources = [*sorted(SOURCES.glob("*.cpp")), generated() / "stubs.cpp"]
    headers = [*SOURCES.glob("*.h"), *(INCLUDE / it for it in _SHARED_HEADERS)]

    def fill(folder: Path) -> None:
        words: list[str | Path] = [
            *RUNTIME_FLAGS,
            f"-I{generated()}",
            "-idirafter",
            INCLUDE,
            "-shared",
            "-Wl,-Bsymbolic",
            f"-Wl,-soname,{_SONAME}",
        ]
        whole = "".join(f'#include "{source}"\n' for source in sources)  # as one unit, so that calls are inlined
        done = compiler.run([*words, "-x", "c++", "-", "-o", folder / "runtime.so"], os.fsencode(whole))
        if done.returncode:
            raise build_error(SOURCES, done.stderr)

    contents = [path.read_bytes() for path in sorted([*sources, *headers])]
    return (
        cache.entry("runtimes", cache.digest(compiler.identity, RUNTIME_FLAGS, generated().name, *contents), fill)
        / "runtime.so"
    )


def _reserve() -> int:
    """Addresses alone: a page takes memory only once a raw pointer has touched it."""
    allocate = ctypes.CDLL(None, use_errno=True).mmap
    allocate.restype, allocate.argtypes = _WORD, [_WORD] * 6
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | MAP_NORESERVE
    size = protocol.RESERVED_BYTES + protocol.WINDOW_SPAN
    start = allocate(_PREFERRED_START, size, mmap.PROT_READ | mmap.PROT_WRITE, flags, -1, 0)
    if start == -1:
        raise OSError(
            f"C++ kernels need {size >> 40} TiB of addresses, though not of memory, and the system refuses "
            f"({os.strerror(ctypes.get_errno())}); lift `ulimit -v`, and do not set vm.overcommit_memory to 2"
        )
    return -(-start // protocol.WINDOW_SPAN) * protocol.WINDOW_SPAN


class Runtime:
    _loaded: "Runtime | None" = None

    def __init__(self, compiler: Compiler) -> None:
        self.path = build_runtime(compiler)
        self.library = ctypes.PyDLL(str(self.path), os.RTLD_GLOBAL)
        self._libraries: dict[Path, ctypes.CDLL] = {}
        self.start = _reserve()
        self.library.ascendsim_reserve(_WORD(self.start), _WORD(protocol.RESERVED_BYTES))
        self.run_block = self.library.ascendsim_run_block
        self.run_block.restype, self.run_block.argtypes = None, [_WORD] * 5
        entries = [
            (machine.function_slot(it.routine), -1 if it.counter is None else it.counter) for it in machine.stubs()
        ]
        self.entries = (protocol.Entry * len(entries))(*(protocol.Entry(*it) for it in entries))
        self._demangle = self.library.ascendsim_demangle
        self._demangle.restype = ctypes.c_char_p
        self.stacks = Stacks(self.demangled)
        defer_to(self.stacks.site_at)

    @classmethod
    def get(cls, compiler: Compiler) -> "Runtime":
        """The first compiler builds it. It also serves what another has built."""
        with _LOADING:
            cls._loaded = cls._loaded or cls(compiler)
            return cls._loaded

    def describe_chip(self, chip: Chip, architecture: int) -> None:
        """For host code's PlatformAscendC."""
        name = (chip.name or DEFAULT_CHIPS[architecture].name or "").encode()
        self.library.ascendsim_describe_chip(*map(_WORD, (architecture, chip.cores, chip.ub_bytes)), name)

    def demangled(self, symbol: str) -> str:
        return self._demangle(symbol.encode()).decode()

    def load_safely(self, path: Path, subject: str) -> ctypes.CDLL:
        """Into this process, so that its addresses are the same in every child, but only after a child has tried."""
        if path not in self._libraries:
            try:
                in_child(lambda: bool(self.load(path, subject)))
            except ChildDied as death:
                raise BuildError(f"the process that ran the static constructors of {subject} {death}") from None
            self._libraries[path] = self.load(path, subject)
        return self._libraries[path]

    def load(self, path: Path, subject: str) -> ctypes.CDLL:
        """This runs the library's static constructors."""
        try:
            return ctypes.CDLL(str(path), os.RTLD_NOW)
        except OSError as error:
            missing = re.search(r"undefined symbol: (\S+)", str(error))
            name = missing and self.demangled(missing[1])
            if name and name.startswith("ascendsim::"):
                raise BuildError(f"{subject} was built by another version of ascendsim; build it again") from None
            raise BuildError(
                f"{subject} uses {name}, which is not defined" if name else f"{subject}: {error}"
            ) from None


class AddressSpace:
    """The pointers by which C++ knows some global tensors."""

    def __init__(self, runtime: Runtime, *, is_untyped: bool = False) -> None:
        self._is_untyped = is_untyped
        self._start = runtime.start + protocol.ALLOCATION_SPAN // 2
        self.table = (protocol.Allocation * protocol.ALLOCATIONS)()
        self.slots: dict[GlobalTensor, int] = {}
        self._next = 0

    def pointer_to(self, tensor: GlobalTensor) -> int:
        if tensor not in self.slots:
            array = machine.array_of(tensor)
            if len(self.slots) == protocol.ALLOCATIONS or array.nbytes > protocol.ALLOCATION_SPAN // 2:
                raise ValueError(
                    f"{tensor.name} does not fit: C++ can use {protocol.ALLOCATIONS} allocations at once, "
                    f"each of at most {protocol.ALLOCATION_SPAN >> 31} GiB"
                )
            while self.table[self._next].region:
                self._next = (self._next + 1) % protocol.ALLOCATIONS
            self.slots[tensor] = self._next
            self.table[self._next] = protocol.Allocation(machine.region_of(tensor), array.ctypes.data, self._is_untyped)
            self._next = (self._next + 1) % protocol.ALLOCATIONS  # a freed pointer stays dead as long as it can
        return self._start + self.slots[tensor] * protocol.ALLOCATION_SPAN

    @contextlib.contextmanager
    def used_here(self) -> Iterator[None]:
        """Around a launch in this process. Raw pointers stage their bytes at addresses that every launch shares."""
        with _STAGING:
            try:
                yield
            finally:
                for tensor in self.slots:
                    if (size := machine.array_of(tensor).nbytes) > _MOST_STAGED_BYTES_KEPT:
                        ctypes.CDLL(None).madvise(*map(_WORD, (self.pointer_to(tensor), size, mmap.MADV_DONTNEED)))

    def release(self, tensor: GlobalTensor) -> None:
        self.table[self.slots.pop(tensor)] = protocol.Allocation()

    def find(self, pointer: int) -> tuple[GlobalTensor, int] | None:
        """The tensor that a pointer came from, and the pointer's byte offset in it."""
        slot = (pointer - self._start + protocol.ALLOCATION_SPAN // 2) // protocol.ALLOCATION_SPAN
        return next(((it, pointer - self.pointer_to(it)) for it, at in self.slots.items() if at == slot), None)
