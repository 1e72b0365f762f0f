"""Write defects.md from the catalogues in the source: python docs/make_defects.py"""

from pathlib import Path

from ascendsim import Defect
from ascendsim.operators import OPERATORS
from ascendsim.simulator.isa.library import defects as library

PAGE = Path(__file__).with_name("defects.md")
INTRODUCTION = """\
# Vendor defects

<!-- Made by docs/make_defects.py from each operator's defects.py. -->

The simulator keeps these faults of the vendor's kernels and tiling, and never silently. A run that hits one has a
finding whose `defect` is its name, and `plan.defects` lists those that the shapes alone trigger. Where the shapes
trigger one but the values hide it, it is a note. `repaired=True` runs the same kernels with every repair below.

Each was read in the vendor's source, at the revisions in [operators.md](operators.md). None was seen on an NPU.
`ascendsim defects` and `ascendsim.vendor_defects(operator)` give the same list.
"""
LIBRARY = """
## The library

These are in the vendor's [high-level API](library.md), asc-devkit 0da921b91, so any kernel can meet them. A call that
does leaves a note whose `defect` is the name, beside the finding of any overrun. `repaired=True` does not change the
library, so each repair is one to make in your kernel. They are not among those that `ascendsim defects` lists.
"""


def entry(defect: Defect) -> str:
    remark = " (harmless)" if defect.repair is None else "" if defect.valid_input else " (invalid input only)"
    facts = {"Trigger": defect.trigger, "Effect": defect.effect, "Repair": defect.repair, "Upstream": defect.upstream}
    return f"\n### `{defect.name}`{remark}\n\n" + "".join(
        f"- **{name}.** {text}\n" for name, text in facts.items() if text
    )


def page() -> str:
    sections = (f"\n## {name}\n" + "".join(map(entry, operator.defects)) for name, operator in OPERATORS.items())
    return INTRODUCTION + "".join(sections) + LIBRARY + "".join(map(entry, library.DEFECTS))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
