"""A host function that launches Triton kernels, as an operator with a reference."""

import functools
import inspect
import pickle
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.lib.stride_tricks import as_strided

from .. import operators
from ..arrays import as_array, to_torch
from ..chips import Chip, resolve_chip
from ..results import Plan
from .mode import entered
from .runtime.session import Session


def _as_tensor(array: np.ndarray, originals: dict[int, np.ndarray]) -> Any:
    """A copy with the same strides. `originals` gets the elements that it was made from, by the copy's address."""
    if not array.size or any(stride < 0 or stride % array.itemsize for stride in array.strides):
        return to_torch(np.array(array, order="C"))
    low, high = byte_bounds(array)
    span = as_strided(array, ((high - low) // array.itemsize,), (array.itemsize,))
    copy = span.copy()
    originals[copy.ctypes.data] = span
    return to_torch(copy).as_strided(array.shape, [stride // array.itemsize for stride in array.strides])


def _call(
    function: Callable[..., Any], signature: inspect.Signature, arguments: Mapping[str, Any], tensor: Any
) -> list[Any]:
    """Its outputs, without those that are None. `tensor` makes a tensor of each array."""
    bound = inspect.BoundArguments(signature, {})
    bound.arguments.update({name: tensor(it) if isinstance(it, np.ndarray) else it for name, it in arguments.items()})
    returned = function(*bound.args, **bound.kwargs)
    outputs = [it for it in (returned if isinstance(returned, tuple | list) else (returned,)) if it is not None]
    if not outputs:
        raise TypeError(
            f"{getattr(function, '__name__', function)} must return its outputs, even those that it changes in place"
        )
    return outputs


@dataclass(frozen=True, kw_only=True)
class TritonOperator(operators.Operator):
    """`host` is the user's function. `recipe` makes the operator again in another process."""

    host: Callable[..., Any]
    recipe: dict[str, Any]

    def call_host(self, arguments: Mapping[str, Any], device: str) -> tuple[np.ndarray, ...]:
        """With whatever `triton` and `torch` the process has."""
        outputs = _call(self.host, inspect.signature(self.host), arguments, lambda it: _as_tensor(it, {}).to(device))
        return tuple(as_array("output", it) for it in outputs)

    def __hash__(self) -> int:
        return id(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """Its functions' modules import Triton, so they are stored and loaded under the mode."""
        import cloudpickle

        with entered(Session(chip=resolve_chip(None, None, self.name))):
            return _loaded, (cloudpickle.dumps((self.host, self.recipe)),)


def _loaded(stored: bytes) -> TritonOperator:
    with entered(Session(chip=resolve_chip(None, None, "Triton"))):
        host, recipe = pickle.loads(stored)  # part of a pickle that is being loaded already
    return operator(host, **recipe)


def operator(
    host: Callable[..., Any],
    *,
    reference: Callable[..., Any],
    name: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
) -> TritonOperator:
    """An operator for `simulate`, `judge`, `check_determinism`, `fuzz` and `parity`.

    host: takes tensors on the npu, and any options; launches Triton kernels; returns a tensor, or a tuple of them.
    reference: takes the same arguments, with tensors on the cpu, and returns what is right.
    rtol, atol: as for `ascendsim.lang.operator`.
    """
    for argument, function in (("host", host), ("reference", reference)):
        if not callable(function) or hasattr(function, "launches_with_grid"):
            raise TypeError(f"{argument} must be a Python function of tensors, not {function!r}")
    signature = inspect.signature(host)

    @functools.wraps(host)
    def right(*positional: Any, **keywords: Any) -> Any:
        outputs = _call(reference, signature, made.bind(*positional, **keywords), lambda it: _as_tensor(it, {}))
        arrays = tuple(as_array("output", it) for it in outputs)
        return arrays if len(arrays) > 1 else arrays[0]

    def tiling(chip: Chip, /, **arguments: Any) -> Plan:
        return Plan(cores_used=chip.cores, reasons=("The host function chooses its grids as it runs.",))

    def launch(device: Any, plan: Plan, /, **arguments: Any) -> tuple[np.ndarray, ...]:
        from .runtime.launching import read_back
        from .runtime.storages import place

        session = Session(chip=device.chip, device=device)

        def on_device(array: np.ndarray) -> Any:
            tensor = _as_tensor(array, session.originals)
            place(tensor.untyped_storage(), "npu")
            return tensor

        with entered(session):
            outputs = _call(host, signature, arguments, on_device)
        return tuple(read_back(session, it) for it in outputs)

    name = name or getattr(host, "__name__", "host")
    made = operators.operator(name, reference=right, tiling=tiling, launch=launch, rtol=rtol, atol=atol)
    recipe = {"reference": reference, "name": name, "rtol": rtol, "atol": atol}
    return TritonOperator(**{it.name: getattr(made, it.name) for it in fields(made)}, host=host, recipe=recipe)
