"""Fill the manual's tables of instructions from the registry: python docs/make_instructions.py

A page asks for a table with `<!-- table: vector.casts copy -->`, and ends it with `<!-- end -->`. The words are modules
or folders of ascendsim/simulator/isa. An instruction goes to the table that names it most closely, or to that of `*`.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ascendsim.chips import ARCHITECTURES, ASCEND_910B, ASCEND_950
from ascendsim.simulator import isa
from ascendsim.simulator.isa.registry import INSTRUCTIONS, Instruction
from ascendsim.simulator.isa.rules import BY_ROUTE, Range
from ascendsim.simulator.isa.vector import casts
from ascendsim.simulator.target.dtypes import FORMATS
from ascendsim.simulator.target.pipes import PIPE_NAMES

FOLDER = Path(__file__).parent
TABLE = re.compile(r"(<!-- table: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)
HEADINGS = ("call", "Ascend C", "pipe", "910B", "950", "ranges", "meaning")
BOTH_FORMS = "count, repeats, strides"
LONG_NUMBER = 2**17


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Without its empty columns."""
    columns = [column for column in zip(headings, *rows, strict=True) if any(column[1:])]
    head, *body = zip(*columns, strict=True)
    cells = (head, ["---"] * len(head), *body)
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |\n" for row in cells)


def dtypes_on(instruction: Instruction, architecture: int) -> str:
    rules = instruction.rules
    if rules.architecture not in (None, architecture):
        return "no"
    if not rules.dtypes:
        return "yes" if rules.architecture else ""
    allowed = rules.dtypes.on_950 if architecture == ASCEND_950 else rules.dtypes.on_910b
    names = [it.name for code, it in enumerate(FORMATS) if allowed >> code & 1]
    return " ".join(re.sub(r"loat|int", "", name) if name[0] != "i" else name.replace("nt", "") for name in names)


def number(value: int) -> str:
    return f"2^{value.bit_length()}-1" if value >= LONG_NUMBER and value & (value + 1) == 0 else str(value)


def limits(name: str, allowed: Range | tuple[Range, ...]) -> str:
    if isinstance(allowed, Range):
        return f"`{name}` {allowed.low} to {number(allowed.high)}"
    highs = [number(field.high) for field in allowed]
    return f"`{name}` each up to {highs[0]}" if len(set(highs)) == 1 else f"`{name}` up to ({', '.join(highs)})"


def row(instruction: Instruction) -> list[str]:
    arguments = ", ".join(instruction.public.parameters).replace(BOTH_FORMS, "…")
    pipe = instruction.rules.pipe
    return [
        f"`{instruction.receiver.__name__.lower()}.{instruction.name}({arguments})`",
        instruction.ascend_c,
        "" if pipe is None else "by route" if pipe == BY_ROUTE else PIPE_NAMES[pipe],
        dtypes_on(instruction, ASCEND_910B),
        dtypes_on(instruction, ASCEND_950),
        "; ".join(limits(*it) for it in instruction.rules.ranges.items()),
        re.sub(r"([*<])", r"\\\1", " ".join((instruction.routine.function.__doc__ or "").split())),
    ]


def cast_table() -> str:
    def targets(source: int, architecture: int) -> str:
        by_modes: dict[str, list[str]] = {}
        for target, dtype in enumerate(FORMATS):
            modes = casts.modes_of(architecture, source, target)
            if modes and not (architecture == ASCEND_950 and casts.modes_of(ASCEND_910B, source, target)):
                named = [{"CAST_NONE": "none", "CAST_RINT": "rounding", "CAST_ODD": "odd"}.get(it) for it in modes]
                by_modes.setdefault(", ".join(filter(None, named)), []).append(dtype.name)
        return "; ".join(f"{', '.join(names)} ({modes})" for modes, names in by_modes.items())

    rows = ([it.name, *(targets(source, chip) for chip in ARCHITECTURES)] for source, it in enumerate(FORMATS))
    return table(("from", "to, on both chips", "to, on the 950 only"), [it for it in rows if any(it[1:])])


def pages() -> dict[Path, str]:
    texts = {page: page.read_text(encoding="utf-8") for page in sorted(FOLDER.glob("*.md"))}
    places = [place for text in texts.values() for _, words, _ in TABLE.findall(text) for place in words.split()]

    def place_of(instruction: Instruction) -> str:
        module = instruction.routine.function.__module__.removeprefix(f"{isa.__name__}.")
        return max((it for it in places if f"{module}.".startswith(f"{it}.")), key=len, default="*")

    def fill(found: re.Match[str]) -> str:
        start, words, end = found.groups()
        rows = [row(it) for place in words.split() for it in INSTRUCTIONS if place_of(it) == place]
        return start + (cast_table() if words == "casts" else table(HEADINGS, rows) if rows else "") + end

    return {page: TABLE.sub(fill, text) for page, text in texts.items() if TABLE.search(text)}


if __name__ == "__main__":
    for path, content in pages().items():
        path.write_text(content, encoding="utf-8")
