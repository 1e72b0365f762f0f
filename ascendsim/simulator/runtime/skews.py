"""Runs in which the cube unit's float sums are as far off as another order of adding could put them."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

from ..target.skews import NO_SKEW

present_skew = ContextVar("present_skew", default=NO_SKEW)


@contextlib.contextmanager
def skewed(skew: int) -> Iterator[None]:
    token = present_skew.set(skew)
    try:
        yield
    finally:
        present_skew.reset(token)
