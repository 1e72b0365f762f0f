"""The machine's state, as records that compiled code and Python both read."""

from typing import Annotated

from ..jit.records import Int16, Int32, Record, Words, caster, record

S, V, MTE2, MTE3, ALL = range(5)
PIPE_NAMES = ("S", "V", "MTE2", "MTE3", "ALL")
PIPES = 4
EVENT_IDS = 8
PASSING_FLAG = PIPES * PIPES * EVENT_IDS  # one more than the chip has, for a wait that needs no event

BLOCK = 32  # bytes: the unit of UB addresses and lengths
REPEAT = 256  # bytes that a vector instruction handles at a time
GARBAGE = 0xCD  # what memory holds before it is written, so that even undefined results repeat

# What a region is.
LOCAL, INPUT, INOUT, OUTPUT, WORKSPACE = range(5)
# Where a UB buffer is in its life. A TBuf stays HELD.
HELD, FREE, ENQUEUED = range(3)
# How memory is accessed.
READ, WRITE, ATOMIC = range(3)
# `State.checking`. A replay takes every path that the checks do, to record it, and reports nothing.
UNCHECKED, CHECKING, TRACING = range(3)

MAX_BUFFERS = 64
MAX_PENDING = 16
MAX_INSTRUCTIONS = 128
MAX_THREADS = 2048
CACHE_LINES = 512
REPORT_SLOTS = 128


@record
class Pending(Record):
    """An access to a UB buffer that its pipe may not have finished."""

    start: int
    end: int
    pipe: int
    clock: int
    written: int
    site: int
    serial: int


@record
class Access(Record):
    """An entry in a region's race log."""

    _layout_, _pack_ = "ms", 4  # no padding: a random scatter logs one for each element

    start: int
    length: Int32
    context: Int32
    item: Int16  # the thread of the first element, which later elements count up from; -1 if none or mixed
    flags: Int16


@record
class Context(Record):
    """Who made some logged accesses, at which site, and what that pipe had waited for by then."""

    block: Int32
    pipe: Int32
    tile: Int32
    threads: Int32
    site: int
    serial: int
    clock: int
    seen: Annotated[Words, PIPES]


@record
class Region(Record):
    """A global allocation or a UB buffer."""

    base: int
    size: int
    role: int
    code: int
    label: int
    copied_from: int  # the last copy's address, and its distance from the one before
    copied_stride: int
    # An overrun is carried out between these addresses: the whole UB, or the allocation itself.
    floor: int
    ceiling: int
    # Undefined values: a bit for each byte from `floor`, or 0 where every byte is defined.
    defined: int
    defined_prefix: int  # all from `base` to here is defined, and nothing from `defined_end` on
    defined_end: int
    origin: int
    has_partial_bytes: int
    # Races.
    log: Access
    log_length: int
    log_capacity: int
    written: int
    accesses_seen: int
    contended: int
    lines: int
    # Replays, for global memory only.
    space: int
    writers: int
    # UB buffers only.
    declared_size: int
    queue: int
    life: int
    changed_at: int
    event: int
    loads: int
    pending_length: int
    pending: Annotated[Pending, MAX_PENDING]


@record
class Ring(Record):
    """A queue: its buffers, and those that are enqueued."""

    source: int
    target: int
    first: int
    buffers: int
    depth: int
    cursor: int
    head: int
    waiting: int
    allocations: int
    last_dequeued: int
    entries: Annotated[Words, MAX_BUFFERS]


@record
class Flag(Record):
    site: int
    seen: Annotated[Words, PIPES]


@record
class CachedLine(Record):
    start: int
    generation: int
    site: int
    content: Annotated[Words, 8]


@record
class Report(Record):
    """A problem, with a count of its repeats."""

    problem: int
    site: int
    other: int
    label: int
    count: int


@record
class Launch(Record):
    """What the blocks of one launch share."""

    cores: int
    seed: int  # 0 for the default order
    epoch: int  # barriers passed
    surveying: int  # whether unordered atomics are worth a note
    flushes_cache: int
    contexts: Context
    context_length: int
    context_capacity: int
    totals: int  # executions of each instruction
    loads: int  # for each core: instructions, bytes read and bytes written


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
    is_local: int  # whether it counts from the UB
    width: int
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


@record
class State(Record):
    """One core, while it runs one block."""

    id: int
    blocks: int
    site: int
    tile: int
    fuel: int
    pipe: int
    serial: int
    item: int
    threads: int  # of the SIMT call in progress, or 0
    bytes_read: int
    bytes_written: int
    atomic: int
    atomic_site: int
    counter_mode: int
    top: int
    garbage_end: int
    region_count: int
    ring_count: int
    context: int  # the first of the instruction `context_serial`; all after it are that instruction's too
    context_serial: int
    dirty_lines: int
    items: int
    threads_started: int
    random: int
    clock: Annotated[Words, PIPES]
    seen: Annotated[Words, PIPES * PIPES]  # [4 * p + q]: the last clock of q that p has waited for
    flags_set: Annotated[Words, PIPES * PIPES]
    events_taken: Annotated[Words, PIPES * PIPES]
    counts: Annotated[Words, MAX_INSTRUCTIONS]
    # The fields above start each block at zero.
    mask: Annotated[Words, 2]
    launch: Launch
    host: int
    checking: int
    architecture: int
    auto_sync: int
    has_pipes: int
    ub: int
    capacity: int
    simt_capacity: int
    ub_defined: int
    partial_bits: int
    scratch: int
    taint: int
    operand: int  # the address of a word for an instruction's scalar
    cache_generation: int
    reports_used: int
    details: Annotated[Words, 8]
    reports: Annotated[Report, REPORT_SLOTS]
    thread_order: Annotated[Words, MAX_THREADS]
    flags: Annotated[Flag, PASSING_FLAG + 1]
    rings: Annotated[Ring, MAX_BUFFERS]
    regions: Annotated[Region, MAX_BUFFERS]
    cache: Annotated[CachedLine, CACHE_LINES]
    trace: Trace
    space: int


region_at = caster(Region)
access_at = caster(Access)
context_at = caster(Context)
