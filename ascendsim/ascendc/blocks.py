"""A launch of native code: running its blocks, and answering what they ask."""

import ctypes
import re
import signal
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from ..chips import ub_capacity
from ..findings import Finding, Kind
from ..simulator.language import Core, Device, GlobalTensor
from ..simulator.runtime.launchable import NeedsOtherCores
from ..simulator.state.sites import Site
from ..simulator.target.cores import MIXES, Mix
from . import machine, protocol
from .dumps import dumped
from .errors import NotModelledError
from .loading import AddressSpace, Runtime
from .sources import lines_from
from .stacks import UNNAMED
from .symbols import constant_at

_NULL_BYTES = 1 << 20  # an address below this came from a null pointer, or is a bare offset in the UB
_STORE = re.compile(r"\]\s*(?:[-+*/%&|^]|<<|>>)?=[^=]")


def text_at(address: int) -> str:
    return ctypes.string_at(address).decode(errors="replace")


def write_out(text: str) -> None:
    print(text, end="", flush=True)


def finding_at(site: Site | None, kind: Kind, message: str, **fields: Any) -> Finding:
    return Finding(
        kind=kind, message=message, location=site and site.location, stack=site.stack if site else (), **fields
    )


def _integer(word: int, bits: int, is_signed: int) -> int:
    word %= 1 << bits
    return word - (1 << bits) if is_signed and word >> (bits - 1) else word


def _type_name(bits: int, is_signed: int) -> str:
    return f"{'' if is_signed else 'u'}int{bits}_t"


def _described(address: int) -> str:
    """Without its number, which changes from run to run."""
    return "a null or uninitialised address" if 0 <= address < _NULL_BYTES else "an address in no allocation or buffer"


def _is_assigned(line: str, column: int) -> bool:
    """Of the element at that column, which is its array's name for clang and its last bracket for g++."""
    before = line[:column]
    return before.count("[") == before.count("]") and bool(_STORE.search(line, column - 1))


class NativeLaunch:
    """`entry(arguments)` for each block. `write` takes what the kernel prints. Cube cores may have their own entry."""

    def __init__(
        self,
        runtime: Runtime,
        device: Device,
        space: AddressSpace,
        entry: int,
        arguments: bytes,
        write: Callable[[str], object],
        cube_entry: int = 0,
    ) -> None:
        self._entries = entry, cube_entry or entry
        self.runtime, self.device, self.write = runtime, device, write
        self.reported: set[int] = set()
        self.constants: dict[int, GlobalTensor] = {}  # by their addresses in the kernel's library
        self._kept = ctypes.create_string_buffer(arguments), space
        self._staged = (protocol.Staged * protocol.ALLOCATIONS)()
        self._launch = protocol.Launch(
            entry=entry,
            arguments=ctypes.addressof(self._kept[0]),
            size=len(arguments),
            ub_bytes=ub_capacity(device.chip),
            checks=device.check and not machine.is_replay(device),
            allocations=ctypes.addressof(space.table),
            staged=ctypes.addressof(self._staged),
            entries=ctypes.addressof(runtime.entries),
        )

    def run_block(self, core: Core, *tensors: Any) -> None:
        __tracebackhide__ = True
        host, self._launch.blocks = _Block(self, core), core.blocks
        self._launch.cubes, self._launch.vectors = machine.mix_of(core)
        self._launch.is_cube, self._launch.sub_block = core.is_cube, core.sub_block
        self._launch.entry = self._entries[core.is_cube]
        launch = ctypes.addressof(self._launch)
        self.runtime.run_block(launch, core.block, machine.state_address(core), machine.ub_address(core), id(host))


class Answers:
    """Each `protocol.Request` has a method of its name. These are the ones that any native code can make."""

    subject = "the kernel"

    def __init__(self, runtime: Runtime, write: Callable[[str], object]) -> None:
        self._runtime, self._write = runtime, write

    def __call__(self, request: int, site: int, *words: int) -> int:
        __tracebackhide__ = True
        self._site_address = site
        return int(getattr(self, protocol.Request(request).name.lower())(*words) or 0)

    @property
    def _site(self) -> Site | None:
        return self._runtime.stacks.site_at(self._site_address) if self._site_address else None

    @property
    def _subject(self) -> str:
        return (self._site and self._site.instruction != UNNAMED and self._site.instruction) or self.subject

    def _halt(self, kind: Kind, message: str) -> NoReturn:
        raise NotImplementedError

    def refuse(self, what: int, *_: int) -> None:
        __tracebackhide__ = True
        place = self._site and self._site.location
        where = f"{place.file}:{place.line}: " if place else ""
        source = f"\n    {place.source}" if place else ""
        raise NotModelledError(f"{where}ascendsim does not model {text_at(what)}{source}")

    def fault(self, predicate: int, *_: int) -> None:
        self._halt(Kind.ILLEGAL_INSTRUCTION, f"{self._subject} {text_at(predicate)}".rstrip())

    def signal(self, number: int, address: int, *_: int) -> None:
        if number not in (signal.SIGSEGV, signal.SIGBUS):
            self._halt(Kind.ILLEGAL_INSTRUCTION, f"{self.subject} stops with {signal.Signals(number).name}")
        cause = _described(address) if address < _NULL_BYTES else "memory that is not its own, or overflows its stack"
        self._halt(Kind.OUT_OF_BOUNDS_READ, f"segmentation fault: {self.subject} touches {cause}")

    def bad_index(self, index: int, array: int, column: int, *_: int) -> None:
        is_store = self._site and _is_assigned(lines_from(self._site.location.file, self._site.location.line), column)
        kind = Kind.OUT_OF_BOUNDS_WRITE if is_store else Kind.OUT_OF_BOUNDS_READ
        self._halt(kind, f"index {index} is outside an array of type {text_at(array).split(' (aka')[0]}")

    def stack_overrun(self, *_: int) -> None:
        self._halt(Kind.OUT_OF_BOUNDS_WRITE, f"{self._subject} writes past a local variable, over a return address")

    def print(self, text: int, *_: int) -> None:
        self._write(text_at(text))


