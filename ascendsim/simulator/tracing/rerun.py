"""What the questions about a trace need of a run."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np

from ..runtime.recorder import Recorder


class Rerun(Protocol):
    @property
    def arrays(self) -> Mapping[str, np.ndarray]:
        """The caller's arguments, by name."""

    def run(self, recorder: Recorder) -> tuple[np.ndarray, ...]:
        """Run again under the recorder, and return the outputs."""
