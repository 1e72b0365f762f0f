"""Sorts and TopK. All are stable. A proposal is 8 bytes: a score at its start, and a uint32 index in its last 4."""

import numpy as np

from ...access.arrays import Lanes, joined
from ...target.dtypes import EVERY, FLOAT16, FLOATS, INT32, LONGS, UINT8, UINT32, code_set
from ...target.memories import BLOCK
from ..parameters import OMITTED
from ..rules import Dtypes
from ..vector.lane_masks import MAX_REPEATS
from .calls import Call, Shape, library
from .defects import EXTRACT_DOUBLES_INDICES
from .operands import Local, Source, round_up

_PROPOSAL, _INDEX, _GROUP = 8, 4, 32  # bytes, bytes, and the scores that one repeat sorts
_LONGEST_ROW = 4096  # of a TopK that merges
_BUCKET_BYTES, _BYTES_PER_KEY = 512, 7  # that a radix sort needs, whatever its keys
_SCORES = Dtypes(FLOATS, FLOATS)


def _merge_order(scores: np.ndarray, descending: bool) -> np.ndarray:
    """NaNs come first, and -0 equals 0."""
    scores = scores.astype(np.float32)
    return np.lexsort((-scores if descending else scores, ~np.isnan(scores)))


def _radix_order(keys: np.ndarray, descending: bool) -> np.ndarray:
    """By the bits: -0 is less than 0, and a NaN is past the infinity of its sign."""
    if keys.dtype.kind not in "iu":
        bits = keys.view(f"i{keys.itemsize}")
        keys = np.where(bits < 0, bits ^ np.iinfo(bits.dtype).max, bits)
    return np.argsort(~keys if descending else keys, kind="stable")


def _in_order(lanes: Lanes, order: np.ndarray) -> Lanes:
    return lanes.moved(lambda array: np.take_along_axis(array, order, axis=1))


def _as_pieces(lanes: Lanes, size: int) -> Lanes:
    """A row of unsigned pieces of `size` bytes for each element."""
    values = np.ascontiguousarray(lanes.values).reshape(-1, 1).view(f"u{size}")
    return Lanes(values, None if lanes.marks is None else np.broadcast_to(lanes.marks.reshape(-1, 1), values.shape))


def _require_repeats(call: Call, repeats: int) -> None:
    call.require(repeats <= MAX_REPEATS, f"repeats 0 to {MAX_REPEATS} times, not {repeats}")


