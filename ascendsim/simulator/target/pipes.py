"""The pipes of a core, and the flags between them."""

from typing import NamedTuple

from ...chips import ARCHITECTURES, ASCEND_950


class Pipe(NamedTuple):
    name: str
    in_order_on: tuple[int, ...] = ()  # the architectures on which it finishes one instruction before the next starts
    has_own_event: bool = False  # whether there is a flag from it to itself
    auto_syncs_itself: bool = False  # whether auto-sync puts barriers between its instructions


# A pipe's number is its position. ALL runs nothing: it stands for every pipe in a barrier.
PIPE_TABLE = (
    Pipe("S", in_order_on=tuple(ARCHITECTURES)),
    Pipe("V", in_order_on=(ASCEND_950,), has_own_event=True, auto_syncs_itself=True),
    Pipe("MTE2"),
    Pipe("MTE3"),
    Pipe("ALL"),
    Pipe("MTE1", in_order_on=tuple(ARCHITECTURES)),  # the vendor's examples load over an earlier load's padding
    Pipe("M"),
    Pipe("FIX", has_own_event=True),
)
PIPES = len(PIPE_TABLE)
PIPE_NAMES = tuple(pipe.name for pipe in PIPE_TABLE)
S, V, MTE2, MTE3, ALL = map(PIPE_NAMES.index, ("S", "V", "MTE2", "MTE3", "ALL"))
MTE1, M, FIX = map(PIPE_NAMES.index, ("MTE1", "M", "FIX"))

EVENT_IDS = 8  # for each ordered pair of pipes
CROSS_CORE_FLAGS = 16
MOST_PENDING_SETS = 15  # that the counter of such a flag holds
# Its modes. Those who take part are all cores of one kind; the vector cores of one AI core; a cube core and all its
# vector cores; or a cube core and one of them.
ALL_OF_A_KIND, VECTOR_PAIR, CUBE_AND_VECTORS, CUBE_AND_ONE_VECTOR = 0, 1, 2, 4
BARRIER_FLAG = -1  # the one that a barrier among the vector cores of a mixed kernel uses
