"""Accesses to single elements that the checks have yet to see."""

from typing import Annotated

from ..jit.formulas import Packing, formula
from ..jit.records import Int32, Record, Words, record
from .logs import ATOMIC

MOST_BATCHED_REGIONS = 16
NOTES_IN_A_BATCH = 256  # so that a loop's batches stay in the host's nearest caches
NOTES_FOR_A_REGION = NOTES_IN_A_BATCH + 2
# A region has a window for each kind of access. WRITE is a thread's, so the scalar unit's stores have another.
SCALAR_STORE = ATOMIC + 1
WINDOWS = SCALAR_STORE + 1

_KINDS = Packing(shift=4, access=ATOMIC + 1, site=1 << 56)
shift_of, access_of, site_of = map(_KINDS.field, ("shift", "access", "site"))


@formula
def kind_of_note(site: int, access: int, shift: int) -> int:
    """`shift` is log2 of the element's bytes."""
    return _KINDS.pack(shift=shift, access=access, site=site)


@formula
def changes(kind: int, detail: int) -> bool:
    """Whether a store that has been carried out changed its element."""
    return detail << 64 - (8 << shift_of(kind)) != 0


@record
class Note(Record):
    """A thread's access.

    The `detail` of a store is its bits while it is put off, and then those ^ the element's old ones. That of a read is
    0, or how many items later another thread read the element too. No third thread matters, as none is both of those.
    """

    place: int  # the element's address
    kind: int
    item: int
    detail: int


@record
class Run(Record):
    """Successive notes of one kind, each of the next element and of an item so many further on.

    Those of reads have one `detail`.
    """

    first: Note
    count: Int32
    item_step: Int32


@record
class Batch(Record):
    """The notes of one region, in program order. Before the first, and after the last, lies one of no kind."""

    notes: Note
    next: Note
    end: int
    # Where nothing reads them, stores are put off, since the host fetches their lines much faster all together.
    end_of_putting_off: int  # `end` if they are, and otherwise 0
    has_stores: int


@record
class Window(Record):
    """The addresses of a region at which one kind of access has nothing to report at once."""

    low: int
    high: int
    next_search: int  # the streak at which another may be looked for


@record
class ScalarStores(Record):
    """One line's stores of adjacent elements, by the scalar unit."""

    site: int
    start: int
    end: int


@record
class Batches(Record):
    """A core's. They last until it starts another instruction, or lets another core run."""

    streak: int  # accesses to single elements that were checked alone since then
    count: int
    regions: Annotated[Words, MOST_BATCHED_REGIONS]  # those with windows, of which no two overlap
    notes: Note  # NOTES_FOR_A_REGION for each
    runs: Run  # of the batch that is being settled
    idle_reads: int  # of global memory in batches, with no store between them
    seen: int  # what was loaded only so that the host would fetch it
