from typing import Annotated

import typer

from ...operators import OPERATORS
from ...report.terminal import counted, render_defect, section, spaced
from ..console import finish
from ..loading import load_operator
from ..options import AsJson


def command(
    operator: Annotated[str | None, typer.Argument(metavar="[OP]", help="By default, every built-in one.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the vendor's defects that the simulator keeps, and what --repaired does about each."""
    operators = OPERATORS.values() if operator is None else [load_operator(operator)]
    shown = [
        section(f"{it.name}: {counted(len(it.defects), 'defect')}", spaced(*map(render_defect, it.defects)))
        for it in operators
    ]
    finish({"defects": {it.name: it.defects for it in operators}}, spaced(*shown), as_json=as_json)
