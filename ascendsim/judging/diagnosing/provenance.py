"""Which core, tile and line of the simulated kernel wrote an element. Each answer replays the run, so it is kept."""

import contextlib
import math
from functools import cached_property

import numpy as np

from ...explanations import Step
from ...findings import Location
from ...results import Run

MAX_MAPPED_ELEMENTS = 1 << 25  # each takes 16 bytes
MAX_TRACED_ELEMENTS = 1 << 22  # of the arguments and outputs: a trace takes a few hundred bytes for each
MAX_TRACED_INSTRUCTIONS = 1 << 23
_MOST_TRACES = 4
_TILE_BITS = 32
_BUFFERS = 2  # with double buffering, a buffer last held the tile before the last


class Provenance:
    """Of one output. Without a run, or if it cannot be replayed, it knows nothing."""

    def __init__(self, run: Run | None, output: int, elements_moved: int) -> None:
        self._run, self._output = run, output
        self._size = math.prod(run.outputs[output].shape) if run else 0
        counts = run.counts if run else {}
        is_small = elements_moved <= MAX_TRACED_ELEMENTS and sum(counts.values()) <= MAX_TRACED_INSTRUCTIONS
        self.may_add_atomically = any("atomic" in name.lower() for name in counts)
        self._traces_left = _MOST_TRACES if is_small else 0
        self._steps: dict[int, tuple[Step, ...]] = {}

    def _replay_writers(self, positions: np.ndarray | None) -> np.ndarray | None:
        if self._run and self._size:
            with contextlib.suppress(RuntimeError):  # the operator depends on more than its arguments
                return self._run.writers(positions, self._output)
        return None

    @cached_property
    def writers(self) -> np.ndarray | None:
        """A row (core, tile) for each element of the simulated output."""
        return self._replay_writers(None) if self._size <= MAX_MAPPED_ELEMENTS else None

    def writers_of(self, positions: np.ndarray) -> np.ndarray:
        """The core is -1 where none is known."""
        found, held = np.full((positions.size, 2), -1), positions < self._size
        if held.any() and self.writers is not None:
            found[held] = self.writers[positions[held]]
        elif held.any() and self._size > MAX_MAPPED_ELEMENTS:
            replayed = self._replay_writers(positions[held])
            found[held] = -1 if replayed is None else replayed
        return found

    @cached_property
    def _tile_numbers(self) -> np.ndarray:
        """Each element's tile, numbered over all cores, without the tiles that stored nothing."""
        assert self.writers is not None
        keys = (self.writers[:, 0] << _TILE_BITS) + self.writers[:, 1]
        return np.unique(keys[np.diff(keys, prepend=keys[0] - 1) != 0]).searchsorted(keys)

    def is_stale(self, targets: np.ndarray, sources: np.ndarray) -> bool:
        """Whether each source is what its target's core stored just before, from the same place in its buffer."""
        if self.writers is None or max(targets.max(), sources.max()) >= self._size:
            return False
        cores, tiles = self.writers[:, 0], self._tile_numbers
        age = tiles[targets] - tiles[sources]
        if not ((cores[targets] >= 0) & (cores[targets] == cores[sources]) & (age >= 1) & (age <= _BUFFERS)).all():
            return False

        def place_in_tile(position: int) -> int:
            return int(np.count_nonzero(tiles[:position] == tiles[position]))

        return all(place_in_tile(targets[end]) == place_in_tile(sources[end]) for end in (0, -1))

    def steps(self, position: int) -> tuple[Step, ...]:
        """How the element was made, or nothing if that would take too long to trace."""
        if self._run and self._traces_left and position < self._size and position not in self._steps:
            self._traces_left -= 1
            try:
                self._steps[position] = self._run.explain(position, self._output).steps
            except (RuntimeError, MemoryError):
                self._traces_left = 0
        return self._steps.get(position, ())

    def line(self, position: int) -> Location | None:
        """The line of the last store."""
        return next((step.location for step in reversed(self.steps(position)) if step.location), None)
