"""Whole rows that hold another row's data, or another index's update."""

import math
from collections.abc import Iterator

import numpy as np

from ...arrays import as_bits
from ..verdicts import Pattern
from ..wording import counted
from .evidence import MOST_DETAILS, Claim, Evidence, Suspects, claim_of_rows
from .likeness import Likeness, sampled
from .places import holds

_HASHED_COLUMNS = 64
_MOST_MISSES = 16
_ROWS_COMPARED = 1 << 26  # in all, where rows cannot be hashed
_MOST_SCANS = 2048
_MARGIN_BITS = 3  # a row's edges are given, so less is left to chance than for a run
_MOST_ROWS = 0.6  # with duplicates, a row's own update is not certain


def _hashes(rows: np.ndarray) -> np.ndarray:
    columns = sampled(np.arange(rows.shape[1]), _HASHED_COLUMNS)
    factors = np.random.default_rng(0).integers(1 << 63, size=columns.size, dtype=np.uint64) * 2 + 1
    return np.einsum("ij,j->i", as_bits(rows[:, columns]), factors, dtype=np.uint64)


def _scan(table: np.ndarray, held: np.ndarray, alike: Likeness) -> np.ndarray:
    sources, misses = np.zeros(len(held), np.int64), 0
    for place, row in enumerate(held[: min(_MOST_SCANS, _MOST_MISSES + _ROWS_COMPARED // len(table))]):
        candidates = np.flatnonzero(alike(row[:1], table[:, 0]))
        for column in sampled(np.arange(1, row.size), _HASHED_COLUMNS):
            if candidates.size > 1:
                candidates = candidates[alike(row[column : column + 1], table[candidates, column])]
        sources[place], misses = (candidates[0], 0) if candidates.size else (0, misses + 1)
        if misses == _MOST_MISSES:
            break
    return sources


def _sources(table: np.ndarray, held: np.ndarray, alike: Likeness) -> np.ndarray:
    """For each row of `held`, a row of `table` that it equals beyond chance, or -1."""
    if alike.slack:
        sources = _scan(table, held, alike)
    else:
        hashes = _hashes(table)
        order = hashes.argsort(kind="stable")
        sources = order[hashes[order].searchsorted(_hashes(held)).clip(max=len(table) - 1)]
    found = np.flatnonzero(alike(held, table[sources]).all(axis=1))
    proofs = alike.bits(held[found][:, sampled(np.arange(held.shape[1]), _HASHED_COLUMNS)]).sum(axis=1)
    proved = found[proofs >= math.log2(len(table)) + _MARGIN_BITS]
    return np.where(np.isin(np.arange(len(held)), proved), sources, -1)


def _describe_update(evidence: Evidence, row: int, update: int) -> str:
    assert evidence.scatter
    own, target = evidence.last_updates[row], evidence.scatter.targets[update]
    instead = f"updates[{own}]" if own >= 0 else "its old values"
    return f"row {row} holds updates[{update}], which is meant for row {target}, instead of {instead}"


def _wrong_updates(evidence: Evidence, suspects: Suspects, rows: np.ndarray, updates: np.ndarray) -> Claim:
    assert evidence.scatter
    own, width = evidence.last_updates[rows], evidence.places.width
    offsets, counts = np.unique(updates - own, return_counts=True)
    offset, where = int(offsets[counts.argmax()]), evidence.places.describe_rows(rows)
    pattern, summary = Pattern.WRONG_ROW, f"{holds(where)} updates that are meant for other rows"
    homes = evidence.scatter.targets[updates].clip(0, evidence.places.shape[0] - 1).astype(np.int64)
    if counts.max() > max(1, _MOST_ROWS * rows.size):
        in_step = own[updates - own == offset]
        each = f"each holds the update {counted(abs(offset), 'place')} {'after' if offset > 0 else 'before'} its own"
        stale = offset < 0 and (np.ptp(in_step) < -offset or _follow_their_sources(evidence, rows, homes))
        if stale or np.ptp(in_step) >= abs(offset):
            pattern = Pattern.STALE_TILE if stale else Pattern.SHIFT
            summary = "the updates are a stale earlier tile" if stale else f"the updates are shifted by {abs(offset)}"
            summary += f" from index {in_step.min()} to {in_step.max()}, so that of {where}, {each}"
    if pattern == Pattern.WRONG_ROW and evidence.provenance.is_stale(rows * width, homes * width):
        pattern, summary = Pattern.STALE_TILE, f"{holds(where)} the updates of a stale earlier tile"
    clauses = [_describe_update(evidence, *pair) for pair in zip(rows[:MOST_DETAILS], updates, strict=False)]
    if pattern == Pattern.STALE_TILE and rows.size == 1:
        clauses[0] += ", as a stale earlier tile would"
    return claim_of_rows(pattern, evidence.in_rows(suspects.positions, rows), summary, clauses)


def _follow_their_sources(evidence: Evidence, rows: np.ndarray, homes: np.ndarray) -> bool:
    """Whether the core that stores each row stored the row of its update in an earlier tile."""
    ours, theirs = (evidence.provenance.writers_of(it * evidence.places.width) for it in (rows, homes))
    return bool(((ours[:, 0] == theirs[:, 0]) & (ours[:, 1] > theirs[:, 1])).mean() > _MOST_ROWS)


def _wrong_rows(evidence: Evidence, suspects: Suspects, rows: np.ndarray, sources: np.ndarray) -> Claim:
    places = evidence.places
    stale = evidence.provenance.is_stale(rows * places.width, sources * places.width)
    remark = ", which is a stale earlier tile" * stale
    pairs = zip(rows[:MOST_DETAILS].tolist(), sources.tolist(), strict=False)
    clauses = [f"row {places.row(row)} holds what belongs in row {places.row(source)}{remark}" for row, source in pairs]
    summary = f"{holds(places.describe_rows(rows))} {'a stale earlier tile' if stale else 'the data of other rows'}"
    pattern = Pattern.STALE_TILE if stale else Pattern.WRONG_ROW
    return claim_of_rows(pattern, evidence.in_rows(suspects.positions, rows), summary, clauses)


def find_wrong_rows(evidence: Evidence, suspects: Suspects) -> Iterator[Claim]:
    places, scatter = evidence.places, evidence.scatter
    if not places.row_axes or not suspects.gross.size or evidence.observed.size != evidence.expected.size:
        return
    rows = places.rows_of(suspects.gross)
    held = evidence.observed.reshape(-1, places.width)[rows]
    if scatter and not scatter.adds and len(scatter.rows):
        updates = _sources(scatter.rows, held, suspects.alike)
        if (updates >= 0).any():
            yield _wrong_updates(evidence, suspects, rows[updates >= 0], updates[updates >= 0])
    sources = _sources(np.concatenate(evidence.rights).reshape(-1, places.width), held, suspects.alike)
    found = sources >= 0
    sources %= evidence.expected.size // places.width
    if (found := found & (sources != rows)).any():
        yield _wrong_rows(evidence, suspects, rows[found], sources[found])
