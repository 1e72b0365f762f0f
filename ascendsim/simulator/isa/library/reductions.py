"""Sums and other reductions along one axis of a matrix, in the order of the 910B's library."""

import numpy as np

from ...access.arrays import Lanes, joined
from ...target.dtypes import EVERY, FLOAT16, FLOAT32, FLOATS, INT16, INT32, LONGS, UINT8, UINT32, code_set
from ...target.memories import BLOCK, REPEAT
from ..parameters import OMITTED
from ..rules import Dtypes
from .calls import Call, Shape, declare, library
from .defects import MEAN_SCRATCH_TOO_SMALL, SUM_SCRATCH_TOO_SMALL
from .operands import Local, Source, round_up

_SINGLE = code_set(FLOAT32)
_ROWS_AT_ONCE = 248  # that the 910B's ReduceSum folds
_PARTIAL_SUMS_PITCH = 32  # the 950's Sum pads each row's partial sums to a multiple of this
_TRANSPOSED_ROWS = 16  # that the 910B's CumSum transposes at once


def _pairwise(combine: np.ufunc, lanes: Lanes) -> Lanes:
    """Neighbours, and then their results, down to one column."""
    while (columns := lanes.shape[1]) > 1:
        pairs = combine(lanes[:, : columns - 1 : 2], lanes[:, 1::2])
        lanes = joined([pairs, lanes[:, -1:]], axis=1) if columns % 2 else pairs
    return lanes


def _power_of_two_below(number: int) -> int:
    return 1 << (number - 1).bit_length() >> 1


def _folded(combine: np.ufunc, lanes: Lanes) -> Lanes:
    """The columns past the greatest power of two below their number, combined with the first ones."""
    kept = _power_of_two_below(lanes.shape[1])
    rest = lanes.shape[1] - kept
    return joined([combine(lanes[:, :rest], lanes[:, kept:]), lanes[:, rest:kept]], axis=1)


def _reciprocal(count: int, dtype: np.dtype) -> np.ndarray:
    return np.asarray(np.float32(1) / np.float32(count)).astype(dtype)


def _row_sums(call: Call, dst: Local, src: Local, shape: Shape, dtype: np.dtype) -> Lanes:
    rows, columns, pitch = call.rows_of(shape)
    src.require_code(dst.code)
    call.require_whole_blocks(src, pitch if rows > 1 else 0, "the pitch of its rows")
    return _pairwise(np.add, src.load(rows, columns, pitch).astype(dtype)).reshape(1, rows)


