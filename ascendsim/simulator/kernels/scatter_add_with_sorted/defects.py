from ....defects import Defect
from ....findings import Kind

_OPEN = "Not fixed as of e5c3fa932."

DEFECTS = (
    Defect(
        name="merge_repeats_columns",
        trigger=(
            "`simd_deterministic` cuts the columns among cores in phase 1 but not in phase 2, and a run crosses "
            "cores: float32 `var` (4, 12000) and 8 equal indices on the default chip."
        ),
        effect=(
            "In phase 2 every column core but the first merges a whole row again, one row further on, "
            "so other slots' sums and unwritten workspace are added to the following rows of var."
        ),
        repair="Those cores sit phase 2 out.",
        upstream=_OPEN,
        symptoms=(Kind.UNINITIALIZED, Kind.OUT_OF_BOUNDS_READ, Kind.OUT_OF_BOUNDS_WRITE),
    ),
    Defect(
        name="scalar_ignores_deterministic",
        trigger="`deterministic` with a scalar float update: bfloat16 `var` [256], 1 and [0, 0, 0] on two cores.",
        effect="Tiling takes the unordered path, so the result's bits can depend on the order of cores.",
        repair="It takes the deterministic path.",
        upstream=_OPEN,
    ),
    Defect(
        name="size_product_wraps",
        trigger="`var.size * sorted_index.size` is a multiple of 2**64: `var` (2**26, 64) and 2**32 indices.",
        effect="The product wraps to 0, so tiling takes the input for empty and nothing is added.",
        repair="The product does not wrap.",
        upstream=_OPEN,
    ),
    Defect(
        name="slice_leaks_negative",
        trigger="`simt` by slice, and an index out of range before one in range: `var` (1, 3), [-1, 0, 0], one core.",
        effect="A slice never flushes after an index out of range, so the rest of its sum lands on its last row.",
        repair="The sum starts again at every new index.",
        upstream=_OPEN,
        valid_input=False,
    ),
    Defect(
        name="boundary_slot_unwritten",
        trigger="`simt_deterministic`, and a core's first or last index is out of range: `var` (1, 1), [-1].",
        effect="The core never writes that boundary's index to the workspace, and step 2 branches on it.",
        repair="It writes -1.",
        upstream=_OPEN,
        symptoms=(Kind.UNINITIALIZED,),
        valid_input=False,
    ),
    Defect(
        name="simd_index_unchecked",
        trigger="A SIMD path, and an index below -1 or past the last row: float32 `var` (1, 32), [1].",
        effect="The row is added outside var.",
        repair="The index is skipped, as -1 is.",
        upstream=_OPEN,
        symptoms=(Kind.OUT_OF_BOUNDS_WRITE,),
        valid_input=False,
    ),
)
