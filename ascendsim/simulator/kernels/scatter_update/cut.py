from types import SimpleNamespace

from ....results import Plan
from ..cuts import Cut, Share, dealt, tiled
from .tiling import THREADS


def _grid(t: SimpleNamespace, cores: int) -> tuple[list[range], list[range]]:
    """Every block has the size of the last, so blocks overlap where the division leaves a remainder."""
    rows = [
        tiled(down * t.row_base, t.row_loop_by_ub, t.process_row_per_ub, t.process_row_tail)
        for down in range(cores // t.col_tile_num)
    ]
    chunks, whole = (t.col_loop_by_ub, t.process_col_per_ub, t.process_col_tail), (1, 0, t.process_col_num)
    splits = [t.norm_need_split_row] * (t.col_tile_num - 1) + [t.tail_need_split_row]
    return rows, [tiled(across * t.col_base, *(chunks if split else whole)) for across, split in enumerate(splits)]


def cut(plan: Plan) -> Cut:
    t, cores = SimpleNamespace(**plan.tiling), plan.cores_used
    width = t.var_shape[1]
    if plan.path == "simt":
        size = t.indices_size * width
        return Cut("updates", size, tuple(map(Share, dealt(size, cores, THREADS, THREADS))))

    columns = [range(0, width, width)]
    if plan.path in ("simd", "simd_sort"):
        rows, columns = _grid(t, cores)
    elif plan.path == "deterministic_split_col":
        rows = [tiled(0, t.indices_loop_size, t.indices_ub_factor, t.indices_tail_loop_num)]
        columns = dealt(width, cores, t.norm_block_col_num, t.update_col_ub_factor)
    elif plan.path == "simd_mask":
        total = (cores - 1) * t.norm_block_row_num + t.tail_block_row_num
        rows = dealt(total, cores, t.norm_block_row_num, t.process_row_per_ub)
        columns = [range(0, width, t.process_col_per_ub)]
    else:
        tile = t.indices_factor if plan.path == "simt_sort" else t.indices_ub_factor
        last = tiled((cores - 1) * t.norm_block_indices, t.tail_block_loop, tile, t.tail_block_tail)
        rows = dealt(last.stop, cores, t.norm_block_indices, tile)
    return Cut("updates", rows[-1].stop, tuple(Share(down, across) for down in rows for across in columns))
