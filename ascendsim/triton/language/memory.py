"""Loads, stores and atomics, through blocks of pointers, block pointers and tensor descriptors."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..ir import building, dtypes
from ..ir.building import builder
from ..ir.dtypes import int1, int8, int32, int64
from ..ir.graph import Access, Node
from ..ir.strides import adjacent_axis
from .shapes import arange, as_shape, item, permute, reshape
from .tensor import Block, cast, method, tensor, to_tensor, where

ATOMICS = ("add", "max", "min", "and", "or", "xor", "xchg")
_SEMANTICS = ("acq_rel", "acquire", "release", "relaxed")


def _as_pointer(name: str, pointer: Any) -> Block:
    """Ascend moves bools as int8."""
    if not (isinstance(pointer, tensor) and pointer.dtype.is_ptr()):
        raise TypeError(f"{name} needs a pointer, not {pointer!r}")
    return cast(pointer, dtypes.pointer_type(int8)) if pointer.dtype.element_ty == int1 else pointer


def _access(op: str, name: str, pointer: Block, traits: dict[str, bool], **blocks: Block) -> Node:
    """`blocks` are the operands beside the pointer, by role. Each is given the pointer's shape."""
    graph, element = builder(), pointer.dtype.element_ty
    if graph.is_combining:
        raise TypeError(f"{name} inside a combining function is not modelled")
    operands = {"pointer": pointer.node}
    for role, block in blocks.items():
        if block is not None:
            node = cast(block, int1 if role == "mask" else element).node
            if role != "mask" or not building.constant_value(node):
                operands[role] = building.buffer(building.broadcast(node, pointer.shape))
    node = graph.add(op, list(operands.values()), element, pointer.shape, Access(name, tuple(operands), **traits))
    node.results = () if op == "store" else (graph.detached("result", element, pointer.shape),)
    return node


def load(
    pointer: Any,
    mask: Block = None,
    other: Block = None,
    boundary_check: Any = (),
    padding_option: str = "",
    cache_modifier: str = "",
    eviction_policy: str = "",
    volatile: bool = False,
    care_padding: bool = True,
) -> Block:
    if isinstance(pointer, BlockPointer):
        if mask is not None or other is not None:
            raise ValueError("a load through a block pointer takes boundary_check, not mask or other")
        if padding_option not in ("", None, "zero", "nan"):
            raise ValueError(f"padding_option must be 'zero' or 'nan', not {padding_option!r}")
        pointer, mask = pointer.lanes(boundary_check)
        other = float("nan") if padding_option == "nan" and mask is not None else None
    elif boundary_check or padding_option:
        raise ValueError("boundary_check and padding_option are for block pointers; give this load a mask")
    elif mask is None and other is not None:
        raise ValueError("tl.load takes `other` only with a mask")
    given, pointer = pointer, _as_pointer("tl.load", pointer)
    if pointer.shape:
        shapes = [to_tensor(it).shape for it in (pointer, mask, other) if it is not None]
        pointer = tensor(building.broadcast(pointer.node, building.common_shape(*shapes)))
    traits = {"zero_padded": bool(care_padding) or other is not None or mask is None, "is_volatile": bool(volatile)}
    (loaded,) = _access("load", "tl.load", pointer, traits, mask=mask).results
    is_zero = not isinstance(other, tensor) and str(other) in ("None", "0", "0.0", "False")
    if not is_zero:
        padding = building.broadcast(cast(other, loaded.dtype).node, loaded.shape)
        loaded = where(mask, tensor(loaded), tensor(padding)).node
    return tensor(loaded, was_bool=pointer is not given and given.dtype.element_ty == int1)


def _in_memory_order(pointer: Block, *blocks: Block) -> list[Block]:
    """A transposed block is turned, so that the race check logs its runs of adjacent elements and not each lane."""
    shape = pointer.shape
    axis = adjacent_axis(pointer.node) if len(shape) > 1 else None
    if axis is None or all(extent == 1 for extent in shape[axis + 1 :]):
        return [pointer, *blocks]
    order = [*range(axis), *range(axis + 1, len(shape)), axis]
    return [
        None if it is None else permute(tensor(building.broadcast(to_tensor(it).node, shape)), order)
        for it in (pointer, *blocks)
    ]


@method
def store(
    pointer: Any,
    value: Block,
    mask: Block = None,
    boundary_check: Any = (),
    cache_modifier: str = "",
    eviction_policy: str = "",
) -> None:
    if isinstance(pointer, BlockPointer):
        if mask is not None:
            raise ValueError("a store through a block pointer takes boundary_check, not a mask")
        pointer, mask = pointer.lanes(boundary_check)
    elif boundary_check:
        raise ValueError("boundary_check is for block pointers; give this store a mask")
    pointer, value, mask = _in_memory_order(_as_pointer("tl.store", pointer), to_tensor(value), mask)
    _access("store", "tl.store", pointer, {}, mask=mask, value=value)


