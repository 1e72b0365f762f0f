"""The kinds of core that a block runs on."""

from collections.abc import Mapping
from typing import NamedTuple

from ...chips import Chip
from .memories import BIAS_TABLE, FIXPIPE_BUFFER, L0A, L0B, L0C, L1, MEMORY_TABLE, SIDE_BUFFERS, UB
from .pipes import FIX, MTE1, MTE2, MTE3, M, S, V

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
CUBE_CORE = CoreKind(
    "cube core",
    pipes=(S, MTE2, MTE1, M, FIX, MTE3),
    memories=(L1, L0A, L0B, L0C, BIAS_TABLE, FIXPIPE_BUFFER, *SIDE_BUFFERS),
)
# In a launch with cube cores, each core can name the pipes and addresses of both kinds, but uses only its own.
AI_CORE = CoreKind("AI core", pipes=(*CUBE_CORE.pipes, V), memories=(UB, *CUBE_CORE.memories))
# Triton's compiler orders the pipes and lays out the UB, and its launcher can fold a grid into fewer blocks.
TRITON_PROGRAM = CoreKind("program", pipes=(), memories=(UB,), most_blocks=1 << 22, fixed_capacities={UB: 1 << 20})


class Mix(NamedTuple):
    """The cores that run one block. A launch numbers its cores block by block, each block's cube core first."""

    cubes: int
    vectors: int

    @property
    def size(self) -> int:
        return self.cubes + self.vectors

    def blocks_at_once(self, chip: Chip) -> int:
        return max(1, chip.cores // VECTOR_CORES_PER_AI_CORE) if self.cubes else chip.cores

    def noun(self, role: int, plain: str) -> str:
        """What comes before a block's number, for the core at that position in it. `plain` does for a lone one."""
        if self.size == 1:
            return plain
        return "the cube core of block" if role < self.cubes else f"vector core {role - self.cubes} of block"

    def name(self, core: int, plain: str) -> str:
        return f"{self.noun(core % self.size, plain)} {core // self.size}"


VECTOR_ONLY = Mix(0, 1)
MIXES = (VECTOR_ONLY, Mix(1, 0), Mix(1, 1), Mix(1, VECTOR_CORES_PER_AI_CORE))
MOST_CORES_IN_A_BLOCK = max(mix.size for mix in MIXES)
