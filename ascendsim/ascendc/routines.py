"""Routines that only the C++ headers call."""

from ..simulator.isa.sync.buffers import _retire
from ..simulator.jit.routine import routine
from ..simulator.state.cores import State
from ..simulator.state.handles import Queue, Tensor
from ..simulator.state.regions import Region, region_at


@routine
def _give_up(core: State, first: Region, count: int) -> None:
    buffers, kept = core.buffers, 0
    for position in range(buffers.live_count):
        if first.address <= buffers.live[position] < first[count].address:
            _retire(core, region_at(buffers.live[position]))
        else:
            buffers.live[kept] = buffers.live[position]
            kept += 1
    buffers.live_count = kept


@routine
def retire(tensor: Tensor) -> None:
    """Give up one buffer of a pool. Another pool's buffers in the same bytes live on."""
    _give_up(tensor.core, tensor.region, 1)


@routine
def retire_queue(queue: Queue) -> None:
    _give_up(queue.core, queue.state.first, queue.state.buffers)
