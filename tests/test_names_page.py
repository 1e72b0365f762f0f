"""The page of Ascend C's names is that of the headers."""

import re
import runpy
import shutil
from pathlib import Path

import pytest

from ascendsim.simulator.isa.library.calls import LibraryInstruction
from ascendsim.simulator.isa.registry import INSTRUCTIONS

MAKER = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "make_names.py"))
PAGE = MAKER["PAGE"].read_text(encoding="utf-8")


@pytest.mark.skipif(not any(map(shutil.which, ("clang++", "g++"))), reason="neither clang++ nor g++ is installed")
def test_the_page_is_current():
    assert MAKER["page"]() == PAGE, "run python docs/make_names.py"


def test_it_has_names_of_each_kind_and_none_of_our_own():
    supported, refused = (set(re.findall(r"`(\w+)`", part)) for part in PAGE.split(f"## {MAKER['REFUSED']}"))
    assert {it.ascend_c for it in INSTRUCTIONS if isinstance(it, LibraryInstruction)} <= supported
    assert {"DataCopyPad", "InitBuffer", "PIPE_V", "TILING_KEY_IS", "LoadAlign", "IterateAll", "half"} <= supported
    assert "RpSort16" in refused - supported
    assert not [it for it in supported if "ascendsim" in it.lower()]
