"""Keeping torch_npu from computing on the host. This module imports torch."""

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode


class NoCpuFallback(TorchDispatchMode):
    """Refuses an operator for which torch_npu has no kernel.

    torch_npu would run it on the CPU, and say so only once in a process, in a C++ log that `warnings` never sees.
    """

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if not operator.is_view and not operator.has_kernel_for_dispatch_key(torch.DispatchKey.PrivateUse1):
            raise RuntimeError(f"torch_npu has no kernel for {operator}, and would compute it on the CPU")
        return operator(*args, **kwargs or {})
