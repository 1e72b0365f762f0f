"""Each entry of docs/findings.md gives the message that it shows, and its repair gives none."""

import linecache
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import ascendsim
from ascendsim import Kind, lang

PAGE = Path(__file__).parent.parent / "docs" / "findings.md"
ENTRY = re.compile(r"^### `(\w+)`.*?^```diff\n(.*?)^```\n\n```output\n(.*?)^```$", re.MULTILINE | re.DOTALL)
ENTRIES = {kind: (diff, output) for kind, diff, output in ENTRY.findall(PAGE.read_text(encoding="utf-8"))}


def said_by(diff, left_out, folder):
    script, x = folder / "example.py", np.arange(16, dtype=np.float32)
    script.write_text("".join(line[1:] for line in diff.splitlines(True) if line[0] != left_out))
    linecache.checkcache()
    given = {name: getattr(lang, name) for name in lang.__all__} | {"np": np, "ascendsim": ascendsim, "x": x}
    made = runpy.run_path(str(script), given)
    if "answer" in made:
        return list(made["answer"].unordered)
    run = made.get("run") or lang.launch(lang.kernel(made["example"], compiled=False), 1, x, lang.InOut(x))
    return [*run.findings, *(it for it in run.notes if it.kind in (Kind.NOT_COMPILED, Kind.INEXACT_CHECK))]


def shown(findings):
    """The lines of the built-in kernels move as we edit them."""
    return re.sub(r"\b(?!example)(\w+\.py):\d+", r"\1", "".join(f"{finding}\n" for finding in findings))


@pytest.mark.parametrize("kind", Kind)
def test_an_entry(kind, tmp_path):
    diff, output = ENTRIES[kind]
    findings = said_by(diff, "+", tmp_path)
    assert findings[0].kind == kind
    assert shown(findings) == output
    assert said_by(diff, "-", tmp_path) == []
