"""The log of a region's accesses, which is swept for races."""

from typing import Annotated

from ..jit.records import IN_PLACE, Int16, Int32, Record, Words, caster, record
from .clocks import Clock

# How memory is accessed. WRITE_BACK is of the cache line around a scalar store.
READ, WRITE, ATOMIC, WRITE_BACK = range(4)
NO_THREAD = -1
SOME_CHANGE, SOME_REPEAT = 1, 2  # of what an earlier store left
ENTRIES_AT_ONCE = 128


@record
class Access(Record):
    _layout_, _pack_ = "ms", 4  # no padding: a random scatter logs one for each element

    start: int
    length: Int32
    context: Int32
    thread: Int16  # of the first element
    traits: Int16


@record
class Context(Record):
    """The instruction that made some accesses, and what its pipe had waited for by then."""

    block: Int32
    pipe: Int32
    tile: Int32
    threads: Int32
    site: int
    stamp: int
    low: int  # the ends of its accesses, outside SIMT calls
    high: int
    has_gaps: Int32
    signal: Int32  # made when a poll first sees its store; while the log is shortened, its new position plus one
    clock: Annotated[Clock, IN_PLACE]


@record
class RaceLog(Record):
    entries: Access
    length: int
    capacity: int
    contexts: Context
    context_length: int
    context_capacity: int
    stamp: int  # of the latest instruction, whose contexts are the last ones
    first_context: int
    stored: int  # a bitmap of the bytes that plain stores have reached
    latest: int  # the last bytes stored in program order, where a schedule may let others land last
    store_ends: int  # every store's start and end, joined by `|`
    kinds: int  # a bit for each kind of access in the log
    overwrites: int  # where stores overlap: SOME_CHANGE, SOME_REPEAT or both
    kept: int  # its weight when it was last shortened


@record
class Link(Record):
    """A member of a list of a log's entries. Links are numbered from 1."""

    entry: Int32
    following: Int32


@record
class Cell(Record):
    """Bytes that no access starts or ends within, and the lists of earlier accesses that a new one could conflict with.

    A version is a run of stores of the same bits, or of atomics. It starts with the entry that opened it. While each
    version is one plain store, and there are no other accesses, the openers stand for the lists.
    """

    version: Int32
    last_version: Int32
    opener: Int32  # plus one
    last_opener: Int32
    opener_context: Int32  # while it stands for its list
    readers: Int32
    write_backs: Int32


@record
class Verdict(Record):
    """On the stores of one context and of a later one, which is the same for every element that both change."""

    later: int  # plus one
    report: int  # the address of the Report that counts them, or 0 if they are ordered


@record
class Sweep(Record):
    indices: Annotated[Words, ENTRIES_AT_ONCE]  # of the first cells of the entries that are replayed next
    chosen: int  # an int32 for each entry. Those from `skipped` on are the positions of the ones that are replayed
    skipped: int
    seen: int  # what was loaded only so that the host would fetch it
    verdicts: Verdict  # for each context, the latest
    cuts: int
    cells: Cell
    links: Link
    used: int
    capacity: int
    free: int


access_at = caster(Access)
context_at = caster(Context)
link_at = caster(Link)
cell_at = caster(Cell)
verdict_at = caster(Verdict)
