"""The pytest plugin: `@pytest.mark.npu` skips a test, with the reason, where there is no device."""

import pytest


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "npu: needs an Ascend device, and is skipped with the reason without one")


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