def _partial_sums(columns: int, size: int) -> int:
    """One for each repeat, unless one repeat does it."""
    return -(-columns * size // REPEAT) if columns * size > REPEAT else 0


@library("Sum", Dtypes(FLOATS, FLOATS))
def _sum(call: Call, dst: Local, src: Local, shape: Shape) -> None:
    """dst[i] = the sum of row i, added pairwise in its own dtype."""
    dst.store(_row_sums(call, dst, src, shape, dst.dtype))
    rows, columns, pitch = call.rows_of(shape)
    sums = _partial_sums(columns, src.size)
    if sums and rows > 1 and call.on_950:
        call.defect_of_its_size = SUM_SCRATCH_TOO_SMALL
        sums += (rows - 1) * round_up(_partial_sums(pitch, src.size), _PARTIAL_SUMS_PITCH)
    call.uses_scratch(sums * src.size)


@library("Mean", Dtypes(FLOATS, FLOATS))
def mean(call: Call, dst: Local, src: Local, shape: Shape, in_float32: int = False) -> None:
    """dst[i] = the sum of row i, as `sum` adds it, times 1 / columns."""
    dtype, (_, columns, pitch) = np.dtype(np.float32) if in_float32 else dst.dtype, call.rows_of(shape)
    dst.store(_row_sums(call, dst, src, shape, dtype) * _reciprocal(columns, dtype))
    if not call.on_950:
        sums = _partial_sums(columns, dtype.itemsize)
        call.defect_of_its_size = MEAN_SCRATCH_TOO_SMALL if sums * dtype.itemsize > BLOCK else None
        call.uses_scratch((sums + pitch * (dtype != dst.dtype)) * dtype.itemsize)


def _along_rows(combine: np.ufunc, lanes: Lanes) -> tuple[Lanes, int]:
    """The results, and the bytes of intermediate ones."""
    (rows, columns), size = lanes.shape, lanes.values.itemsize
    if combine not in (np.add, np.multiply):
        kept = 0 if columns * size <= BLOCK or size == 1 else BLOCK if columns * size < REPEAT else REPEAT
        return lanes.reduced(combine, axis=1), rows * kept
    if columns * size <= REPEAT:
        return _pairwise(combine, lanes), 0
    lanes = _folded(combine, lanes)
    return _pairwise(combine, lanes), (min(rows, _ROWS_AT_ONCE) if combine is np.add else 1) * lanes.shape[1] * size


def _along_columns(combine: np.ufunc, lanes: Lanes, pitch: int) -> tuple[Lanes, int]:
    kept, lanes = _power_of_two_below(lanes.shape[0]), lanes.moved(np.transpose)
    while lanes.shape[1] > 1:
        lanes = _folded(combine, lanes)
    return lanes, kept * pitch * lanes.values.itemsize


def _declare_reduction(name: str, result: str, combine: np.ufunc, dtypes: Dtypes) -> None:
    def run(
        call: Call, dst: Local, src: Local, shape: Shape, axis: int, is_padded: int = True, reuse_source: int = False
    ) -> None:
        call.require(len(shape) == 2 and axis < 2, f"reduces axis 0 or 1 of a matrix, not axis {axis} of {shape}")
        rows, columns, _ = call.rows_of(shape)
        src.require_code(dst.code)
        pitch = round_up(columns, src.per_block) if is_padded or not call.on_950 else columns
        lanes = src.load(rows, columns, pitch)
        results, kept = _along_rows(combine, lanes) if axis else _along_columns(combine, lanes, pitch)
        if name == "mean":
            results = results * _reciprocal(shape[axis], dst.dtype)
        dst.store(results.reshape(1, -1))
        if not reuse_source:
            call.keeps_apart(dst, src, breaks=False)
            call.uses_scratch(0 if call.on_950 else kept)
        elif kept and not call.on_950:
            call.reuses(src)

    summary = f"dst = {result} along an axis of a matrix. If it `is_padded`, each row starts on a 32-byte block."
    declare(run, f"reduce_{name}_along", summary, f"Reduce{name.title()}", dtypes)


_TRUTHS = _SINGLE | code_set(UINT8)
_declare_reduction("sum", "the sums", np.add, Dtypes(_SINGLE, _SINGLE | code_set(INT32, UINT32) | LONGS))
_declare_reduction("mean", "the means", np.add, Dtypes(_SINGLE, _SINGLE))
_declare_reduction("prod", "the products", np.multiply, Dtypes(_SINGLE, _SINGLE))
_declare_reduction("max", "the maxima", np.maximum, Dtypes(FLOATS, EVERY))
_declare_reduction("min", "the minima", np.minimum, Dtypes(FLOATS, EVERY))
_declare_reduction("any", "whether any of the 0s and 1s is 1,", np.maximum, Dtypes(_TRUTHS, _TRUTHS))
_declare_reduction("all", "whether all of the 0s and 1s are 1,", np.minimum, Dtypes(_TRUTHS, _TRUTHS))


@library("ReduceXorSum", Dtypes(code_set(INT16), code_set(INT16)))
def reduce_xor_sum(call: Call, dst: Local, src0: Local, src1: Local, count: int) -> None:
    """dst[0] = the sum of src0 ^ src1, which saturates."""
    src0.require_code(INT16)
    src1.require_code(INT16)
    call.require(count > 0, "was given a count of 0")
    total = (src0.load(1, count) ^ src1.load(1, count)).astype(np.int64).reduced(np.add, axis=1)
    limits = np.iinfo(np.int16)
    dst.store(Lanes(total.values.clip(limits.min, limits.max), total.marks))
    call.uses_scratch(0 if call.on_950 else 2 * count * dst.size)


@library("CumSum", Dtypes(FLOATS, FLOATS))
def cum_sum(call: Call, dst: Local, src: Local, shape: Shape, axis: int, last_row: Source = OMITTED) -> None:
    """dst = the running sums along an axis of a matrix, added in order in float32. `last_row` gets dst's last row."""
    call.require(len(shape) == 2 and axis < 2, f"sums along axis 0 or 1 of a matrix, not axis {axis} of {shape}")
    rows, columns, _ = call.rows_of(shape)
    src.require_code(dst.code)
    call.require_whole_blocks(src, columns, "its rows")
    sums = src.load(rows, columns).astype(np.float32).running_sums(axis)
    dst.store(sums)
    if last_row:
        last_row.require_code(dst.code)
        last_row.store(sums[-1:])
    is_half = dst.code == FLOAT16
    if not call.on_950:
        call.uses_scratch(columns * dst.size * (_TRANSPOSED_ROWS * (2 + is_half) if axis else 2 * rows * is_half))
