"""docs/instructions.md names every instruction, and no other."""

import inspect
import re
from pathlib import Path

from ascendsim.lang import Core, Queue, Tensor, Value

PAGE = (Path(__file__).parents[2] / "docs" / "instructions.md").read_text(encoding="utf-8")
MEMBERS = {
    f"{owner.__name__.lower()}.{name}": member
    for owner in (Core, Queue, Tensor, Value)
    for name, member in vars(owner).items()
    if not name.startswith("_")
}
CALLS = re.findall(r"`((?:core|queue|tensor|value)\.\w+)(?:\(([^)]*)\))?`", PAGE)


def test_the_page_lists_exactly_what_a_kernel_can_call():
    assert {name for name, _ in CALLS} == set(MEMBERS)


def test_the_arguments_are_in_the_signatures_order():
    for name, arguments in CALLS:
        if arguments:
            real = list(inspect.signature(MEMBERS[name]).parameters)[1:]
            listed = [it for it in re.findall(r"\w+", arguments) if it != "strides" or it in real]
            assert [it for it in real if it in listed] == listed, name
