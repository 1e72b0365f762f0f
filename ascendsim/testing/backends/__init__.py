"""What the parity harness compares the simulator with: a device, or real kernels that run on any CPU."""

from ._backend import Backend, Observation
from ._flaggems import FlagGemsInterpreter
from ._npu import Npu
from ._own import HostFunction
from ._torch_cpu import TorchCpu
from ._triton import TritonInterpreter, TritonNpu

__all__ = [
    "Backend",
    "FlagGemsInterpreter",
    "HostFunction",
    "Npu",
    "Observation",
    "TorchCpu",
    "TritonInterpreter",
    "TritonNpu",
]
