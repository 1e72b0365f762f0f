import platform
import shlex

from ... import npu
from ...npu.presence import device_facts
from ...npu.versions import installed
from ...report.terminal import fields, plain, section, spaced
from ..console import finish
from ..options import AsJson

_PACKAGES = "ascendsim", "numpy", "numba", "hypothesis", "torch", "torch_npu", "flag-gems", "triton-ascend"


def _compiler() -> tuple[str | None, str | None]:
    """The one that builds Ascend C, or why there is none."""
    from ...ascendc import BuildError
    from ...ascendc.compilers import find_compiler

    try:
        return shlex.join(find_compiler().command), None
    except BuildError as error:
        return None, str(error)


def command(as_json: AsJson = False) -> None:
    """Show what is installed and whether there is an Ascend device, or what is missing: torch_npu, CANN or the card.

    The simulator needs no device, so the status is 0 either way.
    """
    versions = {"python": platform.python_version(), **dict.fromkeys(_PACKAGES), **installed(*_PACKAGES)}
    try:
        chip = npu.chip()
        device, missing = {"chip": chip.name, "vector cores": chip.cores, **device_facts()}, None
    except RuntimeError as error:  # DeviceUnavailable, or a card that does not start
        device, missing = None, str(error)
    compiler, why_none = _compiler()
    shown = spaced(
        section("Installed", fields((name, version or "no") for name, version in versions.items())),
        section("C++ compiler", plain(compiler) if compiler else plain(why_none, "yellow")),
        section("Device", fields(device.items()) if device else plain(missing, "yellow")),
    )
    finish(
        {"versions": versions, "available": bool(device), "device": device, "missing": missing, "compiler": compiler},
        shown,
        as_json=as_json,
    )
