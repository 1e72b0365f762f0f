"""All that a launch changes: to bring it back from a child process, or to undo it."""

import copy
import ctypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from ..jit.interrupts import global_compiler_lock
from ..jit.routine import ROUTINES
from ..state.regions import INPUT
from .device import Device
from .global_memory import GlobalTensor

_CHANGED_FIELDS = ("order", "ledger", "polls", "released_marks", "may_have_polled", "totals", "loads")


def changed_arrays(tensors: Sequence[GlobalTensor]) -> list[np.ndarray]:
    arrays = [array for it in tensors if it._region.role != INPUT for array in (it._array, it._clean, it._marks)]
    return [array.reshape(-1).view(np.uint8) for array in arrays if array is not None]


def _changed_records(device: Device, tensors: Sequence[GlobalTensor]) -> list[ctypes.Structure]:
    """The sites in these are the same in every process, since the runtime keeps them in shared memory."""
    records = [device._context.origins, device._context.variation.experiment, *(it._region for it in tensors)]
    return [it for it in records if it is not None]


def export(device: Device, tensors: Sequence[GlobalTensor]) -> Any:
    """All but `changed_arrays`."""
    fields = {name: getattr(device._context, name) for name in _CHANGED_FIELDS}
    return device.halted, fields, list(map(bytes, _changed_records(device, tensors)))


def restore(device: Device, tensors: Sequence[GlobalTensor], state: Any) -> None:
    device.halted, fields, contents = state
    vars(device._context).update(fields)
    for record, content in zip(_changed_records(device, tensors), contents, strict=True):
        ctypes.memmove(ctypes.addressof(record), content, len(content))


def _snapshot(tensors: Sequence[GlobalTensor]) -> Callable[[], None]:
    """A function that puts the tensors back as they are now."""
    regions = [np.frombuffer(memoryview(it._region), np.uint8) for it in tensors]
    contents = [(array, array.copy()) for array in (*changed_arrays(tensors), *regions)]

    def put_back() -> None:
        for array, content in contents:
            np.copyto(array, content)

    return put_back


def with_polls_known(device: Device, tensors: Sequence[GlobalTensor], launch: Callable[[bool], None]) -> None:
    """`launch(is_quiet)`, and again if a race may be a poll that had no need to wait.

    A run from Python is settled by running all its host code again, which a program's main() does not allow.
    """
    context, before, put_back = device._context, copy.deepcopy(export(device, tensors)), _snapshot(tensors)
    earlier = list(context.ledger.races_between_cores(context.polls))

    def again(polls: set[Any], *, is_reversed: bool) -> None:
        restore(device, tensors, copy.deepcopy(before))
        put_back()
        context.polls, context.variation = polls, replace(context.variation, is_reversed=is_reversed)
        launch(True)

    launch(False)
    if any(race.reader and race not in earlier for race in context.ledger.races_between_cores(context.polls)):
        again(context.polls, is_reversed=True)
        again(context.polls, is_reversed=False)


@contextmanager
def replayed(tensors: Sequence[GlobalTensor], launch: Callable[[], None]) -> Iterator[None]:
    """Run `launch`. Within the block the tensors are as they were before it, and afterwards as it left them."""
    undo = _snapshot(tensors)
    launch()
    redo = _snapshot(tensors)
    undo()
    del undo  # with its copies
    try:
        yield
    finally:
        redo()


def compiler_idle() -> AbstractContextManager[Any]:
    """A child would wait for ever on a lock that another thread held at the fork."""
    return global_compiler_lock


def linked() -> set[tuple[str, int]]:
    return {(routine._symbol, variant) for routine in ROUTINES.values() for variant in routine._compiled}


def link_all(wanted: set[tuple[str, int]]) -> None:
    for symbol, variant in sorted(wanted):
        if routine := ROUTINES.get(symbol):  # unless only the child has imported it
            routine._link(variant)
