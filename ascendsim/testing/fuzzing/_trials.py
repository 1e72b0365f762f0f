"""What a worker does. Case `number` of a seed is the same on any worker, so only numbers and verdicts travel."""

import contextlib
import functools
import pickle
import random
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from hypothesis import HealthCheck, Phase, Verbosity, given, settings
from hypothesis import strategies as st
from hypothesis.database import ExampleDatabase, InMemoryExampleDatabase
from hypothesis.errors import Flaky

from ...chips import Chip
from ...operators import Operator
from ...simulator.execution import unwatched
from ..case import Case
from ..soundness import Examination, examine
from ._storage import pickled

_ENTROPY_BYTES = 8192  # the most that Hypothesis reads for one case
_ATTEMPTS = 200  # at drawing a case that the strategy's filters let through
_SCHEDULES = st.sampled_from((None, None, 0, 1, 2, 3))

Signature = tuple[str, str, str | None]


class Trial(NamedTuple):
    case: Case
    schedule: int | None

    @property
    def weight(self) -> tuple[int, int]:
        return _elements(self.case.arguments), self.case.chip.cores


class Outcome(NamedTuple):
    number: int
    weight: tuple[int, int]
    found: Examination
    cpu_seconds: float


class _StillFails(Exception):
    pass


class _OutOfTime(BaseException):
    """Not an Exception, which Hypothesis would take for another failure."""


def _elements(value: Any) -> int:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return sum(map(_elements, value))
    return value.size if isinstance(value, np.ndarray) else 0


def signature(found: Examination) -> Signature | None:
    """What tells one failure from another. Later problems of a run mostly follow from its first."""
    return (found.path, found.problems[0].symptom, found.problems[0].location) if found.problems else None


@dataclass(frozen=True, kw_only=True)
class Job:
    """`strategy` draws a Case, or the arguments for a chip from `chips`.

    `campaign` keeps a long-lived worker from reusing an earlier job, whose code may have been edited since.
    """

    operator: str | Operator
    strategy: st.SearchStrategy[Any]
    chips: st.SearchStrategy[Chip]
    seed: int
    repaired: bool
    catalogue: bool
    campaign: uuid.UUID = field(default_factory=uuid.uuid4)

    @unwatched()
    def examine(self, trial: Trial) -> Examination:
        return examine(trial.case, trial.schedule, self.repaired, self.catalogue)

    def test_of(self, body: Callable[[Trial], None], database: ExampleDatabase | None = None) -> Any:
        """A Hypothesis test that draws only from the bytes that it is fed, or shrinks what those left in `database`."""

        @settings(
            settings.get_profile("default"),
            database=database,
            deadline=None,
            phases=[Phase.reuse, Phase.shrink],
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
            verbosity=Verbosity.quiet,
        )
        @given(st.data())
        def test(data: st.DataObject) -> None:
            case = data.draw(self.strategy)
            if isinstance(case, Mapping):
                case = Case(self.operator, case, data.draw(self.chips))
            if not isinstance(case, Case):
                raise TypeError(f"strategy must draw a Case or a dict of arguments, not {case!r:.60}")
            body(Trial(case, data.draw(_SCHEDULES)))

        return test

    def feed(self, test: Any, number: int) -> None:
        entropy = random.Random(f"{self.seed} {number}")
        if not any(
            test.hypothesis.fuzz_one_input(entropy.randbytes(_ENTROPY_BYTES)) is not None for _ in range(_ATTEMPTS)
        ):
            raise ValueError(f"strategy gave no case in {_ATTEMPTS} attempts: it filters too much, or draws too much")

    def trials(self, numbers: range) -> Iterator[Trial]:
        drawn: list[Trial] = []
        test = self.test_of(drawn.append)
        for number in numbers:
            self.feed(test, number)
            yield drawn.pop()

    def trial(self, number: int) -> Trial:
        return next(self.trials(range(number, number + 1)))


@functools.lru_cache(maxsize=4)
def _unpickled(job: bytes) -> Job:
    """Kept, so that a worker compiles a user's kernels once."""
    return pickle.loads(job)


def run_batch(pickled_job: bytes, numbers: range, seconds: float) -> list[Outcome]:
    """The outcomes of the first of the `numbers`, and of as many more as fit the time."""
    job, deadline, outcomes = _unpickled(pickled_job), time.monotonic() + seconds, []
    spent = time.thread_time()
    for number, trial in zip(numbers, job.trials(numbers), strict=True):
        found, before, spent = job.examine(trial), spent, time.thread_time()
        outcomes.append(Outcome(number, trial.weight, found, spent - before))
        if time.monotonic() > deadline:
            break
    return outcomes


def shrink(pickled_job: bytes, number: int, wanted: Signature, seconds: float) -> bytes | None:
    """The smallest case found in the time that fails as case `number` does: arguments, chip, schedule, examination."""
    job, deadline = _unpickled(pickled_job), None
    best: tuple[Trial, Examination] | None = None

    def check(trial: Trial) -> None:
        nonlocal best, deadline
        if deadline and time.monotonic() > deadline:
            raise _OutOfTime
        found = job.examine(trial)
        deadline = deadline or time.monotonic() + seconds  # the first run may have had to compile
        if signature(found) == wanted:
            if best is None or trial.weight <= best[0].weight:
                best = trial, found
            raise _StillFails

    test = job.test_of(check, InMemoryExampleDatabase())
    with contextlib.suppress(_StillFails):
        job.feed(test, number)
    if best is None:
        return None
    with contextlib.suppress(_StillFails, _OutOfTime, Flaky):
        test()
    (case, schedule), found = best
    return pickled((case.arguments, case.chip, schedule, found))
