"""Which line and function each address of a library belongs to, from its debugging information."""

import bisect
import functools
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from . import cache

_FORMAT = 1
_DWARF_VERSION = 4


class Frame(NamedTuple):
    file: str
    line: int
    column: int
    symbol: str


def our_units(dwarf: Any) -> Iterator[Any]:
    """We build with DWARF 4. Zig links its own C++ library in, whose units would take long to read."""
    for unit in dwarf.iter_CUs() if dwarf.debug_info_sec else ():
        name = unit.get_top_DIE().attributes.get("DW_AT_name") if unit["version"] == _DWARF_VERSION else None
        if name and b"/ziglang/" not in name.value and not name.value.endswith(b"_rt"):
            yield unit


def _rows(dwarf: Any, unit: Any, files: dict[str, int]) -> list[tuple[int, int, int, int]]:
    """(address, file, line, column), where a file of -1 ends a stretch of code."""
    program = dwarf.line_program_for_CU(unit)
    home = unit.get_top_DIE().attributes.get("DW_AT_comp_dir")
    folders = [b"", *program["include_directory"]]
    paths = (os.path.join(home.value if home else b"", folders[it.dir_index], it.name) for it in program["file_entry"])
    numbers = [-1, *(files.setdefault(os.path.normpath(os.fsdecode(path)), len(files)) for path in paths)]
    states = (entry.state for entry in program.get_entries() if entry.state)
    return [(it.address, -1 if it.end_sequence else numbers[it.file], it.line, it.column) for it in states if it.line]


def _read(library: Path) -> dict[str, Any]:
    from elftools.elf.elffile import ELFFile

    with library.open("rb") as stream:
        elf = ELFFile(stream)
        files: dict[str, int] = {}
        dwarf = elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
        rows = [row for unit in our_units(dwarf) for row in _rows(dwarf, unit, files)]
        table = elf.get_section_by_name(".symtab") if rows else None
        symbols = [(it["st_value"], it.name) for it in table.iter_symbols() if it["st_size"]] if table else []
    rows.sort(key=lambda row: (row[0], row[1] >= 0))
    return {"files": list(files), "rows": rows, "symbols": sorted(symbols)}


@functools.cache
def _table(library: Path) -> dict[str, Any]:
    key = cache.digest(_FORMAT, library.read_bytes())
    folder = cache.entry("lines", key, lambda it: (it / "lines.json").write_text(json.dumps(_read(library))))
    return json.loads((folder / "lines.json").read_text())


def frame_at(library: Path, offset: int) -> Frame | None:
    table = _table(library)
    row = bisect.bisect_right(table["rows"], offset, key=lambda row: row[0]) - 1
    if row < 0 or table["rows"][row][1] < 0:
        return None
    _, file, line, column = table["rows"][row]
    symbol = bisect.bisect_right(table["symbols"], offset, key=lambda symbol: symbol[0]) - 1
    return Frame(table["files"][file], line, column, table["symbols"][symbol][1] if symbol >= 0 else "")
