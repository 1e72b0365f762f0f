"""A simulated core in a launch: its arena, its status, and the Python side of its compiled code."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, partial
from typing import Any

import greenlet

from ...chips import ASCEND_910B, simt_capacity
from ...findings import Finding, Kind
from ..checks.budget import STEPS_BETWEEN_COUNTS
from ..state.handles import Core, Tensor
from ..state.launches import Launch
from ..state.requests import Ask
from ..state.sites import Site, site_at
from ..target.cores import CUBE_CORE, VECTOR_CORE
from ..target.memories import UB
from ..target.pipes import PIPE_TABLE
from .arenas import Arena
from .context import RunContext
from .global_memory import GlobalTensor
from .launchable import Entry, Launchable
from .ledger import Ledger
from .lifecycle import begin_block, finish_block, pause_block, retire_block
from .stepping import step_over_instructions


class Halted(BaseException):
    """Unwinds a block that the machine cannot run any further. A kernel's `except Exception` lets it through."""


class Status(Enum):
    RUNNABLE = auto()
    BLOCKED = auto()
    DONE = auto()


@dataclass(kw_only=True)
class LaunchPlan:
    """What every core of one launch is given."""

    context: RunContext
    kernel: Launchable
    blocks: int
    arguments: tuple[Any, ...]
    budget: int
    checking: int
    shared: Launch
    answer: Callable[["CoreRunner", int], int]  # for the requests that concern other cores
    compiled: Entry | None = None

    @cached_property
    def tensors(self) -> list[GlobalTensor]:
        return list(dict.fromkeys(it for it in self.arguments if isinstance(it, GlobalTensor)))

    @cached_property
    def _handle_words(self) -> list[tuple[int, ...] | None]:
        return [it._handle_words(self.checking) if isinstance(it, GlobalTensor) else None for it in self.arguments]

    def arguments_on(self, core: Core) -> tuple[Any, ...]:
        pairs = zip(self.arguments, self._handle_words, strict=True)
        return core, *[Tensor(core._words + words, core) if words else it for it, words in pairs]

    @cached_property
    def capacities(self) -> tuple[int, ...]:
        kernel, chip = self.kernel, self.context.chip
        capacities = kernel._core_kind.capacities
        if kernel.mix.cubes and not chip.architecture:  # the UB is as it was given, and the rest as the kernel expects
            return (*capacities(chip)[: UB + 1], *capacities(replace(chip, architecture=kernel.architecture))[UB + 1 :])
        return capacities(chip)

    @cached_property
    def settings(self) -> dict[str, int]:
        """Fields of each core's State."""
        kernel, chip = self.kernel, self.context.chip
        architecture = kernel.architecture or chip.architecture or ASCEND_910B
        return {
            "launch": self.shared.address,
            "architecture": architecture,
            "checking": self.checking,
            "auto_sync": kernel.auto_sync,
            "has_pipes": kernel.pipes,
            "pipe_set": sum(1 << pipe for pipe in kernel._core_kind.pipes or VECTOR_CORE.pipes),
            "in_order_pipes": sum(1 << at for at, pipe in enumerate(PIPE_TABLE) if architecture in pipe.in_order_on),
            "simt_capacity": simt_capacity(chip),
        }

    @cached_property
    def roles(self) -> list[dict[str, int]]:
        """Those fields and the rest, for each of the cores of a block."""
        kinds = [(CUBE_CORE, VECTOR_CORE, 0)] * self.kernel.mix.cubes
        kinds += [(VECTOR_CORE, CUBE_CORE, position) for position in range(self.kernel.mix.vectors)]
        return [
            {
                **self.settings,
                "is_cube": own is CUBE_CORE,
                "sub_block": position,
                "absent_pipes": sum(1 << pipe for pipe in other.pipes if pipe not in own.pipes),
                "absent_memories": sum(1 << memory for memory in other.memories),
            }
            for own, other, position in kinds
        ]

    def entry(self, block: int, arguments: tuple[Any, ...]) -> Entry:
        if block in self.context.python_cores:
            return self.kernel.function
        if self.compiled is None:
            self.compiled = self.kernel._entry(arguments, max((it._array.size for it in self.tensors), default=0))
        return self.compiled


