"""A kernel's parameters and the layouts of its structs, from the debugging information of its library."""

import functools
import json
from collections.abc import Container, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict

from . import cache
from .line_tables import our_units

ENTRY_POINTER = "ascendsim_kernel"  # a variable of the library that points at the kernel
_FORMAT = 1
_TRANSPARENT = {"typedef", "const_type", "volatile_type", "restrict_type", "reference_type", "rvalue_reference_type"}
_ENCODINGS = {2: "bool", 4: "float", 5: "int", 6: "int", 7: "uint", 8: "uint", 0x10: "uint"}  # DWARF's DW_ATE_*
_NARROW_FLOATS = {"NarrowFloat<5, 10>": "float16", "NarrowFloat<8, 7>": "bfloat16"}
_NOT_TILING = {"std", "__gnu_cxx", "ascendsim", "AscendC"}


class Type(TypedDict, total=False):
    kind: Literal["number", "pointer", "array", "struct", "other"]
    name: str  # for a number, its dtype's
    size: int
    of: "Type"  # what a pointer points at, or an array holds
    length: int
    fields: "list[tuple[str, int, Type]]"  # name, byte offset and type


class Signature(NamedTuple):
    parameters: list[tuple[str, Type]]
    structs: list[Type]  # all of the user's, among which a mapping finds its own


def _value(entry: Any, name: str, default: Any = None) -> Any:
    attribute = entry.attributes.get(f"DW_AT_{name}")
    return attribute.value if attribute else default


def _follow(entry: Any, name: str) -> Any:
    return entry.get_DIE_from_attribute(f"DW_AT_{name}") if f"DW_AT_{name}" in entry.attributes else None


def _tag(entry: Any) -> str:
    return str(entry.tag).removeprefix("DW_TAG_")


def _fields(struct: Any) -> Iterator[tuple[str, int, Type]]:
    for member in struct.iter_children():
        if _tag(member) not in ("member", "inheritance") or _value(member, "declaration"):
            continue
        offset, kind = _value(member, "data_member_location", 0), _type(_follow(member, "type"), is_inner=True)
        if name := _value(member, "name"):
            is_bits = _value(member, "bit_size") is not None
            yield name.decode(), offset, Type(kind="other", name="a bit field", size=0) if is_bits else kind
        else:  # a base class or an anonymous union lends its fields
            yield from ((name, offset + within, it) for name, within, it in kind.get("fields", ()))


def _type(entry: Any, *, is_inner: bool = False) -> Type:
    while entry is not None and _tag(entry) in _TRANSPARENT:
        if is_inner and _tag(entry).endswith("reference_type"):  # as a member it may lead back to its own struct
            return Type(kind="other", name="a reference", size=8)
        entry = _follow(entry, "type")
    if entry is None:
        return Type(kind="other", name="void", size=0)
    tag, name, size = _tag(entry), _value(entry, "name", b"").decode(), _value(entry, "byte_size", 0)
    if tag == "pointer_type":  # one within a struct may lead back to it
        return Type(
            kind="pointer",
            name="a pointer",
            size=8,
            of=_type(None if is_inner else _follow(entry, "type"), is_inner=True),
        )
    if tag == "enumeration_type":
        return _type(_follow(entry, "type"))
    if tag == "base_type" and (family := _ENCODINGS.get(_value(entry, "encoding"))) and size <= 8:
        return Type(kind="number", name=family if family == "bool" else f"{family}{8 * size}", size=size)
    if name in _NARROW_FLOATS:
        return Type(kind="number", name=_NARROW_FLOATS[name], size=size)
    if tag == "array_type":
        kind = _type(_follow(entry, "type"), is_inner=True)
        for axis in reversed(list(entry.iter_children())):
            length = _value(axis, "count", _value(axis, "upper_bound", -1) + 1)
            kind = Type(kind="array", name=f"an array of {length}", size=length * kind["size"], of=kind, length=length)
        return kind
    if tag in ("structure_type", "class_type", "union_type"):
        return Type(kind="struct", name=name or "a struct", size=size, fields=list(_fields(entry)))
    return Type(kind="other", name=name or tag, size=size)


def _declarations(scope: Any, skipped: Container[str]) -> Iterator[Any]:
    for entry in scope.iter_children():
        if _tag(entry) != "namespace":
            yield entry
        elif _value(entry, "name", b"").decode() not in skipped:
            yield from _declarations(entry, skipped)


def _kernel_address(elf: Any) -> int:
    (variable,) = elf.get_section_by_name(".dynsym").get_symbol_by_name(ENTRY_POINTER)
    relocations = elf.get_section_by_name(".rela.dyn").iter_relocations()
    return next(it["r_addend"] for it in relocations if it["r_offset"] == variable["st_value"])


def _parameters(function: Any) -> Iterator[Any]:
    for entry in function.iter_children():
        if _tag(entry) == "GNU_formal_parameter_pack":
            yield from _parameters(entry)
        elif _tag(entry) == "formal_parameter":
            yield _follow(entry, "abstract_origin") or entry


def _read(library: Path) -> Signature | None:
    from elftools.elf.elffile import ELFFile

    with library.open("rb") as stream:
        elf = ELFFile(stream)
        address, dwarf = _kernel_address(elf), elf.get_dwarf_info(relocate_dwarf_sections=False)
        scopes = [unit.get_top_DIE() for unit in our_units(dwarf)]
        entries = [entry for scope in scopes for entry in _declarations(scope, _NOT_TILING)]
        others = (entry for scope in scopes for entry in _declarations(scope, ()))  # a kernel may be in AscendC itself
        function = next(
            (it for it in chain(entries, others) if _tag(it) == "subprogram" and _value(it, "low_pc") == address), None
        )
        if function is None or not address:
            return None
        parameters = [
            (_value(it, "name", b"").decode() or f"argument {position}", _type(_follow(it, "type")))
            for position, it in enumerate(_parameters(function))
        ]
        return Signature(parameters, [_type(it) for it in entries if _tag(it) in ("structure_type", "class_type")])


@functools.cache
def signature_of(library: Path) -> Signature | None:
    """None if the kernel is only declared. `library` is in the cache, so its folder's name stands for its content."""
    key = cache.digest(_FORMAT, library.parent.name)
    folder = cache.entry("signatures", key, lambda it: (it / "signature.json").write_text(json.dumps(_read(library))))
    stored = json.loads((folder / "signature.json").read_text())
    return stored and Signature(*stored)
