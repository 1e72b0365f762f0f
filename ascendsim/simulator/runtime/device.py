"""The host's view of a simulated chip: allocate, launch, read back."""

import copy
import math
import random
from collections.abc import Collection, Iterable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ...arrays import as_array, as_integer, has_four_bits
from ...chips import Chip, resolve_chip
from ...findings import Finding, Kind
from ...results import CoreLoad
from ..checks.problems import Description
from ..checks.undefined import unwritten_cause
from ..isa.registry import COUNTED_NAMES
from ..jit.bitmaps import fill_bits
from ..jit.handles import Handle
from ..state.cores import CHECKING, THOROUGH, TRACING, UNCHECKED
from ..state.handles import Core
from ..state.regions import GARBAGE, INOUT, INPUT, OUTPUT, WORKSPACE
from ..target.dtypes import code_of
from .compile_progress import show_compile_progress
from .context import RunContext, Variation
from .global_memory import PHYSICAL_BYTES, GlobalTensor
from .host_threads import checked_count
from .launchable import Launchable, NeedsOtherCores
from .ledger import Ledger
from .recorder import Allocation, Recorder, Taken
from .scheduler import Scheduler
from .storage import restored, stored, stored_dtype

BASE_BUDGET = 1_000_000
BUDGET_PER_ELEMENT = 256
# One seed in four leaves copies in program order, so that what it changes is due to cores and threads alone.
_SEED_CYCLE, _KEEPS_COPIES = 4, 1

show_compile_progress()  # here, since every front end makes a Device before it compiles anything


def _machine_dtype(name: str, dtype: DTypeLike) -> np.dtype:
    try:
        code_of(stored_dtype(np.dtype(dtype)))
    except TypeError as error:
        raise TypeError(f"{name} cannot have that dtype: {error}") from None
    return np.dtype(dtype)


def _checked_shape(name: str, shape: Any) -> tuple[int, ...]:
    given = shape if isinstance(shape, Iterable) and np.ndim(shape) else (shape,)  # type: ignore[arg-type]
    extents = tuple(as_integer(f"each extent of {name}", extent) for extent in given)
    if min(extents, default=0) < 0:
        raise ValueError(f"{name} cannot have the shape {shape}, since an extent is negative")
    return extents


