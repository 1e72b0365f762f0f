"""Sums that lack an atomic update, have one twice, or have one that is meant for another row."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...explanations import Step
from ..comparison import is_float, same_bits
from ..verdicts import Pattern
from ..wording import counted
from .evidence import Claim, Evidence, Suspects, claim_of_rows
from .likeness import epsilon, sampled, wide

_COLUMNS = 32
_MOST_ROWS = 4096
_MOST_MISSES = 8
_MOST_TERMS_IN_RANGES = 512  # past that, a range of terms must start or end the sum
_MARGIN_BITS = 2
_VERBS = {Pattern.LOST_UPDATE: "lost", Pattern.DOUBLED_UPDATE: "doubled"}


class _Excess(NamedTuple):
    """By how much some sums are too large, and how much of that rounding may explain."""

    amount: np.ndarray
    noise: np.ndarray
    dtype: np.dtype

    @staticmethod
    def of(observed: np.ndarray, expected: np.ndarray, terms: np.ndarray) -> "_Excess":
        if not is_float(observed.dtype):
            return _Excess(observed - expected, np.zeros(observed.size), observed.dtype)
        reach = np.maximum(abs(wide(expected)), abs(wide(observed))) + abs(wide(terms).cumsum(0)).max(0, initial=0)
        noise = epsilon(observed.dtype) * reach * math.sqrt(len(terms) + 1)
        return _Excess(wide(observed) - wide(expected), noise, observed.dtype)

    def best(self, candidates: np.ndarray, sign: int) -> int | None:
        """The row of `candidates` that is the excess times `sign`, if one is beyond chance."""
        if not is_float(self.dtype):
            equal = np.flatnonzero(
                (candidates.astype(self.dtype) == (self.amount if sign > 0 else -self.amount)).all(1)
            )
            proof = self.amount.size * np.log2(2 + abs(wide(candidates[:_MOST_ROWS].astype(self.dtype))).mean())
            is_proved = (
                len(candidates) <= _MOST_MISSES or proof >= math.log2(len(candidates)) or np.ptp(candidates) == 0
            )
            return int(equal[0]) if equal.size and is_proved else None
        misses = np.nan_to_num(abs(wide(candidates) - sign * self.amount), nan=np.inf)
        best = int((misses / self.noise).sum(axis=1).argmin())
        proof = np.log2(abs(self.amount) / np.maximum(misses[best], self.noise / 8)).clip(0).sum()
        is_proved = proof >= math.log2(len(candidates)) + _MARGIN_BITS
        return best if is_proved and (misses[best] <= 2 * self.noise).all() else None


def _ranges(count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Starts and stops of the terms that one atomic add may hold, the likeliest first. A core sums a run first."""
    each = np.arange(count)
    yield each, each + 1
    yield np.append(0 * each, each), np.append(each + 1, 0 * each + count)
    if count <= _MOST_TERMS_IN_RANGES:
        starts, stops = np.triu_indices(count + 1, 2)
        yield starts, stops


def _miscounted(excess: _Excess, terms: np.ndarray) -> tuple[Pattern, range] | None:
    terms = wide(terms) if is_float(terms.dtype) else terms
    sums = np.concatenate([np.zeros_like(terms[:1]), terms.cumsum(0, dtype=terms.dtype)])
    for starts, stops in _ranges(len(terms)):
        for pattern, sign in ((Pattern.LOST_UPDATE, -1), (Pattern.DOUBLED_UPDATE, 1)):
            if starts.size and (best := excess.best(sums[stops] - sums[starts], sign)) is not None:
                return pattern, range(starts[best], stops[best])
    return None


