"""One call of an operator."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..chips import Chip
from ..operators import Operator, find_operator, plan, simulate
from ..results import Plan, Run


@dataclass(frozen=True, eq=False)
class Case:
    """An operator, its arguments by name (NumPy arrays and options), and the chip that they were made for."""

    operator: str | Operator
    arguments: Mapping[str, Any]
    chip: Chip

    def plan(self, *, repaired: bool = False) -> Plan:
        return plan(self.operator, **self.arguments, chip=self.chip, repaired=repaired)

    def simulate(self, **settings: Any) -> Run:
        """`ascendsim.simulate`, with any of its settings but the chip."""
        return simulate(self.operator, **self.arguments, chip=self.chip, **settings)

    def reference(self) -> tuple[Any, ...]:
        """The reference's outputs, as a tuple like `Run.outputs`."""
        outputs = find_operator(self.operator).reference(**self.arguments)
        return outputs if isinstance(outputs, tuple) else (outputs,)
