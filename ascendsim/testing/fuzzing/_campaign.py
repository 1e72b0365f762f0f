import functools
import math
import os
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Executor
from numbers import Real
from pathlib import Path
from typing import Any

from hypothesis import strategies as st

from ...arrays import as_flag, as_integer
from ...ascendc.projects import ProjectOperator
from ...chips import Chip, resolve_chip
from ...operators import OPERATORS, Operator, find_operator
from ..strategies import cases, chips
from ..strategies._cases import PATHS
from ..strategies._chips import real_chips
from ..strategies._projects import project_arguments
from ._ledger import Ledger
from ._results import Campaign
from ._search import Search
from ._trials import Job
from ._workers import Workers

MAX_WORKERS = 4096


@st.composite
def _mostly(draw: st.DrawFn, usual: st.SearchStrategy[Any], rare: st.SearchStrategy[Any]) -> Any:
    return draw(draw(st.sampled_from((usual, usual, usual, usual, rare))))


def mixed_cases(operator: str, *, valid_only: bool = False, **options: Any) -> st.SearchStrategy[Any]:
    """What a built-in operator is fuzzed with: one case in five breaks the contract, where there is one to break."""
    valid = cases(operator, refused=True, **options)
    if valid_only or operator == "unique" or options.get("path") == "empty":
        return valid
    return _mostly(valid, cases(operator, valid=False, **options))


def _require_seconds(name: str, value: Any) -> None:
    if not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not 0 <= float(value) < math.inf:
        raise ValueError(f"{name} must be finite and not negative, not {value}")


def _require_count(name: str, value: Any, most: int) -> None:
    if value is not None and not 1 <= as_integer(name, value) <= most:
        raise ValueError(f"{name} must be from 1 to {most}, not {value}")


def _writable(directory: str | os.PathLike[str]) -> Path:
    """The folder is made only for a failure, but one that cannot be is refused before the time is spent."""
    nearest = next(it for it in (Path(directory), *Path(directory).absolute().parents) if it.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise ValueError(f"cannot write tests to directory {directory}: {error.strerror}") from None
    return Path(directory)


def _chips_for(operator: Operator, chip: Any, is_built_in: bool) -> st.SearchStrategy[Chip]:
    """A user's kernel may rightly count on a real chip's UB, as with a tile of a fixed size."""
    resolved = functools.partial(resolve_chip, architecture=operator.architecture, subject=operator.name)
    if isinstance(chip, st.SearchStrategy):
        return chip.map(resolved)
    if chip is not None:
        return st.just(resolved(chip))
    return chips(operator) if is_built_in else real_chips(resolved(None))


def fuzz(
    operator: str | Operator,
    strategy: st.SearchStrategy[Any] | None = None,
    *,
    seconds: float = 60,
    max_cases: int | None = None,
    shrink_seconds: float = 30,
    seed: int = 0,
    chip: Chip | str | st.SearchStrategy[Chip] | None = None,
    repaired: bool = False,
    catalogue: bool = True,
    directory: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    workers: int | None = None,
    progress: Callable[[Campaign], None] | None = None,
) -> Campaign:
    """Hold a kernel to `assert_sound` for `seconds` or `max_cases`, then shrink the failures for `shrink_seconds`.

    strategy: draws a Case, or a dict of arguments. A built-in operator has its own. For an operator project it may
        draw only a shape, or a dict with shapes in it.
    chip: a chip or a strategy of chips, unless `strategy` draws a Case. By default a built-in operator gets real and
        made-up chips, and a user's gets the real ones of its architecture.
    catalogue: False reports a catalogued defect as a failure too, wherever a check or the reference shows it.
    directory: where each failure is written as a pytest file.
    executor, workers: where batches of cases run, and how many at once. By default, a process for each CPU.
    progress: called with the campaign so far, after each batch.

    Ctrl-C or a broken executor ends it early, with `Campaign.stopped` set and every finished result kept.
    So does C++ that does not build, which raises BuildError if no case has run.
    """
    found = find_operator(operator)
    is_built_in = OPERATORS.get(found.name) is found
    _require_seconds("seconds", seconds)
    _require_seconds("shrink_seconds", shrink_seconds)
    _require_count("max_cases", max_cases, 2**63)
    _require_count("workers", workers, MAX_WORKERS)
    if not isinstance(executor, Executor | None):
        raise TypeError(
            f"executor must be a concurrent.futures.Executor, such as client.get_executor(), not {executor!r}"
        )
    if strategy is None and not is_built_in:
        raise ValueError(f"{found.name} is not built in, so it needs a strategy that draws its arguments")
    if not isinstance(strategy, st.SearchStrategy | None):
        raise TypeError(f"strategy must be a Hypothesis strategy, not {strategy!r:.60}")
    if strategy is not None and isinstance(found, ProjectOperator):
        strategy = project_arguments(found.definition, strategy)
    job = Job(
        operator=found.name if is_built_in else found,
        strategy=mixed_cases(found.name, chip=chip) if strategy is None else strategy,
        chips=_chips_for(found, chip, is_built_in),
        seed=as_integer("seed", seed),
        repaired=as_flag("repaired", repaired),
        catalogue=as_flag("catalogue", catalogue),
    )
    first = job.trial(0).case
    if find_operator(first.operator) is not found:
        raise ValueError(f"strategy draws cases of {find_operator(first.operator).name}, not of {found.name}")
    found.bind(**first.arguments)

    paths = Counter(dict.fromkeys(PATHS[found.name] if is_built_in else (), 0))
    campaign = Campaign(operator=found.name, seed=job.seed, paths=paths)
    ledger = Ledger(job, campaign, None if directory is None else _writable(directory))
    pool = Workers(executor, workers)
    search = Search(ledger, pool, lambda: progress(campaign) if progress else None)
    try:
        search.run(seconds, max_cases or math.inf)
        if shrink_seconds:
            search.shrink(shrink_seconds)
    except KeyboardInterrupt:
        campaign.stopped = "interrupted"
    except Exception as error:
        if not campaign.cases:
            raise
        campaign.stopped = f"{type(error).__name__}: {error}"
    finally:
        search.abandon()
        pool.close()
    return campaign
