"""The kinds of core that a block runs on."""

from collections.abc import Mapping
from typing import NamedTuple

from ...chips import Chip
from .memories import MEMORY_TABLE, UB
from .pipes import MTE2, MTE3, S, V

MAX_BLOCKS = 65535
MAX_THREADS = 2048
MAX_BUFFERS = 64  # that one TPipe hands out
VECTOR_CORES_PER_AI_CORE = 2


class CoreKind(NamedTuple):
    name: str
    pipes: tuple[int, ...]  # those that its kernels must keep in order
    memories: tuple[int, ...]
    most_blocks: int = MAX_BLOCKS
    fixed_capacities: Mapping[int, int] = {}

    def capacities(self, chip: Chip) -> tuple[int, ...]:
        """The bytes of each memory, in the table's order; 0 for one that is not local to this kind of core."""
        return tuple(
            self.fixed_capacities.get(number) or memory.capacity(chip)
            if number in self.memories and memory.capacity
            else 0
            for number, memory in enumerate(MEMORY_TABLE)
        )


VECTOR_CORE = CoreKind("vector core", pipes=(S, V, MTE2, MTE3), memories=(UB,))
# Triton's compiler orders the pipes and lays out the UB, and its launcher can fold a grid into fewer blocks.
TRITON_PROGRAM = CoreKind("program", pipes=(), memories=(UB,), most_blocks=1 << 22, fixed_capacities={UB: 1 << 20})
