"""The two helpers that FlagGems' kernels take from their own package."""

# mypy: disable-error-code="import-untyped, import-not-found"

import triton
import triton.language as tl


@triton.jit
def program_id(axis: int) -> tl.tensor:
    return tl.program_id(axis).to(tl.int64)


@triton.jit
def num_programs(axis: int) -> tl.tensor:
    return tl.num_programs(axis).to(tl.int64)
