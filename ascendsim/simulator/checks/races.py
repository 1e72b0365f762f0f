"""Races between cores and between threads, and hazards between one core's pipes in global memory.

The ends of a log's accesses cut the region into cells. Replaying the log, each cell keeps the few earlier accesses
that a new one could conflict with, so the sweep takes time in proportion to the log.
"""

from ...findings import Kind
from ..jit.bitmaps import find_bit
from ..jit.memory import calloc, count_ones, free, set_word, trailing_zeros, word_at
from ..jit.routine import inlined, routine
from ..state.dtypes import INT32, INT64, element, set_element
from ..state.records import ATOMIC, READ, WRITE, Access, Region, State
from .hazards import HAZARD, auto_synced, in_order
from .race_log import CHANGES, KIND, LINE, SHIFT
from .report import Event, allocated, problem, report

_VERBS = {READ: "reads", WRITE: "writes", ATOMIC: "atomically updates", LINE: "writes back"}
# A cell's slots: the last store, the last one before it with other bits, and two parties for each other kind.
_STORE, _OLDER_STORE, _SLOTS = 0, 1, 8


def _both(event: Event, party: str) -> str:
    """`a` and `b` are the earlier and the later party, and `c` holds their kinds of access."""
    return (
        f"{party} {event.b} {_VERBS[event.c >> 2]} {event.element} with {event.instruction}, "
        f"and {party} {event.a} {_VERBS[event.c & KIND]} it with {event.other_instruction}"
    )


CORE_RACE = problem(
    Kind.RACE,
    lambda event: f"{_both(event, 'core')}, in no fixed order; put sync_all() between them, or give it one owner",
)
THREAD_RACE = problem(
    Kind.RACE,
    lambda event: f"{_both(event, 'thread')}, in no fixed order; put a thread barrier between them, or use an atomic",
)
SAME_BITS = problem(
    Kind.RACE,
    lambda event: (
        f"{event.instruction} and {event.other_instruction} store the same bits to {event.element}, unordered"
    ),
    is_note=True,
)
UNORDERED_SUM = problem(
    Kind.ORDER_DEPENDENT,
    lambda event: f"{event.instruction} and {event.other_instruction} add to {event.element} in no fixed order",
    is_note=True,
)
SHARED_LINE = problem(
    Kind.SCALAR_CACHE,
    lambda event: (
        f"{_both(event, 'core')}: a scalar store writes back its whole 64-byte line, so one of them can be lost; "
        "give each core a line of its own"
    ),
)


@inlined
def _thread(entry: Access, threads: int, position: int) -> int:
    return (entry.item + ((position - entry.start) >> (entry.flags >> SHIFT))) % threads if entry.item >= 0 else -1


@routine
def _judge(core: State, region: Region, old: Access, new: Access, same_bits: bool) -> None:
    """Report two accesses to the same bytes, unless something orders them."""
    earlier, later = core.launch.contexts[old.context], core.launch.contexts[new.context]
    old_kind, new_kind = old.flags & KIND, new.flags & KIND
    position = max(old.start, new.start)
    first, second, detail = earlier.block, later.block, old_kind | new_kind << 2
    if first != second:
        number = SHARED_LINE if old_kind == LINE or new_kind == LINE else CORE_RACE
    elif old_kind == LINE or new_kind == LINE:
        return
    elif earlier.serial == later.serial:
        first, second = _thread(old, later.threads, position), _thread(new, later.threads, position)
        if later.threads == 0 or (first == second and first >= 0):
            return
        number = THREAD_RACE
    else:
        first, second = earlier.pipe, later.pipe
        waited = later.seen[first] > earlier.clock or (first == 0 and old_kind == READ)
        if waited or not core.has_pipes or in_order(core, first, second) or auto_synced(core, first, second):
            return
        number, detail = HAZARD, (old_kind != READ) + 2 * (new_kind != READ)
    if old_kind == ATOMIC and new_kind == ATOMIC:
        number = UNORDERED_SUM
    elif same_bits:
        number = SAME_BITS
    running = core.id, core.site, core.tile
    core.id, core.site, core.tile = later.block, later.site, later.tile
    report(core, number, region, region.base + position, earlier.site, first, second, detail)
    core.id, core.site, core.tile = running


