"""The memories that a core reaches, and the routes by which it copies between them."""

from collections.abc import Callable
from typing import NamedTuple

from ...chips import ASCEND_950, Chip, ub_capacity
from .pipes import MTE2, MTE3, V

BLOCK = 32  # bytes: the unit of local addresses and lengths
REPEAT = 256  # bytes that a vector instruction handles at a time
BLOCKS_PER_REPEAT = REPEAT // BLOCK
CACHE_LINE = 64  # bytes in a line of the scalar unit's cache
CACHE_LINES = 512
FRACTAL_ROWS = 16
FRACTAL = FRACTAL_ROWS * BLOCK  # bytes: the tile of a matrix that the cube unit's loads move


class Memory(NamedTuple):
    name: str
    capacity: Callable[[Chip], int] | None = None  # of a memory that is local to a core


def _kib(on_910b: int, on_950: int) -> Callable[[Chip], int]:
    return lambda chip: (on_950 if chip.architecture == ASCEND_950 else on_910b) << 10


# A memory's number is its position.
MEMORY_TABLE = (
    Memory("global memory"),
    Memory("UB", ub_capacity),
    Memory("L1", _kib(512, 512)),
    Memory("L0A", _kib(64, 64)),
    Memory("L0B", _kib(64, 64)),
    Memory("L0C", _kib(128, 256)),
    Memory("bias table", _kib(1, 4)),
    Memory("Fixpipe buffer", _kib(2, 4)),
    # A kernel cannot name these: each holds what a load puts beside the fractals of L0A or L0B.
    Memory("L0A scale buffer", _kib(0, 4)),
    Memory("L0B scale buffer", _kib(0, 4)),
    Memory("L0B index buffer", _kib(16, 0)),
)
MEMORIES = len(MEMORY_TABLE)
MEMORY_NAMES = tuple(memory.name for memory in MEMORY_TABLE)
GM, UB = map(MEMORY_NAMES.index, ("global memory", "UB"))
L1, L0A, L0B, L0C = map(MEMORY_NAMES.index, ("L1", "L0A", "L0B", "L0C"))
BIAS_TABLE, FIXPIPE_BUFFER = map(MEMORY_NAMES.index, ("bias table", "Fixpipe buffer"))
L0A_SCALES, L0B_SCALES, L0B_INDICES = SIDE_BUFFERS = range(FIXPIPE_BUFFER + 1, MEMORIES)

# The pipe of a plain copy from a source to a target. The cube unit's other routes have instructions of their own.
ROUTES = {
    (GM, UB): MTE2,
    (UB, GM): MTE3,
    (UB, UB): V,
    (GM, L1): MTE2,
    (L1, GM): MTE3,
}
