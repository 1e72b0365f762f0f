"""What can be said of a launch that worked on the caller's own memory, and so cannot be run again."""

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from ...profiles import ONLY_TRAFFIC, CoreWork, Profile
from ...results import CoreLoad, Plan


class TrafficOnly:
    """It stands in for the replay of a Triton launch."""

    given: Mapping[str, Any] = {}

    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    def profile(self, loads: Sequence[CoreLoad], core: int | None) -> Profile:
        assert self._plan.chip
        return Profile(
            name=self._plan.operator,
            chip=self._plan.chip,
            launches=1,
            microseconds=None,
            reason=ONLY_TRAFFIC,
            bytes_read=sum(it.bytes_read for it in loads),
            bytes_written=sum(it.bytes_written for it in loads),
            cores=tuple(CoreWork(None, *it) for it in loads),
        )

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise RuntimeError("a launch under TritonMode is not replayed; simulate an `ascendsim.triton.operator` instead")

    explain = writers = timeline = layout = _refuse
