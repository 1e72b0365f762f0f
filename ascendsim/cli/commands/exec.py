import runpy
import sys
import traceback
from pathlib import Path
from typing import Annotated

import typer

from ...findings import Finding
from ...report.terminal import counted, render_findings, show
from ...results import Run
from ...simulator.execution import watching
from ..console import FAILED, print_notice
from ..loading import refuse_cpp
from ..options import ChipOption, Schedule, Unchecked, parse_chip

CONTEXT = {"allow_interspersed_args": False}  # what follows the script's name is the script's


def _status_of(script: Path) -> int:
    """Run it as `python` would."""
    try:
        runpy.run_path(str(script), run_name="__main__")
    except SystemExit as exit:
        if isinstance(exit.code, int | None):
            return exit.code or 0
        print(exit.code, file=sys.stderr)
        return FAILED
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != str(script):
            frames = frames.tb_next
        traceback.print_exception(error.with_traceback(frames))
        return FAILED
    return 0


def command(
    script: Annotated[Path, typer.Argument(metavar="SCRIPT.py", show_default=False)],
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[ARGUMENT]...", help="The script's own.")] = None,
    chip: ChipOption = None,
    unchecked: Unchecked = False,
    schedule: Schedule = None,
    all_configs: Annotated[
        bool, typer.Option("--all-configs", help="Check every configuration of an autotuned kernel that fits.")
    ] = False,
) -> None:
    """Run a Python script, with its Triton kernels on the simulator.

    Findings go to stderr. Exits with 1 if there are any, and otherwise with the script's own status.

    ascendsim exec --chip Ascend910B4 softmax.py
    """
    from ...triton import TritonMode

    refuse_cpp(str(script))
    script.open("rb").close()
    mode = TritonMode(parse_chip(chip), check=not unchecked, schedule=schedule, all_configs=all_configs)
    findings, notes, runs = dict[object, Finding](), dict[object, Finding](), [0]

    def hear(run: Run) -> None:
        """A fault that every launch repeats is shown once."""
        runs[0] += 1
        mode.runs.clear()
        for kept, found in ((findings, run.findings), (notes, run.notes)):
            for it in found:
                kept.setdefault((it.kind, it.location, it.other, it.tensor), it)

    outer = sys.argv, sys.path
    sys.argv, sys.path = [str(script), *(arguments or ())], [str(script.resolve().parent), *sys.path]
    try:
        with mode, watching(hear):
            status = _status_of(script.absolute())
    finally:
        sys.argv, sys.path = outer
        sys.stdout.flush()
        for kept, noun, style in ((notes, "note", "yellow"), (findings, "finding", "bold red")):
            if kept:
                show(render_findings(list(kept.values()), noun, style), stderr=True)
    print_notice(f"ascendsim: {counted(runs[0], 'run')} on {mode.chip}, {counted(len(findings), 'finding')}.")
    raise typer.Exit(FAILED if findings else status)
