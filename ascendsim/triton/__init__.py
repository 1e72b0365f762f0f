"""Run Triton-Ascend kernels as they are, on the simulator. `docs/triton.md` is the guide."""

from .compiler.errors import CompilationError
from .mode import TritonMode
from .operators import operator

__all__ = ["CompilationError", "TritonMode", "operator"]
