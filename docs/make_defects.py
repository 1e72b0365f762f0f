"""Write defects.md from the catalogues in the source: python docs/make_defects.py"""

from pathlib import Path

from ascendsim import Defect
from ascendsim.operators import OPERATORS
from ascendsim.simulator.isa.library import defects as library

PAGE = Path(__file__).with_name("defects.md")
INTRODUCTION = """\
# Vendor defects

<!-- Made by docs/make_defects.py from each operator's defects.py. -->

The simulator keeps these faults of the vendor's kernels and tiling, and never silently. A run that hits one has a
finding whose `defect` is its name, and `plan.defects` lists those that the shapes alone trigger. Where the shapes
trigger one but the values hide it, it is a note. `repaired=True` runs the same kernels with every repair below.

Each was read in the vendor's source, at the revisions in [operators.md](operators.md). None was seen on an NPU.
`ascendsim defects` and `ascendsim.vendor_defects(operator)` give the same list.

The three operators in Ascend C were also [run from their own source](public-code.md#our-ports-beside-their-source).
Their entries say what that shows on the trigger. A file's name that starts with `_` is short for one that starts
with the operator's name.
"""
LIBRARY = """
## The library

These are in the vendor's [high-level API](library.md), asc-devkit 0da921b91, so any kernel can meet them. A call that
does leaves a note whose `defect` is the name, beside the finding of any overrun. `repaired=True` does not change the
library, so each repair is one to make in your kernel. They are not among those that `ascendsim defects` lists.
"""


# What the vendor's own C++ does on each trigger, when it is built and run here. The lines are of those revisions.
_WRONG = "It gives the port's wrong output, with no finding."
_PROTOTYPE = "The prototype, on the released tiling, "
IN_SOURCE = {
    "scatter_add_with_sorted": {
        "merge_repeats_columns": "It reads unwritten workspace, and overruns the workspace and `var` from "
        "`_determ_workspace.h:228` and `245`.",
        "scalar_ignores_deterministic": "`check_determinism` finds two schedules that differ, and names `_simt.h:74`.",
        "size_product_wraps": "Its tiling chooses the empty kernel. The input is too large to run.",
        "slice_leaks_negative": _WRONG,
        "boundary_slot_unwritten": "`uninitialized` at `_simt_determ.h:148`.",
        "simd_index_unchecked": "`out_of_bounds_write` at `_simd_common.h:89`.",
    },
    "scatter_update": {
        "mask_reads_unordered": "`pipe_hazard` at `_mask_simd.h:130`, `133` and `138`.",
        "scalar_fill_unordered": "`pipe_hazard` at `_simd_common.h:121`. The refill at line 100 can get one too, "
        "which the port makes a note, since it writes the bits that are there.",
        "duplicate_stores_unordered": "`pipe_hazard` at `_simd_common.h:121`.",
        "narrow_keys_read_wide": "A wrong output, and `uninitialized` at `_simt_sort.h:118`.",
        "split_source_row": _WRONG,
        "sorted_split_source_row": _WRONG,
        "mask_scalar_no_kernel": "`illegal_instruction`, for a key that the kernel lacks.",
        "mask_batch_overrun": "It overruns the buffer at `_mask_simd.h:150` and `158`.",
        "mask_negative_col_tail": "`illegal_instruction` and overruns at `_simd_common.h:112` and `121`.",
        "mixed_split_overrun": "It overruns the buffer at `_simd_common.h:112` and `121`.",
        "padded_rows_overrun": "It overruns the buffer at `_deterministic_simd.h:75` and `85`.",
        "unfreed_tile_hang": "`hang` at `_deterministic_simd.h:71`.",
        "zero_rows_per_tile": "`KernelError`, for a division by zero at `_tiling_arch35.cpp:634`.",
        "tile_exceeds_ub": "`ub_overflow` at `_simd_sort.h:57`.",
        "size_product_wraps": "Its tiling chooses the key 0. The input is too large to run.",
        "sentinel_only_tile": "The count wraps at `_common.h:195`. The loop then overruns its buffers until the "
        "budget of steps ends it, as a `hang`.",
        "index_truncated": _WRONG,
        "overlapping_blocks": "A `race` note at `_simd_common.h:121`.",
        "queue_calls_unpaired": "`queue_misuse`, `use_after_free` and `unmatched_flag` at `_deterministic_simd.h:76` "
        "to `86`. They are findings there, and notes in the port, which suppresses them.",
        "index_size_from_enum": "Its tiling chooses the port's tile. Nothing is reported, since the buffers still fit "
        "the UB.",
        "compactions_before_stores": "A note at `_common.h:126`, or from line 160 on.",
    },
    "masked_select": {
        "odd_last_tile": f"{_PROTOTYPE}gives the port's wrong output, with no finding.",
        "single_tile_overlap": f"{_PROTOTYPE}gives the port's wrong output, overruns and races.",
        "compare_remainder": f"{_PROTOTYPE}gets `uninitialized`.",
        "mask_byte_not_one": _WRONG,
        "offset_wrap": "With the shares of that input, `masked_select_v3.h:94` gets a note that core 47's start wraps "
        "to 5. The input itself is too large to run.",
        "missing_vector_barriers": f"{_PROTOTYPE}gets a `pipe_hazard` within V on seven lines with `auto_sync=False`.",
    },
}


def entry(defect: Defect, operator: str = "") -> str:
    remark = " (harmless)" if defect.repair is None else "" if defect.valid_input else " (invalid input only)"
    facts = {"Trigger": defect.trigger, "Effect": defect.effect, "Repair": defect.repair, "Upstream": defect.upstream}
    facts["In the source"] = IN_SOURCE[operator][defect.name] if operator in IN_SOURCE else None
    return f"\n### `{defect.name}`{remark}\n\n" + "".join(
        f"- **{name}.** {text}\n" for name, text in facts.items() if text
    )


def page() -> str:
    sections = (f"\n## {name}\n" + "".join(entry(it, name) for it in op.defects) for name, op in OPERATORS.items())
    return INTRODUCTION + "".join(sections) + LIBRARY + "".join(map(entry, library.DEFECTS))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
