"""Property testing, for our operators and yours. `docs/property-testing.md` is the guide.

pytest loads this package wherever ascendsim is installed, so only `strategies` and `fuzzing` import Hypothesis.
"""

from .assertions import assert_right, assert_sound
from .case import Case

__all__ = ["Case", "assert_right", "assert_sound"]
