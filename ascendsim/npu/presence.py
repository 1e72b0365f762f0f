"""Whether there is a device, and which."""

import functools
import importlib
import importlib.util
import os
import subprocess
import sys
from dataclasses import replace
from typing import Any

from ..chips import ASCEND_910B, ASCEND_950, CHIPS, DEFAULT_CHIPS, Chip

_PROBE_SECONDS = 120
_PROBE = "import torch_npu; print('\\navailable:', torch_npu.npu.is_available())"
_NO_CARD = "no card is visible; see npu-smi info and ASCEND_RT_VISIBLE_DEVICES"
_FAMILIES = {"Ascend950": ASCEND_950, "Ascend910B": ASCEND_910B, "Ascend910_93": ASCEND_910B}


class DeviceUnavailable(RuntimeError):
    """There is no Ascend device to run on. The message says what is missing: torch_npu, CANN or the card."""


@functools.cache
def _missing(origin: str | None) -> str | None:
    """Asked of a child process: a failed import is noisy, changes the environment and breaks later imports of torch."""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-c", _PROBE],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_PROBE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"torch_npu does not work: importing {origin} took over {_PROBE_SECONDS} s"
    if child.returncode == 0:
        return None if "available: True" in child.stdout else _NO_CARD
    errors = [line for line in child.stderr.splitlines() if "Error: " in line]
    cause = errors[-1] if errors else f"its import ended with status {child.returncode}"
    if "libascend_hal" in child.stderr:
        return f"the card's driver is missing ({cause})"
    if "cannot open shared object file" in child.stderr:
        return f"CANN is missing, or its set_env.sh has not been sourced ({cause})"
    return f"torch_npu does not work ({cause})"


def require_device() -> Any:
    """The module torch_npu, once it is known to have a device."""
    if sys.modules.get("torch_npu") is None:
        found = importlib.util.find_spec("torch_npu")
        if found is None:
            raise DeviceUnavailable("no Ascend device: torch_npu is not installed; pip install torch_npu")
        if missing := _missing(found.origin):
            raise DeviceUnavailable(f"no Ascend device: {missing}")
    torch_npu = importlib.import_module("torch_npu")
    if getattr(torch_npu, "is_simulated", False):
        raise DeviceUnavailable("no Ascend device: under TritonMode or pytest --ascendsim, torch_npu is a stand-in")
    if not torch_npu.npu.is_available():
        raise DeviceUnavailable(f"no Ascend device: {_NO_CARD}")
    return torch_npu


def available() -> bool:
    """Whether a call would find a device. It neither raises nor prints, and without torch_npu it imports nothing."""
    try:
        require_device()
    except DeviceUnavailable:
        return False
    return True


def chip() -> Chip:
    """The current device, with its own count of vector cores. torch_npu has no UB size, so that is our table's."""
    npu = require_device().npu
    cores = npu.get_device_properties().vector_core_num  # first, as this starts the runtime
    name = npu.get_device_name()
    family = next((architecture for prefix, architecture in _FAMILIES.items() if name.startswith(prefix)), None)
    profile = CHIPS.get(name) or DEFAULT_CHIPS[family or ASCEND_910B]
    return replace(profile, name=name, cores=cores or profile.cores, architecture=family)


def device_facts() -> dict[str, Any]:
    """What else can change a device's results."""
    utils = require_device().npu.utils
    modules = {"CANN": "CANN", "CANN kernels": "OPP_KERNEL", "driver": "DRIVER"}
    versions = {label: utils.get_cann_version(module) for label, module in modules.items()}
    return versions | {"overflow": "infinity" if utils.is_support_inf_nan() else "saturation"}
