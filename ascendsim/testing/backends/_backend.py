from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ...npu.calls.call import DeviceCall
from ...operators import OPERATORS, find_operator
from ..case import Case

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

_CASE_BYTES = 2**20


@dataclass(frozen=True, eq=False)
class Observation:
    """What came of giving a case to a back end: its `outputs`, or the reason why it was `withheld`, or an `error`.

    `values_only` says why the outputs are not those of the simulated kernel. If it is None, they are.
    """

    outputs: tuple[np.ndarray, ...] | None = None
    values_only: str | None = None
    withheld: str | None = None
    error: str | None = None


def device_call(operator: Any) -> DeviceCall:
    found = find_operator(operator)
    if found.device is None:
        raise ValueError(f"operator {found.name} is not built in, so this back end has no call for it")
    return found.device


class Backend(ABC):
    """Something that computes operators. Use it in a `with` block, as it may hold a process."""

    name: str
    operators: tuple[str, ...] = tuple(OPERATORS)

    @abstractmethod
    def observe(self, case: Case) -> Observation:
        """Compute the case. A RuntimeError is recorded as its error."""

    def versions(self) -> dict[str, str]:
        """What a recording should say of where its outputs came from."""
        return {}

    def cases(self, operator: str, **options: Any) -> "SearchStrategy[Case]":
        """A Hypothesis strategy for cases that it can take. The options are those of `strategies.cases`."""
        from ..strategies import cases

        require_operator(self, operator)
        defaults: dict[str, Any] = {"dtypes": device_call(operator).dtypes, "max_bytes": _CASE_BYTES}
        return cases(operator, **defaults | options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        return None


def require_operator(backend: Backend, operator: Any) -> None:
    if (name := find_operator(operator).name) not in backend.operators:
        raise ValueError(f"the {backend.name} back end has {', '.join(backend.operators)}, but not {name}")