@routine
def _visit(core: State, region: Region, cell: int, position: int) -> None:
    """Compare the log's entry with what the cell remembers, and then remember it. Slots hold positions plus one."""
    new = region.log[position]
    kind, changes = new.flags & KIND, new.flags & CHANGES
    for slot in range(_SLOTS):
        held = element(INT32, cell, slot)
        if held == 0 or (slot == _OLDER_STORE and (changes or kind != WRITE)):
            continue
        old = region.log[held - 1]
        old_kind = old.flags & KIND
        if old_kind == READ or kind == READ:
            conflict = old_kind != kind and old_kind != LINE and kind != LINE
        elif old_kind == ATOMIC and kind == ATOMIC:
            conflict = core.launch.surveying != 0 and region.code > INT64
        else:
            conflict = old_kind != LINE or kind != LINE
        if conflict:
            _judge(core, region, old, new, slot == _STORE and kind == WRITE and not changes)

    slot = _STORE if kind == WRITE else 2 if kind == READ else 2 * kind
    held = element(INT32, cell, slot)
    if held:
        old = region.log[held - 1]
        other_block = core.launch.contexts[old.context].block != core.launch.contexts[new.context].block
        if changes if kind == WRITE else other_block or element(INT32, cell, slot + 1) == 0:
            set_element(INT32, cell, slot + 1, held)
    set_element(INT32, cell, slot, position + 1)


@inlined
def _cell_index(cuts: int, position: int) -> int:
    """`cuts` holds pairs of words: 64 bits of the bitmap of cuts, and the number of cuts before them."""
    pair = 2 * (position >> 6)
    return word_at(cuts, pair + 1) + count_ones(word_at(cuts, pair) & ~(-1 << (position & 63)))


@routine
def _replay(core: State, region: Region) -> None:
    low, high, ends = region.size, 0, 1 << 40
    for position in range(region.log_length):
        entry = region.log[position]
        low, high = min(low, entry.start), max(high, entry.start + entry.length)
        ends |= entry.start | entry.length
    unit = trailing_zeros(ends)
    words = ((high - low) >> unit >> 6) + 1
    cuts = allocated(core, calloc(16 * words))
    for position in range(2 * region.log_length):
        entry = region.log[position >> 1]
        cut = (entry.start + (position & 1) * entry.length - low) >> unit
        set_word(cuts, 2 * (cut >> 6), word_at(cuts, 2 * (cut >> 6)) | 1 << (cut & 63))
    total = 0
    for word in range(words):
        set_word(cuts, 2 * word + 1, total)
        total += count_ones(word_at(cuts, 2 * word))

    cells = allocated(core, calloc(4 * _SLOTS * total))
    for position in range(region.log_length):
        entry = region.log[position]
        first = _cell_index(cuts, (entry.start - low) >> unit)
        for index in range(first, _cell_index(cuts, (entry.start + entry.length - low) >> unit)):
            _visit(core, region, cells + 4 * _SLOTS * index, position)
    free(cells)
    free(cuts)


@routine
def _may_conflict(core: State, region: Region) -> bool:
    """A quick test that spares most logs the replay."""
    seen = region.accesses_seen
    if region.contended or (seen >> ATOMIC & 1 and (seen != 1 << ATOMIC or core.launch.surveying)):
        return True
    for position in range(region.log_length if seen >> WRITE & 1 and seen != 1 << WRITE else 0):
        entry = region.log[position]
        end = entry.start + entry.length
        if entry.flags & KIND != WRITE and find_bit(region.written, entry.start, end, 1) < end:
            return True
    return False


@routine
def sweep(core: State, region: Region) -> None:
    if _may_conflict(core, region):
        _replay(core, region)
