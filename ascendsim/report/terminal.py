"""Plans, runs, core loads and findings as rich renderables that fit 80 columns."""

import itertools
import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from rich.console import Console, Group, RenderableType
from rich.filesize import decimal
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ..chips import Chip
from ..defects import Defect
from ..determinism import Determinism
from ..findings import Finding, Location, by_cause
from ..judging.verdicts import Diagnosis, Element, Verdict, VerdictKind
from ..judging.wording import spelled_index
from ..results import CoreLoad, Plan, Run

_CONTROL_CODES = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_MOST_LOAD_ROWS = 8
_MOST_CONSEQUENCES = 5
_BAR_CELLS = 20
_UNWRAPPED_COLUMNS = 2**15
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
_VERDICT_STYLES = {
    VerdictKind.IDENTICAL: "bold green",
    VerdictKind.REORDERED: "bold green",
    VerdictKind.UNEXPLAINED: "bold red",
}


def show(shown: RenderableType, *, stderr: bool = False) -> None:
    """In a log or a pipe a message stays on one line, to be searched for and pasted, unless COLUMNS sets a width."""
    console = Console(stderr=stderr)
    if console.is_terminal:
        console.print(shown)
        return
    if "COLUMNS" not in os.environ:
        console.width = _UNWRAPPED_COLUMNS
    with console.capture() as captured:
        console.print(shown)
    print(*map(str.rstrip, captured.get().splitlines()), sep="\n", file=console.file, flush=True)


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


def _render_finding(finding: Finding, style: str, consequences: Sequence[Finding] = ()) -> RenderableType:
    title = Text.assemble(plain(finding.kind, style), "  ", plain(describe_details(finding), "dim"))
    callers = (("called from", _source_line(it)) for it in finding.stack)
    rows = [("at", _source_line(finding.location)), *callers, ("and", _source_line(finding.other))]
    rows += [("" if at else "leads to", plain(it, "dim")) for at, it in enumerate(consequences[:_MOST_CONSEQUENCES])]
    if len(consequences) > _MOST_CONSEQUENCES:
        rows.append(("", plain(f"and {len(consequences) - _MOST_CONSEQUENCES:,} more", "dim")))
    lines = fields(rows)
    return section(title, plain(finding.message), *([lines] if lines.row_count else []))


def counted_causes(findings: Sequence[Finding], noun: str) -> str:
    causes = len(by_cause(findings))
    return counted(len(findings), noun) + (f", from {counted(causes, 'cause')}" if causes < len(findings) else "")


def render_findings(findings: Sequence[Finding], noun: str = "finding", style: str = "bold red") -> RenderableType:
    """Each cause once, with its consequences under it."""
    if not findings:
        return Text(f"No {noun}s", "bold green")
    causes = (_render_finding(cause, style, consequences) for cause, consequences in by_cause(findings))
    return section(counted_causes(findings, noun), *causes)


def spaced(*parts: RenderableType) -> RenderableType:
    """One under another, with a blank line between."""
    return Group(*[piece for part in parts for piece in (Text(), part)][1:])


def render_run(run: Run, *, tiling: bool = False) -> RenderableType:
    notes = [render_findings(run.notes, "note", "yellow")] if run.notes else []
    return spaced(render_plan(run.plan, tiling=tiling), render_loads(run.loads), *notes, render_findings(run.findings))


def sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:]}."


def element_table(verdict: Verdict, elements: Sequence[Element]) -> tuple[list[str], list[list[Any]]]:
    """Headings and rows, without the columns that would say nothing."""
    columns: dict[str, list[Any]] = {
        "output": [it.output if len(verdict._offending) > 1 else None for it in elements],
        "index": [spelled_index(verdict.index_of(it)) for it in elements],
        "observed": [_spelled(it.observed) for it in elements],
        verdict.standard: [_spelled(it.expected) for it in elements],
        "core": [it.core for it in elements],
        "tile": [it.tile for it in elements],
    }
    kept = {name: cells for name, cells in columns.items() if any(it is not None for it in cells)}
    return list(kept), [["-" if it is None else it for it in row] for row in zip(*kept.values(), strict=True)]


def _spelled(value: Any) -> str:
    """Nine digits tell any two float32 values apart."""
    is_narrow = isinstance(value, float) and abs(value) <= _LARGEST_FLOAT32 and float(np.float32(value)) == value
    return "absent" if value is None else f"{value:.9g}" if is_narrow else str(value)


def describe_extent(diagnosis: Diagnosis, verdict: Verdict) -> str:
    rows = f" in {counted(diagnosis.row_count, 'row')}" if 0 < diagnosis.row_count < diagnosis.count else ""
    return f"{counted(diagnosis.count, 'element')}{rows}" + f" of output {diagnosis.output}" * (
        len(verdict._offending) > 1
    )


def _render_diagnosis(diagnosis: Diagnosis, verdict: Verdict) -> RenderableType:
    extent = describe_extent(diagnosis, verdict)
    said = [sentence(diagnosis.message)] if diagnosis.message not in verdict.summary else []
    rows = [("stored by", diagnosis.writers or None), *(("at", _source_line(it)) for it in diagnosis.lines)]
    facts = fields([*rows, ("likely cause", diagnosis.finding)])
    body: list[RenderableType] = [
        *map(plain, [*said, *map(sentence, diagnosis.details)]),
        *([facts] if facts.row_count else []),
    ]
    return section(Text.assemble(plain(diagnosis.pattern, "bold"), "  ", plain(extent, "dim")), *body)


def render_verdict(verdict: Verdict) -> RenderableType:
    kind = plain(f"{verdict.kind}:", _VERDICT_STYLES.get(verdict.kind, "bold yellow"))
    body = [_render_diagnosis(it, verdict) for it in verdict.diagnoses]
    body += [plain(verdict.reason)] if verdict.summary and verdict.reason else []
    if samples := verdict.samples:
        headings, rows = element_table(verdict, samples)
        more = [plain(f"and {verdict.count - len(samples):,} more", "dim")] * (verdict.count > len(samples))
        body.append(Group(table(headings, rows, numeric=headings), *more))
    opening = Text.assemble(kind, " ", plain(verdict.summary or verdict.message), overflow="fold")
    return spaced(opening, *map(_indented, body))


def render_determinism(determinism: Determinism) -> RenderableType:
    headline = plain(
        str(determinism).partition("\n")[0], "green" if determinism.depends_on_order is False else "yellow"
    )
    return section("Determinism", headline, *(_render_finding(it, "yellow") for it in determinism.unordered))


def render_defect(defect: Defect) -> RenderableType:
    remark = "harmless" if defect.repair is None else "" if defect.valid_input else "only on invalid input"
    rows = {"trigger": defect.trigger, "effect": defect.effect, "repair": defect.repair, "upstream": defect.upstream}
    return section(Text.assemble(plain(defect.name, "yellow"), "  ", (remark, "dim")), fields(rows.items()))
