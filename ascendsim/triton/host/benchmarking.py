"""`triton.testing`. There is no device to time, so a script's benchmarks say so, and let the rest of it run."""

import math
import warnings
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

Benchmark = SimpleNamespace


def do_bench(fn: Callable[[], Any], *repeats: Any, quantiles: Sequence[float] | None = None, **options: Any) -> Any:
    """Call it once, for its findings."""
    warnings.warn("under TritonMode nothing is timed, so do_bench gives NaN", RuntimeWarning, stacklevel=2)
    fn()
    return [math.nan] * len(quantiles) if quantiles and len(quantiles) > 1 else math.nan


def perf_report(benchmarks: Any) -> Callable[[Callable[..., Any]], Any]:
    def skip(*positional: Any, **options: Any) -> None:
        warnings.warn("under TritonMode nothing is timed, so this perf_report is skipped", RuntimeWarning, stacklevel=2)

    return lambda fn: SimpleNamespace(fn=fn, benchmarks=benchmarks, run=skip)
