"""`scatter_update_simt.h`: a thread for each element of `updates`, and no UB."""

from ...language import ASCEND_950, Core, Tensor, kernel
from .fields import Options, SimtTiling
from .tiling import THREADS


@kernel(architecture=ASCEND_950, auto_sync=False, flushes_cache=False, per_dtype=True)
def simt(core: Core, var: Tensor, indices: Tensor, updates: Tensor, tiling: SimtTiling, options: Options) -> None:
    width, first, stride = options.width, core.id * THREADS, core.blocks * THREADS
    rounds, rest = divmod(tiling.indices_size * width, stride)
    for item in core.simt(THREADS, rounds * THREADS + min(max(rest - first, 0), THREADS)):
        element = first + item // THREADS * stride + item % THREADS
        position, column = (element, 0) if width == 1 else divmod(element, width)
        index = indices.get_value(position)
        row = index & options.index_mask
        if 0 <= row < options.rows:
            if row != index:
                core.flag_defect("index_truncated")
            var.set_value(row * width + column, updates.load(0 if options.scalar else element))
