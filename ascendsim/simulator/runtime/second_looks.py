"""Two questions that one run cannot settle, and that are put to the same host code again, in silence.

Would a read that found another core's store have waited for it? And does a lossy integer, which the kernel holds as a
plain number, reach an address? Only a run with such a race or such a number pays for this.
"""

import contextlib
import io
from collections.abc import Callable
from typing import Any, NamedTuple

from ...findings import Finding
from ..checks.lossy import KINDS, describe_loss
from ..state.launches import Experiment
from ..state.origins import WRAPPED, Origin
from ..state.sites import label_name, site_at
from .context import Variation
from .device import Device

Run = Callable[[Variation], tuple[Device, Any]]
_SHIFTS = (1, 2, -1, 4099)  # added to the number's bits. The last one survives a division


class _Accesses(NamedTuple):
    path: int
    by_site: dict[int, tuple[int, int]]  # their number, and the digest of their addresses and lengths


def _quietly(run: Run, variation: Variation) -> tuple[Device, Any]:
    with contextlib.redirect_stdout(io.StringIO()):
        return run(variation)


def _accesses(run: Run, origin: Origin, shift: int) -> _Accesses | None:
    experiment = Experiment(site=origin.site, shift=shift)
    try:
        _quietly(run, Variation(experiment=experiment))
    except Exception:  # the kernel's own, on a number that it was never meant to see
        return None
    digests: Any = experiment.digests
    return _Accesses(experiment.path, {it.site: (it.count, it.digest) for it in digests if it.site})


def _sites_that_follow(run: Run, origin: Origin) -> list[int]:
    """Those whose addresses or lengths move with the number along one path, or that repeat as often as it says."""
    usual, growth = _accesses(run, origin, 0), {}
    for shift in _SHIFTS if usual else ():
        shifted = _accesses(run, origin, shift)
        if not usual or not shifted:
            continue
        if shifted.path == usual.path and shifted != usual:
            return [site for site, accesses in shifted.by_site.items() if accesses != usual.by_site.get(site)]
        growth[shift] = {
            site: count - usual.by_site.get(site, (0, 0))[0] for site, (count, _) in shifted.by_site.items()
        }
    return [site for site, more in growth.get(1, {}).items() if more and growth.get(2, {}).get(site) == 2 * more]


def _lossy_address(run: Run, origin: Origin) -> Finding | None:
    users, maker = [site for site in map(site_at, _sites_that_follow(run, origin)) if site], site_at(origin.site)
    if not users or not maker:
        return None
    user = min(users, key=lambda site: site.location)
    return Finding(
        kind=KINDS[origin.reason == WRAPPED],
        message=describe_loss(origin, f"{user.instruction} at {user.location}"),
        core=origin.block,
        tensor=label_name(origin.label) if origin.label else None,
        offset=origin.first if origin.label else None,
        location=maker.location,
        other=user.location,
        stack=maker.stack,
    )


def _with_polls_known(run: Run, device: Device, outputs: Any) -> tuple[Device, Any]:
    context = device._context
    races, polls = list(context.ledger.races_between_cores(context.polls)), frozenset(context.polls)
    if any(race.is_read_last for race in races):
        with contextlib.suppress(Exception):  # the kernel's own, in an order that it does not work in
            polls |= _quietly(run, Variation(polls=polls, is_reversed=True))[0]._context.polls
    return _quietly(run, Variation(polls=polls)) if races and polls else (device, outputs)


def settled(run: Run) -> tuple[Device, Any]:
    """The device and the outputs of a run, with both questions answered."""
    __tracebackhide__ = True
    device, outputs = run(Variation())
    if device._context.may_have_polled:
        return _quietly(run, Variation(sees_every_access=True))
    if device.check:
        device, outputs = _with_polls_known(run, device, outputs)
        for mark in reversed(device._context.released_marks):
            if finding := _lossy_address(run, device._context.origins.entries[mark]):
                device._context.ledger.blame(finding)
    return device, outputs
