from typing import Annotated

import numpy as np
import typer

from ...judging.deciding import judge
from ...judging.verdicts import VerdictKind
from ...report.showing import render
from ..arguments import parse_arguments
from ..console import compiling_notice, finish
from ..files import read_tensors
from ..loading import load_operator
from ..options import AsJson, ChipOption, OperatorArguments, OperatorName, Repaired, Report, check_report, parse_chip
from ..values import file_named, parse_value
from ..verdicts import verdict_document


def _outputs(text: str) -> list[np.ndarray]:
    """One output, or all of those in a file that `run --output` wrote."""
    path = file_named(text)
    names = list(read_tensors(path)) if path and text.endswith(path.name) else []
    numbered = [f"output_{at}" for at in range(len(names))]
    texts = [f"{text}:{name}" for name in numbered] if names and set(names) == set(numbered) else [text]
    return [parse_value(it, "observed") for it in texts]


def command(
    operator: OperatorName,
    observed: Annotated[
        list[str],
        typer.Option("--observed", metavar="TENSOR", help="What the device gave. Repeat it for each output, in order."),
    ],
    arguments: OperatorArguments = None,
    chip: ChipOption = None,
    repaired: Repaired = False,
    values_only: Annotated[
        bool, typer.Option("--values-only", help="It is from another kernel: ask only whether it is right.")
    ] = False,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Say whether an output dumped from a device is right, and whether the simulated kernel can give it.

    Tensors are written as for `run`. Exits with 0 for identical or reordered, and 1 for any other verdict.

    ascendsim judge masked_select x=x.npy mask=mask.npy --observed y.bin:float16
    """
    check_report(report, [*(arguments or ()), *observed])
    found = load_operator(operator)
    given, outputs = parse_arguments(found, arguments), tuple(it for text in observed for it in _outputs(text))
    with compiling_notice():
        verdict = judge(found, outputs, **given, chip=parse_chip(chip), same_kernel=not values_only, repaired=repaired)
        if report:
            verdict.save_report(report)
    failed = verdict.kind not in (VerdictKind.IDENTICAL, VerdictKind.REORDERED)
    finish(verdict_document(verdict), render(verdict), as_json=as_json, failed=failed)
