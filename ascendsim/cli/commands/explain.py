from typing import Annotated, Any

import numpy as np
import typer
from rich.console import Group

from ...explanations import SHOWN_STEPS, Step
from ...operators import simulate
from ...report.terminal import counted, plain
from ..arguments import parse_arguments
from ..console import compiling_notice, finish, print_notice
from ..loading import load_operator
from ..options import AsJson, ChipOption, OperatorArguments, OperatorName, Repaired, Schedule, Unchecked, parse_chip


def _parse_index(text: str) -> int | tuple[int, ...]:
    try:
        entries = tuple(map(int, text.split(",")))
    except ValueError:
        raise ValueError(f"--index must be a flat position or one for each axis, such as 3,17, not {text!r}") from None
    return entries if len(entries) > 1 else entries[0]


def _number(number: np.generic) -> dict[str, Any]:
    """A number as JSON, with its bits, which JSON's own numbers would not keep."""
    bits = int.from_bytes(number.tobytes(), "little")
    return {"value": number, "dtype": number.dtype, "bits": f"0x{bits:0{2 * number.itemsize}x}"}


def _step(step: Step) -> dict[str, Any]:
    fields = {name: getattr(step, name) for name in step.__dataclass_fields__}
    return fields | {"result": _number(step.result), "operands": list(map(_number, step.operands))}


def command(
    operator: OperatorName,
    index: Annotated[
        str,
        typer.Option("--index", "-i", metavar="INDEX", help="The element: a flat position, or such as 3,17."),
    ],
    arguments: OperatorArguments = None,
    output: Annotated[int, typer.Option("--of", metavar="OUTPUT", help="Which output, counted from 0.")] = 0,
    every_step: Annotated[bool, typer.Option("--all", help=f"Show every step, not {SHOWN_STEPS} of them.")] = False,
    chip: ChipOption = None,
    repaired: Repaired = False,
    unchecked: Unchecked = False,
    schedule: Schedule = None,
    as_json: AsJson = False,
) -> None:
    """Show how one element of an output is made: from which inputs, on which cores, and with what rounding.

    ascendsim explain scatter_add_with_sorted var.npy updates.npy index.npy --index 3,17
    """
    found, position = load_operator(operator), _parse_index(index)
    given = parse_arguments(found, arguments)
    with compiling_notice():
        run = simulate(found, **given, chip=parse_chip(chip), repaired=repaired, check=not unchecked, schedule=schedule)
        try:
            explanation = run.explain(position, output)
        except IndexError as error:
            raise ValueError(error) from None

    if run.findings:
        print_notice(f"The run has {counted(len(run.findings), 'finding')}; `ascendsim run` shows them.", "red")
    document = {
        "plan": run.plan,
        "findings": run.findings,
        **{name: getattr(explanation, name) for name in ("output", "index", "inputs", "cores")},
        "value": _number(explanation.value),
        "steps": list(map(_step, explanation.steps)) if as_json else (),
    }
    lines = explanation._lines(len(explanation.steps) if every_step else SHOWN_STEPS)
    finish(document, Group(*map(plain, lines)), as_json=as_json, failed=bool(run.findings))
