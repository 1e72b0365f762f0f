"""What `triton.language.extra.cann.extension` adds for Ascend, beside the slices in `shapes`."""

from collections.abc import Sequence
from typing import Any

from ..ir import building
from . import control, reductions
from .memory import load
from .shapes import arange, as_axis, reshape
from .tensor import Block, method

parallel = control.range


@method
def compile_hint(ptr: Block, hint_name: str, hint_val: Any = None) -> None:
    """Hints guide the vendor's compiler, and change no result."""


def multibuffer(src: Block, size: int) -> None:
    """As `compile_hint`."""


def scope(core_mode: str | None = None, **hints: Any) -> object:
    """Says which kind of core runs some lines. One program runs them all here."""
    return control.HINT


def sort(ptr: Block, dim: int = -1, descending: bool = False) -> Block:
    return reductions.sort(ptr, dim, descending)


def sync_block_all(mode: str, event_id: int) -> None:
    if mode not in ("all", "all_cube", "all_vector", "all_sub_vector"):
        raise ValueError(
            f"the mode of sync_block_all must be all, all_cube, all_vector or all_sub_vector, not {mode!r}"
        )
    if mode != "all_sub_vector":  # those are the halves of one program
        building.builder().add("barrier", ())


def sync_block_set(
    sender: str, receiver: str, event_id: int, sender_pipe: Any = None, receiver_pipe: Any = None
) -> None:
    """Orders the cube's and the vector core's parts of one program, which here run in the order of the source."""
    if {sender, receiver} != {"cube", "vector"}:
        raise ValueError(f"sender and receiver must be 'cube' and 'vector', not {sender!r} and {receiver!r}")


sync_block_wait = sync_block_set


def index_select_simd(
    src: Block,
    dim: int,
    index: Block,
    src_shape: Sequence[Block],
    src_offset: Sequence[Block],
    read_shape: Sequence[int],
) -> Block:
    rank, pointers, mask, stride = len(src_shape), src, True, 1
    for axis in reversed(range(rank)):
        is_indexed = axis == as_axis(dim, rank)
        along = index if is_indexed else arange(0, read_shape[axis]) + src_offset[axis]
        along = reshape(along, [along.numel if at == axis else 1 for at in range(rank)])
        pointers, stride = pointers + along * stride, stride * src_shape[axis]
        mask = mask if is_indexed else mask & (along < src_shape[axis])
    return load(pointers, mask)
