import pytest

from ascendsim.npu.calls import unique
from tests.cli.conftest import cli  # noqa: F401
from tests.parity.stand_in import Card


@pytest.fixture
def card(monkeypatch):
    """A stand-in 950, without FlagGems."""
    monkeypatch.setattr(unique, "flaggems_source", lambda: None)
    with Card().installed(monkeypatch) as installed:
        yield installed


@pytest.fixture
def card_with_flaggems(card, monkeypatch):
    monkeypatch.setattr(unique, "flaggems_source", lambda: "unique.py")
    monkeypatch.setattr(unique, "installed", lambda package: {package: "1"})
    return card
