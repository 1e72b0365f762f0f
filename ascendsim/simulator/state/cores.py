"""One core, while it runs one block."""

from typing import Annotated

from ..jit.records import IN_PLACE, Record, Words, caster, record
from ..target.cores import MAX_THREADS, MOST_CORES_IN_A_BLOCK
from ..target.memories import CACHE_LINE, CACHE_LINES, MEMORIES
from ..target.pipes import EVENT_IDS, PIPES
from .batches import Batches
from .buffers import Buffers, LocalMemory
from .clocks import Flag, PipeOrder
from .cube import CubeUnit
from .launches import Launch
from .regions import Region
from .segments import Segments
from .settings import AtomicMode, Settings
from .traces import Trace

# `State.checking`. THOROUGH takes no shortcuts. A replay is TRACING: it records every access, and reports nothing.
UNCHECKED, CHECKING, THOROUGH, TRACING = range(4)

STAMPS_PER_CORE = 1 << 40  # so that no two cores' instructions have one stamp
MAX_INSTRUCTIONS = 1024
MAX_DETAILS = 5
REPORT_SLOTS = 128
BYTE_VALUES = 256
COPIES_IN_FLIGHT = 32


@record
class Work(Record):
    bytes_read: int
    bytes_written: int
    counts: Annotated[Words, MAX_INSTRUCTIONS]


@record
class Threads(Record):
    """The SIMT call in progress."""

    count: int  # 0 outside one
    item: int
    items: int
    started: int
    random: int
    order: Annotated[Words, MAX_THREADS]


@record
class Mask(Record):
    """The lanes that a vector instruction works on: a bit for each or, in counter mode, their number in `low`."""

    is_counter: int
    low: int
    high: int


@record
class Operand(Record):
    """An instruction's scalar, where its loop can read it."""

    bits: int
    mark: int


@record
class CachedLine(Record):
    start: int
    generation: int
    site: int
    content: Annotated[Words, CACHE_LINE // 8]


@record
class ScalarCache(Record):
    generation: int
    dirty_lines: int
    lines: Annotated[CachedLine, CACHE_LINES]


@record
class Spin(Record):
    """A loop that keeps coming back to one address in global memory."""

    target: int
    item: int
    passes: int
    patience: int
    reads: int  # of other addresses in this pass
    most_reads: int
    last_progress: int  # the address of the last store, or of the last copy of an input
    is_suspected: int
    is_watched: int
    is_declared: int  # whether the kernel has said that its reads are polls
    plain_site: int  # the last that was found not to poll


@record
class CopyInFlight(Record):
    start: int
    length: int
    mode: Annotated[AtomicMode, IN_PLACE]
    pipe: int
    stamp: int
    data: int  # the address of its bytes, followed by those that it replaced, and by those that it left


@record
class CopiesInFlight(Record):
    """The latest copies, in the order in which a seeded schedule lets them land."""

    count: int
    random: int
    data: int
    data_used: int
    data_size: int
    copies: Annotated[CopyInFlight, COPIES_IN_FLIGHT]


@record
class Report(Record):
    """A problem, with a count of its repeats."""

    problem: int
    site: int
    other: int
    label: int
    count: int


@record
class Request(Record):
    """What compiled code asks of Python, and Python's answer."""

    region: Region
    target: int  # an address in the region
    length: int
    problem: int
    other: int
    details: Annotated[Words, MAX_DETAILS]
    mark: int
    signal: int
    flag: int
    mode: int
    pipe: int
    answer: int


@record
class Shadows(Record):
    """The arrays beside a core's local memory, each with an entry for each byte, and room to work on marks."""

    clean: int
    marks: int
    marked_pages: int
    good_bits: int  # of a marked byte of a bit mask, the bits that are clean
    lane_marks: int
    other_marks: int


@record
class State(Record):
    id: int
    blocks: int
    site: int
    tile: int
    steps_left: int  # until the budget is next looked at
    pipe: int
    serial: int
    checking: int
    architecture: int
    auto_sync: int
    has_pipes: int
    pipe_set: int  # a bit for each pipe that it can name
    absent_pipes: int  # those in that set that belong to the other kind of core
    in_order_pipes: int
    launch: Launch
    host: int  # the Python object that answers requests
    visited_at: int  # when Python last had the chance to see a signal
    local: int  # the start of the local memories, which the scratch space follows
    capacity: int  # of the largest
    simt_capacity: int
    scratch: int
    trace: Trace
    space: int
    batches: Annotated[Batches, IN_PLACE]
    operand: Annotated[Operand, IN_PLACE]
    mask: Annotated[Mask, IN_PLACE]
    settings: Annotated[Settings, IN_PLACE]
    spin: Annotated[Spin, IN_PLACE]
    order: Annotated[PipeOrder, IN_PLACE]
    memories: Annotated[LocalMemory, MEMORIES]
    shadows: Annotated[Shadows, IN_PLACE]
    staging: Annotated[Region, IN_PLACE]  # the scratch space, so that it has a shadow too
    all_local: Annotated[Region, IN_PLACE]  # whose log holds threads' accesses while buffers may overlap
    request: Annotated[Request, IN_PLACE]
    work: Annotated[Work, IN_PLACE]
    threads: Annotated[Threads, IN_PLACE]
    buffers: Annotated[Buffers, IN_PLACE]
    segments: Annotated[Segments, IN_PLACE]
    in_flight: Annotated[CopiesInFlight, IN_PLACE]
    flags: Annotated[Flag, PIPES * PIPES * EVENT_IDS]
    cache: Annotated[ScalarCache, IN_PLACE]
    tallies: Annotated[Words, BYTE_VALUES + 1]  # room for an instruction to count in
    has_reports: int
    latest_report: int  # the address of the one that counted the last problem, or 0
    reports: Annotated[Report, REPORT_SLOTS]
    # Its place in a block that may have several cores. With one, `block` is `id`.
    block: int
    sub_block: int
    is_cube: int
    absent_memories: int  # a bit for each that belongs to the other kind of core
    peers: Annotated[Words, MOST_CORES_IN_A_BLOCK]  # the States of the block's cores
    is_written_by_peer: int
    cube: Annotated[CubeUnit, IN_PLACE]


state_at = caster(State)
report_at = caster(Report)
