"""What a kernel holds. `machine.instruction` attaches the instructions to these classes as methods."""

from typing import TYPE_CHECKING, Any

from numba.extending import typeof_impl

from ..jit.handles import Handle, constructor
from ..jit.records import RecordType
from .dtypes import INT64, DType
from .records import Region, Ring, State


class Core:
    """The vector core that runs a block: `id` is the block's index, and `blocks` their number."""

    def __init__(self, state: State, seat: Any) -> None:
        self._state = state
        self._seat = seat  # the scheduler's side of this core
        self._words = (state.address,)
        self._owner = self
        self._running = True

    @property
    def id(self) -> int:
        return self._state.id

    @property
    def blocks(self) -> int:
        return self._state.blocks

    def __repr__(self) -> str:
        return f"<core {self.id} of {self.blocks}>" if self._running else "<a core that has finished>"

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


@typeof_impl.register(Core)
def _typeof(core: Core, context: Any) -> RecordType:
    return RecordType("State")


class Tensor(Handle):
    """A typed pointer into global memory or the UB. `tensor[offset:]` moves it, as `tensor[offset]` does in C++."""

    core: State
    region: Region
    address: int
    code: int
    # How many elements from here a scalar access may touch with no check at all.
    readable: int
    writable: int

    def _is_floating(self) -> bool:
        return self._words[3] > INT64

    if TYPE_CHECKING:

        def __getitem__(self, offset: slice) -> "Tensor": ...
        def __getattr__(self, name: str) -> Any: ...


class Queue(Handle):
    """A TQue: buffers that pass from one pipe to another."""

    core: State
    ring: Ring
    code: int

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class Value(Handle):
    """A scalar in a register. It keeps its dtype, and stays undefined without a finding until it is used."""

    core: State
    bits: int
    code: int
    origin: int  # the label of the unwritten memory that it came from, or 0; in a replay, its tag

    def _is_floating(self) -> bool:
        return self._words[2] > INT64

    if TYPE_CHECKING:

        def __add__(self, other: Any) -> "Value": ...
        def __getattr__(self, name: str) -> Any: ...


NO_VALUE = -1  # the code of an optional scalar that was left out

make_tensor = constructor(Tensor)
make_queue = constructor(Queue)
make_value = constructor(Value)
make_dtype = constructor(DType)
