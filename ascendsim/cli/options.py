"""The parameters that commands share, as annotations for typer."""

from typing import Annotated

import typer

from ..chips import Chip
from ..operators import OPERATORS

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
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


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
