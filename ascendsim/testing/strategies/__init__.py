"""Hypothesis strategies that know each operator's tiling."""

from ..case import Case
from ._cases import (
    cases,
    indirect_load_cases,
    masked_select_cases,
    scatter_add_with_sorted_cases,
    scatter_update_cases,
    unique_cases,
)
from ._chips import chips
from ._sizes import sizes

__all__ = [
    "Case",
    "cases",
    "chips",
    "indirect_load_cases",
    "masked_select_cases",
    "scatter_add_with_sorted_cases",
    "scatter_update_cases",
    "sizes",
    "unique_cases",
]
