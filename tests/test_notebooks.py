import os
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]


def shown(notebook):
    """For each cell, the kinds of output that it has."""
    outputs = (cell.get("outputs", ()) for cell in notebook.cells)
    return [{kind for it in cell for kind in it.get("data") or [it.get("name", it.output_type)]} for cell in outputs]


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_it_runs_and_is_committed_with_its_pictures(path, tmp_path, monkeypatch):
    notebook = nbformat.read(path, as_version=4)
    committed = shown(notebook)
    assert set().union(*committed) == {"stdout", "text/plain", "image/svg+xml"}
    assert not re.search(r"[ '\"]/\w+/", path.read_text(encoding="utf-8")), "an output holds a local path"

    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": str(tmp_path)}}).execute()
    assert shown(notebook) == committed
