import json
import sys
from typing import NamedTuple

import pytest

from ascendsim.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def refusal(self):
        """The one line of a command that was refused."""
        lines = [line for line in self.err.splitlines() if not line.startswith("Compiling")]
        assert (self.status, self.out, len(lines)) == (2, "", 1), self
        return lines[0]


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a command line, split at its spaces, in an empty folder at 80 columns."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def call(line, *more):
        status = main([*line.split(), *more])
        return Outcome(status, *capsys.readouterr())

    return call
