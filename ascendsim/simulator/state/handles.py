"""What a kernel holds. The registry attaches the instructions to these classes as methods."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..jit.elements import is_float, size_log2
from ..jit.formulas import formula
from ..jit.handles import Handle, compare_by_words, constructor, stand_for
from ..jit.memory import wrapping_add
from ..jit.routine import inlined
from ..target.dtypes import NUMPY_DTYPES, code_of
from .buffers import QueueState
from .cores import CHECKING, UNCHECKED, State
from .regions import INPUT, Region

LONGEST = 1 << 48  # bytes; longer than any allocation, and far from overflow
FARTHEST = 1 << 57  # elements; an offset past this counts as this, so that its address cannot wrap back into range
_FARTHEST_ADDRESS = 1 << 61


class Core:
    """The core that runs a block: `id` is the block's index, and `blocks` their number.

    A mixed kernel's block has several cores. There `id` numbers them all, and `block` is the block's index.
    """

    def __init__(self, state: State, runner: Any) -> None:
        self._state = state
        self._runner = runner  # the scheduler's side of this core
        self._words = (state.address,)
        self._owner = self
        self._running = True

    @property
    def id(self) -> int:
        return self._state.id

    @property
    def blocks(self) -> int:
        return self._state.blocks

    @property
    def block(self) -> int:
        """The index of this core's block. It is `id`, unless the kernel is mixed."""
        return self._state.block

    @property
    def sub_block(self) -> int:
        """Which of its block's vector cores this is, or 0."""
        return self._state.sub_block

    @property
    def is_cube(self) -> int:
        """1 on a cube core, and 0 on a vector core."""
        return self._state.is_cube

    def __repr__(self) -> str:
        return f"<core {self.id} of {self.blocks}>" if self._running else "<a core that has finished>"

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class _Typed(Handle):
    """A handle with a dtype's `code` among its words."""

    def _is_floating(self) -> bool:
        return bool(is_float(self._word("code")))


class DType(_Typed):
    """An element type inside a kernel. NumPy accepts it wherever it takes a dtype."""

    code: int

    @property
    def dtype(self) -> np.dtype:
        return NUMPY_DTYPES[self._word("code")]

    def __eq__(self, other: Any) -> bool:
        return self.dtype == other

    def __hash__(self) -> int:
        return hash(self.dtype)

    def __repr__(self) -> str:
        return self.dtype.name

    def __reduce__(self) -> Any:
        return dtype_named, (self.dtype.name,)

    itemsize = property(lambda self: self.dtype.itemsize)


class Tensor(_Typed):
    """A typed pointer into global memory or the UB. `tensor[offset:]` moves it, as `tensor[offset]` does in C++."""

    core: State
    region: Region
    address: int
    code: int
    # How many elements from here a scalar access may touch with no check at all.
    readable: int
    writable: int

    if TYPE_CHECKING:

        def __getitem__(self, offset: slice) -> "Tensor": ...
        def __getattr__(self, name: str) -> Any: ...


class Queue(Handle):
    """A TQue: buffers that pass from one pipe to another."""

    core: State
    state: QueueState
    code: int

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class Value(_Typed):
    """A scalar in a register. It keeps its dtype, and stays undefined without a finding until it is used."""

    core: State
    bits: int
    code: int
    origin: int  # its mark; in a replay, its tag

    if TYPE_CHECKING:

        def __add__(self, other: Any) -> "Value": ...
        def __getattr__(self, name: str) -> Any: ...


stand_for(Core, State)
compare_by_words(DType)
make_tensor = constructor(Tensor)
make_queue = constructor(Queue)
make_value = constructor(Value)
make_dtype = constructor(DType)


def dtype_named(name: str) -> DType:
    return DType((code_of(name),))


@formula
def needs_no_check(checking: int, role: int) -> bool:
    """Whether a scalar access within a region's bounds can skip the access layer."""
    return (checking == UNCHECKED) | (checking == CHECKING) & (role == INPUT)


@formula
def unchecked_counts(checking: int, role: int, count: int) -> tuple[int, int]:
    """`readable` and `writable` of a tensor that has `count` elements within its region's bounds."""
    readable = count * needs_no_check(checking, role)
    return readable, readable * (role != INPUT)


@inlined
def tensor_at(core: State, region: Region, address: int, code: int) -> Tensor:
    end = region.base + region.size
    count = (end - address) >> size_log2(code) if region.base <= address <= end else 0
    readable, writable = unchecked_counts(core.checking, region.role, count)
    return make_tensor((core, region, address, code, readable, writable))


@inlined
def displaced(address: int, index: int, shift: int) -> int:
    """The address `index` units of `1 << shift` bytes on."""
    far = wrapping_add(address, min(max(index, -FARTHEST), FARTHEST) << shift)
    return min(max(far, -_FARTHEST_ADDRESS), _FARTHEST_ADDRESS)


@inlined
def moved(tensor: Tensor, length: int) -> Tensor:
    """The tensor `length` bytes further on."""
    return tensor_at(tensor.core, tensor.region, displaced(tensor.address, length, 0), tensor.code)


@inlined
def skipped(tensor: Tensor, count: int) -> Tensor:
    """The tensor `count` elements further on."""
    return tensor_at(tensor.core, tensor.region, displaced(tensor.address, count, size_log2(tensor.code)), tensor.code)


@inlined
def retyped(tensor: Tensor, code: int) -> Tensor:
    return tensor_at(tensor.core, tensor.region, tensor.address, code)


@inlined
def end_of(tensor: Tensor, count: int) -> int:
    """The address after `count` elements that exist."""
    return tensor.address + (count << size_log2(tensor.code))


@inlined
def staged(core: State, offset: int, code: int) -> Tensor:
    """The scratch space from a byte offset: where an instruction keeps what the chip would hold in registers."""
    return make_tensor((core, core.staging, core.scratch + offset, code, 0, 0))
