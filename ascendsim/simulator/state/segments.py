"""The latest accesses to each stretch of a core's local memory. Offsets count from the start of all that memory."""

from typing import Annotated

from ..jit.records import Record, Words, record
from ..target.pipes import PIPES

MAX_GATHERS = 256


@record
class Segment(Record):
    """Bytes with one history: their last write, and each pipe's last read since. A stamp of 0 is no access."""

    end: int  # of a free record, the next free one
    write_pipe: int
    write_stamp: int
    write_site: int
    reading_pipes: int  # a bit for each whose stamp is not 0
    read_stamps: Annotated[Words, PIPES]
    read_sites: Annotated[Words, PIPES]
    # The read that the latest one took the place of. The instruction that made the latest may yet write here.
    displaced_stamp: int
    displaced_site: int


@record
class Gather(Record):
    """A read of scattered elements, kept as its table until a write comes near them."""

    low: int
    high: int
    source: int
    table: int
    scale: int
    count: int
    size: int
    pipe: int
    stamp: int
    site: int


@record
class Segments(Record):
    starts: int  # a bit for each byte at which a segment starts
    numbers: int  # an int32 for each such byte: its record
    records: Segment
    used: int
    free: int
    size: int
    write_stamps: Annotated[Words, PIPES]  # each pipe's latest
    gather_count: int
    gather_low: int
    gather_high: int
    tables: int
    tables_used: int
    tables_size: int
    gathers: Annotated[Gather, MAX_GATHERS]
