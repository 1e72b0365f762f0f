from ....defects import Defect
from ....findings import Kind

_GONE = "Gone with the released kernel's single buffer."

DEFECTS = (
    Defect(
        name="odd_last_tile",
        trigger="`double_buffer`, and a core's last tile has an odd length: 4355 int64 on one core of 196608 bytes.",
        effect="The last tile is cut into two equal halves, so the core's last element is never read.",
        repair="The first half takes the odd element.",
        upstream=_GONE,
    ),
    Defect(
        name="single_tile_overlap",
        trigger="`double_buffer`, and a core has one tile that is not full: nearly every small input.",
        effect=(
            "The first step reads half a full tile whatever the length, and the second starts inside it, "
            "so elements appear twice or come from past the core's share."
        ),
        repair="The first step has its true length.",
        upstream=_GONE,
        symptoms=(
            Kind.OUT_OF_BOUNDS_READ,
            Kind.OUT_OF_BOUNDS_WRITE,
            Kind.RACE,
            Kind.UNINITIALIZED,
            Kind.UNWRITTEN_OUTPUT,
        ),
    ),
    Defect(
        name="compare_remainder",
        trigger="`double_buffer`, and half a tile's flags are no multiple of 128: 4-byte elements on a 910B.",
        effect="CompareScalar leaves the last 64 bits of the mask unwritten, and they steer the gather.",
        repair="The flags and their buffers are rounded up to 128.",
        upstream=_GONE,
        symptoms=(Kind.UNINITIALIZED, Kind.OUT_OF_BOUNDS_WRITE, Kind.RACE),
    ),
    Defect(
        name="mask_byte_not_one",
        trigger="A bool mask holds a byte from 2 to 255.",
        effect=(
            "The kernel compares each mask byte with 1, so any other true byte counts as false. "
            "Of an 8-byte element, the byte 129 selects the upper half, which shifts those after it."
        ),
        repair="Each byte is capped at 1 first.",
        symptoms=(Kind.INVALID_INPUT,),
        valid_input=False,
    ),
    Defect(
        name="offset_wrap",
        trigger="A core's share starts at or past element 2**32: from 4386349583 elements on 48 cores.",
        effect="The core's start is built from 32-bit products, which wrap, so it works on another core's elements.",
        repair="The products have 64 bits.",
        upstream="Not fixed; a5673d885 widened only the offset within a core.",
        symptoms=(Kind.INTEGER_WRAP, Kind.RACE),
    ),
    Defect(
        name="missing_vector_barriers",
        trigger="`double_buffer`.",
        effect="Dependent vector instructions have no barriers between them, so the kernel needs auto-sync on.",
        repair=None,
        upstream="b848e406b added them to the released kernel.",
    ),
)