@library("Sort", _SCORES)
def sort_proposals(call: Call, dst: Local, scores: Local, indices: Local, repeats: int, is_full: int = True) -> None:
    """Sort 32 scores for each repeat into proposals, the greatest first: all together, or else each 32 alone."""
    _require_repeats(call, repeats)
    scores.require_code(dst.code)
    indices.require_code(UINT32)
    shape = (1, repeats * _GROUP) if is_full else (repeats, _GROUP)
    keys, labels = scores.load_keys(*shape), indices.load(*shape)
    order = _merge_order(keys.values, descending=True)
    pieces = _as_pieces(_in_order(keys, order), dst.size)
    reserved = Lanes(np.zeros((order.size, _INDEX // dst.size - 1), pieces.values.dtype))
    proposals = joined([pieces, reserved, _as_pieces(_in_order(labels, order), dst.size)], axis=1)
    dst.store(Lanes(proposals.values.view(dst.dtype), proposals.marks))
    call.scratch_may_be_an_input = True  # the merges come after every read
    call.uses_scratch(dst.written_bytes if is_full and (repeats > 1 or not call.on_950) else 0)


@library("Extract", _SCORES)
def extract(call: Call, scores: Local, indices: Local, proposals: Local, repeats: int) -> None:
    """Split 32 proposals for each repeat into scores and indices. For float16 the 910B takes twice as many indices."""
    _require_repeats(call, repeats)
    proposals.require_code(scores.code)
    indices.require_code(UINT32)
    count, words = repeats * _GROUP, Local(call.core, proposals.name, proposals.region, proposals.address, UINT32)
    labelled = 2 * count if scores.code == FLOAT16 and not call.on_950 else count
    if labelled > count:
        call.note(EXTRACT_DOUBLES_INDICES)
    values, labels = proposals.load(count, _PROPOSAL // scores.size), words.load(labelled, _PROPOSAL // _INDEX)
    scores.store(values[:, :1])
    indices.store(labels[:, -1:])


def _radix_scratch(count: int, key: int, index: int, has_own_indices: bool, reuses: bool) -> int:
    """`key` and `index` are sizes, and `index` is 0 without indices."""
    if key == 1:
        per_key = _BYTES_PER_KEY - (2 if index and not has_own_indices else 0)
    else:
        per_key = _BYTES_PER_KEY + (0 if reuses else key) + (0 if reuses and has_own_indices else index)
    return _BUCKET_BYTES + per_key * round_up(count, _GROUP)


@library("Sort", Dtypes(0, EVERY))
def sort_values(
    call: Call,
    dst: Local,
    src: Local,
    count: int,
    dst_indices: Source = OMITTED,
    src_indices: Source = OMITTED,
    descending: int = False,
    merges: int = False,
    reuse_source: int = False,
) -> None:
    """Sort by radix, or with `merges` by merging. `dst_indices` gets each value's `src_indices`, or its position."""
    src.require_code(dst.code)
    if merges:
        dst.require_dtype(FLOATS)
        call.require(count % _GROUP == 0, f"merges a multiple of {_GROUP} elements, not {count}; pad them")
    keys = src.load_keys(1, count)
    order = (_merge_order if merges else _radix_order)(keys.values, bool(descending))
    labels = _in_order(src_indices.load(1, count), order) if src_indices else Lanes(order)
    dst.store(_in_order(keys, order))
    call.keeps_apart(dst, src, src_indices, breaks=not reuse_source)
    if dst_indices or src_indices:
        call.require(dst_indices.region != 0, "needs a tensor for dst_indices")
        dst_indices.require_dtype(code_set(INT32, UINT32) | LONGS)
        dst_indices.require_code(src_indices.code if src_indices else UINT32)
        dst_indices.store(labels)
        call.keeps_apart(dst_indices, src, src_indices, breaks=not reuse_source)
    index = dst_indices.size if dst_indices else 0
    radix = _radix_scratch(count, dst.size, index, bool(src_indices), bool(reuse_source))
    call.uses_scratch(count * _PROPOSAL if merges else radix if count else 0)
    for source in (src, src_indices) if reuse_source and not merges and dst.size > 1 else ():
        if source.region:
            call.reuses(source)


@library("TopK", Dtypes(FLOATS, EVERY))
def top_k(
    call: Call,
    dst: Local,
    dst_indices: Local,
    src: Local,
    k: int,
    shape: Shape,
    largest: int = True,
    src_indices: Source = OMITTED,
    finished: Source = OMITTED,
    is_small: int = False,
    by_radix: int = False,
) -> None:
    """The k largest or smallest of each row, in order, and their int32 indices. A row's padding takes part in a merge.

    Each row of the results starts on a block, and all rows share one row of `src_indices`, unless it `is_small`.
    A row whose byte in `finished` is not 0 gets `columns` for every index.
    """
    rows, columns, pitch = call.rows_of(shape)
    src.require_code(dst.code)
    dst_indices.require_code(INT32)
    call.require(call.on_950 or not by_radix, "selects by radix only on the 950")
    call.require(1 <= k <= columns <= pitch, f"needs 1 <= k <= n <= inner, not {k}, {columns} and {pitch}")
    call.require(pitch % _GROUP == 0, f"needs rows that are padded to a multiple of {_GROUP} elements, not {pitch}")
    call.require(not is_small or pitch == _GROUP, f"needs rows of {_GROUP} elements in its small mode, not {pitch}")
    if not by_radix:
        dst.require_dtype(FLOATS)
        call.require(call.on_950 or pitch <= _LONGEST_ROW, f"takes rows of up to {_LONGEST_ROW} elements, not {pitch}")
    length = columns if by_radix else pitch
    keys = src.load_keys(rows, length, pitch)
    order = (_radix_order if by_radix else _merge_order)(keys.values, bool(largest))[:, :k]
    labels = Lanes(order)
    if src_indices:
        src_indices.require_code(INT32)
        labels = _in_order(src_indices.load(rows if is_small else 1, length, pitch).spread(rows, length), order)
    if finished:
        finished.require_code(UINT8)
        is_finished = finished.load_keys(1, rows).values.T != 0
        labels = Lanes(np.where(is_finished, columns, labels.values), labels.marks)
    for target, results in ((dst, _in_order(keys, order)), (dst_indices, labels)):
        target.store(results, k if is_small else round_up(k, BLOCK // target.size))
        call.keeps_apart(target, src, src_indices, breaks=False)
    per_key = (dst.size + _INDEX if by_radix else _PROPOSAL * (1 if is_small else 2)) + (0 if src_indices else _INDEX)
    call.uses_scratch(per_key * pitch * (rows if is_small and not by_radix else 1))
