"""What each operator should return, in plain NumPy. The functions take the same arguments as the simulator's."""

from ._indirect_load import indirect_load
from ._masked_select import masked_select
from ._scatter_add_with_sorted import scatter_add_with_sorted
from ._scatter_update import scatter_update
from ._unique import unique

__all__ = [
    "indirect_load",
    "masked_select",
    "scatter_add_with_sorted",
    "scatter_update",
    "unique",
]
