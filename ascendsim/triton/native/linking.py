"""How a program's code reaches what lies outside it. It holds no address, so it can be kept on disk.

It is called as `program(core, links, launch, scratch, host, block)`, and returns nonzero if Python has raised.
`links` holds the words that `Links.wanted` lists. `launch` holds the grid, the list of every region, and then a value
and a region for each argument.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ...findings import Location
from ..ir.dtypes import dtype
from ..ir.graph import Node
from .assembly import Assembly, Value, literal

ENTRY = "program"
HEADER = f"define i32 @{ENTRY}(i64 %core, ptr noalias %links, ptr noalias %launch, ptr %scratch, i64 %host, i64 %block)"
CORE, HOST, BLOCK = (Value(f"%{it}", "i64") for it in ("core", "host", "block"))
GRID, ALL_REGIONS, ARGUMENTS = 0, 3, 4
RAISED = "raised"

# An access's traits. The chip may touch the lanes that it masks off; it is a load whose value an atomic_cas will
# validate; it is an atomic that replaces what it finds, or that a loop may be waiting on; its memory order; it
# commutes with every other access to its tensor.
READS_MASKED, IS_VALIDATED, OVERWRITES, MAY_POLL, ACQUIRES, RELEASES, COMMUTES = (1 << bit for bit in range(7))


class RowFields(NamedTuple):
    """The words that describe one row of an access to the machine. A field that is None keeps its last value."""

    region: Any = None  # or 0, if the pointer was made from an integer or may come from several arguments
    regions: Any = None  # the number of the launch's regions, and then each one
    count: Any = None
    size: Any = None  # of an element, whose dtype is `code`
    code: Any = None
    traits: Any = None
    listed: Any = None  # room for two words for each lane
    first: Any = None  # lane i is at first + i * stride, unless the addresses are listed
    stride: Any = None
    is_listed: Any = None
    has_wrapped: Any = None  # if so, the listed addresses are followed by those that were meant
    live: Any = None  # the mask, as bytes, or 0
    data: Any = None
    beside: Any = None  # 0, or for each lane: a byte that says whether it is undefined, or in a replay its tag


@dataclass(frozen=True)
class Routine:
    name: str


@dataclass(frozen=True)
class Site:
    instruction: str
    location: Location
    stack: tuple[Location, ...]

    @staticmethod
    def of(node: Node, instruction: str = "") -> "Site":
        return Site(instruction or node.detail.name, node.location, node.stack)


@dataclass(frozen=True)
class Counter:
    instruction: str


@dataclass(frozen=True)
class Operation:
    """What the machine's trace keeps of an operation, beside its site."""

    result: dtype
    source: dtype
    operands: int


Link = Routine | Site | Counter | Operation | dtype


class Links:
    def __init__(self, code: Assembly) -> None:
        self._code, self.wanted = code, dict[Link, int]()
        self._result, self.row = code.slot("i64", 8), code.slot("i64", len(RowFields._fields)).address

    def describe(self, fields: RowFields) -> None:
        for at, value in enumerate(fields):
            if value is not None:
                self._code.store(self.as_word(value), self._code.offset(self.row, at, "i64"))

    def word(self, wanted: Link) -> Value:
        return self._word("%links", self.wanted.setdefault(wanted, len(self.wanted)))

    def of_launch(self, position: int) -> Value:
        return self._word("%launch", position)

    def _word(self, table: str, position: int) -> Value:
        return self._code.load(self._code.offset(Value(table, "ptr"), position, "i64"), "i64")

    def as_word(self, value: Value | int) -> Value:
        code = self._code
        if not isinstance(value, Value):
            return literal(value, "i64")
        if value.lane == "ptr":
            return code.cast("ptrtoint", value, "i64")
        return code.resize(
            code.cast("bitcast", value, {"float": "i32", "double": "i64"}.get(value.lane, value.lane)), "i64"
        )

    def call(self, name: str, *arguments: Value | int) -> Value:
        """One of the machine's routines, with the core as its first argument. Returns the word that it returns."""
        code, result = self._code, self._result.address
        words = ", ".join(map(str, [result, result, CORE, *map(self.as_word, arguments)]))
        status = code.make(f"call i32 {code.cast('inttoptr', self.word(Routine(name)), 'ptr').name}({words})", "i32")
        code.fork(code.compare("eq", status, 0), code.labels(1)[0], RAISED)
        return code.load(result, "i64")
