"""Run the manual's examples, and check its links. test_tutorial.py follows the tutorial."""

import importlib
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```$", text_of(page), re.MULTILINE | re.DOTALL)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", list(filter(python_blocks, PAGES)), ids=lambda page: page.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    if "ascendc." in "".join(python_blocks(page)) and not any(map(shutil.which, ("clang++", "g++"))):
        pytest.skip("neither clang++ nor g++ is installed")
    monkeypatch.chdir(tmp_path)
    script = tmp_path / "example.py"
    script.write_text("\n\n".join(python_blocks(page)), encoding="utf-8")
    runpy.run_path(str(script), run_name="__main__")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), (path, anchor)


PUBLIC = ["", ".ascendc", ".lang", ".npu", ".reference", ".simulator", ".torch", ".triton", ".testing"]
PUBLIC += [f".testing.{name}" for name in ("strategies", "fuzzing", "backends", "parity", "recordings")]


@pytest.mark.parametrize("name", PUBLIC)
def test_each_public_name_exists_and_is_in_the_manual(name):
    module, words = importlib.import_module(f"ascendsim{name}"), set(re.findall(r"\w+", " ".join(map(text_of, PAGES))))
    assert [it for it in module.__all__ if it not in words or not hasattr(module, it)] == []


def test_the_page_of_defects_is_current():
    maker = runpy.run_path(str(ROOT / "docs" / "make_defects.py"))
    assert text_of(maker["PAGE"]) == maker["page"](), "run python docs/make_defects.py"


def test_the_readme_opens_with_a_real_finding(tmp_path):
    pytest.importorskip("torch")
    opening = r"^```python (\S+)\n(.*?)^```\n\n```console\n\$ ([^\n]*)\n(.*?)^```$"
    name, source, command, promised = re.search(opening, text_of(PAGES[0]), re.MULTILINE | re.DOTALL).groups()
    (tmp_path / name).write_text(source, encoding="utf-8")
    environment = os.environ | {"PYTHONPATH": str(ROOT), "COLUMNS": "120"}
    done = subprocess.run(
        [sys.executable, "-m", *command.split()], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.split()) == (1, promised.split())
