"""Tensors, queues and scalars as a debugger shows them."""

import numpy as np

from ..state.buffers import QueueState
from ..state.cube import KNOWN_MATRICES, KnownMatrix
from ..state.handles import Queue, Tensor, Value
from ..state.inspection import bytes_at, undefined_elements
from ..state.origins import is_undefined
from ..state.regions import FREE, Region
from ..state.sites import label_name
from ..target.dtypes import NUMPY_DTYPES
from ..target.memories import FRACTAL_ROWS, MEMORY_NAMES, UB
from ..target.pipes import PIPE_NAMES


def numpy(tensor: Tensor) -> np.ma.MaskedArray:
    """A copy of the elements from here to the tensor's end, with the undefined ones masked. No check sees it."""
    if not tensor._owner._running:
        raise RuntimeError("this tensor's core has finished; a kernel's tensors last for one block")
    tensor._owner._runner.settle()
    region, start = Region.from_address(tensor._word("region")), tensor._word("address")
    dtype = NUMPY_DTYPES[tensor._word("code")]
    count = max(0, region.base + region.size - start) // dtype.itemsize if start >= region.base else 0
    values = bytes_at(start, count * dtype.itemsize).view(dtype)
    return np.ma.array(values, mask=undefined_elements(region, start, count, dtype.itemsize))


def _known_matrix(tensor: Tensor) -> KnownMatrix | None:
    state = tensor._owner._state
    count = state.cube.matrix_count if Region.from_address(tensor._word("region")).memory > UB else 0
    newest_first = (state.cube.matrices[at % KNOWN_MATRICES] for at in range(count)[: -KNOWN_MATRICES - 1 : -1])
    return next((it for it in newest_first if it.start == tensor._word("address")), None)


def matrix_positions(tensor: Tensor) -> np.ndarray | None:
    """Where in the tensor each element of its matrix lies, if an instruction has taken it as one."""
    matrix, itemsize = _known_matrix(tensor), NUMPY_DTYPES[tensor._word("code")].itemsize
    if not matrix:
        return None
    down, row = np.divmod(np.arange(matrix.rows)[:, None], FRACTAL_ROWS)
    across, column = np.divmod(np.arange(matrix.columns), matrix.width)
    positions = (down * matrix.row_stride + across * matrix.column_stride) // itemsize + row * matrix.width + column
    return positions.T if matrix.is_transposed else positions


def _show_tensor(tensor: Tensor) -> str:
    if not tensor._owner._running:
        return "<a tensor of a core that has finished>"
    region, values = Region.from_address(tensor._word("region")), numpy(tensor)
    offset = (tensor._word("address") - region.base) // values.itemsize
    undefined = np.ma.getmaskarray(values)
    formatter = {"int": lambda index: "--" if index >= values.size or undefined[index] else str(values.data[index])}
    matrix = matrix_positions(tensor)
    positions = np.arange(values.size) if matrix is None else matrix
    elements = np.array2string(positions, formatter=formatter, threshold=256, edgeitems=8)  # type: ignore[arg-type]
    place = MEMORY_NAMES[region.memory]
    if matrix is not None:
        place, elements = f"{place}, {' × '.join(map(str, positions.shape))} in fractals", f"\n{elements}"
    return f"{label_name(region.label)}{f'[{offset}:]' if offset else ''} ({values.dtype} in {place}): {elements}"


def _show_value(value: Value) -> str:
    dtype = NUMPY_DTYPES[value._word("code")]
    number = np.array([value._word("bits")], np.int64).view(dtype)[0]
    return f"{dtype}({'--' if is_undefined(value._word('origin')) else number})"


def _show_queue(queue: Queue) -> str:
    if not queue._owner._running:
        return "<a queue of a core that has finished>"
    state, dtype = QueueState.from_address(queue._word("state")), NUMPY_DTYPES[queue._word("code")]
    buffers = list((Region * state.buffers).from_address(state.first))  # type: ignore[arg-type]
    free = sum(buffer.use.life == FREE for buffer in buffers)
    return (
        f"{label_name(buffers[0].label)} (queue from {PIPE_NAMES[state.source]} to {PIPE_NAMES[state.target]}, "
        f"{state.buffers} × {buffers[0].size // dtype.itemsize} {dtype}): "
        f"{free} free, {state.waiting} enqueued, {state.buffers - free - state.waiting} held"
    )


Tensor.numpy = numpy  # type: ignore[attr-defined]
Tensor.__repr__ = _show_tensor  # type: ignore[method-assign, assignment]
Queue.__repr__ = _show_queue  # type: ignore[method-assign, assignment]
Value.__repr__ = _show_value  # type: ignore[method-assign, assignment]
