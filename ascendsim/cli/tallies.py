"""The outcomes of a parity run, counted by operator and path, as text and as JSON."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from rich.console import Group, RenderableType

from ..report.terminal import counted, fields, plain, render_verdict, section, spaced, table
from ..testing.parity import Comparison
from .verdicts import verdict_document

_MOST_FAILURES_SHOWN = 5


@dataclass
class Tally:
    """`outcomes` is by operator, path and what was compared. Cases are numbered from 0, in their order."""

    cases: int = 0
    outcomes: dict[tuple[str, str, str], Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    reasons: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    failures: dict[int, Comparison] = field(default_factory=dict)
    stopped: str | None = None

    def summary(self) -> tuple[str, str]:
        compared = Counter[str]()
        for (_, _, what), counts in self.outcomes.items():
            compared[what] += counts.total()
        return (
            f"{counted(self.cases, 'case')}, {len(self.failures) or 'none'} failed. {self.stopped or ''}".strip(),
            f"Compared with the kernel: {compared['kernel']}. By values only: {compared['values only']}. "
            f"Not at all: {compared['nothing']}.",
        )

    def add(self, number: int, it: Comparison) -> None:
        compared = "nothing" if it.verdict is None else "values only" if it.values_only else "kernel"
        outcome = it.verdict.kind if it.verdict else "withheld" if it.error is None else "error"
        self.outcomes[it.operator, it.path, compared][str(outcome)] += 1
        defects = ", ".join(it.verdict.defects) if it.verdict and not it.verdict.right else None
        for label, reason in (("values only", it.values_only), ("withheld", it.withheld), ("defect", defects)):
            if reason:
                self.reasons[it.operator, label, reason] += 1
        if it.failed:  # without its run's outputs, since a long campaign may fail often
            self.failures[number] = replace(it, verdict=it.verdict and replace(it.verdict, run=None))
        self.cases += 1


def render_tally(tally: Tally, backend: str, versions: Mapping[str, str]) -> RenderableType:
    parts = [section(f"Back end {backend}", fields(versions.items()))]
    for operator in dict.fromkeys(name for name, _, _ in tally.outcomes):
        rows = [
            (path, compared, ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
            for (name, path, compared), counts in sorted(tally.outcomes.items())
            if name == operator
        ]
        reasons = [
            plain(f"{label} ({count}): {reason}", "dim")
            for (name, label, reason), count in sorted(tally.reasons.items())
            if name == operator
        ]
        parts.append(section(operator, table(("path", "compared", "outcomes"), rows), *reasons))
    for number, it in list(tally.failures.items())[:_MOST_FAILURES_SHOWN]:
        error = (plain(line, "red") for line in (it.error or "").splitlines())
        body = render_verdict(it.verdict) if it.verdict else Group(*error)
        parts.append(section(f"Case {number}: {it.operator} on path {it.path}", body))
    result, coverage = tally.summary()
    return spaced(*parts, Group(plain(result, "bold red" if tally.failures else "bold green"), plain(coverage)))


def tally_document(tally: Tally) -> dict[str, Any]:
    rows = [
        {"operator": operator, "path": path, "compared": compared, "outcomes": counts}
        for (operator, path, compared), counts in sorted(tally.outcomes.items())
    ]
    reasons = [
        {"operator": operator, "label": label, "reason": reason, "cases": count}
        for (operator, label, reason), count in sorted(tally.reasons.items())
    ]
    failures = [
        {"case": number, **vars(it), "verdict": it.verdict and verdict_document(it.verdict)}
        for number, it in tally.failures.items()
    ]
    return {"cases": tally.cases, "rows": rows, "reasons": reasons, "failures": failures, "stopped": tally.stopped}
