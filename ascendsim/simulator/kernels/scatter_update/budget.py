"""What the tilings of all paths share: the problem, the sort's keys, and the search for a tile that fits the UB."""

import bisect
from collections.abc import Callable
from typing import NamedTuple

from ....chips import SIMT_CACHE_BYTES
from ..integers import round_up
from .fields import Tiling

INT32_MAX = 2**31 - 1
SCORE_BYTES = 512
NO_CAST, INT32_TO_INT16, INT64_TO_INT32, INT64_TO_INT16, INT32_TO_UINT8, INT64_TO_UINT8 = range(6)


class Problem(NamedTuple):
    rows: int
    width: int
    indices: int
    itemsize: int
    index_bytes: int
    scalar: bool
    cores: int
    ub_bytes: int
    repaired: bool

    @property
    def row_bytes(self) -> int:
        return self.width * self.itemsize

    @property
    def budget(self) -> int:
        return self.ub_bytes - SIMT_CACHE_BYTES

    @property
    def key_bytes(self) -> int:
        """Indices are sorted as the narrowest type that holds a value past the last row."""
        narrowest = next((size for size, most in ((1, 255), (2, 32767), (4, INT32_MAX)) if self.rows < most), 8)
        return min(narrowest, self.index_bytes)

    @property
    def cast_mode(self) -> int:
        if self.index_bytes == 4:
            return {1: INT32_TO_UINT8, 2: INT32_TO_INT16, 4: NO_CAST}[self.key_bytes]
        return {1: INT64_TO_UINT8, 2: INT64_TO_INT16, 4: INT64_TO_INT32, 8: NO_CAST}[self.key_bytes]

    def key_buffers(self, count: int) -> int:
        """The bytes of a tile's keys: sorted, and before that if they were cast."""
        return round_up(count * self.key_bytes) * (1 if self.cast_mode == NO_CAST else 2)

    def sort_scratch(self, count: int) -> int:
        """GetSortMaxMinTmpSize, for a radix sort that gives positions."""
        return 512 + round_up(count) * (5 if self.key_bytes == 1 else 11 + self.key_bytes)

    def scored_buffers(self, count: int) -> int:
        """The bytes of the buffers with which a kernel scores a tile of indices, and then may sort it."""
        indices = round_up(count * self.index_bytes)
        return indices + self.key_buffers(count) + 2 * round_up(4 * count) + 128 + SCORE_BYTES


class Choice(NamedTuple):
    """`defects` says for each name whether these shapes trigger it in the kernel as shipped."""

    path: str
    cores: int
    tiling: Tiling
    buffer_bytes: int
    defects: dict[str, bool]


def largest_tile(most: int, cost: Callable[[int], int], limit: int) -> int:
    """The largest count up to `most` whose cost is within `limit`. It is 1 even if that does not fit."""
    return max(1, bisect.bisect_right(range(1, min(most, limit) + 1), limit, key=cost))


def division_by_zero(problem: Problem) -> ValueError:
    return ValueError(
        f"var has rows of {problem.row_bytes} bytes, of which host tiling fits none in a tile on this chip, and then "
        "divides by zero (vendor defect zero_rows_per_tile); repaired=True mends it"
    )
