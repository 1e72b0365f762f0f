"""Where the vendor's library differs from its own manual. Our calls do the same, and say so in a note."""

from typing import Any

from ....defects import Defect
from ....findings import Kind
from ...checks.problems import Description, problem

_OPEN = "Not fixed as of 0da921b91."

EXTRACT_DOUBLES_INDICES = Defect(
    name="extract_doubles_indices",
    trigger="`Extract` of float16 on the 910B.",
    effect=(
        "Extract of float16 reads 64 proposals and writes 64 indices for each repeat, though its manual says 32, "
        "so it overruns tensors of the documented size."
    ),
    repair="Give the proposals and the indices twice the room.",
    upstream=_OPEN,
    symptoms=(Kind.OUT_OF_BOUNDS_READ, Kind.OUT_OF_BOUNDS_WRITE),
)
MEAN_SCRATCH_TOO_SMALL = Defect(
    name="mean_scratch_too_small",
    trigger=(
        "`Mean` on the 910B, with the scratch space that `GetMeanMaxMinTmpSize` gives, and rows of more than 512 "
        "elements that are summed in float32, or 2048 in float16."
    ),
    effect="GetMeanMaxMinTmpSize counts one byte for each partial sum, so Mean writes past scratch space of that size.",
    repair="Add the size that GetSumMaxMinTmpSize gives for such a row in the dtype of the sums.",
    upstream=_OPEN,
    symptoms=(Kind.OUT_OF_BOUNDS_WRITE,),
)
SUM_SCRATCH_TOO_SMALL = Defect(
    name="sum_scratch_too_small",
    trigger=(
        "`Sum` on the 950, with the scratch space that `GetSumMaxMinTmpSize` gives, and several rows of more than "
        "256 bytes."
    ),
    effect="GetSumMaxMinTmpSize gives room for one row's partial sums, and the 950's Sum keeps those of every row.",
    repair="Give each row room for one element for each 256 bytes of its pitch, rounded up to 32 elements.",
    upstream=_OPEN,
    symptoms=(Kind.OUT_OF_BOUNDS_WRITE,),
)
DEEP_NORM_STORES_VARIANCE = Defect(
    name="deep_norm_stores_variance",
    trigger="`DeepNorm`.",
    effect="DeepNorm stores the variance in the tensor that its manual calls the reciprocal standard deviation.",
    repair="If you need that, take 1 / sqrt(variance + epsilon).",
    upstream=_OPEN,
)
DEFECTS = (EXTRACT_DOUBLES_INDICES, MEAN_SCRATCH_TOO_SMALL, SUM_SCRATCH_TOO_SMALL, DEEP_NORM_STORES_VARIANCE)


def _note_on(defect: Defect) -> Any:
    description = Description(f"{defect.effect} {defect.repair}", causes=defect)
    return problem(Kind.VENDOR_DEFECT, lambda event: description, is_note=True)


NOTES = {defect: _note_on(defect) for defect in DEFECTS}
