"""How a tiling deals an array out to cores, for pictures of a plan."""

from typing import NamedTuple


class Share(NamedTuple):
    """One core's block of the array. Each range's step is the size of a tile."""

    rows: range
    columns: range = range(1)


class Cut(NamedTuple):
    """`shares` has an entry for each core. If they stop short of `rows`, they repeat in turns until they reach it."""

    array: str
    rows: int
    shares: tuple[Share, ...]

    @property
    def columns(self) -> int:
        return max(share.columns.stop for share in self.shares)

    @property
    def turn(self) -> int:
        """The rows that all cores take together in one turn."""
        return max(share.rows.stop for share in self.shares)


def tiled(start: int, tiles: int, size: int, last: int) -> range:
    return range(start, start + (tiles - 1) * size + last, max(size, last))


def dealt(total: int, cores: int, share: int, tile: int) -> list[range]:
    """Equal shares in order, as far as `total` goes."""
    return [range(core * share, min(total, (core + 1) * share), tile) for core in range(cores)]
