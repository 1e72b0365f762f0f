"""What can be said of a launch that worked on the caller's own memory, and so cannot be run again."""

from collections.abc import Mapping
from typing import Any, NoReturn

from ...profiles import ONLY_TRAFFIC, CoreWork, Profile
from ...results import Run


class TrafficOnly:
    """It stands in for the replay of a Triton launch."""

    given: Mapping[str, Any] = {}

    def profile(self, run: Run, core: int | None) -> Profile:
        assert run.plan.chip
        return Profile(
            name=run.plan.operator,
            chip=run.plan.chip,
            launches=1,
            microseconds=None,
            reason=ONLY_TRAFFIC,
            bytes_read=sum(it.bytes_read for it in run.loads),
            bytes_written=sum(it.bytes_written for it in run.loads),
            cores=tuple(CoreWork(None, *it) for it in run.loads),
        )

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise RuntimeError("a launch under TritonMode is not replayed; simulate an `ascendsim.triton.operator` instead")

    explain = writers = timeline = layouts = _refuse