def _kind_of_handle(argument: Any) -> str | None:
    """Compiled code would follow its addresses into memory that is another's by now."""
    if isinstance(argument, tuple | list):
        return next(filter(None, map(_kind_of_handle, argument)), None)
    return type(argument).__name__ if isinstance(argument, Core | Handle) and argument._owner is not None else None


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
        _variation: Variation | None = None,
    ) -> None:
        if not isinstance(schedule, Integral | None):
            raise TypeError(f"schedule must be an integer seed or None, not {schedule!r}")
        if not isinstance(python_cores, Collection) or not all(isinstance(it, Integral) for it in python_cores):
            raise TypeError(f"python_cores must be a collection of core numbers, such as [0], not {python_cores!r}")
        self.chip = chip
        self.check = bool(check)
        self.halted = False
        self.host_threads = checked_count(host_threads)
        self._reserved = 0
        self._stored_otherwise: dict[GlobalTensor, tuple[tuple[int, ...], np.dtype]] = {}
        variation = _variation or Variation()
        checking = CHECKING if self.check or variation.sees_every_access else UNCHECKED
        self._context = RunContext(
            chip=chip,
            checking=TRACING if recorder else THOROUGH if variation.experiment else checking,
            order=None if schedule is None else random.Random(f"schedule {int(schedule)}"),
            reorders_copies=schedule is not None and int(schedule) % _SEED_CYCLE != _KEEPS_COPIES,
            python_cores=frozenset(python_cores),
            surveying=surveying,
            recorder=recorder,
            variation=variation,
            ledger=Ledger(self.check),
            polls=set(variation.polls),
        )

    def reserve(self, name: str, length: int) -> None:
        """Count bytes towards the run's memory, and refuse a run that the machine cannot hold. Allocations do so."""
        self._reserved += length
        if self._reserved > PHYSICAL_BYTES:
            raise MemoryError(
                f"{name} needs {length / 2**30:.1f} GiB, which brings the run to {self._reserved / 2**30:.1f} GiB, and "
                f"this machine has {PHYSICAL_BYTES / 2**30:.1f} GiB; `plan` takes shapes that do not fit"
            )

    def _allocate(
        self,
        name: str,
        array: np.ndarray,
        role: int,
        given: np.ndarray | None = None,
        taken: Taken | None = None,
        clean: np.ndarray | None = None,
    ) -> GlobalTensor:
        _machine_dtype(name, array.dtype)
        held = stored(array, is_garbage=role in (OUTPUT, WORKSPACE))
        tensor = GlobalTensor(name, held, role, self._context.checking, clean)
        if held is not array:
            self._stored_otherwise[tensor] = array.shape, array.dtype
        if self._context.recorder:
            self._context.recorder.add(Allocation(tensor, given, taken))
        return tensor

    def _garbage(self, name: str, shape: int | tuple[int, ...], dtype: DTypeLike, overwritten: bool) -> np.ndarray:
        shape, dtype = _checked_shape(name, shape), _machine_dtype(name, dtype)
        self.reserve(name, math.prod(shape) * dtype.itemsize)
        array = np.empty(shape, dtype)
        if self._context.checking or not overwritten:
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
        return self._allocate(name, self._garbage(name, shape, dtype, overwritten), OUTPUT)

    def workspace(
        self, name: str, shape: int | tuple[int, ...], dtype: DTypeLike = np.uint8, *, overwritten: bool = False
    ) -> GlobalTensor:
        """Memory that starts undefined, and may hold undefined values."""
        return self._allocate(name, self._garbage(name, shape, dtype, overwritten), WORKSPACE)

    def launch(
        self, kernel: Launchable, blocks: int, *arguments: Any, budget: int | None = None, independent: bool = False
    ) -> None:
        """Run `kernel(core, *arguments)` once for each block. After a launch has halted, no other runs.

        `budget` is the steps that a block may take: passes of loops when compiled, and instructions when not.
        `independent` promises that between two barriers no block touches bytes that another writes, so that an
        unchecked run may share the blocks among host threads.
        """
        __tracebackhide__ = True
        if not isinstance(kernel, Launchable):
            raise TypeError(f"kernel must be a function under @kernel, not {kernel!r}")
        if not isinstance(blocks, Integral) or not 1 <= blocks <= kernel._core_kind.most_blocks:
            raise ValueError(f"blocks must be an integer from 1 to {kernel._core_kind.most_blocks}, not {blocks!r}")
        resolve_chip(self.chip, kernel.architecture, f"kernel {kernel.name}")
        built = kernel.for_chip(self.chip)
        for position, argument in enumerate(arguments):
            if kind := _kind_of_handle(argument):
                raise ValueError(
                    f"{built.parameter_names(len(arguments))[position]} holds a {kind} from another launch, whose core "
                    "has finished; a kernel's tensors and queues last for one block, so pass an array"
                )
        self._context.dialect = built.dialect
        if not self.halted:
            built.around_launch(
                self, arguments, lambda given: self._run(built, int(blocks), given, budget, independent)
            )

    def _run(
        self, kernel: Launchable, blocks: int, arguments: tuple[Any, ...], budget: int | None, independent: bool
    ) -> None:
        __tracebackhide__ = True
        context = self._context
        if budget is None:
            elements = sum(it._array.size for it in arguments if isinstance(it, GlobalTensor))
            budget = BASE_BUDGET + BUDGET_PER_ELEMENT * elements
        in_order = context.checking or context.order or context.python_cores or not independent or kernel.mix.cubes
        threads = 1 if in_order else min(blocks, self.host_threads)

        def run(kernel: Launchable, threads: int) -> bool:
            __tracebackhide__ = True
            scheduled = Scheduler(context, kernel, blocks, arguments, budget, threads).run
            return (
                context.recorder.around_launch(kernel, blocks, arguments, scheduled)
                if context.recorder
                else scheduled()
            )

        try:
            self.halted = not run(kernel, threads)
        except NeedsOtherCores as wanted:
            kernel = copy.copy(kernel)
            kernel.mix = wanted.mix
            self._run(kernel, blocks, arguments, budget, independent)

    def read(self, tensor: GlobalTensor, count: int | None = None, start: int = 0, *, copy: bool = True) -> np.ndarray:
        """The tensor's array, or a copy of `count` elements from `start`. Reading what was never written is a finding.

        `copy=False` gives a view of that part instead.
        """
        shape, dtype = self._stored_otherwise.get(tensor, ((), tensor._array.dtype))
        if count is not None and has_four_bits(dtype):
            raise ValueError(f"{tensor.name} holds two elements in each byte, so it can only be read whole")
        array, start = tensor._array, 0 if count is None else min(max(start, 0), tensor._array.size)
        if count is not None:
            array = array.reshape(-1)[start : start + max(count, 0)]
        if self.check and not self.halted and (unwritten := tensor._unwritten(start, array.size)):
            description = Description(unwritten.message, follows=unwritten_cause(tensor.name))
            self._context.ledger.add(unwritten, description=description)
        is_copied = copy and array.size < tensor._array.size
        array = array.copy() if is_copied else array
        if self._context.recorder:
            self._context.recorder.read(tensor, array, start, is_copied)
        return restored(array, shape, dtype)

    def report(self, finding: Finding, *, note: bool = False) -> None:
        """Add what the host has found, such as an input that breaks the operator's contract."""
        self._context.ledger.add(finding, is_note=note)

    def flag_defect(self, name: str) -> None:
        """Say that a defect in the operator's catalogue has occurred."""
        self.report(Finding(kind=Kind.VENDOR_DEFECT, message=name))

    def _borrow(self, name: str, array: np.ndarray, role: int, clean: np.ndarray | None = None) -> GlobalTensor:
        """The caller's own memory, in C order, with its own bitmap of defined bytes if some may not be."""
        return self._allocate(name, array, role, array, clean=clean)

    def _write(self, tensor: GlobalTensor, offset: int, data: bytes | np.ndarray) -> None:
        """Store bytes from the host, between launches. They are defined from then on."""
        content = np.frombuffer(data, np.uint8)
        tensor._array.reshape(-1).view(np.uint8)[offset : offset + content.size] = content
        if tensor._region.shadow.clean:
            fill_bits.call(tensor._region.shadow.clean, offset, offset + content.size, 1)

    def _release(self, tensor: GlobalTensor) -> None:
        """Stop counting an allocation towards the run's memory."""
        self._reserved -= tensor._array.nbytes

    def _findings_and_notes(self) -> tuple[list[Finding], list[Finding]]:
        return self._context.ledger.split(self._context.polls, self._context.dialect)

    def _counts(self) -> dict[str, int]:
        return {
            name: count
            for name, count in zip(COUNTED_NAMES, self._context.totals[: len(COUNTED_NAMES)].tolist(), strict=False)
            if count
        }

    def _core_loads(self) -> tuple[CoreLoad, ...]:
        used = np.flatnonzero(self._context.loads[:, 0])
        return tuple(map(CoreLoad._make, self._context.loads[: used[-1] + 1 if used.size else 0].tolist()))
