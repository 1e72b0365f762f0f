"""y = a * x + y, a block for each program. The first launch loads y without its mask, and the second with it."""

import torch
import triton
import triton.language as tl


@triton.jit
def axpy(x: tl.tensor, y: tl.tensor, a: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr, MASKED: tl.constexpr) -> None:
    lanes = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    scaled = a * tl.load(x + lanes, mask=lanes < n)
    old = tl.load(y + lanes, mask=lanes < n if MASKED else None)
    tl.store(y + lanes, scaled + old, mask=lanes < n)


if __name__ == "__main__":
    for masked in (False, True):
        x, y = torch.ones(1000, device="npu"), torch.ones(1000, device="npu")
        axpy[(4,)](x, y, 2.0, len(x), BLOCK=256, MASKED=masked)