def _atomic(name: str, pointer: Block, sem: str | None, **blocks: Block) -> Block:
    sem = sem or _SEMANTICS[0]
    if sem not in _SEMANTICS:
        raise ValueError(f"sem must be one of {', '.join(_SEMANTICS)}, not {sem!r}")
    pointer = _as_pointer(name, pointer)
    if name.endswith(("and", "or")) and not pointer.dtype.element_ty.is_int():
        raise TypeError(f"{name} needs a pointer to integers, not {pointer.dtype}")
    traits = {"acquires": sem in ("acq_rel", "acquire"), "releases": sem in ("acq_rel", "release")}
    return tensor(_access("atomic", name, pointer, traits, **blocks).results[0])


@method
def atomic_cas(pointer: Block, cmp: Block, val: Block, sem: str | None = None, scope: str | None = None) -> Block:
    return _atomic("tl.atomic_cas", pointer, sem, value=to_tensor(val), expected=to_tensor(cmp))


def _declare_atomic(name: str) -> Callable[..., Block]:
    def atomic(
        pointer: Block, val: Block, mask: Block = None, sem: str | None = None, scope: str | None = None
    ) -> Block:
        return _atomic(f"tl.{name}", pointer, sem, mask=mask, value=to_tensor(val))

    atomic.__name__ = name
    return method(atomic)


globals().update({f"atomic_{it}": _declare_atomic(f"atomic_{it}") for it in ATOMICS})


def _scalars(given: Any, kind: dtypes.dtype) -> tuple[Block, ...]:
    return tuple(item(cast(it, kind)) for it in (given if isinstance(given, tuple) else (given,)))


class BlockPointer(NamedTuple):
    """A window on a strided tensor. It is a tuple, so that loops and branches carry its fields."""

    base: Block
    extents: tuple[Block, ...]
    strides: tuple[Block, ...]
    offsets: tuple[Block, ...]
    block_shape: tuple[int, ...]

    @property
    def dtype(self) -> dtypes.dtype:
        return dtypes.pointer_type(dtypes.block_type(self.base.dtype.element_ty, self.block_shape))

    @property
    def type(self) -> dtypes.dtype:
        return self.dtype

    def advance(self, offsets: Sequence[Block]) -> "BlockPointer":
        steps = _scalars(offsets, int32)
        if len(steps) != len(self.offsets):
            raise ValueError(f"advance needs {len(self.offsets)} offsets, not {len(steps)}")
        return self._replace(offsets=tuple(start + step for start, step in zip(self.offsets, steps, strict=True)))

    def store(self, *positional: Any, **keywords: Any) -> None:
        store(self, *positional, **keywords)

    def lanes(self, boundary_check: Any) -> tuple[Block, Block]:
        """Its pointers and its mask."""
        rank, pointers, mask = len(self.block_shape), self.base, None
        checked = (boundary_check,) if isinstance(boundary_check, int) else boundary_check or ()
        if not set(checked) <= set(range(rank)):
            raise ValueError(f"boundary_check is {list(checked)}, but the block has {rank} axes")
        for axis, extent in enumerate(self.block_shape):
            index = cast(arange(0, extent), int64) + self.offsets[axis]
            along = [extent if at == axis else 1 for at in range(rank)]
            pointers = pointers + reshape(index * self.strides[axis], along)
            if axis in checked:
                inside = reshape((index >= 0) & (index < self.extents[axis]), along)
                mask = inside if mask is None else mask & inside
        return pointers, mask


def make_block_ptr(base: Block, shape: Any, strides: Any, offsets: Any, block_shape: Any, order: Any) -> BlockPointer:
    fields = _scalars(shape, int64), _scalars(strides, int64), _scalars(offsets, int32), as_shape(block_shape)
    if len({len(it) for it in fields}) > 1:
        raise ValueError("shape, strides, offsets and block_shape must have one length")
    return BlockPointer(item(_as_pointer("tl.make_block_ptr", base)), *fields)


def advance(base: BlockPointer, offsets: Sequence[Block]) -> BlockPointer:
    return base.advance(offsets)


class tensor_descriptor(NamedTuple):
    window: BlockPointer
    padding: str

    def __getattr__(self, name: str) -> Any:
        """`dtype`, `shape`, `strides` and `block_shape`"""
        window = self.window
        return (
            window.base.dtype.element_ty if name == "dtype" else getattr(window, "extents" if name == "shape" else name)
        )

    def _lanes(self, offsets: Sequence[Block]) -> tuple[Block, Block]:
        return self.window.advance(offsets).lanes(tuple(range(len(self.window.block_shape))))

    def load(self, offsets: Sequence[Block]) -> Block:
        return load(*self._lanes(offsets), float("nan") if self.padding == "nan" else 0)

    def store(self, offsets: Sequence[Block], value: Block) -> None:
        pointers, mask = self._lanes(offsets)
        store(pointers, value, mask)

    def atomic_add(self, offsets: Sequence[Block], value: Block) -> None:
        pointers, mask = self._lanes(offsets)
        pointers.atomic_add(value, mask)


def make_tensor_descriptor(
    base: Block, shape: Any, strides: Any, block_shape: Any, padding_option: str = "zero"
) -> tensor_descriptor:
    return tensor_descriptor(make_block_ptr(base, shape, strides, (0,) * len(shape), block_shape, ()), padding_option)


load_tensor_descriptor, store_tensor_descriptor = tensor_descriptor.load, tensor_descriptor.store
