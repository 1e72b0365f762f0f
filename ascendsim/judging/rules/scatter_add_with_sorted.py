"""A sum is right in any order. The kernel's own freedom is only the order of its atomic adds."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ... import reference
from ...results import Plan, Run
from ...signatures.rows import update_rows
from ...signatures.scatter import is_scalar
from ...simulator.kernels.integers import ceil_div
from ..comparison import at, both_nan, is_float
from ..verdicts import Method
from .rows import contributions
from .rule import Question, Rule, Ruling, Scatter, reject_all
from .sums import MAX_ENUMERATED, bounded_sums, enumerated_sums


def _skipping_outside(var: np.ndarray, sorted_index: np.ndarray, **others: Any) -> np.ndarray:
    """The reference, with indices outside `var` skipped as the repaired kernels skip them."""
    inside = (sorted_index >= 0) & (sorted_index < len(var))
    if inside.all():
        return reference.scatter_add_with_sorted(var, sorted_index=sorted_index, **others)
    padded = np.concatenate([var, np.zeros((1, *var.shape[1:]), var.dtype)])
    redirected = np.where(inside, sorted_index, len(var))
    return reference.scatter_add_with_sorted(padded, sorted_index=redirected, **others)[:-1]


def _scatter(arguments: Mapping[str, Any]) -> Scatter:
    var, updates, index, pos = (arguments[name] for name in ("var", "updates", "sorted_index", "pos"))
    sources = np.arange(index.size) if pos is None or is_scalar(updates) else pos.reshape(-1)
    return Scatter(index.reshape(-1), update_rows(var, updates, index.size), sources, adds=True)


def _admits(question: Question) -> Ruling:
    var, (index, rows, sources, _) = question.arguments["var"], _scatter(question.arguments)
    if not is_float(var.dtype):
        return reject_all(question)
    (doubted,) = question.doubted
    start, observed, expected = (at(array, doubted) for array in (var, *question.observed, *question.expected))
    right = both_nan(observed, expected)  # even in an untouched row: torch widens and narrows all of `var`
    for places, terms in contributions(index, rows, doubted, sources):
        if len(terms) == 1:  # one addition has one result, but for the sign of a zero
            right[places] |= observed[places] == expected[places]
        elif len(terms):
            right[places] |= bounded_sums(np.vstack([start[places], terms]), observed[places])
    return Ruling((doubted[~right],), Method.ROUNDING_BOUND)


def _opens_a_sum(plan: Plan, index: np.ndarray) -> np.ndarray:
    """Where a new atomic add begins: at each run of an index, each core's share and each SIMT thread's slice."""
    opens = np.append(True, index[1:] != index[:-1])
    if plan.path == "simd":
        opens[:: plan.tiling["normal_core_row_num"]] = True
        return opens
    share, (rows, width) = plan.tiling["norm_block_indices"], plan.tiling["var_shape"]
    by_element = index.size <= rows * (10 if width <= 2 else 2)
    for first in range(0, index.size, share):
        count = min(share, index.size - first)
        slices = 1 if by_element else min(min(1024, count * width) // width, ceil_div(count, 10))
        opens[first : first + count : ceil_div(count, slices)] = True
    return opens


def _orders(question: Question, run: Run) -> Ruling:
    if run.plan.path not in ("simd", "simt"):
        return reject_all(question)
    var, (index, rows, sources, _) = question.arguments["var"], _scatter(question.arguments)
    (doubted,) = question.doubted
    opens, wanted = _opens_a_sum(run.plan, index), np.isin(index, doubted // rows.shape[1])
    targets = index[opens & wanted]
    # SIMD starts a sum with a copy of its first term, which is to start from -0.0. SIMT starts from 0.0.
    atomics = np.full((targets.size, rows.shape[1]), -0.0 if run.plan.path == "simd" else 0.0, var.dtype)
    np.add.at(atomics, np.cumsum(opens[wanted]) - 1, rows[sources[wanted]])

    start, observed = at(var, doubted), at(question.observed[0], doubted)
    legal, method = np.zeros(doubted.size, bool), Method.ENUMERATION
    for places, terms in contributions(targets, atomics, doubted):
        if len(terms) <= MAX_ENUMERATED:
            legal[places] = enumerated_sums(start[places], terms, observed[places])
        else:
            legal[places] = bounded_sums(np.vstack([start[places], terms]), observed[places])
            method = Method.ROUNDING_BOUND
    return Ruling((doubted[~legal],), method)


def _nans(question: Question) -> Ruling:
    index, rows, *_ = _scatter(question.arguments)
    (doubted,) = question.doubted
    return Ruling((doubted[~np.isin(doubted // rows.shape[1], index)],))


RULE = Rule(admits=_admits, orders=_orders, nans=_nans, reference=_skipping_outside, scatter=_scatter, compacts=False)
