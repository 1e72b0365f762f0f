"""The settings under which kernels are launched, and where their runs go."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ...chips import Chip
from ...results import Run


@dataclass(kw_only=True, eq=False)
class Session:
    """An operator's launches all go to its one `device`. Any other launch has its own, and its Run goes to `finish`."""

    chip: Chip
    check: bool = True
    schedule: int | None = None
    all_configs: bool = False
    budget: int | None = None
    finish: Callable[[Run], None] | None = None
    device: Any = None
    # For its replays, by address: the arguments that it copied, what it has borrowed, and what launches left there.
    originals: dict[int, Any] = field(default_factory=dict)
    tensors: dict[int, Any] = field(default_factory=dict)
    contents: dict[int, bytes] = field(default_factory=dict)
    captured: list[Callable[[], Any]] | None = None  # the steps of a graph, while one is being captured
    configuration: str | None = None  # that an autotuner is running


SESSIONS: list[Session] = []


def current_session() -> Session:
    if not SESSIONS:
        raise RuntimeError("this kernel was defined under TritonMode, and runs only under one: `with TritonMode():`")
    return SESSIONS[-1]
