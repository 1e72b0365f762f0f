"""A write to the local memory of another core of the block. Both lay their memories out alike."""

from ..checks.bounds import check_bounds, spread_garbage
from ..checks.peers import check_peer_write
from ..checks.shadows import define, first_marked, mark_of, put_mark, share_local_memory
from ..jit.memory import move_bytes
from ..jit.routine import routine
from ..state.cores import TRACING, State
from ..state.logs import WRITE
from ..state.regions import Region
from . import trace


@routine
def write_to_peer(core: State, peer: State, region: Region, address: int, origin: int, length: int) -> None:
    """From the scratch space, to the place in the peer that `address` has in this core."""
    length = check_bounds(core, region, address, length, WRITE)
    if length == 0:
        return
    start = address - core.local + peer.local
    spread_garbage(peer, region.memory, address + length - region.floor)
    peer.is_written_by_peer = 1
    if core.checking == TRACING:
        trace.record_order(core, trace.ISSUED, core.pipe, core.pipe, 0)
        if core.trace.mode < trace.WRITERS:
            site, peer.site = peer.site, core.site
            trace.record_flow(peer, trace.COPY, 0, peer.all_local, start, length, trace.in_core(core, origin), 0)
            peer.site = site
    elif core.checking:
        check_peer_write(core, peer, region, address, length, origin)
    if core.checking:
        share_local_memory(peer, peer.all_local)
        define(peer.all_local, start, start + length)
        hole = first_marked(core.staging, origin, origin + length)
        while hole < origin + length:
            there = start + hole - origin
            put_mark(peer, peer.all_local, there, there + 1, mark_of(core, core.staging, hole, hole + 1))
            hole = first_marked(core.staging, hole + 1, origin + length)
    move_bytes(start, origin, length)
