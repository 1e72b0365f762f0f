"""One launch of a kernel: its tensors become global memory, and its programs run on the machine."""

import math
import os
import struct
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.lib.array_utils import byte_bounds

from ...arrays import as_array
from ...findings import Finding, Kind, Location
from ...results import Plan
from ..ir.dtypes import dtype
from ..ir.graph import Node
from ..machine import bridge
from ..passes.flows import ANYWHERE
from . import storages
from .session import Session
from .specialisation import Checks, Code, Specialisation

MAX_GRID = 65535
BASE_BUDGET, BUDGET_PER_ELEMENT = 1_000_000, 32
_ALIGNMENT = 64
_FOLDER = str(Path(__file__).parent.parent)

Grid = tuple[int, ...]


def is_too_large(grid: Grid) -> bool:
    return math.prod(grid) > MAX_GRID and os.environ.get("TRITON_ALL_BLOCKS_PARALLEL", "").lower() not in ("1", "true")


def _launch_line() -> Location:
    """Past this package, and past the `run` of wrappers such as FlagGems' `libentry`."""
    frame = sys._getframe()
    while frame.f_back and (
        frame.f_code.co_filename.startswith(_FOLDER) or hasattr(frame.f_locals.get("self"), "launches_with_grid")
    ):
        frame = frame.f_back
    return Location(frame.f_code.co_filename, frame.f_lineno)


def _word(value: Any, kind: dtype) -> int:
    if kind.is_floating():
        with np.errstate(over="ignore"):
            return int(np.array(value).astype(kind.numpy).view(f"i{kind.itemsize}"))
    return struct.unpack("q", struct.pack("Q", int(value) % (1 << 64)))[0]


def _borrow(
    session: Session, device: bridge.Device, name: str, array: np.ndarray, is_written: bool, defined: np.ndarray | None
) -> bridge.GlobalTensor:
    """A replay follows a storage from one launch to the next, for as long as the host leaves it alone."""
    if not bridge.is_traced(device):
        return bridge.borrow(device, name, array, is_written, defined)
    address, content = array.ctypes.data, array.tobytes()
    if address not in session.tensors or session.contents.get(address, content) != content:
        original = session.originals.get(address)
        given = original if original is not None and original.tobytes() == content else None
        session.tensors[address] = bridge.borrow(device, name, array, True, None, given)
    return session.tensors[address]


