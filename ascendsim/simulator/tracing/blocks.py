"""One block's instructions and buffers, for pictures."""

import numpy as np

from ...findings import Finding, Location
from ...results import Buffer, Issued, Layout
from ..access.trace import FLAG_SET, ISSUED, RESERVED, TIMELINE, offset_of
from ..runtime.recorder import Block, Recorder
from ..state.sites import label_name, site_at
from ..target.memories import MEMORY_NAMES, SIDE_BUFFERS
from ..target.pipes import PIPE_NAMES
from .rerun import Rerun


def _record(replay: Rerun, core: int) -> Recorder:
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
    site, tile = site_at(int(event["site"])), int(event["tile"])
    name, location = (site.instruction, site.location) if site else ("end", None)
    source, target = PIPE_NAMES[event["first"]], PIPE_NAMES[event["second"]]
    if event["kind"] == ISSUED:
        return Issued(name, source, location, tile, marked=marked)
    flag, pipe = ("set", source) if event["kind"] == FLAG_SET else ("wait", target)
    return Issued(name, pipe, location, tile, flag, source, target, int(event["length"]), marked)


def timeline(replay: Rerun, core: int, limit: int, around: Finding | None) -> tuple[Issued, ...]:
    recorder = _record(replay, core)
    events = recorder.events[recorder.events["kind"] != RESERVED]
    parties = _parties(events, around) if around else []
    start = max(0, min(parties[0] - limit // 2, events.size - limit)) if parties else 0
    return tuple(_issued(event, at in parties) for at, event in enumerate(events[start : start + limit], start))


def _fullest(recorder: Recorder, events: np.ndarray, memory: int) -> Layout:
    layouts, end, space = [], 0, None
    for event in events:
        block = recorder.spaces[event["space"]]
        assert isinstance(block, Block)
        start, capacity = block.memories[memory]
        buffer = Buffer(label_name(int(event["first"])), offset_of(int(event["target"])) - start, int(event["length"]))
        if event["space"] != space or buffer.offset < end:  # another launch, or a reset
            layouts.append(Layout((), capacity, MEMORY_NAMES[memory]))
        layouts[-1] = layouts[-1]._replace(buffers=(*layouts[-1].buffers, buffer))
        end, space = buffer.offset + buffer.bytes, event["space"]
    return max(layouts, key=lambda it: sum(buffer.bytes for buffer in it.buffers))


def layouts(replay: Rerun, core: int) -> tuple[Layout, ...]:
    recorder = _record(replay, core)
    events = recorder.events[(recorder.events["kind"] == RESERVED) & (recorder.events["length"] > 0)]
    memories = (it for it in np.unique(events["second"]).tolist() if it not in SIDE_BUFFERS)
    return tuple(_fullest(recorder, events[events["second"] == it], it) for it in memories)
