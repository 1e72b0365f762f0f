"""What a replay records."""

from ..jit.records import Int32, Record, record


@record
class TraceEvent(Record):
    """`length` bytes at the place `target`, made from `first` and `second`.

    An event that makes a scalar has its bits in `target`, and the tag of a third operand in `length`.
    """

    kind: Int32
    loop: Int32
    space: Int32  # of its block
    tile: Int32
    thread: Int32
    lag: Int32  # how many events ago its instruction read the operands
    site: int
    target: int
    length: int
    first: int
    second: int


@record
class Probe(Record):
    """An element whose bits are wanted as they are just before an event."""

    event: int
    start: int  # an address; in global memory, 0 until the host has made the allocation
    is_local: int  # whether it counts from the core's local memory
    code: int
    bits: int


@record
class Trace(Record):
    mode: int
    block: int  # of the timeline
    events: TraceEvent
    length: int
    capacity: int
    probe: Probe  # the next that is due
    instruction: int
    site: int
    accesses: int  # how many of the last events are that instruction's bare accesses
    first_pick: int
    next_pick: int
    operand: int
    operand_site: int
    timed_block: int  # of a profile, in which each block in progress has a Trace of its own
