import pytest

from ascendsim.triton import TritonMode


@pytest.fixture
def mode():
    with TritonMode() as entered:
        yield entered


@pytest.fixture
def clean(mode):
    """The mode, for a test whose kernels must run and have no findings."""
    yield mode
    assert mode.runs
    assert mode.findings == []
