"""The parameters that commands share, as annotations for typer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from ..chips import Chip
from ..operators import OPERATORS
from .arguments import input_files
from .files import check_destinations

OperatorName = Annotated[
    str,
    typer.Argument(
        metavar="OP", help=f"{', '.join(OPERATORS)}; or your own, as file.py:name or module:name.", show_default=False
    ),
]
OperatorArguments = Annotated[
    list[str] | None,
    typer.Argument(metavar="NAME=VALUE", help="The operator's arguments. Give none to see them.", show_default=False),
]
ChipOption = Annotated[
    str | None,
    typer.Option(
        "--chip",
        metavar="CHIP",
        help="A name from `ascendsim chips`, or CORES,UB_BYTES such as 4,196608. By default the operator's own.",
    ),
]
Repaired = Annotated[bool, typer.Option("--repaired", help="Mend the catalogued vendor defects.")]
Unchecked = Annotated[
    bool, typer.Option("--unchecked", help="Drop the checks of races, hazards and undefined values, but not of bounds.")
]
Schedule = Annotated[
    int | None, typer.Option("--schedule", metavar="SEED", help="Run cores and threads in another legal order.")
]
Report = Annotated[
    Path | None, typer.Option("--report", metavar="FILE.html", help="Also write one page with findings and pictures.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def check_report(report: Path | None, words: Sequence[str]) -> None:
    """Refuse a `Report` that cannot be written, or that is a file in `words`, before any work is done."""
    if report is None:
        return
    check_destinations([report], input_files(words))
    if report.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"--report writes a web page, so its name must end in .html, which {report} does not")


def parse_chip(text: str | None) -> Chip | None:
    """The value of a `ChipOption`."""
    if text is None:
        return None
    if not text[:1].isdigit():
        return Chip.named(text)
    try:
        cores, ub_bytes = map(int, text.split(","))
    except ValueError:
        raise ValueError(f"--chip must be a chip's name or CORES,UB_BYTES such as 4,196608, not {text!r}") from None
    return Chip(cores, ub_bytes)
