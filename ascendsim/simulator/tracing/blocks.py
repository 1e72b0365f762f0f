"""One block's instructions and buffers, for pictures."""

from typing import TYPE_CHECKING

import numpy as np

from ...findings import Finding, Location
from ...results import Buffer, Issued, Layout
from ..access.trace import FLAG_SET, ISSUED, RESERVED, TIMELINE
from ..runtime.recorder import OFFSETS, Block, Recorder
from ..state.records import PIPE_NAMES, PIPES
from ..state.sites import label_name, site_at

if TYPE_CHECKING:
    from .replay import Replay


def _record(replay: "Replay", core: int) -> Recorder:
    recorder = Recorder(TIMELINE, block=core)
    replay.run(recorder)
    return recorder


def _on_line(events: np.ndarray, location: Location | None) -> np.ndarray:
    sites = [it for it in np.unique(events["site"]).tolist() if (site := site_at(it)) and site.location == location]
    return np.flatnonzero(np.isin(events["site"], sites))


def _parties(events: np.ndarray, finding: Finding) -> list[int]:
    """The finding's line, when it first runs on the finding's tile after the other party's; then that other party."""
    ours, others = _on_line(events, finding.location), _on_line(events, finding.other)
    on_tile = ours[events["tile"][ours] == finding.tile]
    ours = on_tile if on_tile.size else ours
    later = ours[ours > others[0]] if others.size else others
    if later.size:
        return [int(later[0]), int(others[others < later[0]][-1])]
    return ours[:1].tolist()


def _issued(event: np.void, marked: bool) -> Issued:
    site, pipes, tile = site_at(int(event["site"])), int(event["loop"]), int(event["tile"])
    name, location = site or ("end", None)
    if event["kind"] == ISSUED:
        return Issued(name, PIPE_NAMES[pipes], location, tile, marked=marked)
    source, target = PIPE_NAMES[pipes // PIPES], PIPE_NAMES[pipes % PIPES]
    flag, pipe = ("set", source) if event["kind"] == FLAG_SET else ("wait", target)
    return Issued(name, pipe, location, tile, flag, source, target, int(event["first"]), marked)


def timeline(replay: "Replay", core: int, limit: int, around: Finding | None) -> tuple[Issued, ...]:
    recorder = _record(replay, core)
    events = recorder.events[recorder.events["kind"] != RESERVED]
    handouts = [
        it for it in np.unique(events["site"]).tolist() if (site := site_at(it)) and site.instruction == "alloc"
    ]
    events = events[(events["kind"] != ISSUED) | ~np.isin(events["site"], handouts)]
    parties = _parties(events, around) if around else []
    start = max(0, min(parties[0] - limit // 2, events.size - limit)) if parties else 0
    return tuple(_issued(event, at in parties) for at, event in enumerate(events[start : start + limit], start))


def layout(replay: "Replay", core: int) -> Layout:
    recorder = _record(replay, core)
    capacities = [it.capacity for it in recorder.spaces if isinstance(it, Block)]
    layouts, end, space = [Layout((), capacities[0] if capacities else 0)], 0, 0
    for event in recorder.events[recorder.events["kind"] == RESERVED]:
        buffer = Buffer(label_name(int(event["first"])), int(event["target"]) & OFFSETS, int(event["length"]))
        block = recorder.spaces[event["space"]]
        assert isinstance(block, Block)
        if event["space"] != space or buffer.offset < end:  # another launch, or a reset
            layouts.append(Layout((), block.capacity))
        layouts[-1] = Layout((*layouts[-1].buffers, buffer), block.capacity)
        end, space = buffer.offset + buffer.bytes, event["space"]
    return max(layouts, key=lambda it: sum(buffer.bytes for buffer in it.buffers))
