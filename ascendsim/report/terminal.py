"""Plans, runs, core loads and findings as rich renderables that fit 80 columns."""

import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.filesize import decimal
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ..chips import Chip
from ..defects import Defect
from ..determinism import Determinism
from ..findings import Finding, Location
from ..judging.verdicts import MAX_PRINTED, Verdict, VerdictKind
from ..results import CoreLoad, Plan, Run

_CONTROL_CODES = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_MOST_LOAD_ROWS = 8
_BAR_CELLS = 20
_VERDICT_STYLES = {
    VerdictKind.IDENTICAL: "bold green",
    VerdictKind.REORDERED: "bold green",
    VerdictKind.UNEXPLAINED: "bold red",
}


def plain(value: Any, style: str = "") -> Text:
    """`value` as text, in which neither markup nor escape codes take effect."""
    return Text(_CONTROL_CODES.sub(lambda code: ascii(code[0])[1:-1], str(value)), style, overflow="fold")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe_array(array: Any) -> str:
    return f"{array.dtype} {tuple(array.shape)}"


def _indented(renderable: RenderableType) -> RenderableType:
    return Padding(renderable, (0, 0, 0, 2), expand=False)


def section(title: str | Text, *body: RenderableType) -> RenderableType:
    """A title over an indented body."""
    return Group(plain(title, "bold") if isinstance(title, str) else title, *map(_indented, body))


def fields(rows: Iterable[tuple[str, Any]]) -> Table:
    """Labels beside their values, without those that are None."""
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for label, value in rows:
        if value is not None:
            grid.add_row(plain(label), value if isinstance(value, Text) else plain(value))
    return grid


def table(headings: Sequence[str], rows: Iterable[Sequence[Any]], numeric: Sequence[str] = ()) -> Table:
    """Columns under headings. Those named in `numeric` are set to the right."""
    grid = Table(box=None, header_style="dim", pad_edge=False)
    for heading in headings:
        grid.add_column(plain(heading), justify="right" if heading in numeric else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    return grid


def describe_chip(chip: Chip) -> str:
    return f"{chip.name or 'custom'}: {counted(chip.cores, 'core')}, {chip.ub_bytes:,} bytes of UB"


def render_plan(plan: Plan, *, tiling: bool = True) -> RenderableType:
    packed = "  ".join(f"{name}={value}".replace(", ", ",") for name, value in plan.tiling.items())
    rows = [
        ("chip", plan.chip and describe_chip(plan.chip)),
        ("path", plan.path),
        *(("" if at else "choices", reason) for at, reason in enumerate(plan.reasons)),
        ("cores used", plan.cores_used),
        ("tiling key", plan.tiling_key),
        ("tiling", packed if tiling and packed else None),
        ("defects", plain(", ".join(plan.defects), "yellow") if plan.defects else None),
    ]
    return section(f"Plan for {plan.operator}{', repaired' if plan.repaired else ''}", fields(rows))


def _core_groups(loads: Sequence[CoreLoad]) -> list[range]:
    """Neighbours with equal loads, or equal slices where that would take too many rows."""
    sizes = [len(list(equal)) for _, equal in itertools.groupby(loads)]
    if len(sizes) > _MOST_LOAD_ROWS:
        sizes = [-(-len(loads) // _MOST_LOAD_ROWS)] * _MOST_LOAD_ROWS
    edges = itertools.pairwise(itertools.accumulate(sizes, initial=0))
    return [range(start, min(end, len(loads))) for start, end in edges if start < len(loads)]


def render_loads(loads: Sequence[CoreLoad]) -> RenderableType:
    if not loads:
        return section("Load on each core", plain("No core ran."))
    busiest, groups = max(1, *(load.instructions for load in loads)), _core_groups(loads)
    rows = []
    for cores in groups:
        most = CoreLoad._make(map(max, zip(*loads[cores.start : cores.stop], strict=True)))
        label = f"{cores[0]}-{cores[-1]}" if len(cores) > 1 else cores[0]
        bar = Text("━" * -(-_BAR_CELLS * most.instructions // busiest), "cyan")
        rows.append((label, f"{most.instructions:,}", bar, decimal(most.bytes_read), decimal(most.bytes_written)))
    uneven = any(len(set(loads[cores.start : cores.stop])) > 1 for cores in groups)
    headings = ("cores", "instructions", "", "copied in", "copied out")
    title = "Load on each core" + (" (the most in each range)" if uneven else "")
    return section(title, table(headings, rows, numeric=("instructions", "copied in", "copied out")))


def _source_line(location: Location | None) -> Text | None:
    return location and Text.assemble(plain(location, "cyan"), "  ", plain(location.source))


def describe_details(finding: Finding) -> str:
    details = [
        finding.defect,
        finding.core is not None and f"core {finding.core}",
        finding.tile is not None and f"tile {finding.tile}",
        finding.count > 1 and f"{finding.count:,} times",
    ]
    return ", ".join(it for it in details if it)


def _render_finding(finding: Finding, style: str) -> RenderableType:
    title = Text.assemble(plain(finding.kind, style), "  ", plain(describe_details(finding), "dim"))
    lines = fields([("at", _source_line(finding.location)), ("and", _source_line(finding.other))])
    return section(title, plain(finding.message), *([lines] if lines.row_count else []))


def render_findings(findings: Sequence[Finding], noun: str = "finding", style: str = "bold red") -> RenderableType:
    if not findings:
        return Text(f"No {noun}s", "bold green")
    return section(counted(len(findings), noun), *(_render_finding(finding, style) for finding in findings))


def spaced(*parts: RenderableType) -> RenderableType:
    """One under another, with a blank line between."""
    return Group(*[piece for part in parts for piece in (Text(), part)][1:])


def render_run(run: Run, *, tiling: bool = False) -> RenderableType:
    notes = [render_findings(run.notes, "note", "yellow")] if run.notes else []
    return spaced(render_plan(run.plan, tiling=tiling), render_loads(run.loads), *notes, render_findings(run.findings))


def render_verdict(verdict: Verdict) -> RenderableType:
    body: list[RenderableType] = [plain(verdict.message)]
    if verdict.elements:
        headings = "output", "element", "observed", "expected", "core", "tile"
        rows = [["-" if cell is None else cell for cell in element] for element in verdict.elements[:MAX_PRINTED]]
        body.append(table(headings, rows, numeric=headings))
    if verdict.count > MAX_PRINTED:
        body.append(plain(f"and {verdict.count - MAX_PRINTED:,} more", "dim"))
    return section(plain(verdict.kind, _VERDICT_STYLES.get(verdict.kind, "bold yellow")), *body)


def render_determinism(determinism: Determinism) -> RenderableType:
    headline = plain(
        str(determinism).partition("\n")[0], "green" if determinism.depends_on_order is False else "yellow"
    )
    return section("Determinism", headline, *(_render_finding(it, "yellow") for it in determinism.unordered))


def render_defect(defect: Defect) -> RenderableType:
    remark = "harmless" if defect.repair is None else "" if defect.valid_input else "only on invalid input"
    rows = {"trigger": defect.trigger, "effect": defect.effect, "repair": defect.repair, "upstream": defect.upstream}
    return section(Text.assemble(plain(defect.name, "yellow"), "  ", (remark, "dim")), fields(rows.items()))
