"""The memories that a core reaches, and the routes by which it copies between them."""

from collections.abc import Callable
from typing import NamedTuple

from ...chips import Chip, ub_capacity
from .pipes import MTE2, MTE3, V

BLOCK = 32  # bytes: the unit of local addresses and lengths
REPEAT = 256  # bytes that a vector instruction handles at a time
BLOCKS_PER_REPEAT = REPEAT // BLOCK
CACHE_LINE = 64  # bytes in a line of the scalar unit's cache
CACHE_LINES = 512


class Memory(NamedTuple):
    name: str
    capacity: Callable[[Chip], int] | None = None  # of a memory that is local to a core


# A memory's number is its position.
MEMORY_TABLE = (
    Memory("global memory"),
    Memory("UB", ub_capacity),
)
MEMORIES = len(MEMORY_TABLE)
MEMORY_NAMES = tuple(memory.name for memory in MEMORY_TABLE)
GM, UB = map(MEMORY_NAMES.index, ("global memory", "UB"))

# The pipe that copies from a source to a target.
ROUTES = {
    (GM, UB): MTE2,
    (UB, GM): MTE3,
    (UB, UB): V,
}
