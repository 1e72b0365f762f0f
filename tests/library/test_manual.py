import re
from pathlib import Path

from ascendsim.simulator.isa.library.calls import LibraryInstruction
from ascendsim.simulator.isa.registry import INSTRUCTIONS

PAGE = (Path(__file__).parents[2] / "docs" / "library.md").read_text(encoding="utf-8")
CALLS = PAGE.partition("## Reference")[0]
ROWS = [
    [re.findall(r"`(\w+)`", cell) for cell in line.split("|")[1:3]] for line in CALLS.splitlines() if line[:3] == "| `"
]


def test_the_manual_says_of_each_call_whether_it_is_exact():
    for it in INSTRUCTIONS:
        if isinstance(it, LibraryInstruction):
            assert any(it.ascend_c in theirs and it.name in ours for theirs, ours in ROWS), it.name


def test_the_manual_names_only_calls_that_exist():
    assert {name for _, ours in ROWS for name in ours} <= {it.name for it in INSTRUCTIONS}
