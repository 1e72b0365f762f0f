"""Timelines in the Trace Event format, which Perfetto and chrome://tracing open."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..profiles import Profile
from ..writing import replacing
from .pictures.timeline import label_of, pipes_of

FORMAT_VERSION = 1
_NANOSECOND_DIGITS = 3  # Perfetto keeps no finer time, and drops a slice that rounding makes overlap its neighbour


def _events(process: int, profile: Profile) -> Iterator[dict[str, Any]]:
    """A process for the core, with a thread for each of its pipes."""
    timeline = profile.timeline
    threads = {pipe: number for number, pipe in enumerate(pipes_of(timeline.spans), 1)}
    capped = f", its first {len(timeline.spans):,} spans" * timeline.is_capped
    name = f"{profile.name}, core {timeline.core} (estimated times{capped})"
    yield {"ph": "M", "name": "process_name", "pid": process, "tid": 0, "args": {"name": name}}
    for pipe, thread in threads.items():
        yield {"ph": "M", "name": "thread_name", "pid": process, "tid": thread, "args": {"name": pipe}}
    for span in timeline.spans:
        start, end = (round(it, _NANOSECOND_DIGITS) for it in (span.start, span.end))
        yield {
            "ph": "X",
            "name": label_of(span),
            "cat": "wait" if span.waits_for else "work",
            "pid": process,
            "tid": threads[span.pipe],
            "ts": start,
            "dur": round(end - start, _NANOSECOND_DIGITS),
            "args": {"line": str(span.location), "source": span.location.source} if span.location else {},
        }


def save_trace(profiles: Sequence[Profile], path: str | os.PathLike[str]) -> None:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a file's name, not {path!r}")
    document = {
        "traceEvents": [event for number, it in enumerate(profiles, 1) for event in _events(number, it)],
        "displayTimeUnit": "ns",
        "otherData": {
            "format_version": FORMAT_VERSION,
            "times": "estimated by ascendsim's model, not measured",
            "is_capped": any(it.timeline.is_capped for it in profiles),
        },
    }
    with replacing(Path(path)) as draft:
        draft.write_text(json.dumps(document), encoding="utf-8")
