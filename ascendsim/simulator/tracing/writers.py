"""Who last wrote each element of an output."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ..access.trace import WRITERS, offset_of, space_of
from ..runtime.recorder import Allocation, Recorder
from .host import readback_of
from .rerun import Rerun


def last_writers(replay: Rerun, output: int, positions: np.ndarray | None, watched: tuple[int, ...] = ()) -> np.ndarray:
    recorder = Recorder(WRITERS, watched=watched)
    array = replay.run(recorder)[output]
    found = readback_of(array, recorder.readbacks) if array.size else None
    if found is None:
        return np.full((array.size if positions is None else positions.size, 2), -1, np.int64)
    readback, offset, strides = found
    space = space_of(readback.place)
    if space not in recorder.writers:  # a workspace, which is seldom worth the memory
        return last_writers(replay, output, positions, (space,))

    allocation, writers = recorder.spaces[space], recorder.writers[space]
    assert isinstance(allocation, Allocation)
    start, itemsize = offset_of(readback.place) + offset, allocation.tensor._array.itemsize
    if positions is None and not any(it % itemsize for it in (start, *strides)):
        steps = [stride // itemsize * writers.strides[0] for stride in strides]
        chosen = as_strided(writers[start // itemsize :], (*array.shape, 2), (*steps, writers.itemsize))
    else:
        flat = np.arange(array.size) if positions is None else positions
        index = np.unravel_index(flat, array.shape or (1,))
        chosen = writers[(start + sum(map(np.multiply, index, strides or (0,)))) // itemsize]
    return np.subtract(chosen, 1, dtype=np.int64).reshape(-1, 2)
