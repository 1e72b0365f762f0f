"""The operands of a library call, as matrices."""

from collections.abc import Callable
from typing import NoReturn

import numpy as np
from numpy.typing import DTypeLike

from ....findings import Kind
from ...access.arrays import Lanes, Place
from ...access.scalars import require_defined_value
from ...access.uses import decides
from ...checks.legality import refuse, require_code, require_dtype
from ...checks.problems import problem
from ...jit.parameters import NO_VALUE
from ...state.sites import intern, label_name
from ...target.memories import BLOCK
from ..operands import require_operand

BROKEN_CONTRACT = problem(Kind.ILLEGAL_INSTRUCTION, lambda event, text: f"{event.instruction} {label_name(text)}")


def fail(core: int, text: str) -> NoReturn:
    """`text` follows the instruction's name."""
    refuse.call(core, *BROKEN_CONTRACT(intern(text)))
    raise AssertionError


def round_up(number: int, unit: int) -> int:
    return -(-number // unit) * unit


def _extent(rows: int, columns: int, pitch: int) -> int:
    return (rows - 1) * pitch + columns if rows and columns else 0


def _in_rows(rows: int, columns: int, pitch: int) -> Callable[[np.ndarray], np.ndarray]:
    return lambda flat: np.ndarray((rows, columns), flat.dtype, flat, 0, (pitch * flat.itemsize, flat.itemsize))


class Local(Place):
    """A tensor in the UB. It remembers how far the call has read and written it, in bytes."""

    __slots__ = ("name", "read_bytes", "written_bytes")

    def __init__(self, core: int, name: str, region: int, address: int, code: int) -> None:
        super().__init__(core, region, address, code)
        self.name, self.read_bytes, self.written_bytes = name, 0, 0

    @property
    def size(self) -> int:
        """Of an element."""
        return self.dtype.itemsize

    @property
    def per_block(self) -> int:
        return BLOCK // self.size

    @property
    def end(self) -> int:
        """Of what the call has touched."""
        return self.address + max(self.read_bytes, self.written_bytes)

    def overlaps(self, start: int, end: int) -> bool:
        return max(self.address, start) < min(self.end, end)

    def require_code(self, code: int) -> None:
        if self.code != code:
            require_code.call(*self.words, code)

    def require_dtype(self, codes: int) -> None:
        require_dtype.call(self.core, self.code, codes, codes)

    def _begin(self, columns: int, pitch: int) -> None:
        if not self.region:
            fail(self.core, f"needs a tensor for {self.name}")
        if pitch < columns:
            fail(self.core, f"was given rows of {columns} elements that are only {pitch} apart in {self.name}")
        require_operand.call(*self.words)

    def _row(self, row: int, pitch: int) -> Place:
        return Place(self.core, self.region, self.address + row * pitch * self.size, self.code)

    def load(self, rows: int, columns: int, pitch: int | None = None) -> Lanes:
        pitch = columns if pitch is None else pitch
        self._begin(columns, pitch)
        count = _extent(rows, columns, pitch)
        self.read_bytes = max(self.read_bytes, count * self.size)
        return self.read(count).moved(_in_rows(rows, columns, pitch))

    def load_real(self, rows: int, columns: int, pitch: int | None = None) -> Lanes:
        return self.load(rows, columns, pitch).astype(np.float64)

    def load_keys(self, rows: int, columns: int, pitch: int | None = None) -> Lanes:
        """They decide an order, so they must be defined."""
        keys = self.load(rows, columns, pitch)
        for row in range(0 if keys.marks is None else rows):
            decides.call(*self._row(row, pitch or columns).words, columns)
        return Lanes(keys.values)

    def claim(self, rows: int, columns: int, pitch: int | None = None) -> int:
        """The write of a `store`. It comes first where the result could be too large to compute."""
        self._begin(columns, columns if pitch is None else pitch)
        count = _extent(rows, columns, columns if pitch is None else pitch)
        if count * self.size > self.written_bytes:
            self.write(count)
            self.written_bytes = count * self.size
        return count

    def store(self, lanes: Lanes, pitch: int | None = None) -> None:
        """Converted to the tensor's dtype. The elements between rows stay as they are."""
        rows, columns = lanes.shape
        if self.claim(rows, columns, pitch) == rows * columns:
            self.put(lanes)
            return
        for row in range(rows):
            self._row(row, pitch or columns).put(lanes[row])

    def store_from(self, column: int, lanes: Lanes, pitch: int) -> None:
        """As `store`, into some of the columns, and touching no others."""
        self._begin(0, 0)
        for row in range(lanes.shape[0]):
            place = self._row(1, row * pitch + column)
            place.write(lanes.shape[1])
            place.put(lanes[row])
            self.written_bytes = max(self.written_bytes, place.address - self.address + lanes.shape[1] * self.size)


class Source(Local):
    """A tensor, a number, or nothing, which is false."""

    __slots__ = ("origin",)

    def __init__(self, core: int, name: str, region: int, address: int, code: int, origin: int) -> None:
        super().__init__(core, name, region, address, code)
        self.origin = origin

    def __bool__(self) -> bool:
        return self.code != NO_VALUE

    def number(self, dtype: DTypeLike) -> np.ndarray:
        """A number has its bits in place of an address."""
        if self.region or not self:
            fail(self.core, f"needs a number for {self.name}")
        if self.origin:
            require_defined_value.call(self.core, self.address, self.code, self.origin)
        return np.array([self.address], np.int64).view(self.dtype)[:1].astype(dtype)

    def load_like(self, other: Local, rows: int, columns: int) -> Lanes:
        """A tensor of the other's dtype, or a number that is converted to it."""
        if not self.region:
            return Lanes(self.number(other.dtype)).spread(rows, columns)
        self.require_code(other.code)
        return self.load(rows, columns)
