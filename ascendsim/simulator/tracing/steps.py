"""An explanation in two replays: one to find which events matter, and one to read their numbers."""

from typing import Any

import numpy as np

from ...explanations import Explanation, Step
from ..access.trace import FLOWS, PROBES
from ..runtime.recorder import Recorder, Wanted
from ..state.sites import site_at
from .host import Arguments, readback_of
from .log import Event, Log
from .operations import rounding_error
from .rerun import Rerun
from .slicing import Node, Slicer

_BY_THE_HOST = "computed by the host's code, which the trace does not follow"


def _bits(number: Any) -> int:
    return int.from_bytes(number.tobytes(), "little")


def _number(bits: int, dtype: np.dtype) -> Any:
    return np.frombuffer((bits % (1 << 8 * dtype.itemsize)).to_bytes(dtype.itemsize, "little"), dtype)[0]


def _read_probes(replay: Rerun, log: Log, nodes: list[Node]) -> None:
    probed = sorted(((node.probe, node) for node in nodes if node.probe), key=lambda pair: pair[0])
    if probed:
        recorder = Recorder(PROBES, probes=[Wanted(*it, log.allocation(it[1]) is None) for it, _ in probed])
        replay.run(recorder)
        if recorder.trace.length != len(log):
            raise RuntimeError("two replays took different steps: the operator depends on more than its arguments")
        for (_, node), bits in zip(probed, recorder.probes["bits"].tolist(), strict=False):
            node.bits = bits


class _Listing:
    """Steps, each after its operands. `usual` is the dtype to show for bits that no operation has given one."""

    def __init__(self, log: Log, usual: np.dtype) -> None:
        self.steps: list[Step] = []
        self._log, self._usual = log, usual
        self._positions: dict[Node, int] = {}

    def add(self, node: Node) -> int:
        if node not in self._positions:
            step = self._step(node, tuple(map(self.add, node.operands)))
            self._positions[node] = len(self.steps)
            self.steps.append(step)
        return self._positions[node]

    def _step(self, node: Node, sources: tuple[int, ...]) -> Step:
        operands = tuple(self.steps[source].result for source in sources)
        if node.reads:
            operands = tuple(
                it if it.dtype == dtype else _number(_bits(it), dtype)
                for it, dtype in zip(operands, node.reads, strict=True)
            )
        dtype = node.dtype or (operands[0].dtype if node.operation in ("copy", "take") else None)
        if node.size == self._usual.itemsize and (
            dtype is None or (node.operation == "constant" and dtype.kind == "u")
        ):
            dtype = self._usual
        bits = node.bits
        if bits is None:
            bits = int.from_bytes(b"".join(it.tobytes() for it in operands)[node.byte :], "little")
        result = _number(bits, dtype or np.dtype(f"u{node.size}"))
        return Step(
            operation=node.operation,
            result=result,
            operands=operands,
            sources=sources,
            error=rounding_error(node.operation, operands, result),
            element=node.element,
            note=node.note,
            **(self._whereabouts(node.event) if node.event else {}),
        )

    def _whereabouts(self, event: Event) -> dict[str, Any]:
        block, site = self._log.block(event), site_at(event.site)
        instruction, location = (site.instruction, site.location) if site else (None, None)
        return {
            "instruction": instruction,
            "location": location,
            "core": block.number,
            "tile": event.tile if block.kernel.pipes and event.thread < 0 else None,
            "thread": event.thread if event.thread >= 0 else None,
        }


def _steps(replay: Rerun, output: int, index: tuple[int, ...]) -> tuple[Any, list[Step]]:
    recorder = Recorder(FLOWS)
    array = replay.run(recorder)[output]
    value, found = array[index], readback_of(array, recorder.readbacks)
    if found is None or array.itemsize > 8:
        return value, [Step(operation="host", result=value, note=_BY_THE_HOST)]
    readback, offset, strides = found
    place = readback.place + offset + sum(at * stride for at, stride in zip(index, strides, strict=True))
    log = Log(recorder)
    root, nodes = Slicer(log, Arguments(replay.arrays)).slice(place, array.itemsize, min(readback.time, len(log)))
    _read_probes(replay, log, nodes)

    listing = _Listing(log, array.dtype)
    timed = [(node.event.number, at) for at, node in enumerate(nodes) if node.event and node.operands]
    for _, at in sorted(timed):
        listing.add(nodes[at])
    last = listing.add(root)
    steps, result = listing.steps, listing.steps[last].result
    if _bits(result) != _bits(value):
        steps.append(Step(operation="host", result=value, operands=(result,), sources=(last,), note=_BY_THE_HOST))
    elif result.dtype != value.dtype:
        steps.append(Step(operation="view", result=value, operands=(result,), sources=(last,)))
    return value, steps


def explain(replay: Rerun, output: int, index: tuple[int, ...]) -> Explanation:
    value, steps = _steps(replay, output, index)
    return Explanation(output=output, index=index, value=value, steps=tuple(steps))
