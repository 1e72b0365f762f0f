"""Covering an output's wrong elements with patterns, the one that explains most first."""

from collections.abc import Iterator

import numpy as np

from ..comparison import is_float
from ..verdicts import Pattern
from ..wording import counted
from .displacement import find_displaced
from .evidence import Claim, Evidence, Search, Suspects
from .likeness import Likeness, Slack, sampled, wide
from .places import holds
from .rounding import describe_rounding, find_narrowed, find_scaled, is_rounding
from .rows import find_wrong_rows
from .unwritten import find_cleared, find_constant, find_unchanged, part_of_the_work
from .updates import find_miscounted

# Where two explain as much, the earlier is believed.
_SEARCHES: tuple[Search, ...] = (
    find_unchanged,
    find_cleared,
    find_narrowed,
    find_displaced,
    find_miscounted,
    find_wrong_rows,
    find_scaled,
    find_constant,
)
_MOST_PATTERNS = 5
_LEAST_PART = 0.01  # of the wrong elements. What explains fewer, and leaves more, is likely chance


def _likenesses(evidence: Evidence, computes: bool) -> list[Likeness]:
    """A kernel that computes may round otherwise than the reference, by as much as its right elements show."""
    exact = Likeness(evidence.expected)
    if not computes or not is_float(evidence.expected.dtype):
        return [exact]
    right = np.setdiff1d(sampled(np.arange(evidence.size)), evidence.wrong, assume_unique=True)
    errors = abs(wide(evidence.observed[right]) - wide(evidence.expected[right]))
    slack = Slack.of_rounding(evidence.expected)
    noise = errors[np.isfinite(errors) & (errors > slack.around(wide(evidence.expected[right])))].max(initial=0)
    return [exact, Likeness(evidence.expected, Slack(slack.relative, max(slack.absolute, float(noise))))]


def _best(evidence: Evidence, left: np.ndarray, gross: np.ndarray, likenesses: list[Likeness]) -> Claim | None:
    best, most = None, (0, 0)
    for alike in likenesses:
        for search in _SEARCHES:
            for claim in search(evidence, Suspects(left, gross, alike)):
                explained = np.isin(gross, claim.positions).sum(), np.isin(left, claim.positions).sum()
                if (score := (explained[0], 0) if gross.size else explained) > most:
                    best, most = claim, score
            if max(most) == (gross.size or left.size):
                return best
    return best if max(most) >= _LEAST_PART * (gross.size or left.size) else None


def _wrong_length(evidence: Evidence, positions: np.ndarray) -> Claim:
    seen, wanted = evidence.observed.size, evidence.expected.size
    if seen < wanted:
        return Claim(Pattern.UNWRITTEN_TAIL, positions, f"its tail is missing, so it ends after {seen} of {wanted}")
    alone = f"it is right for the first {wanted}, but " if positions.size == evidence.wrong.size else ""
    return Claim(Pattern.TOO_LONG, positions, f"{alone}it is {counted(seen - wanted, 'element')} too long")


def describe_unknown(evidence: Evidence, positions: np.ndarray) -> Claim:
    where = evidence.places.describe(positions)
    if positions[-1] >= evidence.size:
        return Claim(Pattern.UNKNOWN, positions, f"{holds(where)} other values")
    lacking = np.zeros(evidence.size, bool)
    lacking[positions] = True
    part = part_of_the_work(evidence, positions, lacking)[1] if positions.size > 1 else None
    place = f"in {part}, " if part else ""
    if (evidence.observed[positions] != evidence.observed[positions]).all():
        return Claim(Pattern.UNKNOWN, positions, f"{place}{holds(where)} NaN")
    if positions.size == 1:
        seen, wanted = evidence.observed[positions[0]], evidence.expected[positions[0]]
        return Claim(Pattern.UNKNOWN, positions, f"{holds(where)} {seen!s} instead of {wanted!s}")
    return Claim(Pattern.UNKNOWN, positions, f"{place}{holds(where)} values that fit no known pattern")


def cover(evidence: Evidence, computes: bool) -> Iterator[Claim]:
    """Each wrong element is in one claim."""
    left, beyond = np.split(evidence.wrong, [evidence.wrong.searchsorted(evidence.size)])
    small = is_rounding(evidence, left)
    likenesses = _likenesses(evidence, computes) if evidence.expected.dtype.kind != "c" else []
    for _ in range(_MOST_PATTERNS):
        if not left.size or not (claim := _best(evidence, left, left[~small], likenesses)):
            break
        taken, taken_beyond = np.isin(left, claim.positions), np.isin(beyond, claim.positions)
        yield claim._replace(positions=np.append(left[taken], beyond[taken_beyond]))
        left, small, beyond = left[~taken], small[~taken], beyond[~taken_beyond]
    if beyond.size:
        yield _wrong_length(evidence, beyond)
    # A few values of a wrong run may be close by chance.
    small &= small.sum() > left.size * _LEAST_PART * 10
    if not small.all():
        yield describe_unknown(evidence, left[~small])
    if small.any():
        yield describe_rounding(evidence, left[small])
