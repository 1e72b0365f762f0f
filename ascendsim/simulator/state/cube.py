"""The cube unit's registers. Each block of a launch with cube cores starts with them at zero."""

from typing import Annotated

from ..jit.records import IN_PLACE, Record, Words, record
from .clocks import Clock
from .regions import Region

UNIT_FLAG_WORDS = 9  # a bit for each 512 bytes of the largest L0C, and a word that a bitmap may read past its end
IMAGES = 2  # a left one and a right one
KNOWN_MATRICES = 16


@record
class FeatureMap(Record):
    """The image that a 3-D load unrolls."""

    height: int
    width: int
    left: int  # its padding
    right: int
    top: int
    bottom: int


@record
class Unrolling(Record):
    """The other settings of that load."""

    image: FeatureMap  # of the one in progress
    pad_bits: int
    boundary: int  # the offset in L1 at which its addresses wrap, or 0
    further_repeats: int
    repeat_stride: int
    repeats_along_k: int
    dst_stride: int


@record
class KnownMatrix(Record):
    """How an instruction last took some local bytes as a matrix, so that a tensor there prints as one."""

    start: int
    rows: int
    columns: int
    width: int  # the columns of a fractal
    row_stride: int  # bytes from a fractal to the one below it, and to the one beside it
    column_stride: int
    is_transposed: int


@record
class CubeUnit(Record):
    images: Annotated[FeatureMap, IMAGES]
    unrolling: Annotated[Unrolling, IN_PLACE]
    uses_hf32: int
    hf32_ties_to_zero: int
    scales: Region  # of Fixpipe, one for each column
    scales_address: int
    # The parts of L0C that an Mmad has left for Fixpipe, and the work that filled and that emptied the latest.
    unit_flags: Annotated[Words, UNIT_FLAG_WORDS]
    filled: Annotated[Clock, IN_PLACE]
    emptied: Annotated[Clock, IN_PLACE]
    first_panel: int  # in a replay, the tag of the first event about the operands of the product in progress
    matrix_count: int
    matrices: Annotated[KnownMatrix, KNOWN_MATRICES]
