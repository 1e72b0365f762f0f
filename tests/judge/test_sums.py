"""The rounding bound against every order and bracketing, computed slowly."""

import functools
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendsim.judging.rules.sums import bounded_sums, enumerated_sums

DTYPES = list(map(np.dtype, ["float16", "bfloat16", "float32"]))
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@st.composite
def summands(draw):
    dtype = draw(st.sampled_from(DTYPES))
    bits = 8 * dtype.itemsize
    centre, spread = draw(st.integers(0, 2**bits - 1)), 2 ** draw(st.integers(1, bits))
    words = st.builds(
        lambda step, sign: (centre + step) % 2**bits ^ sign << bits - 1, st.integers(0, spread), st.booleans()
    )
    return np.array(draw(st.lists(words, min_size=3, max_size=5)), f"u{dtype.itemsize}").view(dtype)


def every_sum(terms):
    if len(terms) == 1:
        yield terms[0]
    for first, second in itertools.combinations(range(len(terms)), 2):
        rest = [term for place, term in enumerate(terms) if place not in (first, second)]
        yield from every_sum([terms[first] + terms[second], *rest])


def admitted(terms, values):
    return bounded_sums(np.repeat(terms[:, None], len(values), 1), np.array(values).astype(terms.dtype))


@given(summands())
def test_the_bound_admits_every_bracketing_and_a_wider_accumulator(terms):
    widened = [total for wide in (np.float32, np.float64) for total in every_sum(list(terms.astype(wide)))]
    assert admitted(terms, list(every_sum(list(terms)))).all()
    assert admitted(terms, widened).all()


@given(summands())
def test_enumeration_finds_exactly_the_sequential_orders(terms):
    sums = np.array([functools.reduce(np.add, order, terms[0]) for order in itertools.permutations(terms[1:])])
    words = sums.view(f"u{terms.itemsize}")
    tried = np.concatenate([words, words + 1, words - 1])
    values, columns = tried.view(terms.dtype), np.repeat(terms[:, None], tried.size, 1)
    wanted = np.isin(tried, words) | (np.isnan(values) & np.isnan(sums).any())
    assert (enumerated_sums(columns[0], columns[1:], values) == wanted).all()


@pytest.mark.parametrize(
    ("terms", "right", "wrong"),
    [
        ([1.0] * 100, [100], [99, 100.0625, np.nan, np.inf]),
        ([2048, 1, 1], [2048, 2050], [2046, 2056]),
        ([1.0] * 5000, [2048, 5000], [0, -1]),
        ([60000, 60000, -60000], [60000, np.inf], [-np.inf, np.nan, 0]),
        ([60000, 60000, -60000, -60000], [0, np.inf, -np.inf, np.nan], [60000]),
        ([np.inf, 1, 2], [np.inf], [3, np.nan, -np.inf]),
        ([np.inf, -np.inf, 2], [np.nan], [2, np.inf, -np.inf]),
        ([np.nan, 1, 2], [np.nan], [3, np.inf]),
    ],
)
def test_the_bound_is_tight_enough_to_refuse(terms, right, wrong):
    assert admitted(np.array(terms, np.float16), right).all()
    assert not admitted(np.array(terms, np.float16), wrong).any()
