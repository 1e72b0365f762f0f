"""A verdict as text and as JSON, for `judge` and `parity`."""

from typing import Any

from rich.console import RenderableType

from ..report.terminal import plain, section, table
from ..report.verdicts import MAX_PRINTED, Verdict, VerdictKind

_STYLES = {
    VerdictKind.IDENTICAL: "bold green",
    VerdictKind.REORDERED: "bold green",
    VerdictKind.UNEXPLAINED: "bold red",
}


def verdict_document(verdict: Verdict) -> dict[str, Any]:
    document = {name: value for name, value in vars(verdict).items() if name != "run"}
    return document | {"defects": verdict.defects, "findings": verdict.run.findings if verdict.run else ()}


def render_verdict(verdict: Verdict) -> RenderableType:
    body: list[RenderableType] = [plain(verdict.message)]
    if verdict.elements:
        headings = "output", "element", "observed", "expected", "core", "tile"
        rows = [["-" if cell is None else cell for cell in element] for element in verdict.elements[:MAX_PRINTED]]
        body.append(table(headings, rows, numeric=headings))
    if verdict.count > MAX_PRINTED:
        body.append(plain(f"and {verdict.count - MAX_PRINTED:,} more", "dim"))
    return section(plain(verdict.kind, _STYLES.get(verdict.kind, "bold yellow")), *body)
