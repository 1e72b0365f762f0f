from ....defects import Defect
from ....findings import Kind

_OPEN = "Not fixed as of ceada610c."
_REWRITTEN = "f79f33951 rewrote this tiling."
_OVERRUN = (Kind.OUT_OF_BOUNDS_READ, Kind.OUT_OF_BOUNDS_WRITE, Kind.UNINITIALIZED)

# Examples are float32 with int32 indices on the default chip, unless they say otherwise.
# The missing waits come first, so that they claim their own hazards before narrow_keys_read_wide can.
DEFECTS = (
    Defect(
        name="mask_reads_unordered",
        trigger="`simd_mask`: `var` (1, 64) and 1001 indices on one core.",
        effect=(
            "With auto-sync off, the scalar unit reads the indices with no wait for MTE2 to load them, and its marks "
            "with no wait for V to clear them. The simulator's output is that of a run in which both were in time."
        ),
        repair="It waits for MTE2_S and V_S.",
        upstream=_OPEN,
        symptoms=(Kind.PIPE_HAZARD,),
    ),
    Defect(
        name="scalar_fill_unordered",
        trigger="A scalar update on `simd`, or on `simd_sort` with split rows: `var` (1, 64) and one index.",
        effect=(
            "V fills the tile, but its queue makes MTE3 wait only for MTE2, so the tile can be stored before it is "
            "filled. The simulator's output is that of a run in which the fill was in time."
        ),
        repair="MTE3 waits for V, and V for the buffer to come free.",
        upstream=_OPEN,
        symptoms=(Kind.PIPE_HAZARD,),
    ),
    Defect(
        name="duplicate_stores_unordered",
        trigger=(
            "`simd` or `simd_sort`, and a core stores to one row twice within two tiles: `var` (1, 64) and [0, 0]."
        ),
        effect=(
            "MTE3 does not keep two copies in order, so even on one core either update, or parts of each, can win. "
            "In the simulator the later one wins, unless a seeded schedule reorders them."
        ),
        repair="A barrier on MTE3 comes before each copy. Cores still race, as they may.",
        upstream=_OPEN,
        symptoms=(Kind.PIPE_HAZARD,),
    ),
    Defect(
        name="narrow_keys_read_wide",
        trigger=(
            "`simt_sort` or `simd_sort` sorts a tile with keys narrower than the indices, as it does below 32767 rows "
            "for int32 and 2**31 - 1 for int64: `var` (2,) and 64 indices, all 1."
        ),
        effect=(
            "Several sorted keys are read as one index, so updates are lost or go to another row, "
            "and later runs take their row from unwritten bytes or from past the buffer."
        ),
        repair="Keys are read at their own width.",
        upstream=_OPEN,
        symptoms=(Kind.OUT_OF_BOUNDS_READ, Kind.UNINITIALIZED, Kind.PIPE_HAZARD),
    ),
    Defect(
        name="split_source_row",
        trigger=(
            "`simd` splits rows, and a core has more than 65 of them, or an index out of range before one in range: "
            "`var` (66, 27641) and 66 indices on one core."
        ),
        effect=(
            "The row to load is counted from the core's first tile, and stays put when an index is skipped, "
            "so rows of var get another index's update. Cores whose blocks overlap then disagree, and race."
        ),
        repair="It follows the index's own position.",
        upstream=_OPEN,
        symptoms=(Kind.RACE,),
    ),
    Defect(
        name="sorted_split_source_row",
        trigger=(
            "`simd_sort` splits rows, and a core has more than one tile: `var` (1, 4097) and 500 indices on one "
            "core of 73728 bytes."
        ),
        effect="Every tile loads its rows from the core's first tile, so rows of var get another index's update.",
        repair="Each tile loads its own rows.",
        upstream=_OPEN,
    ),
    Defect(
        name="mask_scalar_no_kernel",
        trigger="`simd_mask` with a scalar update: `var` (1, 64) and 64001 indices.",
        effect="No kernel has this tiling key, so var comes back unchanged. A device may refuse the launch instead.",
        repair="The kernel runs, and fills its tiles with the scalar.",
        upstream=_OPEN,
    ),
    Defect(
        name="mask_batch_overrun",
        trigger=(
            "`simd_mask` splits rows, and a core has more than 4096 bytes of indices: `var` (200, 512) and 1001 int64 "
            "indices on one core."
        ),
        effect=(
            "The last batch takes all the indices that remain, and each index is looked up by its position on the "
            "core, not in its batch. Both run past the index buffer."
        ),
        repair="The remainder is a batch of its own, and positions count from the batch's start.",
        upstream=_OPEN,
        symptoms=_OVERRUN,
    ),
    Defect(
        name="mask_negative_col_tail",
        trigger=(
            "`simd_mask` splits rows, and the last chunk starts in a row's padding: int8 `var` (10, 2494) and 1001 "
            "indices on one core of 196608 bytes."
        ),
        effect="Chunks are counted over the padded row, so the last has a negative length, which wraps to about 4 GiB.",
        repair="They are counted over the row itself.",
        upstream=_OPEN,
        symptoms=(*_OVERRUN, Kind.ILLEGAL_INSTRUCTION),
    ),
    Defect(
        name="mixed_split_overrun",
        trigger=(
            "`simd` or `simd_sort`, and only the last block of columns is wide enough to split: `var` (2, 491053) and "
            "2 indices on 48 cores of 196608 bytes."
        ),
        effect="The other cores put a tile of whole rows in a buffer that was sized for one chunk.",
        repair="If the last block splits, all do.",
        upstream=_REWRITTEN,
        symptoms=(*_OVERRUN, Kind.ILLEGAL_INSTRUCTION),
    ),
    Defect(
        name="padded_rows_overrun",
        trigger="`deterministic_simd`, and rows that are no multiple of 32 bytes: `var` (100, 65) and 65 indices.",
        effect=(
            "A tile's rows are each padded to 32 bytes, in a buffer sized for rows with no padding. "
            "They spill into buffers that are no longer needed, so the output is right."
        ),
        repair="Tiling and the buffer allow for the padding.",
        upstream=_OPEN,
        symptoms=(Kind.OUT_OF_BOUNDS_READ, Kind.OUT_OF_BOUNDS_WRITE),
    ),
    Defect(
        name="unfreed_tile_hang",
        trigger=(
            "`deterministic_simd`, and a tile with no winner that is not its core's last: `var` (1, 768) and 4608 "
            "indices."
        ),
        effect="Only a winner's copy frees the tile's one buffer, so the next tile waits for it for ever.",
        repair="Each tile is dequeued once and freed once.",
        upstream=_OPEN,
        symptoms=(Kind.HANG,),
    ),
    Defect(
        name="zero_rows_per_tile",
        trigger=(
            "A row fits half the UB budget, but not with its index: `var` (2, 27640) and one index on one core. "
            "`simd_mask` does the same on a UB of about 36 KiB."
        ),
        effect="A tile has no rows, and host tiling divides by zero. The simulator raises ValueError.",
        repair="It takes `simd`, and splits such rows.",
        upstream=_OPEN,
    ),
    Defect(
        name="tile_exceeds_ub",
        trigger=(
            "A UB far smaller than any 950's, where an unsigned budget wraps or not even one row fits: `var` (1, 4097) "
            "and 500 indices on one core of 36864 bytes."
        ),
        effect="Tiling never checks the tile that it settles on, and the buffers overflow the UB.",
        repair="It takes `simd` or `deterministic_split_col`, which always fit.",
        upstream=_OPEN,
        symptoms=(Kind.UB_OVERFLOW, Kind.UNINITIALIZED),
    ),
    Defect(
        name="size_product_wraps",
        trigger="`var.size * indices.size` is a multiple of 2**64: `var` (2**26, 64) and 2**32 indices.",
        effect="The product wraps to 0, so tiling takes the input for empty and nothing is stored.",
        repair="The product does not wrap.",
        upstream=_OPEN,
    ),
    Defect(
        name="sentinel_only_tile",
        trigger=(
            "Every key of a sorted tile is -1, or 255 as uint8: `deterministic`, `var` (10,) and 64 indices, "
            "one of them -1."
        ),
        effect=(
            "No key differs from the sentinels around the tile, so the count of runs wraps to 2**32 - 1. "
            "The simulator follows them only until they leave their buffer."
        ),
        repair="The tile has no runs.",
        upstream=_OPEN,
        symptoms=(Kind.OUT_OF_BOUNDS_READ, Kind.UNINITIALIZED, Kind.INTEGER_WRAP),
        valid_input=False,
    ),
    Defect(
        name="index_truncated",
        trigger="`simt` with 32-bit addresses, and an int64 index whose low 32 bits are in range: 2**32 + 3.",
        effect="The index is cut to 32 bits before its range check, so it updates a row instead of being skipped.",
        repair="The whole index is checked.",
        upstream=_OPEN,
        valid_input=False,
    ),
    Defect(
        name="overlapping_blocks",
        trigger="`simd` or `simd_sort`, and the grid does not divide `updates` evenly: `var` (129, 64), 129 indices.",
        effect="Every core covers as much as the last one does, so neighbours store the same bytes twice.",
        repair=None,
        upstream=_REWRITTEN,
        symptoms=(Kind.RACE,),
    ),
    Defect(
        name="queue_calls_unpaired",
        trigger="`deterministic_simd`.",
        effect=(
            "A tile is dequeued and freed once for each winner, not once. The vendor's open queue code hands back the "
            "same buffer, but leaves flags set and event ids taken; what a chip makes of that is not documented."
        ),
        repair=None,
        upstream=_OPEN,
        symptoms=(Kind.QUEUE_MISUSE, Kind.USE_AFTER_FREE, Kind.UNMATCHED_FLAG),
    ),
    Defect(
        name="index_size_from_enum",
        trigger="`simd_sort` with long tiles of int32 indices: `var` (32767, 64) and 32768 indices on one core.",
        effect=(
            "Tiling takes the dtype's enum value, 3, for the size of an index, so the buffers and the sort's scratch "
            "can exceed the budget. The kernel leaves the 32 KiB beyond it unused."
        ),
        repair=None,
        upstream=_OPEN,
    ),
    Defect(
        name="compactions_before_stores",
        trigger="A path that can sort, with fewer than 32767 rows in `var`.",
        effect=(
            "For uint8 and int16 keys, the search for runs issues several register compactions before their stores, "
            "though the two must alternate. The simulator pairs them in order."
        ),
        repair=None,
        upstream="Fixed in 348f0a817.",
    ),
)