class CoreRunner:
    """It runs block after block, in one greenlet. `wake` is how it is put back among its host thread's runnable."""

    def __init__(self, plan: LaunchPlan, ledger: Ledger, wake: Callable[["CoreRunner"], None], role: int = 0) -> None:
        self.plan, self.ledger, self._wake = plan, ledger, wake
        self.status, self.waits_for = Status.DONE, Ask.BARRIER
        self.worker: Any = greenlet.getcurrent()
        self._arena = Arena.take(plan.capacities, plan.kernel.pipes)
        self._steps = 0
        self._compiled_call: Callable[[], None] | None = None
        self.state = state = self._arena.state
        self._address, state.host = state.address, id(self)
        for field, value in plan.roles[role].items():
            setattr(state, field, value)

    def begin(self, number: int) -> None:
        """As the launch's core of that number, which is its block's unless the kernel is mixed."""
        plan = self.plan
        begin_block.call(self._address, number, plan.blocks)
        if plan.context.recorder:
            plan.context.recorder.begin_block(self.state, plan.kernel)
        self._steps, self.status = 0, Status.RUNNABLE

    def run(self, block: int) -> None:
        __tracebackhide__ = True
        try:
            if self._compiled_call and block not in self.plan.context.python_cores:
                self._compiled_call()
            else:
                self._bind_and_call(block)
            finish_block.call(self._address)
        except BaseException:
            retire_block.call(self._address)
            raise
        self.status = Status.DONE

    def _bind_and_call(self, block: int) -> None:
        __tracebackhide__ = True
        plan, core = self.plan, Core(self.state, self)
        arguments = plan.arguments_on(core)
        entry = plan.entry(block, arguments)
        if entry is plan.kernel.function:
            step_over_instructions()
        else:  # compiled code keeps no handle, so later blocks can have these
            self._compiled_call = partial(entry, *arguments)
        try:
            entry(*arguments)
        finally:
            core._running = False

    def settle(self) -> None:
        """Bring the checks' records up to date."""
        if self.state.batches.count:
            pause_block.call(self._address)

    def block(self, waits_for: Ask) -> None:
        """Let other cores run, until one of them or the scheduler calls `wake`."""
        self.settle()
        self.status, self.waits_for = Status.BLOCKED, waits_for
        self.worker.parent.switch()

    def wake(self) -> None:
        self.status = Status.RUNNABLE
        self._wake(self)

    def leave(self) -> None:
        """After a launch that has ended in order."""
        self.plan.context.ledger.take_repeats(self.state)
        self._arena.give_back()
        del self.plan, self._wake, self._compiled_call, self.worker  # cycles would keep the arrays alive

    @property
    def steps(self) -> int:
        return self._steps + STEPS_BETWEEN_COUNTS - self.state.steps_left

    @property
    def site(self) -> Site | None:
        return site_at(self.state.site)

    def halt(self, finding: Finding) -> None:
        self.ledger.add(finding)
        raise Halted

    def hang(self, message: str) -> None:
        location, stack = (self.site.location, self.site.stack) if self.site else (None, ())
        self.halt(Finding(kind=Kind.HANG, message=message, core=self.state.id, location=location, stack=stack))

    def __call__(self, question: int) -> None:
        """Answer compiled code, which holds this object's address."""
        context = self.plan.context
        if question == Ask.REPORT:
            self.ledger.take_report(self.state, self.plan.kernel.dialect)
        elif question == Ask.HALT:
            raise Halted
        elif question == Ask.GROW_TRACE and context.recorder:
            context.recorder.grow()
        elif question == Ask.LOSSY_SCALAR:
            context.released_marks.append(self.state.request.mark)
        elif question == Ask.OUT_OF_MEMORY:
            raise MemoryError("the checks ran out of memory for their log of accesses; try check=False")
        else:
            if question == Ask.COUNT_STEPS:
                self._steps, self.state.steps_left = self.steps, STEPS_BETWEEN_COUNTS
            self.state.request.answer = self.plan.answer(self, question)
