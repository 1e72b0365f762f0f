"""Keeping the workers busy: first with batches of cases, then with shrinking what failed."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from ..soundness import Examination, Problem
from ._ledger import Ledger
from ._storage import pickled
from ._trials import Outcome, run_batch, shrink
from ._workers import Workers, is_death

_BATCH_CASES = 32
_BATCH_SECONDS = 1.0  # after which a worker hands in what it has
_GRACE_SECONDS = 60.0  # for work in hand when the time is up, which may be waiting for the compiler
_CRASH = Problem("crash", "the worker process died on this case")


class Search:
    def __init__(self, ledger: Ledger, workers: Workers, progress: Callable[[], None]) -> None:
        self._ledger, self._workers, self._progress = ledger, workers, progress
        self._job = pickled(ledger.job)
        self._running: dict[Future[Any], Any] = {}
        self._waiting: deque[range] = deque()
        self._suspects: deque[range] = deque()
        self._alone: range | None = None
        self._issued = 0

    def _finished(self, deadline: float) -> set[Future[Any]]:
        """Nothing, if the deadline and its grace have passed."""
        timeout = max(0, deadline + _GRACE_SECONDS - self._ledger.elapsed())
        return wait(self._running, min(timeout, 1e6), FIRST_COMPLETED).done

    def _next_batch(self, max_cases: float) -> range | None:
        """A death takes innocent batches with it, so those that were lost run again one at a time."""
        if self._running and (self._suspects or self._alone or len(self._running) >= self._workers.count):
            return None
        self._alone = self._suspects.popleft() if self._suspects else None
        if self._alone or self._waiting:
            return self._alone or self._waiting.popleft()
        first, self._issued = self._issued, int(min(max_cases, self._issued + _BATCH_CASES))
        return range(first, self._issued)

    def _lose(self, numbers: range) -> None:
        self._ledger.campaign.lost_batches += 1
        if numbers is self._alone and len(numbers) == 1:
            job = self._ledger.job
            self._ledger.enter(Outcome(numbers[0], (0, 0), Examination("unknown", job.repaired, (_CRASH,)), 0))
        else:
            halves = numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]
            self._suspects.extendleft(half for half in reversed(halves) if half)

    def _collect(self, future: Future[list[Outcome]]) -> None:
        numbers, error = self._running.pop(future), future.exception()
        if error and is_death(error):
            self._lose(numbers)
            return
        for outcome in future.result():
            self._ledger.enter(outcome)
        if rest := numbers[len(future.result()) :]:
            (self._suspects if numbers is self._alone else self._waiting).appendleft(rest)

    def run(self, seconds: float, max_cases: float) -> None:
        campaign, elapsed = self._ledger.campaign, self._ledger.elapsed
        while True:
            left = seconds - elapsed()
            # The case that killed a worker is hunted down even after the time is up.
            hunting = (
                self._suspects and left > -_GRACE_SECONDS and not any(it.symptom == "crash" for it in campaign.failures)
            )
            if (left > 0 or hunting or not self._issued) and (numbers := self._next_batch(max_cases)):
                future = self._workers.submit(run_batch, self._job, numbers, min(abs(left), _BATCH_SECONDS))
                self._running[future] = numbers
                continue
            if not self._running:
                return
            finished = self._finished(seconds)
            if not finished:
                first = min(self._running.values(), key=min)
                raise TimeoutError(f"one of the cases from {first[0]} to {first[-1]} was still running, and may hang")
            # Results come first, so that an error in one batch loses no other.
            for future in sorted(finished, key=lambda it: it.cancelled() or it.exception() is not None):
                self._collect(future)
            campaign.seconds = elapsed()
            self._progress()

    def shrink(self, seconds: float) -> None:
        """Share out `seconds` among the failures. One that is not shrunk keeps the test that it has."""
        ledger = self._ledger
        failures = deque((key, it.number) for key, it in ledger.smallest.items() if it.found.problems[0] is not _CRASH)
        deadline = ledger.elapsed() + seconds
        while failures or self._running:
            if failures and len(self._running) < self._workers.count:
                share = (deadline - ledger.elapsed()) * min(1, self._workers.count / len(failures))
                key, number = failures.popleft()
                self._running[self._workers.submit(shrink, self._job, number, key, share)] = key
                continue
            finished = self._finished(deadline)
            if not finished:
                return
            for future in finished:
                key, error = self._running.pop(future), future.exception()
                if not (error and is_death(error)) and future.result():
                    ledger.enter_shrunk(key, future.result())
            self._progress()

    def abandon(self) -> None:
        for future in self._running:
            future.cancel()
