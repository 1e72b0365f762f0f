"""A program as the tiling data that a kernel reads: tables of integers."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ....signatures.expressions import widened
from ...language import opcode
from .program import COMPUTE, Load, Place, Program, width_of

_FOLDS = {"sum": "add", "max": "maximum", "min": "minimum"}
_STEP_FIELDS = ("kind", "code", "target", "first", "second", "width")


class Tables(NamedTuple):
    """A step's `code` is its opcode, constant or limit, and its `width` is log2 of its target's bytes."""

    steps: np.ndarray
    places: np.ndarray
    loads: np.ndarray
    dimensions: np.ndarray
    buffer_bytes: tuple[int, ...]
    lanes: int


class Reduction(NamedTuple):
    """The opcodes that fold a tile's values and round the results, and its extents. Without one, `length` is 1."""

    fold: int
    finish: int
    outer: int
    length: int
    inner: int


class Share(NamedTuple):
    """How many tiles there are, and how many a core takes."""

    total: int
    per_core: int


def table(fields: Sequence[str], rows: Iterable[Sequence[int]]) -> np.ndarray:
    """Rows with named fields. An unsigned number past 2**63 keeps its bits."""
    signed = [tuple((number + 2**63) % 2**64 - 2**63 for number in row) for row in rows]
    return np.array(signed, (np.record, [(field, np.int64) for field in fields]))


def encode(program: Program, arrays: Sequence[str]) -> Tables:
    steps = (
        (
            kind,
            opcode(operation, target.dtype, first.dtype) if kind == COMPUTE else bits,
            target.slot,
            first.slot,
            second.slot,
            width_of(target.dtype),
        )
        for kind, operation, target, first, second, bits in program.steps
    )
    return Tables(
        table(_STEP_FIELDS, steps),
        table(Place._fields, program.places),
        table(Load._fields, ((arrays.index(load.array), *load[1:]) for load in program.loads)),
        table(("extent", "stride"), program.dimensions),
        tuple(program.buffer_bytes),
        program.lanes,
    )


def reduction(reduce: str | None, dtype: np.dtype, extents: tuple[int, int, int]) -> Reduction:
    wide = widened(dtype)
    return Reduction(opcode(_FOLDS[reduce or "sum"], wide, wide), opcode("cast", dtype, wide), *extents)
