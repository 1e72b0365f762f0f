"""A core's local memories, and the buffers and queues in them."""

from typing import Annotated

from ..jit.records import Record, Words, record
from ..target.cores import MAX_BUFFERS
from .regions import Region

MAX_LIVE_BUFFERS = 4 * MAX_BUFFERS  # with those of pools
# Records are handed out in turn, so that a tensor from before a reset is known as such until this many more are made.
BUFFER_RECORDS = 1 << 12
PLACED_RECORDS = 1 << 13
PLACED_SLOTS = 2 * PLACED_RECORDS


@record
class LocalMemory(Record):
    base: int
    capacity: int
    top: int  # the bytes that buffers have taken
    garbage_end: int


@record
class QueueState(Record):
    """A queue's buffers, and those that are enqueued."""

    source: int
    target: int
    first: Region
    buffers: int
    depth: int
    cursor: int
    head: int
    waiting: int
    allocations: int
    last_dequeued: Region
    entries: Annotated[Words, MAX_BUFFERS]


@record
class Buffers(Record):
    records: Region
    queues: QueueState  # each at the position of its first buffer's record
    next_record: int
    live: Annotated[Words, MAX_LIVE_BUFFERS]
    live_count: int
    pipe_count: int  # those that count towards TPipe's limit
    # Tensors that the kernel placed at an address: their records, and a hash table of their positions plus one.
    placed: Region
    placed_count: int
    placed_slots: int
    are_shared: int  # whether some may overlap
