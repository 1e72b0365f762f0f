"""An entry in an operator's catalogue of defects."""

from dataclasses import dataclass

from .findings import Kind


@dataclass(frozen=True, kw_only=True)
class Defect:
    """A fault in the vendor's kernel or tiling, which the simulator keeps.

    `repair` is what `repaired=True` does about it; a harmless defect has none, and is only ever a note.
    `symptoms` are the kinds of finding that it causes. `valid_input` is False if it takes a broken contract to see it.
    """

    name: str
    trigger: str
    effect: str
    repair: str | None
    upstream: str = "Not fixed."
    symptoms: tuple[Kind, ...] = ()
    valid_input: bool = True
