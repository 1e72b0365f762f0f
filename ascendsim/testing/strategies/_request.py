"""What the caller asked of a strategy, as each operator's drawing function sees it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from hypothesis import strategies as st

from ...chips import Chip
from ...operators import plan
from ...results import Plan
from ._chips import chips


@dataclass(frozen=True)
class Request:
    operator: str
    chip: st.SearchStrategy[Chip] | None
    paths: tuple[str, ...]
    dtypes: tuple[np.dtype, ...]
    valid: bool
    max_bytes: int

    def draw_chip(self, draw: st.DrawFn, **limits: int) -> Chip:
        """The caller's chip, or else one within the `limits` that suit the path."""
        return draw(chips(self.operator, **limits) if self.chip is None else self.chip)

    def plan(self, chip: Chip, *, repaired: bool = False, **arguments: Any) -> Plan | None:
        """None if host tiling refuses."""
        try:
            return plan(self.operator, **arguments, chip=chip, repaired=repaired)
        except (TypeError, ValueError):
            return None
