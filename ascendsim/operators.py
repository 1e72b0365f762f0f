"""One record for each operator, and the calls that take any of them."""

import difflib
import inspect
import math
import numbers
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import reference
from .arrays import as_array, is_tensor
from .chips import Chip
from .defects import Defect
from .npu.calls import CALLS
from .npu.calls.call import DeviceCall
from .results import Plan, Run
from .simulator.execution import Simulation, execute, make_plan
from .simulator.kernels import indirect_load, masked_select, scatter_add_with_sorted, scatter_update, unique


@dataclass(frozen=True, kw_only=True)
class Operator(Simulation):
    """An operator: what is right, and how a chip computes it. `lang.operator` makes one of a user's kernel."""

    reference: Callable[..., Any]
    admits: Callable[..., Any] | None = None
    device: DeviceCall | None = None
    rtol: float | None = None
    atol: float | None = None

    def __post_init__(self) -> None:
        for name, value in (("rtol", self.rtol), ("atol", self.atol)):
            if value is None:
                continue
            if isinstance(value, bool) or not isinstance(value, numbers.Real):
                raise TypeError(f"{name} must be a number, not {value!r}")
            if not 0 <= value < math.inf:
                raise ValueError(f"{name} must be finite and not negative, not {value!r}")

    @property
    def has_tolerance(self) -> bool:
        return self.rtol is not None or self.atol is not None


def _built_in(simulation: Simulation) -> Operator:
    simulation.bind.__qualname__ = simulation.name  # Python's own error for a missing argument quotes it
    return Operator(
        **vars(simulation), reference=getattr(reference, simulation.name), device=CALLS.get(simulation.name)
    )


OPERATORS = {
    operator.name: operator
    for operator in (
        _built_in(scatter_add_with_sorted.SIMULATION),
        _built_in(scatter_update.SIMULATION),
        _built_in(masked_select.SIMULATION),
        _built_in(unique.SIMULATION),
        _built_in(indirect_load.SIMULATION),
    )
}


def operator(
    name: str,
    *,
    reference: Callable[..., Any],
    tiling: Callable[..., Plan],
    launch: Callable[..., Any],
    architecture: int | None = None,
    defects: Collection[Defect] = (),
    admits: Callable[..., Any] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
) -> Operator:
    """A user's operator, which takes the arguments of its `reference`.

    tiling(chip, **arguments) returns a Plan from shapes and dtypes alone.
    launch(device, plan, **arguments) allocates, launches kernels, and returns the outputs.
    admits(observed, **arguments) returns a bool array that is true where `judge` should accept other bits.
    rtol, atol: a float is also right if |observed - expected| <= atol + rtol * |expected|. One left out is 0.
    """
    signature = inspect.signature(reference)

    def bind(*positional: Any, **keywords: Any) -> dict[str, Any]:
        try:
            bound = signature.bind(*positional, **keywords)
        except TypeError as error:
            raise TypeError(f"{name}{signature}: {error}") from None
        bound.apply_defaults()
        return {
            key: as_array(key, value) if isinstance(value, np.ndarray | list) or is_tensor(value) else value
            for key, value in bound.arguments.items()
        }

    bind.__signature__ = signature  # type: ignore[attr-defined]
    return Operator(
        name=name,
        bind=bind,
        reference=reference,
        tiling=tiling,
        launch=launch,
        architecture=architecture,
        defects=tuple(defects),
        admits=admits,
        rtol=rtol,
        atol=atol,
    )


def find_operator(operator: str | Operator) -> Operator:
    if isinstance(operator, Operator):
        return operator
    if not isinstance(operator, str):
        raise TypeError(f"operator must be an operator's name or an Operator, not {operator!r}")
    if operator not in OPERATORS:
        close = difflib.get_close_matches(operator, OPERATORS, n=1)
        hint = f"did you mean {close[0]}?" if close else f"the operators are {', '.join(OPERATORS)}"
        raise ValueError(f"operator {operator!r} is not known; {hint}")
    return OPERATORS[operator]


def plan(
    operator: str | Operator, /, *args: Any, chip: Chip | str | None = None, repaired: bool = False, **kwargs: Any
) -> Plan:
    """What host tiling chooses for these shapes, strides and dtypes. Raises ValueError or TypeError if it refuses."""
    found = find_operator(operator)
    return make_plan(found, found.bind(*args, **kwargs), chip, repaired)


def simulate(
    operator: str | Operator,
    /,
    *args: Any,
    chip: Chip | str | None = None,
    check: bool = True,
    schedule: int | None = None,
    repaired: bool = False,
    python_cores: Collection[int] = (),
    host_threads: int = 1,
    **kwargs: Any,
) -> Run:
    """Run an operator's kernels. Findings are returned, never raised.

    check: False drops the checks of races, hazards and undefined values, but never those of bounds.
    schedule: a seed for another legal order of cores and threads. By default the lowest runs first.
    repaired: mend the catalogued vendor defects.
    python_cores: the blocks to run as plain Python, for pdb and print.
    host_threads: how many of this machine's threads may share the work, where that cannot change the result.
    """
    __tracebackhide__ = True
    settings: dict[str, Any] = {"chip": chip, "check": check, "schedule": schedule, "repaired": repaired}
    return execute(
        find_operator(operator), args, kwargs, python_cores=python_cores, host_threads=host_threads, **settings
    )


def vendor_defects(operator: str | Operator) -> tuple[Defect, ...]:
    """The operator's catalogue of defects."""
    return find_operator(operator).defects
