from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ...findings import Kind
from ...judging.deciding import undefining
from ...npu import presence
from ...npu.execution import run_on_device
from ...npu.profiling import detour, profiled
from ...npu.versions import installed
from ...operators import find_operator, simulate
from ..case import Case
from ._backend import Backend, Observation, device_call

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy


def _stably_sorted(case: Case) -> Case:
    """CANN makes `pos` by a stable sort, so only one that ascends within each run of an index reaches the kernel."""
    if (pos := case.arguments.get("pos")) is None:
        return case
    order = np.lexsort((pos.reshape(-1), case.arguments["sorted_index"].reshape(-1)))
    return replace(case, arguments={**case.arguments, "pos": pos.reshape(-1)[order]})


class Npu(Backend):
    """The current Ascend device. Raises `npu.DeviceUnavailable` without one."""

    name = "npu"

    def __init__(self) -> None:
        self.chip = presence.chip()

    def versions(self) -> dict[str, str]:
        device = {"device": f"{self.chip}, {self.chip.cores} vector cores"}
        return device | presence.device_facts() | installed("torch", "torch_npu", "flag-gems", "triton-ascend")

    def cases(self, operator: str, **options: Any) -> "SearchStrategy[Case]":
        # Another architecture still gives values, for cases that are made for whatever chip is drawn.
        fits = find_operator(operator).architecture in (None, self.chip.architecture)
        return super().cases(operator, **{"chip": self.chip if fits else None} | options).map(_stably_sorted)

    def _reason_to_withhold(self, case: Case, lowered: Mapping[str, Any], values_only: bool) -> str | None:
        """From the call that the device will really get, which may reach the kernel where the case does not.

        A fault or a hang would leave the device unusable. And by values alone, a known defect would pass for a new one.
        """
        if device_call(case.operator).obstacle(self.chip, **lowered):
            return None
        try:
            run = simulate(case.operator, **lowered, chip=self.chip)
        except (ValueError, TypeError) as error:
            return f"host tiling fails: {error}"
        defects = (it for it in run.findings if values_only and it.kind == Kind.VENDOR_DEFECT)
        if cause := undefining(run) or next(defects, None):
            return f"the simulator finds {cause.kind}" + (f" ({cause.defect})" if cause.defect else "")
        return None

    def observe(self, case: Case) -> Observation:
        call = device_call(case.operator)
        arguments = call.bind(**case.arguments)
        obstacle = call.obstacle(self.chip, **arguments)
        if not obstacle and (case.chip.cores, case.chip.ub_bytes) != (self.chip.cores, self.chip.ub_bytes):
            obstacle = "the case was made for another chip"
        if reason := self._reason_to_withhold(case, call.lower(**arguments), bool(obstacle)):
            return Observation(withheld=reason)
        if obstacle:
            return Observation(run_on_device(call, arguments), obstacle)
        with profiled() as launches:
            outputs = run_on_device(call, arguments)
        return Observation(outputs, detour(call, launches, case.plan().cores_used))
