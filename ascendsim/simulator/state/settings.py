"""The registers that one instruction sets and later ones obey. Each block starts with them at zero."""

from typing import Annotated

from ..jit.records import IN_PLACE, Record, Words, record

LISTED_BLOCKS = 16  # in each of the two lists of a transposition
MERGED_LISTS = 4
COPY_LOOPS = 2
UB_TO_OUT, OUT_TO_UB = DIRECTIONS = range(2)


@record
class AtomicMode(Record):
    is_on: int
    loop: int
    site: int


@record
class LoopMode(Record):
    """The loops that the 950 runs around each copy in one direction, the inner one first. The strides are in bytes."""

    sizes: Annotated[Words, COPY_LOOPS]
    src_strides: Annotated[Words, COPY_LOOPS]
    dst_strides: Annotated[Words, COPY_LOOPS]


@record
class Constant(Record):
    is_set: int
    bits: int


@record
class ListedBlock(Record):
    region: int  # 0 until it is set
    start: int


@record
class Settings(Record):
    atomic: Annotated[AtomicMode, IN_PLACE]
    bypasses_cache: int  # only while a scalar instruction runs that does
    looped_directions: int  # a bit for each
    copy_loops: Annotated[LoopMode, len(DIRECTIONS)]
    padding: Annotated[Constant, IN_PLACE]
    dequantisation: Annotated[Constant, IN_PLACE]
    dequantisation_table: Annotated[ListedBlock, IN_PLACE]
    changed_controls: int  # the bits of the control register that differ from their defaults
    filled_registers: int  # a bit for each of `isa.vector.results` that this block has written
    extreme_index: int
    merged: Annotated[Words, MERGED_LISTS]
    listed: Annotated[ListedBlock, 2 * LISTED_BLOCKS]
