"""Back ends for a user's own operators."""

import copy
from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ...arrays import as_array, as_flag
from ...chips import Chip, resolve_chip
from ...judging.deciding import undefining
from ...npu import presence
from ...operators import Operator, find_operator
from ..case import Case
from ._backend import Backend, Observation

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy


class OwnOperators(Backend):
    """Its cases come from the user's strategy, and all run on one chip."""

    values_only: str | None = None

    def __init__(self, operators: tuple[Operator, ...], chip: Chip) -> None:
        self._operators = {it.name: it for it in operators}
        self.operators, self.chip = tuple(self._operators), chip

    def cases(self, operator: str, **options: Any) -> "SearchStrategy[Case]":
        """`arguments` is a strategy that `fuzz` would take for the operator."""
        from ...ascendc.projects.operators import ProjectOperator
        from ..strategies._projects import project_arguments

        if "arguments" not in options:
            raise TypeError(f"cases of {operator} need `arguments`, a strategy for dictionaries of its arguments")
        found, drawn = self._operators[operator], options["arguments"]
        if isinstance(found, ProjectOperator):
            drawn = project_arguments(found.definition, drawn)
        given = drawn.map(lambda it: it.arguments if isinstance(it, Case) else it)
        return given.map(lambda it: Case(found, found.bind(**it), self.chip))

    @abstractmethod
    def _outputs(self, operator: Operator, arguments: dict[str, Any], chip: Chip) -> tuple[np.ndarray, ...]: ...

    def observe(self, case: Case) -> Observation:
        # The real kernel checks nothing, so a wild access would corrupt its process, or fault the card.
        if cause := undefining(case.simulate()):
            return Observation(withheld=f"the simulator finds {cause.kind}")
        operator = self._operators[find_operator(case.operator).name]
        arguments = operator.bind(**case.arguments)
        try:
            return Observation(self._outputs(operator, arguments, case.chip), self.values_only)
        except Exception as error:  # whatever the user's code raises
            return Observation(error=f"{type(error).__name__}: {error}")


class HostFunction(OwnOperators):
    """An operator of yours, computed by a function of yours, such as one that launches its kernel on a card.

    function: takes copies of the operator's arguments by name, and returns an array or a tensor, or a tuple of them.
    chip: the one to simulate. By default it is this machine's card or, without one, the operator's own.
    same_kernel: False if only the values are to be judged, as for a kernel that uses `exp` or `rsqrt`.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        operator: Operator,
        *,
        chip: Chip | str | None = None,
        same_kernel: bool = True,
    ) -> None:
        if not callable(function):
            raise TypeError(f"function must be a function of the operator's arguments, not {function!r:.60}")
        if not isinstance(operator, Operator):
            raise TypeError(f"operator must be an Operator of your own, not {operator!r:.60}")
        chip = presence.chip() if chip is None and presence.available() else chip
        super().__init__((operator,), resolve_chip(chip, operator.architecture, operator.name))
        self.name, self._function = getattr(function, "__name__", "function"), function
        self.values_only = None if as_flag("same_kernel", same_kernel) else "only the values were asked about"

    def _outputs(self, operator: Operator, arguments: dict[str, Any], chip: Chip) -> tuple[np.ndarray, ...]:
        returned = self._function(**copy.deepcopy(arguments))
        if returned is None:
            raise TypeError(f"{self.name} must return the outputs, even those that it changes in place")
        outputs = returned if isinstance(returned, tuple | list) else (returned,)
        return tuple(as_array("output", it) for it in outputs)
