"""From the positions of wrong elements to what happened to them. `docs/judging.md` lists the patterns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...findings import Finding, Kind
from ...results import Run
from ..comparison import Outputs, Positions, is_float, same_bits, same_layout
from ..rules.rule import Rule
from ..verdicts import MAX_LISTED, Diagnosis, Pattern
from ..wording import index_in
from .causes import likely_cause
from .evidence import Claim, Evidence
from .likeness import wide
from .patterns import cover, describe_unknown
from .places import Places, runs_of
from .provenance import Provenance
from .rounding import describe_rounding, enough_tolerance, is_rounding


def _describe_layout(observed: np.ndarray, expected: np.ndarray) -> str:
    message = f"it is {observed.dtype} {observed.shape}, and should be {expected.dtype} {expected.shape}"
    if observed.shape == expected.shape and np.array_equal(observed.astype(expected.dtype), expected):
        return f"{message}, though its values are right"
    if observed.size == expected.size and observed.tobytes() == expected.tobytes():
        return f"{message}, though its bits are right"
    if same_layout(observed.T, expected) and observed.T.tobytes() == expected.tobytes():
        return f"{message}: it is the right output, transposed"
    return message


def _largest_error(evidence: Evidence, positions: np.ndarray) -> float | None:
    held = positions[positions < evidence.size]
    if evidence.observed.dtype.kind == "c" or not held.size:
        return None
    errors = abs(wide(evidence.observed[held]) - wide(evidence.expected[held]))
    return float(errors.max()) if np.isfinite(errors).all() else None


@dataclass(frozen=True, kw_only=True, eq=False)
class Examiner:
    """Diagnoses the outputs of one call. `simulated_faults` are the wrong positions of the run's own outputs."""

    rule: Rule
    arguments: Mapping[str, Any]
    run: Run | None
    simulated: Outputs
    simulated_faults: Positions
    provenances: Sequence[Provenance]

    def wrong(self, observed: Outputs, expected: Outputs, positions: Positions) -> tuple[Diagnosis, ...]:
        """Of the elements that are wrong."""
        return tuple(self._diagnoses(observed, expected, positions, are_wrong=True))

    def unexplained(self, observed: Outputs, positions: Positions) -> tuple[Diagnosis, ...]:
        """Of the elements that are right, but not the simulator's."""
        return tuple(self._diagnoses(observed, self.simulated, positions, are_wrong=False))

    def _diagnoses(
        self, observed: Outputs, expected: Outputs, positions: Positions, *, are_wrong: bool
    ) -> Iterator[Diagnosis]:
        for output, (seen, wanted, where) in enumerate(zip(observed, expected, positions, strict=True)):
            if not where.size:
                continue
            with np.errstate(all="ignore"):
                if not same_layout(seen, wanted) and not (seen.dtype == wanted.dtype and seen.ndim == wanted.ndim == 1):
                    message = _describe_layout(seen, wanted)
                    found = [Diagnosis(pattern=Pattern.WRONG_LAYOUT, output=output, message=message, count=where.size)]
                else:
                    evidence = self._evidence(output, seen, wanted, where)
                    claims = cover(evidence, self.rule.computes) if are_wrong else _plainly(evidence)
                    found = [self._diagnosis(output, evidence, claim, are_wrong) for claim in claims]
            yield from sorted(found, key=lambda it: (it.pattern == Pattern.ROUNDING, -it.count, it.runs[:1]))

    def _evidence(self, output: int, observed: np.ndarray, expected: np.ndarray, wrong: np.ndarray) -> Evidence:
        scatter = self.rule.scatter(self.arguments) if self.rule.scatter and expected.size else None
        rights = [expected.reshape(-1)]
        if self.simulated and same_layout(self.simulated[output], expected):
            other, faults = self.simulated[output].reshape(-1).copy(), self.simulated_faults[output]
            other[faults[faults < other.size]] = rights[0][faults[faults < other.size]]
            rights += [] if same_bits(other, rights[0]).all() else [other]
        given = {"var": self.arguments["var"]} if scatter else self.arguments
        starts = {name: it.reshape(-1) for name, it in given.items() if _may_start(it, expected)}
        has_rows = expected.ndim > 1 and expected.shape[-1] > 1 and expected.size > expected.shape[-1]
        return Evidence(
            places=Places(expected.shape, 1 if scatter else (expected.ndim - 1) * has_rows),
            observed=observed.reshape(-1),
            rights=tuple(rights),
            wrong=wrong,
            starts=starts,
            scatter=scatter,
            provenance=self.provenances[output],
        )

    def _suspect_findings(self) -> list[Finding]:
        """Where a rule knows a kernel's orders, its races give other right outputs, and never a wrong one."""
        findings = self.run.findings if self.run else ()
        return [it for it in findings if it.kind != Kind.RACE or it.defect or self.rule.orders is Rule.orders]

    def _diagnosis(self, output: int, evidence: Evidence, claim: Claim, is_wrong: bool) -> Diagnosis:
        places, positions, pattern = evidence.places, claim.positions, claim.pattern
        # A shift has one cause, at its start. The cores after it only pass it on.
        blamed = positions[:1] if pattern == Pattern.SHIFT and not claim.details else positions
        writers = evidence.provenance.writers_of(blamed)
        written = np.flatnonzero(writers[:, 0] >= 0)
        cores, tiles = (tuple(np.unique(it[it >= 0]).tolist()) for it in writers[written].T)
        is_traced = written.size and not (pattern == Pattern.ROUNDING and is_wrong)
        line = evidence.provenance.line(int(blamed[written[0]])) if is_traced else None
        lines = (line,) if line else ()
        is_simulated = bool(self.simulated) and bool(np.isin(positions, self.simulated_faults[output]).any())
        cause = likely_cause(pattern, self._suspect_findings(), cores, lines, is_simulated=is_simulated)
        rounds = pattern == Pattern.ROUNDING and is_float(evidence.expected.dtype)
        rows = places.rows_of(positions[positions < evidence.expected.size]) if places.row_axes else positions[:0]
        runs = runs_of(positions)[:MAX_LISTED].tolist()
        return Diagnosis(
            pattern=pattern,
            output=output,
            message=claim.message,
            details=claim.details,
            count=positions.size,
            largest_error=_largest_error(evidence, positions),
            row_count=rows.size,
            rows=tuple(map(places.row_index, rows[:MAX_LISTED].tolist())),
            runs=tuple((index_in(places.shape, first), index_in(places.shape, last)) for first, last in runs),
            cores=cores,
            tiles=tiles,
            first_writer=tuple(writers[written[0]].tolist()) if written.size else None,
            lines=lines,
            finding=cause if is_wrong else None,
            tolerance=enough_tolerance(evidence.observed, evidence.expected, positions) if rounds else None,
        )


def _may_start(argument: Any, output: np.ndarray) -> bool:
    return isinstance(argument, np.ndarray) and same_layout(argument, output)


def _plainly(evidence: Evidence) -> list[Claim]:
    wrong = evidence.wrong
    if wrong[-1] < evidence.size and is_rounding(evidence, wrong).all():
        return [describe_rounding(evidence, wrong)]
    return [describe_unknown(evidence, wrong)]
