from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import RenderableType

from ...arrays import as_array
from ...determinism import check_determinism
from ...judging.deciding import judge_run
from ...judging.verdicts import Method, Verdict, VerdictKind
from ...judging.wording import spelled_index
from ...operators import Operator, simulate
from ...report.terminal import describe_array, fields, plain, render_determinism, render_run, section, spaced
from ...results import Run
from ...testing.sarif import Alert, repository_root, require_sarif_name, write_sarif
from ..arguments import input_files, parse_arguments
from ..console import compiling_notice, finish
from ..files import check_destinations, check_tensor_destinations, write_outputs
from ..loading import load_operator
from ..options import (
    AsJson,
    ChipOption,
    OperatorArguments,
    OperatorName,
    Repaired,
    Report,
    Schedule,
    Unchecked,
    check_report,
    parse_chip,
)

_MOST_ELEMENTS_SHOWN = 5
_WHY_RIGHT = {
    Method.ENUMERATION: "for another order of the same updates",
    Method.SCHEDULES: "for another order of the cores",
    Method.ROUNDING_BOUND: "within the rounding error of its sums",
    Method.OPERATOR_RULE: "by the operator's own rule",
    Method.TOLERANCE: "within the operator's tolerance",
}


def _against_reference(operator: Operator, run: Run, arguments: dict[str, Any]) -> Verdict:
    """Whether the outputs are right. Any duplicate may win, and a float sum may be taken in any order."""
    try:
        verdict = judge_run(operator, run, arguments)
    except (ValueError, IndexError) as error:
        message = f"There is no right answer to compare with: {error}"
        return Verdict(kind=VerdictKind.UNDEFINED, message=message, right=None)
    if not verdict.right:
        return verdict
    if verdict.method == Method.BITS:
        return replace(verdict, message="Every element equals the reference's.")
    return replace(verdict, message=f"The bits differ, but the output is right {_WHY_RIGHT[verdict.method]}.")


def _render_comparison(comparison: Verdict) -> RenderableType:
    elements = [
        it.describe(spelled_index(comparison.index_of(it))) for it in comparison.elements[:_MOST_ELEMENTS_SHOWN]
    ]
    more = [f"and {comparison.count - len(elements):,} more"] if comparison.count > len(elements) else []
    headline = plain(comparison.message, "green" if comparison.right else "red")
    return section("Against the reference", headline, *map(plain, [*elements, *more]))


def command(
    operator: OperatorName,
    arguments: OperatorArguments = None,
    output: Annotated[
        list[Path] | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Save to a file for each output, or to one .npz, .pt or .safetensors.",
        ),
    ] = None,
    chip: ChipOption = None,
    repaired: Repaired = False,
    unchecked: Unchecked = False,
    schedule: Schedule = None,
    determinism: Annotated[
        bool, typer.Option("--determinism", help="Also try other schedules, and exit with 1 if the bits change.")
    ] = False,
    tiling: Annotated[bool, typer.Option("--tiling", help="Show every field of the tiling.")] = False,
    report: Report = None,
    sarif: Annotated[
        Path | None, typer.Option("--sarif", metavar="FILE.sarif", help="Also write the findings as SARIF.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Simulate an operator on tensors from files, check it, and compare it with the reference.

    A tensor is x.npy, x.npy:bfloat16, x.pt, all.npz:KEY, all.safetensors:KEY, x.bin:float16:1000x64 or a list.

    ascendsim run masked_select x=x.npy mask=mask.npy -o y.npy
    """
    check_report(report, arguments or ())
    if sarif:
        check_destinations([sarif], input_files(arguments))
        require_sarif_name("--sarif", sarif)
    found = load_operator(operator)
    given = parse_arguments(found, arguments)
    check_tensor_destinations(output or [], input_files(arguments))
    settings: dict[str, Any] = {"chip": parse_chip(chip), "repaired": repaired}
    with compiling_notice():
        run = simulate(found, **given, **settings, check=not unchecked, schedule=schedule)
        outputs = tuple(as_array("output", array) for array in run.outputs)
        files = write_outputs(output, outputs) if output else [None] * len(outputs)
        comparison = _against_reference(found, run, given)
        order = check_determinism(found, **given, **settings) if determinism else None
        if report:
            run.save_report(report, expected=comparison)
        if sarif:
            write_sarif(sarif, map(Alert, run.findings), repository_root(Path.cwd()))

    saved = [{"dtype": it.dtype, "shape": it.shape, "file": file} for it, file in zip(outputs, files, strict=True)]
    described = [
        (str(at), describe_array(array) + (f", saved in {file}" if file else ""))
        for at, (array, file) in enumerate(zip(outputs, files, strict=True))
    ]
    shown = spaced(
        render_run(run, tiling=tiling),
        section("Outputs", fields(described)),
        _render_comparison(comparison),
        *([render_determinism(order)] if order else []),
    )
    reference = {key: getattr(comparison, key) for key in ("right", "method", "count", "elements", "message")}
    reference |= {"method": None} if comparison.right is None else {}
    document = {**vars(run), "outputs": saved, "reference": reference, "determinism": order}
    failed = bool(run.findings) or not comparison.right or bool(order and order.depends_on_order)
    finish(document, shown, as_json=as_json, failed=failed)
