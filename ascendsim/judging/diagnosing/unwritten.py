"""Elements that nothing wrote: they hold what the output started as, or one filler."""

from collections.abc import Iterator

import numpy as np

from ...arrays import as_bits
from ..comparison import same_bits
from ..verdicts import Pattern
from ..wording import numbered
from .evidence import Claim, Evidence, Suspects
from .likeness import MARGIN_BITS, sampled
from .places import holds, is_plural, merged

_LEAST_RUN = 4  # of one filler, before it is more than a wrong value
_THE_TAIL = "the tail"
_ALL, _MOST = 0.98, 0.75  # a share's edge rows may have other writers too


def _whole_shares(evidence: Evidence, positions: np.ndarray, lacking: np.ndarray, least: float) -> list[int]:
    """The cores that stored nothing, if their shares hold at least that part of the positions."""
    if (writers := evidence.provenance.writers) is None:
        return []
    cores = writers[: lacking.size, 0] + 1
    owned = np.bincount(cores)
    claimed = np.bincount(cores[positions[positions < cores.size]], minlength=owned.size)
    idle = (claimed > 0) & (np.bincount(cores, lacking[: cores.size]) >= least * owned)
    idle[0] = False
    is_all = np.count_nonzero(idle) == np.count_nonzero(owned[1:])
    return [] if is_all or claimed[idle].sum() < least * positions.size else (np.flatnonzero(idle) - 1).tolist()


def _ends_shares(evidence: Evidence, positions: np.ndarray, lacking: np.ndarray) -> list[int]:
    """The cores concerned, if each stored nothing after its first position."""
    writers = evidence.provenance.writers
    if writers is None or positions[-1] >= len(writers) or (writers[positions, 0] < 0).any():
        return []
    cores, first = np.unique(writers[positions, 0], return_index=True)
    stored = np.flatnonzero(~lacking[: len(writers)])
    last_stored = np.full(writers[:, 0].max() + 2, -1)
    last_stored[writers[stored, 0]] = stored
    return cores.tolist() if (last_stored[cores] < positions[first]).all() else []


def _tail(evidence: Evidence, positions: np.ndarray, lacking: np.ndarray) -> str | None:
    places, first = evidence.places, int(positions[0])
    if lacking[first:].all():
        return _THE_TAIL
    if evidence.scatter:
        rows, last = places.rows_of(positions), evidence.last_updates
        earliest = last[rows].min()
        if rows.size > 1 and earliest >= 0 and lacking.reshape(len(last), -1)[last >= earliest].all():
            return f"the tail of the indices, from place {earliest}"
    if places.width > 1 and (column := (positions % places.width).min()) > 0:
        rows = places.rows_of(positions)
        if lacking.reshape(-1, places.width)[rows, column:].all() and 2 * rows.size * places.width >= lacking.size:
            return "the tail of each row"
        if evidence.scatter and rows.size > 1 and lacking.reshape(-1, places.width)[:, column:].all():
            return "the tail of each row"
    if cores := _ends_shares(evidence, positions, lacking):
        return f"the tail of the share of {numbered('core', cores)}"
    return None


def part_of_the_work(evidence: Evidence, positions: np.ndarray, lacking: np.ndarray) -> tuple[Pattern, str | None]:
    """Which part of a kernel's work the positions are. `lacking` marks each element that shows no right store."""
    if lacking.all():
        return Pattern.UNWRITTEN, "the whole output"
    cores = _whole_shares(evidence, positions, lacking, _ALL)
    if not cores and (tail := _tail(evidence, positions, lacking)):
        return Pattern.UNWRITTEN_TAIL, tail
    if cores := cores or _whole_shares(evidence, positions, lacking, _MOST):
        return Pattern.UNWRITTEN_SHARE, f"the share of {numbered('core', cores)}"
    return Pattern.UNWRITTEN, None


