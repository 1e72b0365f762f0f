"""What a profile adds up, and what it keeps of a block in progress. Times are in picoseconds."""

from typing import Annotated

from ..jit.records import IN_PLACE, Record, Words, caster, record
from ..target.memories import MEMORIES
from ..target.pipes import EVENT_IDS, PIPES

MAX_LINES = 4096  # the first stand for any beyond these, one for each pipe
LINE_SLOTS = 2 * MAX_LINES
MAX_SPANS = 4096
SAMPLED_COPIES = 4096  # of each block, to compare with the other blocks'
SIZE_CLASSES = 64
WAIT_BITS = 63
TARGET, FIRST_SOURCE, SECOND_SOURCE = range(3)
OPERANDS = SECOND_SOURCE + 1

# Tiers of waits: those that are to stay; flags and barriers that hold one pipe; and those that hold every pipe.
KEPT, NARROW, WIDE = range(3)
TIERS = WIDE + 1


@record
class Costs(Record):
    cycle: int
    load_latency: int
    store_latency: int
    copy_gap: int
    startup_cycles: int
    two_source_cycles: int
    read_banks: int
    write_banks: int
    scalar_access: int
    next_block: int
    line_shift: int  # of the L2


@record
class Line(Record):
    """All that one site did on one pipe. A flag's or a wait's `source` is the pipe that is waited for."""

    key: int
    site: int
    pipe: int
    source: int
    # The host fills these in from the site's name.
    tier: int
    bit: int  # of a wait that could be removed
    narrow_cycles: int
    wide_cycles: int
    follows_output: int
    # The tallies.
    parent: int  # in the forest that joins the lines of a flag's sets and waits
    instructions: int
    busy: int
    stalled: int
    bytes_read: int
    bytes_written: int
    copies: int
    rows: int
    straddling_rows: int  # that touch more lines of the L2 than their length needs
    off_block_rows: int
    cache_lines: int  # that the rows' lengths need
    lockstep_bytes: int  # that another core reads as its copy of the same number
    sampled_bytes: int
    repeats: int
    lane_bytes: int
    cycles: int
    conflict_cycles: int
    register_repeats: int
    thread_accesses: int


@record
class Span(Record):
    line: int
    start: int
    end: int
    is_wait: int


@record
class Allocation(Record):
    """A tensor in global memory, during one launch."""

    base: int
    size: int
    read: int  # a bit for each block of 32 bytes that has been
    written: int
    cached: int  # an int32 for each line of the L2: the slot that it was last put in
    bytes_read: int
    blocks_reread: int
    bytes_written: int
    bytes_bypassed: int
    reader: int  # the last line to copy from it


@record
class Extent(Record):
    """The least range that holds a pipe's accesses, and the stamp of the last."""

    low: int
    high: int
    stamp: int


@record
class Visit(Record):
    """What one block has done to an allocation."""

    block: int  # the TimedBlock's `number` when this was last cleared
    bypasses: int
    pipes: int  # a bit for each that has an extent
    reads: Annotated[Extent, PIPES]
    writes: Annotated[Extent, PIPES]


@record
class Sample(Record):
    start: int
    core: int


@record
class CoreTally(Record):
    """One core of the chip, during one launch."""

    time: int
    work: int  # what its pipes would be busy for if it had the memory to itself
    blocks: int
    memory_rate: int  # its share, in bytes a microsecond
    # Its part of the L2.
    first_slot: int
    slots: int
    hand: int
    busy: Annotated[Words, PIPES]


@record
class Knowledge(Record):
    """For each tier and pipe: a stamp that waits of that tier or lower show to be done, and those waits' bits."""

    stamps: Annotated[Words, TIERS * PIPES]
    witnesses: Annotated[Words, TIERS * PIPES]


@record
class TimedSignal(Record):
    time: int
    line: int
    knows: Annotated[Knowledge, IN_PLACE]


@record
class PipeClock(Record):
    free: int  # when it can start another instruction
    done: int  # when all that it has been given is complete
    last: int  # the stamp of its last instruction
    knows: Annotated[Knowledge, IN_PLACE]


@record
class Pending(Record):
    """The instruction whose accesses are coming in. It is timed when something else happens."""

    stamp: int  # 0 if there is none
    site: int
    line: Line
    bytes_read: int  # of global memory
    bytes_written: int
    traffic: int  # between the L2 and memory
    row_start: int
    row_end: int
    local_read: int
    local_written: int
    longest_read: int
    element_bytes: int
    computed_bytes: int
    repeats: int  # in the mask and repeat form
    first_lanes: int  # that its first repeat has enabled
    lane_bytes: int
    is_sampled: int
    is_lockstep: int
    is_register_code: int
    thread_accesses: int
    sampled_lanes: int  # of the first repeat
    last_blocks: Annotated[Words, OPERANDS]
    banks: Annotated[Words, OPERANDS]  # 4 bits for each bank: how many of that operand's blocks lie in it


@record
class Tallies(Record):
    host: int  # the Python function that describes a new line
    costs: Annotated[Costs, IN_PLACE]
    lines: Line
    line_count: int
    line_slots: Annotated[Words, LINE_SLOTS]
    spans: Span
    span_count: int
    is_capped: int
    origin: int  # the start of this launch, on the timeline
    allocations: Allocation
    allocation_count: int
    l2_slots: int
    samples: Sample
    local_written: int  # for each memory, a bit for each block
    local_stride: int
    traffic: int
    shared_traffic: int  # for lines that another core has brought in
    arrivals: Annotated[Words, 2]  # of the last core at a barrier between cores, by the parity of its number
    signals_cores: int
    tiers: int  # that any wait has had so far
    wide: int  # bits of waits, as are the next two
    needed: int
    followed: int  # by some work
    ordered: Annotated[
        Words, WAIT_BITS * PIPES
    ]  # for a wide wait and a pipe, a bit for each pipe that it had to follow
    meetings: Annotated[Words, PIPES * PIPES]  # times that one pipe's instruction came next after another's
    unordered: Annotated[Words, PIPES * PIPES]  # those of them in which it did not have to wait for that
    copy_sizes: Annotated[Words, SIZE_CLASSES]  # by the bits in their length
    reserved: Annotated[Words, MEMORIES]


@record
class TimedBlock(Record):
    """A block in progress."""

    tallies: Tallies
    core: CoreTally
    core_number: int
    core_rate: int
    is_drawn: int
    visits: Visit
    number: int  # among the blocks that have used this record, from 1
    copies: int
    unfollowed: int  # the bits of the waits since the last work
    pending: Annotated[Pending, IN_PLACE]
    passing: Annotated[TimedSignal, IN_PLACE]  # for a wait that takes no flag
    pipes: Annotated[PipeClock, PIPES]
    flags: Annotated[TimedSignal, PIPES * PIPES * EVENT_IDS]


timed_block_at = caster(TimedBlock)
