"""Generated cases on the simulator and on a back end, judged. `docs/parity.md` is the guide."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..judging.deciding import judge_returned
from ..judging.verdicts import Verdict, VerdictKind
from ..npu.calls.call import Unsupported
from ..operators import find_operator
from ..simulator.execution import unwatched
from .backends import Backend, Observation
from .backends._backend import require_operator
from .case import Case

__all__ = ["Comparison", "assert_parity", "compare", "observe"]

_BATCH_CASES = 50
_DEVICE_FAULT = re.compile(r"\b507\d{3}\b")  # ACL's codes for a failed task, after which the process is unusable


class DeviceFault(RuntimeError):
    """The device can run nothing more in this process."""


@dataclass(frozen=True, eq=False)
class Comparison:
    """One case's result. `verdict` is None if the back end gave no outputs."""

    operator: str
    path: str
    verdict: Verdict | None
    values_only: str | None = None
    withheld: str | None = None
    error: str | None = None

    @property
    def failed(self) -> bool:
        """A kernel defect is no failure of parity: the simulator foretold it."""
        return self.error is not None or (self.verdict is not None and self.verdict.kind == VerdictKind.UNEXPLAINED)

    def __str__(self) -> str:
        label = f", values only ({self.values_only})" if self.values_only else ""
        outcome = self.verdict or (f"withheld: {self.withheld}" if self.error is None else f"error: {self.error}")
        return f"{self.operator} on path {self.path}{label}: {outcome}"


def observe(case: Case, backend: Backend) -> Observation:
    """What the back end gives, or why it gives nothing."""
    require_operator(backend, case.operator)
    try:
        with unwatched():
            return backend.observe(case)
    except Unsupported as error:
        return Observation(withheld=str(error))
    except RuntimeError as error:
        return Observation(error=str(error))


def _path(case: Case) -> str:
    try:
        return case.plan().path
    except (ValueError, TypeError):  # another kernel may still have computed it
        return "refused"


def compare(case: Case, observation: Observation) -> Comparison:
    """Judge an observation, fresh or recorded."""
    verdict, same_kernel = None, observation.values_only is None
    if observation.outputs is not None:
        verdict = judge_returned(
            case.operator, observation.outputs, **case.arguments, chip=case.chip, same_kernel=same_kernel
        )
    reasons = observation.values_only, observation.withheld, observation.error
    return Comparison(find_operator(case.operator).name, _path(case), verdict, *reasons)


def assert_parity(case: Case, backend: Backend) -> Comparison:
    """Fail the test if the back end fails on the case, or gives outputs that are `unexplained`."""
    __tracebackhide__ = True
    comparison = compare(case, observe(case, backend))
    if comparison.failed:
        raise AssertionError(str(comparison))
    return comparison


def _drawn(strategy: Any, count: int, seed: str) -> list[Case]:
    import hypothesis

    drawn: list[Case] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count + 1,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(strategy)
    def collect(case: Case) -> None:
        drawn.append(case)

    collect()
    return drawn[1:]  # the first is always the same, simplest case


def observations(backend: Backend, strategy: Any, count: int, seed: int) -> Iterator[tuple[Case, Observation]]:
    """`count` drawn cases, each with its observation. Raises DeviceFault after one that breaks the device."""
    for first in range(0, count, _BATCH_CASES):
        for case in _drawn(strategy, min(_BATCH_CASES, count - first), f"{seed} {first}"):
            yield case, (observation := observe(case, backend))
            if observation.error and _DEVICE_FAULT.search(observation.error):
                raise DeviceFault("the device has faulted, so nothing more can run in this process")
