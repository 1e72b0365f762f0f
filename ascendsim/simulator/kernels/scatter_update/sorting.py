"""`scatter_update_common.h` and `indices_sort_utils.h`: scoring a tile's duplicates, and sorting it into runs."""

from typing import Any, NamedTuple

import numpy as np

from ...language import CAST_NONE, GE, Core, S, Tensor, V, helper, int16, int32, uint8
from ..waits import wait
from .budget import INT32_TO_INT16, INT64_TO_INT16, INT64_TO_INT32, NO_CAST
from .fields import Options

_PAD_BYTES = 32  # on each side of the sorted keys
_SCORE_THRESHOLD = np.float32(0.01)


class Runs(NamedTuple):
    """Run r is `keys[starts[r]:starts[r + 1]]`, and `origin` holds each key's position in the tile."""

    unsorted_keys: Tensor
    padded_keys: Tensor
    origin: Tensor
    starts: Tensor


@helper
def key_dtype(indices: Tensor, cast_mode: int) -> Any:
    if cast_mode == NO_CAST:
        return indices.dtype
    if cast_mode == INT64_TO_INT32:
        return int32
    return int16 if cast_mode == INT32_TO_INT16 or cast_mode == INT64_TO_INT16 else uint8


@helper
def padded_length(count: int, dtype: Any) -> int:
    return count + 2 * _PAD_BYTES // dtype.itemsize


@helper
def past_padding(padded_keys: Tensor) -> Tensor:
    return padded_keys[_PAD_BYTES // padded_keys.itemsize :]


@helper
def worth_sorting(core: Core, score: Tensor, index_tile: Tensor, count: int, width: int) -> bool:
    if index_tile.itemsize == 8:
        count = min(count, 32)  # the vendor's loop never moves past its first register, so every tile passes
    shift = 0
    while 1 << shift < 512 // (width * index_tile.itemsize):
        shift += 1
    core.histogram_peak(score, index_tile, shift, count)
    wait(core, V, S)
    return bool(np.float32(score.get_value(0)) / np.float32(count) > _SCORE_THRESHOLD)


@helper
def _narrow(core: Core, keys: Tensor, index_tile: Tensor, spare: Tensor, count: int) -> None:
    if keys.itemsize == 1:
        core.compare_scalar(keys, index_tile, 0, GE, count)
        core.select_scalar(index_tile, keys, index_tile, 255, count)
    if index_tile.itemsize == 8 and keys.itemsize < 4:
        core.cast(spare, index_tile, CAST_NONE, count)  # ascendsim: ignore[lossy_cast] it stays out of range
        index_tile = spare
    core.cast(keys, index_tile, CAST_NONE, count)  # ascendsim: ignore[lossy_cast] it stays out of range


@helper
def sort_tile(core: Core, runs: Runs, index_tile: Tensor, count: int, options: Options) -> int:
    """Returns the number of runs."""
    keys, unsorted = past_padding(runs.padded_keys), index_tile
    if keys.itemsize < index_tile.itemsize:
        _narrow(core, runs.unsorted_keys, index_tile, runs.starts, count)
        unsorted = runs.unsorted_keys
    sentinel = 255 if keys.itemsize == 1 else -1
    wait(core, V, S)
    core.sort(keys, runs.origin, unsorted, count)
    core.duplicate(runs.padded_keys, sentinel, _PAD_BYTES // keys.itemsize)
    wait(core, V, S)
    keys.set_value(count, sentinel)
    wait(core, S, V)
    changes = core.find_changes(runs.starts, keys, count + 1)
    if changes == 0 and not options.repaired:
        core.flag_defect("sentinel_only_tile")
        return runs.starts.size + 1  # the chip goes on to 2**32 - 1; this is far enough to leave the buffer
    return max(0, changes - 1)


@helper
def run_targets(runs: Runs, indices: Tensor, options: Options) -> Tensor:
    """The sorted keys as `simt_sort` and `simd_sort` read them: at the width of an index, whatever their own."""
    return past_padding(runs.padded_keys if options.repaired else runs.padded_keys.reinterpret_cast(indices.dtype))


@helper
def flag_wide_read(core: Core, runs: Runs, targets: Tensor, row: int, start: int, count: int, rows: int) -> None:
    """Name the defect if `row`, read from `targets`, does not do what the run's key would."""
    keys = past_padding(runs.padded_keys)
    if keys.itemsize < targets.itemsize and 0 <= start < count:
        key, is_written = keys.get_value(start), (start + 1) * targets.itemsize <= (count + 1) * keys.itemsize
        if not is_written or (row != key and (0 <= row < rows or 0 <= key < rows)):
            core.flag_defect("narrow_keys_read_wide")
