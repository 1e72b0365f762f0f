from ...operators import plan
from ...report.showing import render
from ...report.terminal import render_defect, section, spaced
from ..arguments import parse_arguments
from ..console import finish
from ..loading import load_operator
from ..options import AsJson, ChipOption, OperatorArguments, OperatorName, Repaired, Report, check_report, parse_chip


def command(
    operator: OperatorName,
    arguments: OperatorArguments = None,
    chip: ChipOption = None,
    repaired: Repaired = False,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Show what host tiling chooses, from shapes and dtypes alone.

    A tensor is DTYPE:SHAPE, or anything that `run` takes. Exits with 1 if the shapes trigger a harmful defect.

    ascendsim plan masked_select x=float16:4096x1024 mask=bool:4096x1024
    """
    check_report(report, arguments or ())
    found = load_operator(operator)
    chosen = plan(
        found, **parse_arguments(found, arguments, shapes_only=True), chip=parse_chip(chip), repaired=repaired
    )
    defects = [defect for defect in found.defects if defect.name in chosen.defects]
    triggered = [section("Defects that these shapes trigger", *map(render_defect, defects))] if defects else []
    if report:
        chosen.save_report(report)
    shown = spaced(render(chosen), *triggered)
    finish({"plan": chosen, "defects": defects}, shown, as_json=as_json, failed=any(it.repair for it in defects))
