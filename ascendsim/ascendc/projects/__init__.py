"""An operator project, with its own op_host and op_kernel, as an Operator. `docs/operator-projects.md` is the guide."""

from .operators import ProjectOperator, operator

__all__ = ["ProjectOperator", "operator"]
