"""Local memory by its addresses, for kernels that lay it out by hand."""

from ....findings import Kind
from ...checks.legality import require
from ...checks.problems import complain, problem
from ...jit.memory import below
from ...state.cores import State
from ...state.handles import Tensor, make_dtype
from ...target.dtypes import UINT8
from ...target.memories import L0C, MEMORIES
from ..parameters import OMITTED, Text
from ..registry import instruction
from .buffers import NOT_LOCAL, placed

NO_ADDRESS = problem(
    Kind.UNINITIALIZED,
    lambda event: (
        f"{event.instruction} was given sums that have no address, which are taken to start L0C; "
        "C++ does not promise that, so give the tensor one"
    ),
    is_note=True,
)


@instruction(ascend_c="SetAddr", counted=False)
def whole_memory(core: State, memory: int, name: Text = OMITTED) -> Tensor:
    """All the bytes of a local memory, as a placed tensor."""
    require(core, below(memory, MEMORIES), NOT_LOCAL(memory))
    return placed(core, 0, core.memories[memory].capacity, make_dtype((UINT8,)), name, memory)


@instruction(ascend_c="LocalTensor", counted=False)
def unset_sums(core: State, name: Text = OMITTED) -> Tensor:
    """What a C++ tensor of sums stands for if it was never given an address: L0C from its start, with a note."""
    complain(core, NO_ADDRESS())
    return whole_memory(core, L0C, name)


@instruction(counted=False)
def offset_in_memory(tensor: Tensor) -> int:
    """The bytes from the start of its local memory to a tensor."""
    return tensor.address - tensor.region.floor
