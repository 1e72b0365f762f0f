"""What the vendor's kernels return, bug for bug.

Each function takes its operator's arguments and the settings of `ascendsim.simulate`. It raises `KernelError` on a
memory error or a hang, and warns with `KernelWarning` on any other finding.
"""

from .kernels.indirect_load import indirect_load
from .kernels.masked_select import masked_select
from .kernels.scatter_add_with_sorted import scatter_add_with_sorted
from .kernels.scatter_update import scatter_update
from .kernels.unique import unique

__all__ = [
    "indirect_load",
    "masked_select",
    "scatter_add_with_sorted",
    "scatter_update",
    "unique",
]
