"""One launch. A host thread runs one core at a time, until it is done or blocked, and then the next that can run."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ..checks.deadlock import describe_deadlock
from ..isa.registry import COUNTED_NAMES
from ..state.cores import CHECKING
from ..state.dialects import PYTHON
from ..state.launches import Launch
from ..state.requests import Ask
from .ai_cores import AiCore
from .context import RunContext
from .cores import CoreRunner, Halted, LaunchPlan, Status
from .flags import CrossCoreFlags, Releases
from .host_threads import HostThreads
from .launchable import Launchable
from .ledger import Ledger
from .lifecycle import end_epoch, release_launch, release_region
from .polls import FIRST_PATIENCE, Polls
from .skews import present_skew
from .workers import Worker

LONGEST_LOG = 1 << 22  # entries, of which an instruction's context weighs as much as a few
ACCESSES_BEFORE_BATCHES = 1 << 14  # so that a small run does not compile them
STREAK_FOR_BATCHES = 24

Item = TypeVar("Item")


class RunQueue:
    """The blocks of one host thread. Call `advance` and `dismiss` on that thread, which a greenlet cannot leave."""

    def __init__(self, plan: LaunchPlan, blocks: Iterable[int], ledger: Ledger, in_order: Callable[..., Any]) -> None:
        self.ledger, self.unstarted = ledger, deque(blocks)
        self.runners: list[CoreRunner] = []
        self.runnable: deque[CoreRunner] = deque()
        self._plan, self._in_order = plan, in_order
        self._workers: list[Worker] = []

    def advance(self) -> None:
        """Until every block is done, is blocked, or has no core to start on."""
        __tracebackhide__ = True
        while self.runnable or (self.unstarted and len(self.runners) < self._plan.shared.cores):
            if self.runnable:
                self.runnable.popleft().worker.switch()
            elif self._plan.kernel.mix.size > 1:
                self._start_ai_core()
            else:
                self._workers.append(Worker.take(self._work))
                self._workers[-1].switch()

    def _work(self) -> None:
        __tracebackhide__ = True
        self.runners.append(runner := CoreRunner(self._plan, self.ledger, self.runnable.append))
        while self.unstarted:
            runner.begin(block := self.unstarted.popleft())
            runner.run(block)

    def _start_ai_core(self) -> None:
        ai_core = AiCore(self._plan, self.ledger, self.runnable.append, self.unstarted, self._in_order)
        for runner in ai_core.runners:
            runner.worker = Worker.take(partial(ai_core.work, runner))
            self._workers.append(runner.worker)
        self.runners += ai_core.runners
        ai_core.start_block()

    def dismiss(self) -> None:
        """Unwind the blocks that have not ended."""
        while self._workers:
            self._workers.pop().dismiss()


class Scheduler:
    def __init__(
        self,
        context: RunContext,
        kernel: Launchable,
        blocks: int,
        arguments: tuple[Any, ...],
        budget: int,
        threads: int,
    ) -> None:
        self._context, experiment = context, context.variation.experiment
        seed = context.order.getrandbits(62) + 1 if context.order else 0
        cores = kernel.mix.blocks_at_once(context.chip) * kernel.mix.size
        if cores > len(context.loads):
            context.loads = np.pad(context.loads, ((0, cores - len(context.loads)), (0, 0)))
        shared = Launch(
            cores=cores,
            cubes=kernel.mix.cubes,
            vectors=kernel.mix.vectors,
            seed=seed,
            reorders_copies=context.reorders_copies and kernel.pipes,
            surveying=context.surveying,
            skew=present_skew.get(),
            flushes_cache=kernel.flushes_cache,
            instruction_count=len(COUNTED_NAMES),
            totals=context.totals.ctypes.data,
            loads=context.loads.ctypes.data,
            origins=context.origins.address,
            experiment=experiment.address if experiment else 0,
            patience=FIRST_PATIENCE,
            has_polls=bool(context.polls),
            longest_log=LONGEST_LOG,
            accesses_before_batches=ACCESSES_BEFORE_BATCHES,
            streak_for_batches=STREAK_FOR_BATCHES,
            puts_off_stores=kernel.dialect is PYTHON,  # C++ looks at memory by itself
        )
        # Only the checks know where auto-sync adds a wait, and a seeded schedule may move no copy across one.
        checking = max(context.checking, CHECKING if shared.reorders_copies and kernel.auto_sync else 0)
        self._plan = LaunchPlan(
            context=context,
            kernel=kernel,
            blocks=blocks,
            arguments=arguments,
            budget=budget,
            checking=checking,
            shared=shared,
            answer=self._answer,
        )
        shares = (range(at * blocks // threads, (at + 1) * blocks // threads) for at in range(threads))
        self._queues = [
            RunQueue(
                self._plan,
                self._in_order(share),
                Ledger(context.ledger.is_checked) if at else context.ledger,
                self._in_order,
            )
            for at, share in enumerate(shares)
        ]
        self._threads, self._flags, self._releases, self._polls = (
            HostThreads(threads),
            CrossCoreFlags(kernel.mix, blocks),
            Releases(),
            Polls(),
        )

    def _in_order(self, items: Iterable[Item]) -> Iterable[Item]:
        order, cores = self._context.order, self._plan.shared.cores
        if order:
            items = list(items)
            items = order.sample(items, len(items))
        if self._context.variation.is_reversed:
            items = list(items)
            items = [item for first in range(0, len(items), cores) for item in reversed(items[first : first + cores])]
        return items

    def _answer(self, runner: CoreRunner, question: int) -> int:
        if self._threads.is_stopping:
            raise Halted
        match question:
            case Ask.BARRIER:
                self._wait_at_barrier(runner)
            case Ask.COUNT_STEPS if runner.steps > self._plan.budget:
                self._report_spent_budget(runner)
            case Ask.SET_CROSS_CORE_FLAG:
                self._flags.set(runner)
            case Ask.WAIT_CROSS_CORE_FLAG:
                return self._flags.wait(runner)
            case Ask.RELEASE:
                self._releases.release(runner)
            case Ask.ACQUIRE:
                return self._releases.acquire(runner)
            case Ask.SPUN:
                self._polls.spun(runner)
            case Ask.SPIN_ENDED:
                self._polls.end(runner)
            case Ask.IS_POLL:
                return self._polls.is_poll(runner)
        return 0

    def _wait_at_barrier(self, runner: CoreRunner) -> None:
        blocks, cores = self._plan.blocks, self._plan.kernel.mix.blocks_at_once(self._context.chip)
        if blocks > cores:
            runner.hang(
                f"{self._plan.kernel.dialect.name('sync_all')} waits for {blocks} blocks, but the last "
                f"{blocks - cores} wait for one of the chip's {cores} cores to come free; launch at most {cores}",
            )
        runner.block(Ask.BARRIER)

    def _report_spent_budget(self, runner: CoreRunner) -> None:
        if self._polls.is_waiting(runner):
            self._report_deadlock(runner)
        self._context.may_have_polled |= not self._plan.checking and self._plan.blocks * self._plan.kernel.mix.size > 1
        advice = self._plan.kernel.dialect.budget_advice
        runner.hang(f"a loop is still running after the budget of {self._plan.budget} steps; {advice}")

    def _describe_wait(self, runner: CoreRunner) -> str:
        site = runner.site
        instruction, place = (site.instruction, f" at {site.location}") if site else ("a call", "")
        if self._polls.is_waiting(runner):
            return f"polling {self._polls.polled_element(runner)}{place}"
        if runner.waits_for == Ask.WAIT_CROSS_CORE_FLAG:
            return f"waiting in {instruction}{place} {self._flags.describe_wait(runner)}"
        return f"waiting in {instruction}{place}"

    def _report_deadlock(self, reporter: CoreRunner) -> None:
        live = [runner for runner in self._runners() if runner.status != Status.DONE]
        waits = {runner.state.id: self._describe_wait(runner) for runner in live}
        unstarted = {block for queue in self._queues for block in queue.unstarted}
        mix, dialect, parts = self._plan.kernel.mix, self._plan.kernel.dialect, []
        is_barrier = all(runner.status == Status.BLOCKED and runner.waits_for == Ask.BARRIER for runner in live)
        for role in range(mix.size):
            own = {number // mix.size: wait for number, wait in waits.items() if number % mix.size == role}
            finished = set(range(self._plan.blocks)) - own.keys() - unstarted
            parts.append(
                describe_deadlock(mix.noun(role, dialect.block), own, finished, unstarted, is_barrier=is_barrier)
            )
        message = "; ".join(parts)
        if self._polls.is_waiting(reporter):
            message += f". Nothing changed within the budget of {self._plan.budget} steps; {dialect.budget_advice}"
        reporter.hang(message)

    def _runners(self) -> list[CoreRunner]:
        return sorted((runner for queue in self._queues for runner in queue.runners), key=lambda it: it.state.id)

    def _gather_findings(self) -> None:
        """In the order of blocks, as one host thread would have found them."""
        for queue in self._queues[1:]:
            self._context.ledger.absorb(queue.ledger)

    def _end_epoch(self) -> None:
        self._gather_findings()
        for tensor in self._plan.tensors if self._plan.checking else ():
            if tensor._region.log.length:
                end_epoch.call(self._queues[0].runners[0].state.address, tensor._region.address)
        self._plan.shared.epoch += 1

    def _run_to_the_end(self) -> None:
        __tracebackhide__ = True
        while True:
            self._threads.run([queue.advance for queue in self._queues])
            if any(queue.runnable for queue in self._queues):
                continue
            blocked = [runner for runner in self._runners() if runner.status == Status.BLOCKED]
            polling = [runner for runner in blocked if runner.waits_for == Ask.SPUN]
            if not blocked:
                self._flags.note_unawaited(self._context.ledger)
                return
            if polling:
                if not self._polls.wake(list(self._in_order(polling)), self._plan.budget):
                    self._report_deadlock(polling[0])
            elif sum(it.waits_for == Ask.BARRIER for it in blocked) == self._plan.blocks * self._plan.kernel.mix.size:
                self._end_epoch()
                for runner in self._in_order(blocked):
                    runner.wake()
            else:
                self._report_deadlock(blocked[0])

    def run(self) -> bool:
        """Returns whether every block ran to its end."""
        __tracebackhide__ = True
        is_complete = is_orderly = False
        try:
            try:
                self._run_to_the_end()
                is_complete = True
            except Halted:
                pass
            self._end_epoch()
            is_orderly = True
        finally:
            self._release(is_orderly)
        return is_complete

    def _release(self, is_orderly: bool) -> None:
        plan = self._plan
        self._threads.close([queue.dismiss for queue in self._queues], is_urgent=not is_orderly)
        if plan.checking:
            for tensor in plan.tensors:
                release_region.call(tensor._region.address)
            release_launch.call(plan.shared.address)
        if is_orderly:
            self._gather_findings()
            for runner in self._runners():
                runner.leave()
            if remark := plan.compiled and plan.kernel._remark(plan.compiled):
                self._context.ledger.add(remark, is_note=True)
            del plan.answer, self._queues  # the cycles would keep the arrays alive until a collection