def _claim(evidence: Evidence, positions: np.ndarray, blank: np.ndarray, content: str, *, at_start: bool) -> Claim:
    scatter, where = evidence.scatter if at_start else None, evidence.places.describe(positions)
    pattern, part = part_of_the_work(evidence, positions, blank)
    # One row of sums may well end a share, or be all of one, by chance.
    is_one_sum = scatter and scatter.adds and evidence.places.rows_of(positions).size == 1
    if part and (part == _THE_TAIL or not is_one_sum):
        return Claim(pattern, positions, f"{part} was left unwritten, so {holds(where, 'still' * at_start)} {content}")
    if scatter:
        pattern, hold = (
            Pattern.LOST_UPDATE if scatter.adds else Pattern.UNWRITTEN,
            "hold" if is_plural(where) else "holds",
        )
        return Claim(pattern, positions, f"{where} got no update, and still {hold} {content}")
    return Claim(pattern, positions, f"{holds(where, 'still' * at_start)} {content}, as if never written")


def _in_long_runs(positions: np.ndarray, blank: np.ndarray) -> np.ndarray:
    """Those in a blank stretch that has several of them."""
    stretch = np.flatnonzero(~blank).searchsorted(positions)
    return positions[np.bincount(stretch)[stretch] >= _LEAST_RUN]


def find_unchanged(evidence: Evidence, suspects: Suspects) -> Iterator[Claim]:
    """Elements that hold an argument's values, in the same place."""
    width = evidence.places.width
    for name, start in evidence.starts.items() if not suspects.alike.slack else ():
        blank = same_bits(evidence.observed, start) if start.size == evidence.observed.size else None
        if blank is None or not (positions := suspects.positions[blank[suspects.positions]]).size:
            continue
        # Among other wrong values, one that equals its start may do so by chance.
        spoiled = suspects.gross if suspects.gross.size else suspects.positions
        spoiled = spoiled[~blank[spoiled]] // width
        clean = positions[~np.isin(positions // width, spoiled)] if evidence.scatter else positions[:0]
        positions = merged([clean, _in_long_runs(positions, blank)])
        is_telling = evidence.scatter or suspects.alike.bits(evidence.observed[sampled(positions)]).sum() >= MARGIN_BITS
        if positions.size and is_telling and np.isin(positions, suspects.gross).any():
            yield _claim(evidence, positions, blank, f"the values of {name}", at_start=True)


def _is_usual_filler(value: np.ndarray) -> bool:
    """Zero, NaN, or one byte over and over, as memset leaves it."""
    return bool(value != value) or (len(set(value.tobytes())) == 1 and (value.itemsize > 1 or not value))


def _find_filled(evidence: Evidence, suspects: Suspects, usual: bool) -> Iterator[Claim]:
    if suspects.alike.slack or not suspects.gross.size:
        return
    observed = evidence.observed[: evidence.size]
    values, counts = np.unique(as_bits(observed[sampled(suspects.gross)]), return_counts=True)
    filler = values[[counts.argmax()]].view(observed.dtype)
    if _is_usual_filler(filler) != usual:
        return
    blank = same_bits(observed, filler)
    positions = suspects.positions[blank[suspects.positions]]
    is_alone = usual and filler == filler and blank[suspects.gross].all() and positions.size == evidence.wrong.size
    positions = positions if is_alone or (usual and blank[positions[0] :].all()) else _in_long_runs(positions, blank)
    if positions.size:
        if evidence.scatter:  # a row without an index has nothing to store
            blank |= np.repeat(evidence.last_updates < 0, evidence.places.width)
        yield _claim(evidence, positions, blank, str(filler[0]), at_start=False)


def find_cleared(evidence: Evidence, suspects: Suspects) -> Iterator[Claim]:
    return _find_filled(evidence, suspects, usual=True)


def find_constant(evidence: Evidence, suspects: Suspects) -> Iterator[Claim]:
    """Any other value is weaker evidence, since a right row may be constant too."""
    return _find_filled(evidence, suspects, usual=False)
