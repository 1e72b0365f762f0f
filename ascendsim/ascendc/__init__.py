"""Run Ascend C source as it is. `docs/ascendc.md` is the guide."""

from .errors import BuildError, NotModelledError
from .kernels import kernel
from .projects import operator

__all__ = ["BuildError", "NotModelledError", "kernel", "operator"]
