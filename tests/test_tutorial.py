"""Follow docs/tutorial.md: save its files, apply its diffs, run its commands, and compare what they print."""

import linecache
import re
import runpy
import shutil
from pathlib import Path

import pytest

PAGE = (Path(__file__).parent.parent / "docs" / "tutorial.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)


def patched(source, diff):
    for hunk in diff.split("@@\n"):
        old, new = ("".join(line[1:] for line in hunk.splitlines(True) if line[0] != sign) for sign in "+-")
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    return source


@pytest.mark.parametrize("is_cpp", [True, False], ids=["C++", "Python"])
def test_each_step_prints_what_the_page_says(tmp_path, capsys, monkeypatch, is_cpp):
    if is_cpp and not any(map(shutil.which, ("clang++", "g++"))):
        pytest.skip("neither clang++ nor g++ is installed")
    monkeypatch.chdir(tmp_path)
    printed, promised = [], []
    for language, name, text in (it for it in BLOCKS if ("negate." in "".join(it)) == is_cpp):
        if language == "console":
            command, output = text.split("\n", 1)
            linecache.checkcache()
            runpy.run_path(str(tmp_path / command.removeprefix("$ python ")))
            printed.append(capsys.readouterr().out)
            promised.append(output)
        else:
            path = tmp_path / name
            path.write_text(patched(path.read_text(), text) if language == "diff" else text)
    assert printed == promised
    assert any("pipe_hazard" in output for output in printed)


def test_the_softmax_is_under_60_lines():
    (source,) = (text for language, name, text in BLOCKS if (language, name) == ("python", "softmax.py"))
    assert len(source.splitlines()) < 60
