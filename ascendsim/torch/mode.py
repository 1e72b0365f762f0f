"""The dispatch mode: it sees each aten call below autograd, and so sees backward passes too."""

import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from ..arrays import as_array, as_flag, as_integer, to_torch
from ..chips import ARCHITECTURES, Chip, resolve_chip
from ..findings import KernelWarning, Location
from ..operators import OPERATORS
from ..results import Run
from ..simulator.execution import execute
from . import reads, writes
from .records import Fallback, SimulatedCall, summarize
from .translation import Translation, require, unbroadcast

_TRANSLATORS: dict[str, Callable[..., Translation | None]] = {
    "masked_select": reads.masked_select,
    "index": reads.index,
    "_unique2": reads.unique,
    "unique_dim": reads.unique_dim,
    "gather": reads.gather,
    "index_select": reads.index_select,
    "embedding": reads.embedding,
    "scatter_add": writes.scatter_add,
    "index_add": writes.index_add,
    "embedding_dense_backward": writes.embedding_dense_backward,
    "index_copy": writes.index_copy,
    "index_fill": writes.index_fill,
    "masked_scatter": writes.masked_scatter,
    "index_put": writes.index_put,
}
_NOT_CALLERS = (Path(torch.__file__).parent, Path(__file__).parent)


def _caller() -> tuple[Location, int]:
    """The nearest line outside torch and this package, and its `stacklevel` from the function that asks."""
    for level, (frame, line) in enumerate(traceback.walk_stack(sys._getframe(1)), 1):
        if not any(map(Path(frame.f_code.co_filename).is_relative_to, _NOT_CALLERS)):
            return Location(frame.f_code.co_filename, line), level
    return Location("<autograd thread>", 0), 1


def _tensors(values: Sequence[Any]) -> Iterator[Tensor]:
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, list | tuple):
            yield from _tensors(value)


def _is_plain(tensor: Tensor) -> bool:
    return tensor.is_cpu and tensor.layout == torch.strided and not (tensor.is_nested or tensor.is_quantized)


def _borrowed(tensor: Tensor) -> np.ndarray:
    """Through an alias, because `Tensor.numpy` would leave the caller's own storage unable to be resized."""
    return as_array("a tensor", torch.from_dlpack(tensor.detach()))


def _require_writable(target: Tensor, others: Sequence[Any]) -> None:
    require(unbroadcast(target).numel() == target.numel(), "the destination is a broadcast view")
    shared = any(np.may_share_memory(_borrowed(target), _borrowed(other)) for other in _tensors(others))
    require(not shared, "the destination shares memory with an input")


def _translate(
    name: str, types: Sequence[type], args: Sequence[Any], kwargs: dict[str, Any]
) -> tuple[Translation | None, Tensor | None]:
    """The call, and the tensor that its result goes into if it is an in-place or `out=` form."""
    options, in_place = dict(kwargs), name.endswith("_")
    target = args[0] if in_place else options.pop("out", None)
    plain = not types and all(map(_is_plain, _tensors([args, target])))
    require(plain, "only plain, dense tensors on the CPU are simulated")
    try:
        translation = _TRANSLATORS[name.removesuffix("_")](*args, **options)
    except (IndexError, RuntimeError) as error:
        raise ValueError(error) from None
    if translation and target is not None:
        require(target.dtype == args[0].dtype, "out has another dtype")
        _require_writable(target, args[in_place:])
    return translation, target


def _delivered(result: Any, target: Tensor | None) -> Any:
    """In the destination, or else in memory that torch owns and so can resize."""
    if isinstance(result, tuple):
        return tuple(_delivered(it, None) for it in result)
    if target is None:
        return result.clone(memory_format=torch.contiguous_format)
    if target.shape != result.shape:
        if target.numel():
            message = f"out has shape {tuple(target.shape)}, and is resized to {tuple(result.shape)}"
            warnings.warn(message, stacklevel=_caller()[1])
        target.resize_(result.shape)
    return target.copy_(result)


class SimulatorMode(TorchDispatchMode):
    """Within it, torch's selecting, gathering and scattering calls run on the simulated kernels.

    A run with findings warns with `KernelWarning`. Unless they are only of order, the caller gets torch's result.

    chip: by default each operator's own. Calls that need a kernel for another architecture run in torch.
    repaired: mend the catalogued vendor defects.
    schedule: a seed for another legal order of cores and threads.
    """

    def __init__(self, chip: Chip | str | None = None, *, repaired: bool = False, schedule: int | None = None) -> None:
        super().__init__()
        self.runs: list[SimulatedCall] = []
        self.fallbacks: list[Fallback] = []
        self._chip = None if chip is None else resolve_chip(chip, None, "SimulatorMode")
        self._repaired = as_flag("repaired", repaired)
        self._schedule = None if schedule is None else as_integer("schedule", schedule)

    def summary(self) -> str:
        """Each call's line and kernel, whether it is order-dependent or hit a known defect, and each fallback."""
        return summarize(self.runs, self.fallbacks)

    def _simulate(self, translation: Translation) -> Run:
        operator = OPERATORS[translation.operator]
        if self._chip and operator.architecture and self._chip.architecture not in (None, operator.architecture):
            written_for = ARCHITECTURES[operator.architecture]
            raise ValueError(f"{self._chip} cannot run {operator.name}, which is written for the {written_for}")
        arguments = {
            name: _borrowed(it) if isinstance(it, Tensor) else it for name, it in translation.arguments.items()
        }
        settings: dict[str, Any] = {"chip": self._chip, "repaired": self._repaired, "schedule": self._schedule}
        return execute(operator, (), arguments, **settings, surveying=True)

    def _record(self, function: str, translation: Translation, run: Run) -> SimulatedCall:
        caller, stacklevel = _caller()
        call = SimulatedCall(
            function=function,
            caller=caller,
            plan=run.plan,
            findings=run.findings,
            notes=run.notes,
            stand_in="the call is empty, so no kernel has work to do"
            if run.plan.path == "empty"
            else translation.stand_in,
        )
        self.runs.append(call)
        if call.findings:
            outcome = "may be wrong, so torch's result is used" if call.discarded else "depends on the order of cores"
            lines = [f"{function}, simulated by {run.plan.operator}, {outcome}:", *map(str, call.findings)]
            lines += [f"The kernel is a stand-in: {call.stand_in}."] if call.stand_in else []
            warnings.warn("\n  ".join(lines), KernelWarning, stacklevel=stacklevel)
        return call

    def __torch_dispatch__(
        self, func: Any, types: Sequence[type], args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        name = func._opname if func.namespace == "aten" else ""
        if name == "take_along_dim":  # it arrives whole only in inference mode
            with self:
                return func.decompose(*args, **kwargs)
        if name.removesuffix("_") not in _TRANSLATORS:
            return func(*args, **kwargs)

        refusal = None
        try:
            translation, target = _translate(name, types, args, kwargs)
            if translation:
                run = self._simulate(translation)
        except (ValueError, TypeError) as error:
            refusal = str(error)
        if refusal is not None:
            result = func(*args, **kwargs)  # first, because a call that torch refuses is no fallback
            self.fallbacks.append(Fallback(function=name, caller=_caller()[0], reason=refusal))
            return result
        if translation is None or self._record(name, translation, run).discarded:
            return func(*args, **kwargs)
        return _delivered(translation.assemble(*map(to_torch, run.outputs)), target)