class _Block(Answers):
    def __init__(self, launch: NativeLaunch, core: Core) -> None:
        super().__init__(launch.runtime, launch.write)
        self._device, self._core, self._reported = launch.device, core, launch.reported
        self._launch, self._constants = launch._launch, launch.constants

    def _halt(self, kind: Kind, message: str) -> NoReturn:
        machine.halt(self._core, finding_at(self._site, kind, message, core=self._core.id))

    def _report(self, message: str, *, note: bool) -> None:
        """Once in a launch for each site, whatever its operands."""
        if self._site_address not in self._reported and self._runtime.stacks.is_in_users_code(self._site_address):
            self._reported.add(self._site_address)
            self._device.report(finding_at(self._site, Kind.INTEGER_WRAP, message, core=self._core.id), note=note)

    def start_again(self, cubes: int, vectors: int, declared: int, *_: int) -> None:
        if (cubes, vectors) not in MIXES:
            self._halt(Kind.ILLEGAL_INSTRUCTION, f"a block cannot have {cubes} cube cores and {vectors} vector cores")
        self._launch.declared = declared
        raise NeedsOtherCores(Mix(cubes, vectors))

    def link(self, routine: int, *_: int) -> None:
        machine.link(machine.stubs()[routine].routine)

    def no_memory(self, address: int, *_: int) -> None:
        self._halt(Kind.OUT_OF_BOUNDS_READ, f"{self._subject} was given {_described(address)}")

    def find_constant(self, origin: int, address: int, place: int, *_: int) -> None:
        """A `constexpr __gm__` table is an input that comes with the kernel."""
        if not (constant := constant_at(origin)):
            return
        symbol, start, size = constant
        if start not in self._constants:
            name = self._runtime.demangled(symbol).rpartition("::")[2]
            content = np.frombuffer(bytearray(ctypes.string_at(start, size)), np.uint8)
            self._constants[start] = self._device.input(name, content)
        table = self._constants[start]
        words = (ctypes.c_int64 * 2).from_address(place)
        words[0], words[1] = machine.region_of(table), machine.array_of(table).ctypes.data + address - start

    def wild_access(self, address: int, is_store: int, *_: int) -> None:
        kind, verb = (Kind.OUT_OF_BOUNDS_WRITE, "writes") if is_store else (Kind.OUT_OF_BOUNDS_READ, "reads")
        self._halt(kind, f"{self._subject} {verb} {_described(address)}, which would be a segmentation fault")

    def overflow(self, details: int, *_: int) -> None:
        it = protocol.Arithmetic.from_address(details)
        left, right = (_integer(word, it.bits, it.is_signed) for word in (it.left, it.right))
        symbol, name = text_at(it.operation), _type_name(it.bits, it.is_signed)
        wrapped = _integer({"+": left + right, "-": left - right, "*": left * right}[symbol], it.bits, it.is_signed)
        effect = f"overflows {name}, which C++ leaves undefined" if it.is_signed else f"wraps to {wrapped} in {name}"
        self._report(f"{left} {symbol} {right} {effect}", note=not it.is_signed)

    def narrowing(self, details: int, *_: int) -> None:
        it = protocol.Arithmetic.from_address(details)
        before, after = (
            _integer(it.left, it.bits, it.is_signed),
            _integer(it.right, it.result_bits, it.result_is_signed),
        )
        self._report(
            f"{before} does not fit {_type_name(it.result_bits, it.result_is_signed)}, and wraps to {after}", note=True
        )

    def pool_overflow(self, total: int, room: int, *_: int) -> None:
        name = self._site and self._site.declares
        message = f"{name or self._subject} brings its pool's buffers to {total} bytes, but the pool holds {room}"
        self._device.report(finding_at(self._site, Kind.UB_OVERFLOW, message, core=self._core.id, tensor=name))

    def caution(self, predicate: int, *_: int) -> None:
        if self._site_address not in self._reported:
            self._reported.add(self._site_address)
            message = f"{self._subject} {text_at(predicate)}"
            self._device.report(
                finding_at(self._site, Kind.ILLEGAL_INSTRUCTION, message, core=self._core.id), note=True
            )

    def dump(self, details: int, *_: int) -> None:
        self._write(dumped(self._core, protocol.Dump.from_address(details)))
