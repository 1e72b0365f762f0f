"""How results show themselves. The drawing code is in `report`, a layer above, and is imported on first use."""

import importlib
import os
from typing import Any


def _report(module: str) -> Any:
    return importlib.import_module(f"{__package__}.report.{module}")


class Displayed:
    """A result that draws itself in a terminal and in Jupyter. `docs/reports.md` is the guide."""

    def picture(self, name: str, *, core: int | None = None, output: int = 0, expected: Any = None) -> Any:
        """One picture, which Jupyter shows and whose `svg` is a whole SVG document.

        name: "cut", "load", "ub", "pipes", "writers", "mismatch", "timeline" or, for an explanation, "steps".
        core: for "ub", "pipes" and "timeline". By default, the one with the first finding that the picture can mark.
        expected: for a run, the right outputs or a verdict on its own, to mark where they differ.
        """
        return _report("gallery").Gallery(self, expected).picture(name, core, output)

    def save_report(self, path: str | os.PathLike[str], *, expected: Any = None) -> None:
        """Write one self-contained HTML page with the findings and every picture. It replays the run."""
        _report("page").save_report(self, path, expected)

    def __rich__(self) -> Any:
        return _report("showing").render(self)

    def __str__(self) -> str:
        return str(_report("showing").as_text(self))

    # IPython prefers a dataclass's own __repr__ to an inherited _repr_pretty_, but not to this.
    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, str]:
        return {"text/plain": str(self)}

    def _repr_html_(self) -> str:
        return str(_report("page").notebook_html(self))
