"""A run's recipe, kept so that it can be run again under a recorder. Only a replay imports numba."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import as_array, as_integer, is_tensor
from ...explanations import Explanation
from ...findings import Finding
from ...profiles import Profile
from ...results import Issued, Layout, Plan, Run

if TYPE_CHECKING:
    from ..runtime.recorder import Recorder

SAMPLED_ELEMENTS = 1024  # of each input. To keep them all would slow down every run


def as_outputs(returned: Any) -> tuple[Any, ...]:
    return returned if isinstance(returned, tuple) else (returned,)


def _named_arrays(values: Iterable[tuple[str, Any]]) -> dict[str, np.ndarray]:
    flat = (item for pair in values for item in (pair[1].items() if isinstance(pair[1], Mapping) else (pair,)))
    return {str(name): as_array(name, it) for name, it in flat if isinstance(it, np.ndarray) or is_tensor(it)}


def _sample(array: np.ndarray) -> bytes:
    return array.flat[:: (array.size - 1) // SAMPLED_ELEMENTS | 1 if array.size else 1].tobytes()


def _same_bits(first: np.ndarray, second: np.ndarray) -> bool:
    first, second = (np.ascontiguousarray(it).reshape(-1).view(np.uint8) for it in (first, second))
    return np.array_equal(first, second)


class Replay:
    """`arguments` are the bound ones. `lang.launch` binds none, so its arrays are known only among the `inputs`."""

    def __init__(
        self,
        launch: Callable[..., Any],
        plan: Plan,
        arguments: Mapping[str, Any],
        inputs: Sequence[Any],
        outputs: tuple[Any, ...],
        schedule: int | None,
        python_cores: Collection[int],
        has_polls: bool = False,
    ) -> None:
        self._launch, self._plan, self._arguments, self._outputs = launch, plan, arguments, outputs
        self._schedule, self._python_cores, self._has_polls = schedule, tuple(python_cores), has_polls
        self.arrays = _named_arrays(arguments.items())
        watched = self.arrays or _named_arrays((f"argument {at}", it) for at, it in enumerate(inputs))
        self.given: Mapping[str, Any] = {**(arguments or watched), "schedule": schedule}
        self._samples = [(name, array, _sample(array)) for name, array in watched.items()]

    def _again(self, recorder: "Recorder", schedule: int | None) -> tuple[np.ndarray, ...]:
        from ..runtime.device import Device

        for name, array, sample in self._samples:
            if _sample(array) != sample:
                raise RuntimeError(f"{name} has been changed since the run, so it cannot be replayed; simulate again")
        assert self._plan.chip
        device = Device(self._plan.chip, schedule=schedule, python_cores=self._python_cores, recorder=recorder)
        outputs = tuple(map(np.asarray, as_outputs(self._launch(device, self._plan, **self._arguments))))
        recorder.take_probes()
        is_same = len(outputs) == len(self._outputs) and all(map(_same_bits, outputs, self._outputs))
        if schedule == self._schedule and not is_same:
            raise RuntimeError(
                "the replay gives other outputs than the run holds: an input or an output has been changed since, "
                "or the operator depends on more than its arguments; simulate again"
            )
        return outputs

    def run(self, recorder: "Recorder") -> tuple[np.ndarray, ...]:
        """Returns the replay's own outputs, which are views of what the recorder saw the host read."""
        return self._again(recorder, self._schedule)

    def profile(self, run: Run, core: int | None) -> Profile:
        """Always under the default schedule, so that a seed does not change it."""
        from ..runtime.profiling import ProfileRecorder

        assert self._plan.chip
        recorder = ProfileRecorder(self._plan.chip, run.loads, core)
        self._again(recorder, None)
        return recorder.profile(self._plan.operator, run.counts, has_polls=self._has_polls)

    def _output(self, output: int) -> tuple[int, np.ndarray]:
        output, count = as_integer("output", output), len(self._outputs)
        if not -count <= output < count:
            raise IndexError(f"output is {output}, but the run has {count} output{'s' * (count != 1)}")
        return output % count, np.asarray(self._outputs[output])

    def explain(self, index: int | Sequence[int], output: int) -> Explanation:
        from .steps import explain

        output, array = self._output(output)
        is_flat = not (isinstance(index, tuple | list) or np.ndim(index))
        given = [as_integer("index", it) for it in ([index] if is_flat else index)]  # type: ignore[union-attr]
        extents = (array.size,) if is_flat else array.shape
        if len(given) != len(extents) or not all(-size <= at < size for at, size in zip(given, extents, strict=True)):
            raise IndexError(f"index is {index}, which is no element of output {output}, of shape {array.shape}")
        within = [at % size for at, size in zip(given, extents, strict=True)]
        return explain(self, output, tuple(map(int, np.unravel_index(within[0], array.shape) if is_flat else within)))

    def writers(self, elements: ArrayLike | None, output: int) -> np.ndarray:
        from .writers import last_writers

        output, array = self._output(output)
        if elements is None:
            return last_writers(self, output, None)
        positions = as_array("elements", elements).reshape(-1)
        if positions.size and positions.dtype.kind not in "iu":
            raise TypeError(f"elements must be flat positions, which are integers, not {positions.dtype}")
        outside = positions[(positions < -array.size) | (positions >= array.size)]
        if outside.size:
            raise IndexError(f"elements holds {outside[0]}, but output {output} has {array.size} elements")
        return last_writers(self, output, positions.astype(np.int64) % max(array.size, 1))

    def timeline(self, core: int, limit: int, around: Finding | None) -> tuple[Issued, ...]:
        from .blocks import timeline

        return timeline(self, core, limit, around)

    def layouts(self, core: int) -> tuple[Layout, ...]:
        from .blocks import layouts

        return layouts(self, core)
