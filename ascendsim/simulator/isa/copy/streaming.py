"""Copies that keep the host's memory busy. Its own prefetcher stops between instructions, and loses strided rows."""

from ...jit.memory import HOST_LINE, move_bytes, move_line, prefetch
from ...jit.routine import inlined
from ...state.regions import Region, is_local

_AHEAD = 4096  # bytes
_MOST_ROWS_AHEAD = 8


@inlined
def _lead(region: Region, address: int, length: int) -> int:
    """How far past a byte of this copy lies one that is likely to be copied soon, or 0 if there is no telling."""
    stride = address - region.copied_from
    regular = stride == region.copied_stride
    region.copied_from, region.copied_stride = address, stride
    if length > _AHEAD or 0 < stride <= 2 * length:
        return _AHEAD
    return stride * min(_MOST_ROWS_AHEAD, _AHEAD // length) if regular else 0


@inlined
def read_ahead(region: Region, address: int, length: int) -> None:
    lead = _lead(region, address, length)
    for offset in range(0, min(length, _AHEAD) if lead else 0, HOST_LINE):
        prefetch(address + lead + offset)


@inlined
def stream(target: int, source: Region, origin: int, length: int) -> None:
    """As `move_bytes`, at twice its speed on rows of a few KiB."""
    if length < HOST_LINE or -length < target - origin < length:
        move_bytes(target, origin, length)
        return
    lead, last = 0 if is_local(source.memory) else _lead(source, origin, length), length - HOST_LINE
    for offset in range(0, last, HOST_LINE):
        prefetch(origin + lead + offset)
        move_line(target + offset, origin + offset)
    prefetch(origin + lead + last)
    move_line(target + last, origin + last)
