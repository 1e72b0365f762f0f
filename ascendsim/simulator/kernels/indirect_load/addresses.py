"""SIMT's address policies: how a thread gets from its position in the output to offsets in x and index."""

from typing import NamedTuple

from .graph import Graph

POLICIES = ("strided", "recursive", "static_power_of_two", "static_inner", "structured_magic")
STRIDED, RECURSIVE, STATIC_POWER_OF_TWO, STATIC_INNER, STRUCTURED_MAGIC = range(5)


class Divisor(NamedTuple):
    """A divisor, its magic number and shift, and what its quotient or remainder steps by in x and in index."""

    extent: int
    magic: int
    shift: int
    x_stride: int
    index_stride: int


def address_policy(graph: Graph) -> int:
    x, index, axis = graph.before.layouts["x"], graph.indexing.layouts["index"], graph.axis
    if x.kind != "dense" or index.kind != "dense":
        return STRIDED
    if x.shape[:axis] + x.shape[axis + 1 :] != index.shape[:axis] + index.shape[axis + 1 :]:
        return RECURSIVE
    if graph.elements_from(axis + 1).bit_count() > 1:
        return STRUCTURED_MAGIC
    return STATIC_INNER if graph.elements_from(axis).bit_count() > 1 else STATIC_POWER_OF_TWO


def _divisor(extent: int, bits: int, x_stride: int, index_stride: int) -> Divisor:
    shift = (extent - 1).bit_length()
    return Divisor(extent, 2**bits * (2**shift - extent) // extent + 1, shift, x_stride, index_stride)


def divisors(graph: Graph, bits: int) -> list[Divisor]:
    """Every dimension from the last, for a policy that decodes them all. Otherwise `out_span`, then `inner`."""
    x, index, axis = graph.before.layouts["x"], graph.indexing.layouts["index"], graph.axis
    if address_policy(graph) <= RECURSIVE:
        return [
            _divisor(index.shape[at], bits, x.strides[at] * (at != axis), index.strides[at])
            for at in reversed(range(len(index.shape)))
        ]
    inner = graph.elements_from(axis + 1)
    return [_divisor(graph.elements_from(axis), bits, x.shape[axis] * inner, 0), _divisor(inner, bits, 1, 0)]


def address_bits(graph: Graph) -> int:
    spans = graph.before.layouts["x"].span, graph.indexing.layouts["index"].span, graph.elements_from(0)
    divides = address_policy(graph) != STATIC_POWER_OF_TWO
    too_large = max(spans) > 2**32 or (divides and any(it.extent >= 2**31 for it in divisors(graph, 32)))
    return 64 if graph.dynamic or too_large else 32


def magic_overflows(graph: Graph) -> bool:
    """Whether a 32-bit division wraps. Its sum grows with the dividend, so the last position decides."""
    if address_bits(graph) == 64:
        return False
    number = graph.elements_from(0) - 1
    for divisor in divisors(graph, 32):
        if number + (number * divisor.magic >> 32) >= 2**32:
            return True
        if address_policy(graph) <= RECURSIVE:
            number //= divisor.extent
    return False


def stride_mask(strides: tuple[int, ...]) -> int:
    return sum(1 << at for at, stride in enumerate(strides) if stride)


def thread_count(elements: int, bits: int) -> int:
    threads = 128
    while threads < min(elements, 2048 if bits == 32 else 1024):
        threads *= 2
    return threads
