"""Write a kernel of your own, and run it on the machine that ours run on. `docs/kernels.md` is the guide."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .arrays import is_tensor
from .chips import Chip
from .operators import operator
from .results import Plan, Run
from .simulator import language
from .simulator.execution import Simulation, execute
from .simulator.language import *  # noqa: F403
from .simulator.language import Device, Kernel

__all__ = ["InOut", "Output", "Workspace", "launch", "operator"]
__all__ += language.__all__


@dataclass(frozen=True)
class Output:
    """An argument of `launch`: global memory that the kernel must fill, returned among the outputs."""

    shape: int | tuple[int, ...]
    dtype: DTypeLike


@dataclass(frozen=True)
class InOut:
    """An argument of `launch`: a copy of an array that the kernel may change, returned among the outputs.

    One InOut given for two parameters is one pointer given twice.
    """

    array: Any


@dataclass(frozen=True)
class Workspace:
    """An argument of `launch`: global memory that starts undefined, and is not returned."""

    shape: int | tuple[int, ...]
    dtype: DTypeLike = np.uint8


def _place(device: Device, name: str, argument: Any) -> Any:
    if isinstance(argument, Output):
        return device.output(name, argument.shape, argument.dtype)
    if isinstance(argument, Workspace):
        return device.workspace(name, argument.shape, argument.dtype)
    if isinstance(argument, InOut):
        return device.inout(name, argument.array)
    return device.input(name, argument) if isinstance(argument, np.ndarray | list) or is_tensor(argument) else argument


def launch(
    kernel: Kernel,
    blocks: int,
    *arguments: Any,
    chip: Chip | str | None = None,
    check: bool = True,
    schedule: int | None = None,
    python_cores: Collection[int] = (),
    budget: int | None = None,
) -> Run:
    """Run `kernel(core, *arguments)` for each block, with the settings of `ascendsim.simulate`.

    An array or a tensor is read-only global memory; see also Output, InOut and Workspace. Anything else, such as a
    tiling, reaches the kernel as it is.
    """
    __tracebackhide__ = True
    if not isinstance(kernel, Kernel):
        raise TypeError(f"kernel must be a function under @kernel, not {kernel!r}")

    def run(device: Device, plan: Plan) -> tuple[np.ndarray, ...]:
        __tracebackhide__ = True
        names = kernel.for_chip(device.chip).parameter_names(len(arguments))
        placed: list[Any] = []
        for name, argument in zip(names, arguments, strict=True):
            first = next(at for at, it in enumerate(arguments) if it is argument)
            is_alias = isinstance(argument, InOut) and first < len(placed)
            placed.append(placed[first] if is_alias else _place(device, name, argument))
        device.launch(kernel, blocks, *placed, budget=budget)
        returned = zip(placed, arguments, strict=True)
        return tuple(device.read(tensor) for tensor, argument in returned if isinstance(argument, Output | InOut))

    simulation = Simulation(
        name=kernel.name,
        bind=lambda *arrays: {},
        tiling=lambda chip: Plan(
            cores_used=min(blocks, chip.cores) if isinstance(blocks, int) else 0, reasons=kernel.assumptions
        ),
        launch=run,
        architecture=kernel.architecture,
    )
    arrays = tuple(argument.array if isinstance(argument, InOut) else argument for argument in arguments)
    return execute(simulation, arrays, {}, chip=chip, check=check, schedule=schedule, python_cores=python_cores)
