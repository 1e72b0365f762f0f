"""Follow each guide that has a console session: save its files, run its commands, and compare what they print."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.cli.conftest import cli  # noqa: F401
from tests.test_docs import ROOT
from tests.testing.pages import sessions

PROGRAMS = {
    "python": [sys.executable],
    "pytest": [sys.executable, "-m", "pytest", "-p", "ascendsim.testing.plugin"],
}
UNHURRIED = "--seconds", "600", "--shrink-seconds", "600"
needs_compiler = pytest.mark.skipif(not any(map(shutil.which, ("clang++", "g++"))), reason="needs clang++ or g++")
needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs torch")


@pytest.fixture
def follow(cli, monkeypatch):  # noqa: F811
    """Returns the commands' exit statuses."""
    monkeypatch.delenv("COLUMNS")

    def run(program, *words):
        if program != "ascendsim":
            command, environment = [*PROGRAMS.get(program, [program]), *words], os.environ | {"PYTHONPATH": str(ROOT)}
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            return done.returncode, done.stdout, done.stderr
        try:
            return cli("", *words, *UNHURRIED * (words[0] == "fuzz"))
        finally:
            for script in Path().glob("*.py"):
                sys.modules.pop(script.stem, None)

    def follow(page):
        statuses = []
        for words, patterns in sessions(page):
            status, out, err = run(*words)
            pytest.LineMatcher((out + err).splitlines()).re_match_lines([it for it in patterns if it != ".* *$"])
            statuses.append(status)
        return statuses

    return follow


@needs_compiler
def test_the_walkthrough(follow):
    assert follow("walkthrough.md") == [0, 1, 0, 1, 0, 0, 0, 0, 0]
    (test,) = Path("fuzz-failures").glob("*uninitialized*.py")
    assert ".reshape((1, 512))" in test.read_text()


@pytest.mark.parametrize(
    ("page", "statuses"),
    [
        ("command-line.md", [0]),
        ("property-testing.md", [1]),
        pytest.param("ascendc.md", [0, 1], marks=needs_compiler),
        pytest.param("parity.md", [0, 0], marks=needs_torch),
        pytest.param("triton.md", [1], marks=needs_torch),
    ],
)
def test_a_guide(follow, page, statuses):
    assert follow(page) == statuses
