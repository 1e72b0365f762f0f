"""A region: a global allocation, or a buffer in a core's local memory."""

from typing import Annotated

from ..jit.formulas import column
from ..jit.records import IN_PLACE, Record, caster, record
from ..target.memories import MEMORY_TABLE
from .batches import WINDOWS, Batch, ScalarStores, Window
from .logs import RaceLog

# What a region is for.
BUFFER, INPUT, INOUT, OUTPUT, WORKSPACE = range(5)
# Where a buffer is in its life. A TBuf stays HELD.
HELD, FREE, ENQUEUED = range(3)
NO_EVENT = -1
GARBAGE = 0xCD  # what memory holds before it is written, so that even undefined results repeat

is_local = column(memory.capacity is not None for memory in MEMORY_TABLE)


@record
class Shadow(Record):
    """Which bytes are clean: defined, and computed without losing an integer. A core's buffers share the arrays."""

    start: int  # the address that the arrays begin with
    clean: int  # a bit for each byte; 0 where there is no array because all are
    marks: int  # for each byte that is not clean, the number of its Origin, or 0 if nothing has written it
    # Shortcuts: all from the region's base to `clean_end` is clean, and nothing from `written_end` on.
    clean_end: int
    written_end: int
    is_shared: int  # whether other regions may change its bytes, so that there are no shortcuts


@record
class BufferUse(Record):
    declared_size: int  # more than the region's size only after an overflow
    is_placed: int  # at an offset that the kernel chose
    queue: int
    life: int
    changed_at: int  # the site that last changed `life`
    retired_at: int  # the site that gave it up, or 0
    event: int  # the flag that its next user waits for
    event_source: int
    event_target: int
    loads: int
    segment: int  # where the hazard check last found it


@record
class Region(Record):
    base: int
    size: int
    memory: int
    role: int
    code: int
    label: int
    # An overrun is carried out between these addresses: the whole local memory, or the allocation itself.
    floor: int
    ceiling: int
    shadow: Annotated[Shadow, IN_PLACE]
    use: Annotated[BufferUse, IN_PLACE]
    log: Annotated[RaceLog, IN_PLACE]
    stored_lines: int  # what scalar caches hold of it
    copied_from: int  # the last copy's address, and its distance from the one before
    copied_stride: int
    space: int  # its number in a trace
    writers: int
    batch: Annotated[Batch, IN_PLACE]
    windows: Annotated[Window, WINDOWS]
    scalar_stores: Annotated[ScalarStores, IN_PLACE]


region_at = caster(Region)
