"""What is right for one call, and how to say that an output meets it or not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..findings import Finding
from ..operators import Operator
from ..results import Run
from . import summary
from .comparison import Outputs, Positions, differences, same_layout, total
from .diagnosing import Examiner
from .diagnosing.provenance import Provenance
from .rules.rule import Question, Rule, Ruling
from .verdicts import Diagnosis
from .wording import counted, listed


@dataclass(frozen=True)
class Standard:
    """What is right for one call. `prefixes` has the length of each observed output that was cut from a buffer."""

    operator: Operator
    rule: Rule
    arguments: Mapping[str, Any]
    expected: Outputs
    prefixes: Mapping[int, int]

    def fits(self, outputs: Outputs) -> bool:
        return all(map(same_layout, outputs, self.expected))

    def question(self, outputs: Outputs, doubted: Positions) -> Question:
        return Question(self.arguments, outputs, self.expected, doubted)

    def faults(self, outputs: Outputs) -> Ruling:
        doubted = differences(outputs, self.expected)
        if total(doubted) and self.fits(outputs):
            with np.errstate(all="ignore"):
                return self.rule.admits(self.question(outputs, doubted))
        return Ruling(doubted)

    def examiner(self, run: Run | None) -> Examiner:
        arrays = (*self.arguments.values(), *self.expected)
        moved = sum(it.size for it in arrays if isinstance(it, np.ndarray))
        simulated = run.outputs if run else ()
        return Examiner(
            rule=self.rule,
            arguments=self.arguments,
            run=run,
            simulated=simulated,
            simulated_faults=self.faults(simulated).rejected if run else (),
            provenances=[Provenance(run, output, moved) for output in range(len(self.expected))],
        )

    @property
    def is_right(self) -> str:
        claim = "The output is right" + ", within the operator's tolerance" * self.operator.has_tolerance
        lengths = listed([counted(it, "element") for it in dict.fromkeys(self.prefixes.values())] or [""])
        return f"{claim}, for the first {lengths}, and the rest of its buffer is unused" if self.prefixes else claim

    def is_wrong(self, diagnoses: Sequence[Diagnosis], *, is_simulated: bool, cause: Finding | None = None) -> str:
        advice = summary.advice(self.operator, diagnoses, computes=self.rule.computes, is_simulated=is_simulated)
        return summary.of_wrong(diagnoses, self.expected, summary.mend(cause) if cause else advice)
