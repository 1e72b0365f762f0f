"""The host's view of a simulated chip: allocate, launch, read back."""

import math
import random
from collections.abc import Collection
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ...arrays import as_array
from ...chips import Chip, resolve_chip
from ...findings import Finding, Kind
from ...results import CoreLoad
from ..checks.report import Findings
from ..isa.registry import INSTRUCTION_NAMES
from ..jit.bitmaps import find_bit
from ..python.kernel import Kernel
from ..state.records import GARBAGE, INOUT, INPUT, MAX_INSTRUCTIONS, OUTPUT, TRACING, WORKSPACE
from .global_memory import PHYSICAL_BYTES, GlobalTensor
from .host_threads import HostThreads
from .recorder import Allocation, Recorder, Taken
from .scheduler import Scheduler

MAX_BLOCKS = 65535
BASE_BUDGET = 1_000_000
BUDGET_PER_ELEMENT = 256


class Device:
    """One run's global memory and findings. An operator's `launch` function is given one."""

    def __init__(
        self,
        chip: Chip,
        *,
        check: bool = True,
        schedule: int | None = None,
        python_cores: Collection[int] = (),
        host_threads: int = 1,
        surveying: bool = False,
        recorder: Recorder | None = None,
    ) -> None:
        if not isinstance(schedule, Integral | None):
            raise TypeError(f"schedule must be an integer seed or None, not {schedule!r}")
        if not isinstance(python_cores, Collection) or not all(isinstance(it, Integral) for it in python_cores):
            raise TypeError(f"python_cores must be a collection of core numbers, such as [0], not {python_cores!r}")
        self.chip = chip
        self.check = bool(check)
        self.halted = False
        self._random = None if schedule is None else random.Random(f"schedule {int(schedule)}")
        self._python_cores = frozenset(python_cores)
        self._host_threads = HostThreads(host_threads)
        self.host_threads = self._host_threads.count
        self._surveying = surveying
        self._recorder = recorder
        self._checking = TRACING if recorder else int(self.check)
        self._findings = Findings()
        self._reserved = 0
        self._totals = np.zeros(MAX_INSTRUCTIONS, np.int64)
        self._loads = np.zeros((chip.cores, len(CoreLoad._fields)), np.int64)

    def reserve(self, name: str, length: int) -> None:
        """Count bytes towards the run's memory, and refuse a run that the machine cannot hold. Allocations do so."""
        self._reserved += length
        if self._reserved > PHYSICAL_BYTES:
            raise MemoryError(
                f"{name} needs {length / 2**30:.1f} GiB, which brings the run to {self._reserved / 2**30:.1f} GiB, and "
                f"this machine has {PHYSICAL_BYTES / 2**30:.1f} GiB; `plan` takes shapes that do not fit"
            )

    def _allocate(
        self, name: str, array: np.ndarray, role: int, given: np.ndarray | None = None, taken: Taken | None = None
    ) -> GlobalTensor:
        tensor = GlobalTensor(name, array, role, self._checking)
        if self._recorder:
            self._recorder.add(Allocation(tensor, given, taken))
        return tensor

    def _garbage(self, name: str, shape: int | tuple[int, ...], dtype: np.dtype, overwritten: bool) -> np.ndarray:
        self.reserve(name, math.prod(map(int, np.atleast_1d(shape))) * dtype.itemsize)
        array = np.empty(shape, dtype)
        if self._checking or not overwritten:
            array.reshape(-1).view(np.uint8).fill(GARBAGE)
        return array

    def input(self, name: str, array: Any, *, taken: Taken | None = None) -> GlobalTensor:
        """An array that kernels only read, flat in C order.

        `taken=(x, positions)` says that the host made it as `x.take(positions)`, so that explanations lead back to x.
        """
        array = as_array(name, array)
        self.reserve(name, array.nbytes)
        return self._allocate(name, np.asarray(array, order="C"), INPUT, array, taken)

    def inout(self, name: str, array: Any) -> GlobalTensor:
        """A copy of an array, for kernels to change."""
        array = as_array(name, array)
        self.reserve(name, array.nbytes)
        self.reserve(f"the copy of {name}", array.nbytes)
        return self._allocate(name, np.array(array, order="C"), INOUT, array)

    def output(
        self, name: str, shape: int | tuple[int, ...], dtype: DTypeLike, *, overwritten: bool = False
    ) -> GlobalTensor:
        """Memory that starts undefined, and in which an undefined value is a finding.

        `overwritten` promises that what it starts with is never seen, so that an unchecked run need not fill it.
        """
        return self._allocate(name, self._garbage(name, shape, np.dtype(dtype), overwritten), OUTPUT)

    def workspace(
        self, name: str, shape: int | tuple[int, ...], dtype: DTypeLike = np.uint8, *, overwritten: bool = False
    ) -> GlobalTensor:
        """Memory that starts undefined, and may hold undefined values."""
        return self._allocate(name, self._garbage(name, shape, np.dtype(dtype), overwritten), WORKSPACE)

    def launch(
        self, kernel: Kernel, blocks: int, *arguments: Any, budget: int | None = None, independent: bool = False
    ) -> None:
        """Run `kernel(core, *arguments)` once for each block. After a launch has halted, no other runs.

        `budget` is the steps that a block may take: passes of loops when compiled, and instructions when not.
        `independent` promises that between two barriers no block touches bytes that another writes, so that an
        unchecked run may share the blocks among host threads.
        """
        __tracebackhide__ = True
        if not isinstance(kernel, Kernel):
            raise TypeError(f"kernel must be a function under @kernel, not {kernel!r}")
        if not isinstance(blocks, Integral) or not 1 <= blocks <= MAX_BLOCKS:
            raise ValueError(f"blocks must be an integer from 1 to {MAX_BLOCKS}, not {blocks!r}")
        resolve_chip(self.chip, kernel.architecture, f"kernel {kernel.name}")
        if budget is None:
            elements = sum(it._array.size for it in arguments if isinstance(it, GlobalTensor))
            budget = BASE_BUDGET + BUDGET_PER_ELEMENT * elements
        in_order = self._checking or self._random or self._python_cores or not independent
        crews = 1 if in_order else min(int(blocks), self.host_threads)
        self.halted = self.halted or not Scheduler(self, kernel, int(blocks), arguments, budget, crews).run()

    def read(self, tensor: GlobalTensor, count: int | None = None, start: int = 0, *, copy: bool = True) -> np.ndarray:
        """The tensor's array, or a copy of `count` elements from `start`. Reading what was never written is a finding.

        `copy=False` gives a view of that part instead.
        """
        array, region = tensor._array, tensor._region
        if count is not None:
            start = min(max(start, 0), array.size)
            array = array.reshape(-1)[start : start + max(count, 0)]
        if region.defined and not self.halted:
            end = start * array.itemsize + array.nbytes
            hole = find_bit.call(region.defined, start * array.itemsize, end, 0)[0]
            if hole < end:
                self.report(tensor._unwritten(hole // array.itemsize, end // array.itemsize))
        is_copied = copy and array.size < tensor._array.size
        array = array.copy() if is_copied else array
        if self._recorder:
            self._recorder.read(tensor, array, 0 if count is None else start, is_copied)
        return array

    def report(self, finding: Finding, *, note: bool = False) -> None:
        """Add what the host has found, such as an input that breaks the operator's contract."""
        self._findings.add(finding, is_note=note)

    def flag_defect(self, name: str) -> None:
        """Say that a defect in the operator's catalogue has struck."""
        self.report(Finding(kind=Kind.VENDOR_DEFECT, message=name))

    def _counts(self) -> dict[str, int]:
        return {name: count for name, count in zip(INSTRUCTION_NAMES, self._totals.tolist(), strict=False) if count}

    def _core_loads(self) -> tuple[CoreLoad, ...]:
        used = np.flatnonzero(self._loads[:, 0])
        return tuple(map(CoreLoad._make, self._loads[: used[-1] + 1 if used.size else 0].tolist()))
