"""Following a guide: its named files are saved, and its console sessions give commands and what they print."""

import re
import shlex
from pathlib import Path

from tests.test_docs import ROOT, text_of
from tests.test_tutorial import patched


def sessions(page):
    """Each command's words, and patterns for its lines, in which "..." stands for any text."""
    for language, name, text in re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```$", text_of(ROOT / "docs" / page), re.M | re.S):
        if name:
            source = patched(Path(name).read_text(encoding="utf-8"), text) if language == "diff" else text
            Path(name).write_text(source, encoding="utf-8")
        elif language == "console":
            for command, *lines in map(str.splitlines, re.split(r"^\$ ", text, flags=re.M)[1:]):
                yield shlex.split(command), [".*".join(map(re.escape, line.split("..."))) + " *$" for line in lines]
