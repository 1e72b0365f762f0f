"""Where the vendor keeps the source that each built-in kernel is ported from."""

from ..results import Plan
from .cuts import cut_of

_ADD = "index/scatter_add_with_sorted/op_kernel/arch35/scatter_add_with_sorted_"
_UPDATE = "index/scatter_update/op_kernel/arch35/scatter_update_"
_UNIQUE = "src/flag_gems/runtime/backend/_ascend/ops/unique.py"
_SELECT = "conversion/masked_select_v3/op_kernel/masked_select_v3.h"

# For each operator, its repository and revision, and for each path, the kernel's place there.
ORIGINALS: dict[str, tuple[str, dict[str, str]]] = {
    "scatter_add_with_sorted": (
        "CANN's ops-nn, at 18cdb8b71",
        {
            "simd": f"{_ADD}simd.h",
            "simt": f"{_ADD}simt.h",
            "simd_deterministic": f"{_ADD}simd_determ.h",
            "simt_deterministic": f"{_ADD}simt_determ.h",
        },
    ),
    "scatter_update": (
        "CANN's ops-nn, at dd0cdc6be",
        {
            "simt": f"{_UPDATE}simt.h",
            "simt_sort": f"{_UPDATE}simt_sort.h",
            "simd": f"{_UPDATE}simd.h",
            "simd_sort": f"{_UPDATE}simd_sort.h",
            "simd_mask": f"{_UPDATE}mask_simd.h",
            "deterministic_split_col": f"{_UPDATE}deterministic_simd.h",
            "deterministic_simd": f"{_UPDATE}deterministic_simd.h",
            "deterministic_simt": f"{_UPDATE}deterministic_simt.h",
        },
    ),
    "masked_select": (
        "CANN's ops-math, at c41933244",
        {"gather_mask": _SELECT, "gather_mask_double_buffer": f"KernelMaskedSelectCustom, a prototype of {_SELECT}"},
    ),
    "unique": (
        "FlagGems, at 55c7b94a5",
        {
            "simple": f"simple_unique_flat_kernel of {_UNIQUE}",
            "quick": f"local_quick_unique_flat_kernel and global_quick_unique_flat_kernel of {_UNIQUE}",
            "indices": f"local_ne_flat_kernel and global_cumsum_flat_kernel of {_UNIQUE}",
        },
    ),
    "indirect_load": (
        "CANN's graph-autofusion, as of its pull request 1783",
        {path: f"the code generated from IndirectLoad's {path.upper()} template" for path in ("simd", "simt", "sk")},
    ),
}


def original_of(plan: Plan) -> str | None:
    """A user's operator has no original, even if it has the name of a built-in one."""
    repository, kernels = ORIGINALS.get(plan.operator, ("", {}))
    return f"{kernels[plan.path]} in {repository}" if plan.path in kernels and cut_of(plan) else None
