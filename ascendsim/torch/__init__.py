"""Run unmodified PyTorch code through the simulated kernels. `docs/pytorch.md` is the guide."""

from .mode import SimulatorMode
from .records import Fallback, SimulatedCall
from .routes import Route

__all__ = ["Fallback", "Route", "SimulatedCall", "SimulatorMode"]
