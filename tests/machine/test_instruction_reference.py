"""The manual's tables are those of the registry, and name all that a kernel can call."""

import re
import runpy
from pathlib import Path

from ascendsim.lang import Core, Queue, Tensor, Value

PAGES = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "make_instructions.py"))["pages"]()


def test_the_tables_are_current():
    stale = [page.name for page, text in PAGES.items() if page.read_text(encoding="utf-8") != text]
    assert stale == [], "run python docs/make_instructions.py"


def test_the_manual_lists_exactly_what_a_kernel_can_call():
    owners = Core, Queue, Tensor, Value
    members = {f"{it.__name__.lower()}.{name}" for it in owners for name in vars(it) if not name.startswith("_")}
    assert set(re.findall(r"`((?:core|queue|tensor|value)\.\w+)[(`]", "".join(PAGES.values()))) == members