def _explain_row(evidence: Evidence, positions: np.ndarray, own: np.ndarray) -> tuple[Pattern, str] | None:
    """`own` holds the places of the indices that name the row."""
    assert evidence.scatter
    scatter, (row, columns) = evidence.scatter, np.divmod(positions, evidence.places.width)
    terms = scatter.rows[np.ix_(scatter.sources[own], columns)]
    excess = _Excess.of(evidence.observed[positions], evidence.expected[positions], terms)
    if own.size and (found := _miscounted(excess, terms)):
        pattern, span = found
        first, last = own[span[0]], own[span[-1]]
        what = f"updates[{scatter.sources[first]}]"
        if len(span) > 1:
            what = f"the sum of {len(span)} updates, those of index {first} to {last}"
        lost = pattern == Pattern.LOST_UPDATE
        return pattern, f"row {row[0]} {'lacks' if lost else 'has twice'} {what}, a {_VERBS[pattern]} atomic update"
    if len(scatter.rows) and (stray := excess.best(scatter.rows[np.ix_(scatter.sources, columns)], 1)) is not None:
        update, target = scatter.sources[stray], scatter.targets[stray]
        return Pattern.WRONG_ROW, f"row {row[0]} also got updates[{update}], which is meant for row {target}"
    return None


def _find_in_scatter(evidence: Evidence, suspects: Suspects) -> Iterator[Claim]:
    assert evidence.scatter
    places, order = evidence.places, evidence.scatter.targets.argsort(kind="stable")
    targets, misses = evidence.scatter.targets[order].astype(np.int64), 0
    found: dict[Pattern, dict[int, str]] = defaultdict(dict)
    (start,) = evidence.starts.values()
    for row in places.rows_of(suspects.positions)[:_MOST_ROWS].tolist():
        ends = suspects.positions.searchsorted((row * places.width, (row + 1) * places.width))
        positions = sampled(suspects.positions[slice(*ends)], _COLUMNS)
        if same_bits(evidence.observed[positions], start[positions]).all():
            continue  # it got nothing, which `unwritten` says better
        if explained := _explain_row(evidence, positions, order[slice(*targets.searchsorted((row, row + 1)))]):
            found[explained[0]][row], misses = explained[1], 0
        elif (misses := misses + 1) == _MOST_MISSES:
            break
    for pattern, clauses in found.items():
        rows = np.array(list(clauses))
        effect = f"{_VERBS[pattern]} in" if pattern in _VERBS else "meant for other rows but added to"
        summary = f"atomic updates were {effect} {places.describe_rows(rows)}"
        yield claim_of_rows(pattern, evidence.in_rows(suspects.positions, rows), summary, list(clauses.values()))


def _atomic_adds(steps: tuple[Step, ...]) -> list[Step]:
    """A plain store ends an explanation as a copy, so an add that ends one was made in global memory."""
    stores = [step for step in steps if step.location]
    is_atomic = stores and stores[-1].operation == "add" and stores[-1].element
    return [it for it in stores if it.operation == "add" and it.element == stores[-1].element] if is_atomic else []


def _find_in_trace(evidence: Evidence, suspects: Suspects) -> Iterator[Claim]:
    """For any kernel: the simulated atomic adds to the first and the last wrong element must tell one story."""
    stories = []
    for position in dict.fromkeys(suspects.gross[[0, -1]].tolist()):
        if not (adds := _atomic_adds(evidence.provenance.steps(position))):
            return
        terms = np.array([[step.operands[-1]] for step in adds]).astype(evidence.observed.dtype)
        excess = _Excess.of(evidence.observed[[position]], evidence.expected[[position]], terms)
        if not (found := _miscounted(excess, terms)):
            return
        pattern, span = found
        what = f"{adds[span[0]].operands[-1]} by core {adds[span[0]].core}"
        what = f"an atomic add of {what}" if len(span) == 1 else f"{counted(len(span), 'atomic add')}, from {what}"
        verb = "lacks" if pattern == Pattern.LOST_UPDATE else "has twice"
        stories.append((pattern, f"element {evidence.places.element(position)} {verb} {what}"))
    if stories[0][0] == (pattern := stories[-1][0]):
        summary = f"an atomic update was {_VERBS[pattern]} in {evidence.places.describe(suspects.gross)}"
        yield Claim(pattern, suspects.gross, summary, tuple(clause for _, clause in stories))


def find_miscounted(evidence: Evidence, suspects: Suspects) -> Iterator[Claim]:
    if suspects.alike.slack or evidence.observed.dtype == bool:
        return
    if evidence.scatter and evidence.scatter.adds and evidence.observed.size == evidence.expected.size:
        yield from _find_in_scatter(evidence, suspects)
    elif not evidence.scatter and suspects.gross.size and evidence.provenance.may_add_atomically:
        yield from _find_in_trace(evidence, suspects)
