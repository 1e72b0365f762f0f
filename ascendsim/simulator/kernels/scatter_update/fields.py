"""The fields of `ScatterUpdateTilingData` that each kernel reads."""

from typing import NamedTuple


class Options(NamedTuple):
    """What every kernel needs: `var_shape`, the vendor's template parameters, and ours."""

    rows: int
    width: int
    scalar: bool
    index_mask: int  # all ones in the width to which `simt` cuts an index
    repaired: bool


class SimtTiling(NamedTuple):
    indices_size: int


class SimtSortTiling(NamedTuple):
    indices_cast_mode: int
    indices_factor: int
    norm_block_indices: int
    norm_block_loop: int
    tail_block_loop: int
    tail_block_tail: int


class GridTiling(NamedTuple):
    """Cores form a grid of rows (indices) by columns. To split a row is to copy it in chunks."""

    col_total: int
    col_tile_num: int
    row_base: int
    col_base: int
    indices_cast_mode: int = 0
    norm_need_split_row: int = 0
    tail_need_split_row: int = 0
    indices_ub_factor: int = 0
    update_ub_size: int = 0
    row_loop_by_ub: int = 0
    process_row_per_ub: int = 0
    process_row_tail: int = 0
    process_col_num: int = 0
    col_loop_by_ub: int = 0
    process_col_per_ub: int = 0
    process_col_tail: int = 0


class MaskTiling(NamedTuple):
    col_total: int
    norm_block_row_num: int
    tail_block_row_num: int
    norm_block_loop: int
    tail_block_loop: int
    norm_need_split_row: int
    indices_batch_copy_size_align: int
    update_ub_size: int
    process_row_per_ub: int
    col_loop_by_ub: int
    process_col_per_ub: int
    process_col_tail: int


class ColumnTiling(NamedTuple):
    norm_block_col_num: int
    indices_loop_size: int
    indices_ub_factor: int
    indices_tail_loop_num: int
    updates_norm_block_loop: int
    update_col_ub_factor: int
    updates_norm_block_tail_loop_size: int
    updates_tail_block_loop: int
    updates_tail_block_tail_loop_size: int


class RowTiling(NamedTuple):
    indices_cast_mode: int
    is_indices_size_int64: bool
    norm_block_indices: int
    tail_block_indices: int
    norm_block_loop: int
    indices_ub_factor: int
    norm_block_tail: int
    tail_block_loop: int
    tail_block_tail: int
    mask_norm_block_len: int
    mask_tail_block_len: int


Tiling = SimtTiling | SimtSortTiling | GridTiling | MaskTiling | ColumnTiling | RowTiling
