"""Races in a core's local memory with another core of its block, which on the 950 can write there.

Such a write goes into the owner's segments under the writer's stamp, so that the owner's later accesses meet it.
"""

from ...findings import Kind
from ..jit.memory import same_bytes
from ..jit.records import clear
from ..jit.routine import inlined, routine
from ..state.cores import STAMPS_PER_CORE, State
from ..state.regions import Region
from ..target.pipes import ALL, PIPES, S
from .order import precedes
from .problems import problem, report
from .segments import absorb_next, cut, segment_from

PEER_RACE = problem(
    Kind.RACE,
    lambda event, earlier, earlier_writes, later_writes: (
        f"{event.core(event.state.id)} {'writes' if later_writes else 'reads'} {event.element} with "
        f"{event.instruction}, and {event.core(earlier)} {'writes' if earlier_writes else 'reads'} that element with "
        f"{event.other_instruction}, in no fixed order; put {event.dialect.name('cross_core_set_flag')} and "
        f"{event.dialect.name('cross_core_wait_flag')} between them"
    ),
)


@inlined
def core_of(stamp: int) -> int:
    return stamp // STAMPS_PER_CORE - 1


@routine
def check_order(
    core: State, region: Region, address: int, pipe: int, stamp: int, site: int, wrote: bool, writes: bool
) -> None:
    """Of an earlier access, by any core of the block, before this instruction's."""
    owner, clock = core_of(stamp), core.order.clocks[core.pipe]
    if stamp == 0 or (owner == core.id and (stamp == core.serial or stamp <= clock.seen[pipe])):
        return
    if not precedes(core, owner, ALL if pipe == S else pipe, stamp, clock.remote):
        report(core, PEER_RACE(owner, wrote, writes, other=site), region, address)


@routine
def check_peer_write(core: State, peer: State, region: Region, address: int, length: int, source: int) -> None:
    """`address` is in this core's own image of the peer's memory. The bytes to be written are at `source`."""
    segments, start = peer.segments, address - core.local
    cut(segments, peer.all_local, start)
    cut(segments, peer.all_local, start + length)
    first, offset = segment_from(segments, start), start
    while offset < start + length:
        segment, at = segment_from(segments, offset), core.local + offset
        if not same_bytes(peer.local + offset, source + offset - start, segment.end - offset):
            check_order(core, region, at, segment.write_pipe, segment.write_stamp, segment.write_site, True, True)
        for pipe in range(PIPES):
            check_order(core, region, at, pipe, segment.read_stamps[pipe], segment.read_sites[pipe], False, True)
        if offset > start:
            absorb_next(segments, first)
        offset = first.end
    clear(first)
    first.end, first.write_pipe, first.write_stamp, first.write_site = offset, core.pipe, core.serial, core.site
    segments.write_stamps[core.pipe] = max(segments.write_stamps[core.pipe], core.serial)
