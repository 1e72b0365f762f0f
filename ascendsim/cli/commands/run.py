from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from ...arrays import as_array, as_bits
from ...determinism import check_determinism
from ...operators import Operator, simulate
from ...report.terminal import describe_array, fields, plain, render_determinism, render_run, section, spaced
from ..arguments import input_files, parse_arguments
from ..console import compiling_notice, finish
from ..files import check_tensor_destinations, write_outputs
from ..loading import load_operator
from ..options import AsJson, ChipOption, OperatorArguments, OperatorName, Repaired, Schedule, Unchecked, parse_chip


def _compare(operator: Operator, outputs: list[np.ndarray], arguments: dict[str, Any]) -> tuple[bool, str]:
    try:
        expected = operator.reference(**operator.bind(**arguments))
    except ValueError as error:
        return False, f"The reference refuses this input: {error}"
    for ours, theirs in zip(outputs, expected if isinstance(expected, tuple) else (expected,), strict=True):
        if ours.shape != theirs.shape or (as_bits(ours) != as_bits(theirs)).any():
            return False, "The bits are not the reference's, which another order of sums or duplicates may explain."
    return True, "The bits are the reference's."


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
    as_json: AsJson = False,
) -> None:
    """Simulate an operator on tensors from files, check it, and compare it with the reference.

    A tensor is x.npy, x.npy:bfloat16, x.pt, all.npz:KEY, all.safetensors:KEY, x.bin:float16:1000x64 or a list.

    ascendsim run masked_select x=x.npy mask=mask.npy -o y.npy
    """
    found = load_operator(operator)
    given = parse_arguments(found, arguments)
    check_tensor_destinations(output or [], input_files(arguments))
    settings: dict[str, Any] = {"chip": parse_chip(chip), "repaired": repaired}
    with compiling_notice():
        run = simulate(found, **given, **settings, check=not unchecked, schedule=schedule)
        outputs = [as_array("output", array) for array in run.outputs]
        files = write_outputs(output, outputs) if output else [None] * len(outputs)
        right, comparison = _compare(found, outputs, given)
        order = check_determinism(found, **given, **settings) if determinism else None

    saved = [{"dtype": it.dtype, "shape": it.shape, "file": file} for it, file in zip(outputs, files, strict=True)]
    described = [
        (str(at), describe_array(array) + (f", saved in {file}" if file else ""))
        for at, (array, file) in enumerate(zip(outputs, files, strict=True))
    ]
    shown = spaced(
        render_run(run, tiling=tiling),
        section("Outputs", fields(described)),
        section("Against the reference", plain(comparison, "green" if right else "red")),
        *([render_determinism(order)] if order else []),
    )
    document = {**vars(run), "outputs": saved, "reference": comparison, "determinism": order}
    failed = bool(run.findings) or not right or bool(order and order.depends_on_order)
    finish(document, shown, as_json=as_json, failed=failed)
