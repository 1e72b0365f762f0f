"""Follow docs/tutorial.md: save its files, apply its diffs, run its commands, and compare what they print."""

import linecache
import re
import runpy
from pathlib import Path

PAGE = (Path(__file__).parent.parent / "docs" / "tutorial.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)


def patched(source, diff):
    for hunk in diff.split("@@\n"):
        old, new = ("".join(line[1:] for line in hunk.splitlines(True) if line[0] != sign) for sign in "+-")
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    return source


def test_each_step_prints_what_the_page_says(tmp_path, capsys):
    printed, promised = [], []
    for language, name, text in BLOCKS:
        if language == "console":
            command, output = text.split("\n", 1)
            linecache.checkcache()
            runpy.run_path(str(tmp_path / command.removeprefix("$ python ")))
            printed.append(capsys.readouterr().out)
            promised.append(output)
        else:
            path = tmp_path / name
            path.write_text(text if language == "python" else patched(path.read_text(), text))
    assert printed == promised
    assert any("pipe_hazard" in output for output in printed)


def test_the_softmax_is_under_60_lines():
    (source,) = (text for language, name, text in BLOCKS if (language, name) == ("python", "softmax.py"))
    assert len(source.splitlines()) < 60
