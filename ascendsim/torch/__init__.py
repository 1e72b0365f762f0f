"""Run unmodified PyTorch code through the simulated kernels. `docs/pytorch.md` is the guide."""

from .mode import SimulatorMode
from .records import Fallback, SimulatedCall

__all__ = ["Fallback", "SimulatedCall", "SimulatorMode"]
