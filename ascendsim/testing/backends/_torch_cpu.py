import importlib.util

from ...npu.execution import run_on_cpu
from ...npu.versions import installed
from ..case import Case
from ._backend import Backend, Observation, device_call


class TorchCpu(Backend):
    """The torch calls that `npu` makes, on torch's CPU operators."""

    name = "torch-cpu"

    def __init__(self) -> None:
        if importlib.util.find_spec("torch") is None:
            raise ImportError(f"the {self.name} back end needs torch; pip install torch")

    def versions(self) -> dict[str, str]:
        return installed("torch")

    def observe(self, case: Case) -> Observation:
        call = device_call(case.operator)
        return Observation(run_on_cpu(call, call.bind(**case.arguments)), "torch's CPU operators are other kernels")
