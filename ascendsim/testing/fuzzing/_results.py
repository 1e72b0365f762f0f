"""What a campaign found."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from ..case import Case


@dataclass(kw_only=True)
class Sighting:
    """How many cases showed something, and how far the campaign had come when one first did."""

    first_case: int
    seconds: float
    cpu_seconds: float
    cases: int = 0


@dataclass(kw_only=True, eq=False)
class Failure:
    """The cases with one symptom on one path and line. `case` is the smallest, and `test` the file that replays it.

    symptom: a finding's kind, `wrong_output`, `nondeterministic`, `refused`, `crash`, or an exception's name.
    repaired, schedule: the settings of `simulate` that show it.
    """

    symptom: str
    path: str
    location: str | None
    message: str
    case: Case
    repaired: bool
    schedule: int | None
    seen: Sighting
    shrunk: bool = False
    test: Path | None = None


@dataclass(kw_only=True, eq=False)
class Campaign:
    """The answer of `fuzz`.

    paths: the cases on each path. A built-in operator's paths are all listed, reached or not.
    unjudged: the cases that host tiling refused by right, or whose input has no right answer.
    defects: the catalogued defects that occurred. Without the catalogue, those that caused a failure.
    seconds, cpu_seconds: of the search, without shrinking. The second is the sum over the workers.
    lost_batches: how often a worker died with a batch unfinished, which was then run again.
    stopped: why the campaign ended early, if it did.
    """

    operator: str
    seed: int
    cases: int = 0
    unjudged: int = 0
    paths: Counter[str] = field(default_factory=Counter)
    defects: dict[str, Sighting] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    seconds: float = 0
    cpu_seconds: float = 0
    lost_batches: int = 0
    stopped: str | None = None

    @property
    def passed(self) -> bool:
        """It ran its course, judged something, and found nothing new."""
        return not self.failures and not self.stopped and self.cases > self.unjudged
