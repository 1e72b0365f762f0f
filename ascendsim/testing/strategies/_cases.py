from collections.abc import Iterable
from typing import Any, TypedDict, Unpack

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st
from numpy.typing import DTypeLike

from ...arrays import as_flag, as_integer
from ...chips import Chip, resolve_chip
from ...operators import OPERATORS, find_operator
from ..case import Case
from . import _indirect_load, _masked_select, _scatter_add_with_sorted, _scatter_update, _unique
from ._request import Request

MIN_BYTES, DEFAULT_BYTES, MAX_BYTES = 2**10, 2**22, 2**32
_MODULES: dict[str, Any] = {
    "scatter_add_with_sorted": _scatter_add_with_sorted,
    "scatter_update": _scatter_update,
    "masked_select": _masked_select,
    "unique": _unique,
    "indirect_load": _indirect_load,
}
PATHS: dict[str, tuple[str, ...]] = {name: module.PATHS for name, module in _MODULES.items()}


class Options(TypedDict, total=False):
    chip: Chip | str | st.SearchStrategy[Chip] | None
    path: str | None
    dtypes: Iterable[DTypeLike] | None
    valid: bool
    refused: bool
    max_bytes: int


@st.composite
def _cases(draw: st.DrawFn, request: Request, refused: bool) -> Case:
    # Empty input has little to vary, so each other path is drawn four times as often.
    aim = draw(st.sampled_from([path for path in request.paths for _ in range(1 if path == "empty" else 4)]))
    case: Case = _MODULES[request.operator].draw_case(draw, request, aim)
    plan = request.plan(case.chip, **case.arguments)
    if plan is None and refused:
        plan = request.plan(case.chip, **case.arguments, repaired=True)
    assume(plan is not None and plan.path in request.paths)
    return case


def _chosen_dtypes(operator: str, dtypes: Iterable[DTypeLike] | None) -> tuple[np.dtype, ...]:
    taken = _MODULES[operator].DTYPES
    if dtypes is None:
        return tuple(sorted(taken, key=lambda dtype: dtype != np.float32))
    if isinstance(dtypes, str) or not isinstance(dtypes, Iterable):
        raise TypeError(f"dtypes must be a list of dtypes, not {dtypes!r}")
    chosen = tuple(np.dtype(dtype) for dtype in dtypes)
    if not chosen or not set(chosen) <= set(taken):
        raise ValueError(f"dtypes is {list(map(str, chosen))}, and {operator} takes {', '.join(map(str, taken))}")
    return chosen


def cases(
    operator: str,
    *,
    chip: Chip | str | st.SearchStrategy[Chip] | None = None,
    path: str | None = None,
    dtypes: Iterable[DTypeLike] | None = None,
    valid: bool = True,
    refused: bool = False,
    max_bytes: int = DEFAULT_BYTES,
) -> st.SearchStrategy[Case]:
    """Calls of a built-in operator that aim at the edges of its tiles, its cores' shares and its paths.

    chip: a chip, its name, or a strategy. By default one is drawn with the data, and shrinks with it.
    path: only cases that host tiling sends down this path.
    dtypes: those of the data, `x` or `var`. By default, all that the operator takes.
    valid: False breaks the contract in a way that the device accepts, such as with an index out of range.
    refused: include valid input that host tiling refuses through a defect, on which `simulate` raises.
    max_bytes: about the size of the largest array. A path that needs more on the chip gets what it needs.
    """
    found = find_operator(operator)
    if OPERATORS.get(found.name) is not found:
        raise ValueError(f"operator {found.name} is not built in; build its strategy from `Case`, `chips` and `sizes`")
    valid, refused = as_flag("valid", valid), as_flag("refused", refused)
    if not valid and found.name == "unique":
        raise ValueError("valid is False, but unique has no contract to break: all that it accepts is valid")
    paths = PATHS[found.name]
    if not valid or (found.name == "unique" and not refused):
        paths = tuple(it for it in paths if it != "empty")
    if path not in (None, *paths):
        raise ValueError(f"path must be one of {', '.join(paths)}, not {path!r}")
    if not MIN_BYTES <= as_integer("max_bytes", max_bytes) <= MAX_BYTES:
        raise ValueError(f"max_bytes must be from {MIN_BYTES} to {MAX_BYTES}, not {max_bytes}")
    if not (chip is None or isinstance(chip, st.SearchStrategy)):
        chip = st.just(resolve_chip(chip, found.architecture, found.name))
    request = Request(
        found.name, chip, (path,) if path else paths, _chosen_dtypes(found.name, dtypes), valid, max_bytes
    )
    return _cases(request, refused)


def scatter_add_with_sorted_cases(**options: Unpack[Options]) -> st.SearchStrategy[Case]:
    """`cases`, with runs of equal indices that end beside a core's share or cross several."""
    return cases("scatter_add_with_sorted", **options)


def scatter_update_cases(**options: Unpack[Options]) -> st.SearchStrategy[Case]:
    """`cases`, with duplicates within and across tiles, and rows on either side of each threshold."""
    return cases("scatter_update", **options)


def masked_select_cases(**options: Unpack[Options]) -> st.SearchStrategy[Case]:
    """`cases`, for both kernels, with masks that change at the edges of tiles."""
    return cases("masked_select", **options)


def unique_cases(**options: Unpack[Options]) -> st.SearchStrategy[Case]:
    """`cases`, with runs that cross tiles once sorted, NaNs and both zeros."""
    return cases("unique", **options)


def indirect_load_cases(**options: Unpack[Options]) -> st.SearchStrategy[Case]:
    """`cases`, with every layout class, fused expressions, operands and reductions."""
    return cases("indirect_load", **options)
