"""A cube core and its vector cores, which start each block of a mixed kernel together."""

from collections import deque
from collections.abc import Callable, Iterable

from .cores import CoreRunner, LaunchPlan, Status
from .ledger import Ledger


class AiCore:
    """`in_order` gives the order in which its cores first run."""

    def __init__(
        self,
        plan: LaunchPlan,
        ledger: Ledger,
        wake: Callable[[CoreRunner], None],
        unstarted: deque[int],
        in_order: Callable[[Iterable[CoreRunner]], Iterable[CoreRunner]],
    ) -> None:
        self.runners = [CoreRunner(plan, ledger, wake, role) for role in range(plan.kernel.mix.size)]
        self._unstarted, self._in_order = unstarted, in_order
        for runner in self.runners:
            runner.state.peers[: len(self.runners)] = [peer.state.address for peer in self.runners]

    def start_block(self) -> None:
        """All begin before any runs, since one may write to another's memory."""
        first = self._unstarted.popleft() * len(self.runners)
        for role, runner in enumerate(self.runners):
            runner.state.absent_memories = runner.plan.roles[role]["absent_memories"]  # a Matmul client changes it
            runner.begin(first + role)
        for runner in self._in_order(self.runners):
            runner.wake()

    def work(self, runner: CoreRunner) -> None:
        __tracebackhide__ = True
        while True:
            runner.run(runner.state.id)
            if not self._unstarted:
                return
            if all(peer.status == Status.DONE for peer in self.runners):
                self.start_block()
            runner.worker.parent.switch()