class Program:
    """What a `python` node's function gets, and what compiled code calls to reach it."""

    def __init__(self, launch: "Launch", code: Code) -> None:
        self._launch, self._code = launch, code
        self.scratch = (
            code.scratches.pop() if code.scratches else np.empty(code.text.buffers.size + _ALIGNMENT, np.uint8)
        )
        self._start = -self.scratch.ctypes.data % _ALIGNMENT
        self.address, self.block = self.scratch.ctypes.data + self._start, 0

    @property
    def id(self) -> tuple[int, ...]:
        return tuple(map(int, np.unravel_index(self.block, self._launch.grid, order="F")))

    def _array(self, node: Node) -> np.ndarray:
        home = node
        while home.op == "reshape":
            home = home.operands[0]
        return np.ndarray(
            node.shape, node.dtype.numpy, self.scratch, self._start + self._code.text.buffers.offsets[home, ""]
        )

    def __call__(self, number: int) -> None:
        self._node = self._code.text.callbacks[number]
        self._node.detail(self, *map(self._array, (*self._node.operands, *self._node.results)))

    def report(self, kind: Kind, message: str, *, is_note: bool = False, **details: Any) -> None:
        """Repeats at one line are counted, as the machine counts its own."""
        key, known = (kind, self._node.location, self._node.stack, details.get("other")), self._launch.reported
        if key in known:
            known[key] = replace(known[key][0], count=known[key][0].count + 1), is_note
        else:
            known[key] = (
                Finding(
                    kind=kind,
                    message=message,
                    core=self.block,
                    location=self._node.location,
                    stack=self._node.stack,
                    **details,
                ),
                is_note,
            )

    def is_undefined(self, addresses: np.ndarray) -> np.ndarray:
        found = np.zeros(addresses.shape, bool)
        for array, bitmap in self._launch.bitmaps:
            offsets = addresses - array.ctypes.data
            inside = (offsets >= 0) & (offsets < array.nbytes)
            offsets = np.where(inside, offsets, 0)
            found |= inside & (bitmap[offsets // 8] >> offsets % 8 & 1 == 0)
        return found

    def element_at(self, address: int) -> tuple[str, int]:
        def distance(held: tuple[str, np.ndarray]) -> int:
            start = held[1].ctypes.data
            return max(start - int(address), int(address) - start - held[1].nbytes + 1, 0)

        name, array = min(self._launch.arrays, key=distance, default=("memory", np.empty(0)))
        return name, (int(address) - array.ctypes.data) // array.itemsize


class Launch:
    def __init__(self, session: Session, kernel: Specialisation, grid: Grid, values: list[Any]) -> None:
        self.session, self.kernel, self.grid, self._values = session, kernel, grid, values
        self.device = session.device or bridge.Device(session.chip, check=session.check, schedule=session.schedule)
        self.reported: dict[Any, tuple[Finding, bool]] = {}
        self.arrays: list[tuple[str, np.ndarray]] = []
        self.bitmaps: list[tuple[np.ndarray, np.ndarray]] = []
        self._tensors: list[bridge.GlobalTensor] = []
        self._pointers: dict[int, tuple[int, int]] = {}  # the address and the region of each pointer argument
        self._undefined: set[int] = set()
        self._aliased: set[int] = set()  # the arguments that share their storage with another

    def _borrow_storages(self) -> None:
        """Arguments that share a storage share a region, which is all of it."""
        shared: dict[int, tuple[Any, list[int]]] = {}
        for at, kind in enumerate(self.kernel.kinds):
            if kind.is_ptr():
                storage = self._values[at].untyped_storage()
                shared.setdefault(id(storage), (storage, []))[1].append(at)
        reaches_anywhere = ANYWHERE in self.kernel.read or ANYWHERE in self.kernel.written
        for storage in list(storages.exposed.values()) if reaches_anywhere else ():
            shared.setdefault(id(storage), (storage, []))
        for storage, arguments in shared.values():
            self._borrow(storage, arguments)

    def _borrow(self, storage: Any, arguments: list[int]) -> None:
        kernel, data = self.kernel, storages.as_bytes(storage)
        used = [at for at in arguments if at in kernel.read or at in kernel.written] or arguments
        name = "/".join(kernel.names[at] for at in used) or f"<a tensor of {data.size} bytes>"
        element = kernel.kinds[used[0]].element_ty.numpy if used else data.dtype
        array = data.view(element) if data.size % element.itemsize == 0 else data
        reaching = {ANYWHERE, *arguments}
        self._aliased.update(arguments if len(arguments) > 1 else ())
        defined = storages.bitmap_of(storage)
        if defined is not None and reaching & kernel.read:
            defined = storages.refresh(storage, array.itemsize)
            self._undefined |= reaching & kernel.read if defined is not None else set()
        tensor = _borrow(self.session, self.device, name, array, bool(reaching & kernel.written), defined)
        self._tensors.append(tensor)
        self.arrays.append((name, array))
        self.bitmaps += [] if defined is None else [(array, defined)]
        for at in arguments:  # an empty tensor has no address of its own
            self._pointers[at] = self._values[at].data_ptr() or array.ctypes.data, bridge.region_address(tensor)

    def _run_programs(self) -> None:
        __tracebackhide__ = True
        self._borrow_storages()
        is_traced = bridge.is_traced(self.device)
        undefined = frozenset(self._undefined) if self.device.check and not is_traced else None
        counters = frozenset() if is_traced else self.kernel.counters - self._aliased
        code = self.kernel.code(Checks(undefined, is_traced, counters))
        regions = np.array([len(self._tensors), *map(bridge.region_address, self._tensors)], np.int64)
        words = [*self.grid, regions.ctypes.data]
        for at, (value, kind) in enumerate(zip(self._values, self.kernel.kinds, strict=True)):
            words += self._pointers[at] if kind.is_ptr() else (_word(value, kind), 0)
        table = np.array(words, np.int64)
        function, links, launch, idle = code.function, code.links.ctypes.data, table.ctypes.data, list[Program]()

        def run(core: int, block: int) -> None:
            program = idle.pop() if idle else Program(self, code)  # others may be waiting, each with its own blocks
            program.block = block
            function(core, links, launch, program.address, id(program), block)
            idle.append(program)

        budget = self.session.budget or BASE_BUDGET + BUDGET_PER_ELEMENT * sum(it.size for _, it in self.arrays)
        bridge.launch(
            self.device,
            self.kernel.name,
            math.prod(self.grid),
            run,
            self._tensors,
            self.kernel.polls,
            budget,
        )
        code.scratches.extend(it.scratch for it in idle[:1])
        if is_traced:
            self.session.contents |= {array.ctypes.data: array.tobytes() for _, array in self.arrays}

    def _report_grid(self, programs: int) -> None:
        message = (
            f"the grid {self.grid} of {self.kernel.name} has {programs} programs, but Ascend launches at most "
            f"{MAX_GRID}; give each program more work, or set TRITON_ALL_BLOCKS_PARALLEL=1"
        )
        if programs > bridge.MAX_PROGRAMS:
            message += f". It was not run, since the simulator takes at most {bridge.MAX_PROGRAMS}"
        self.device.report(Finding(kind=Kind.INVALID_INPUT, message=message, location=_launch_line()))

    def run(self) -> None:
        __tracebackhide__ = True
        session, programs, earlier = self.session, math.prod(self.grid), bridge.findings_so_far(self.device)
        if is_too_large(self.grid):
            self._report_grid(programs)
        elif programs > bridge.MAX_PROGRAMS:
            raise ValueError(
                f"the grid {self.grid} has more than the simulator's limit of {bridge.MAX_PROGRAMS} programs"
            )
        for finding, is_note in self.kernel.limits(session.chip):
            self.device.report(finding, note=is_note)
        if 0 < programs <= bridge.MAX_PROGRAMS:
            self._run_programs()
        for finding, is_note in self.reported.values():
            self.device.report(finding, note=is_note)
        bridge.reword_findings(
            self.device, earlier, f" (with {session.configuration})" if session.configuration else ""
        )
        if session.finish:
            cores = min(programs, session.chip.cores)
            plan = Plan(cores_used=cores, tiling={"grid": self.grid}, operator=self.kernel.name, chip=session.chip)
            session.finish(bridge.finished_run(self.device, plan))


def read_back(session: Session, output: Any) -> np.ndarray:
    """An output of an operator. It is a finding if some of its elements were never written."""
    array = as_array("output", output)
    if isinstance(output, torch.Tensor) and array.size:
        storage, (low, high) = output.untyped_storage(), byte_bounds(array)
        data = storages.as_bytes(storage)
        defined = storages.refresh(storage, array.itemsize) if high - low == array.nbytes else None
        whole = data.view(array.dtype) if data.size % array.itemsize == 0 else data
        tensor = _borrow(session, session.device, "output", whole, True, defined)
        size = bridge.element_size(tensor)
        session.device.read(tensor, -(-(high - low) // size), (low - data.ctypes.data) // size, copy=False)
    return array
