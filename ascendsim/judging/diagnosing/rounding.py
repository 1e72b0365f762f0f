"""Values that are nearly right: a few roundings away, or all too large or too small by one factor."""

import math
from collections.abc import Iterator

import numpy as np

from ..comparison import both_nan, is_float, same_bits
from ..verdicts import Pattern
from .evidence import Claim, Evidence, Suspects
from .likeness import Slack, epsilon, sampled, wide
from .places import is_plural

_LEAST_SCALED = 8
_MOST_BIAS = 2  # roundings, by which narrow floats may all err one way
_HEADROOM = 2
_NARROWER = ("float16", "bfloat16")


def _rounded_up(value: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    exponent = math.floor(math.log10(value))
    return next(it for digit in (1, 2, 5, 10) if (it := float(f"{digit}e{exponent}")) >= value)


def enough_tolerance(observed: np.ndarray, expected: np.ndarray, positions: np.ndarray) -> tuple[float, float]:
    """An rtol for the larger of these elements, and an atol for the smaller, each with room to spare."""
    slack, sizes = Slack.of_rounding(expected), abs(wide(expected[positions]))
    typical, errors = slack.absolute / slack.relative, abs(wide(observed[positions]) - wide(expected[positions]))
    worst = np.nan_to_num(errors / np.maximum(sizes, typical)).max()
    # Other inputs may make longer sums, which narrow floats hide in their own last rounding.
    rtol = _rounded_up(max(_HEADROOM * worst, slack.relative if expected.itemsize > 2 else epsilon(expected.dtype)))
    return rtol, _rounded_up(max(rtol * typical, np.finfo(float).smallest_normal))


def describe_rounding(evidence: Evidence, positions: np.ndarray) -> Claim:
    slack, wanted = Slack.of_rounding(evidence.expected), wide(evidence.expected[positions])
    errors = np.nan_to_num(abs(wide(evidence.observed[positions]) - wanted) / slack.around(wanted))
    most = math.ceil(errors.max() * slack.relative / epsilon(evidence.expected.dtype))
    size = f"at most {most} {'rounding' if most == 1 else 'roundings'} of {evidence.expected.dtype}"
    size = size if most else "only the sign of a zero or the bits of a NaN"
    subject = "that is" if positions.size == evidence.wrong.size else "the other differences are"
    return Claim(Pattern.ROUNDING, positions, f"{subject} rounding alone, {size}")


def is_rounding(evidence: Evidence, positions: np.ndarray) -> np.ndarray:
    if not is_float(evidence.expected.dtype):
        return np.zeros(positions.size, bool)
    observed, slack = evidence.observed[positions], Slack.of_rounding(evidence.expected)
    close = (slack.covers(observed, it[positions]) | both_nan(observed, it[positions]) for it in evidence.rights)
    return np.logical_or.reduce(list(close))


def find_narrowed(evidence: Evidence, suspects: Suspects) -> Iterator[Claim]:
    observed, expected = evidence.observed[suspects.positions], evidence.expected[suspects.positions]
    if is_float(observed.dtype) and observed.size >= _LEAST_SCALED and suspects.gross.size:
        for dtype in _NARROWER:
            if same_bits(observed, expected.astype(dtype).astype(observed.dtype)).all():
                where = evidence.places.describe(suspects.positions)
                message = f"{where} {'are' if is_plural(where) else 'is'} right, but rounded to {dtype} on the way"
                yield Claim(Pattern.NARROWED, suspects.positions, message)


def find_scaled(evidence: Evidence, suspects: Suspects) -> Iterator[Claim]:
    """A wrong constant can hide among the roundings of a narrow float, but it errs one way and they do not."""
    dtype, seeds = evidence.expected.dtype, suspects.gross if suspects.gross.size else suspects.positions
    if not is_float(dtype) or suspects.alike.slack or seeds.size < _LEAST_SCALED:
        return
    ratios = wide(evidence.observed[sampled(seeds)]) / wide(evidence.expected[sampled(seeds)])
    factor, slack = float(np.median(ratios)), Slack.of_rounding(evidence.expected)
    least = slack.relative if dtype.itemsize > 2 else _MOST_BIAS * epsilon(dtype)
    if not math.isfinite(factor) or not factor or abs(factor - 1) <= least:
        return
    scaled = Slack(slack.relative, slack.absolute * epsilon(dtype))
    fits = scaled.covers(evidence.observed[suspects.positions], factor * wide(evidence.expected[suspects.positions]))
    positions = suspects.positions[fits]
    if np.unique(evidence.expected[sampled(positions)]).size >= _LEAST_SCALED and 4 * positions.size >= 3 * seeds.size:
        digits = round(-math.log10(epsilon(dtype)))
        where = evidence.places.describe(positions)
        message = f"{where} {'are' if is_plural(where) else 'is'} {factor:.{digits + 1}g} times the right values"
        yield Claim(Pattern.SCALED, positions, message)
