"""Property testing, for our operators and yours. `docs/property-testing.md` is the guide.

pytest loads this package wherever ascendsim is installed, so it does not import Hypothesis: `strategies` does.
"""

from .case import Case

__all__ = ["Case"]
