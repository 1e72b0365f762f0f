"""The pytest plugin: the options of `pytest --ascendsim`, and the markers. `docs/ci.md` is the guide."""

import argparse
from pathlib import Path
from typing import Any

import pytest

_GATE = "ascendsim-gate"
_SETTINGS = ("chip", "all_configs", "reports", "sarif")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ascendsim", "simulated Ascend kernels")
    group.addoption(
        "--ascendsim",
        action="store_true",
        help="Run Triton kernels on the simulator, and fail each test in which any kernel has a finding.",
    )
    group.addoption("--ascendsim-chip", metavar="NAME", help="The chip for Triton kernels. Implies --ascendsim.")
    group.addoption(
        "--ascendsim-all-configs",
        action="store_true",
        help="Check every config of an autotuned Triton kernel that fits. Implies --ascendsim.",
    )
    group.addoption(
        "--ascendsim-reports",
        metavar="FOLDER",
        type=Path,
        help="Save an HTML report of each run that fails a test. Implies --ascendsim.",
    )
    group.addoption(
        "--ascendsim-sarif",
        metavar="FILE",
        type=Path,
        help="Write the findings that fail tests as SARIF. Implies --ascendsim.",
    )


def _open_gate(config: pytest.Config, options: argparse.Namespace) -> None:
    settings: dict[str, Any] = {name: getattr(options, f"ascendsim_{name}", None) for name in _SETTINGS}
    is_asked_for = getattr(options, "ascendsim", False) or any(settings.values())
    if is_asked_for and not config.pluginmanager.has_plugin(_GATE):
        from .gate import Gate

        try:
            gate = Gate(config, **settings)
        except ValueError as error:
            raise pytest.UsageError(str(error)) from None
        config.pluginmanager.register(gate, _GATE)


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """This early, because a conftest.py may import Triton or launch a kernel."""
    _open_gate(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "npu: needs an Ascend device, and is skipped with the reason without one")
    config.addinivalue_line(
        "markers",
        "ascendsim(expect=(), allow=(), reason=''): under --ascendsim, the kinds of finding or the names of defects "
        "that the test must have, and those that it may have",
    )
    _open_gate(config, config.option)  # where a conftest.py loaded the plugin, too late for the hook above


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    marked = [item for item in items if item.get_closest_marker("npu")]
    if not marked:
        return
    from .. import npu

    try:
        npu.chip()
    except npu.DeviceUnavailable as missing:
        for item in marked:
            item.add_marker(pytest.mark.skip(reason=str(missing)))
