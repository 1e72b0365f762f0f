"""The functions that a library takes from elsewhere, and the constants that it holds."""

import ctypes
import functools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from . import cache

_MATHS = (
    "a?(?:sin|cos|tan)h?|atan2|exp(?:2|10|m1)?|log(?:2|10|1p|b)?|pow|sqrt|cbrt|hypot|erfc?|[lt]gamma|ldexp|scalbn"
    "|f?abs|floor|ceil|trunc|l*round|l*rint|nearbyint|fmod|remainder|fmin|fmax|fma|fdim|copysign|nextafter"
)
# Our runtime's, and those of the compiler's and the C library's that store nothing and end nothing.
_WATCHED_OR_HARMLESS = re.compile(
    r"ascendsim_\w+|_Z\w*?N[KR]?9ascendsim\w+|block_(?:idx|num)|__(?:tsan|ubsan|sanitizer|wrap)_\w+"
    rf"|(?:{_MATHS})f?|__u?(?:div|mod)ti3|__(?:extend|trunc|float|fix)\w+|__tls_get_addr|__cxa_(?:atexit|finalize)"
    r"|__gxx_personality_v0|_Unwind_Resume|__cxa_(?:guard_abort|begin_catch)|_ZSt9terminatev"
    r"|_ZNSt8ios_base4Init[CD]1Ev|_ZSt21ios_base_library_initv|_ZTVN10__cxxabiv1\w+"
)


class _Library(ctypes.Structure):
    _fields_ = (("file", ctypes.c_char_p), ("base", ctypes.c_int64), ("rest", ctypes.c_int64 * 2))


def library_at(address: int) -> tuple[Path, int] | None:
    """Its file, and the address at which it is loaded."""
    library = _Library()
    is_found = ctypes.CDLL(None).dladdr(ctypes.c_int64(address), ctypes.byref(library))
    return (Path(os.fsdecode(library.file)), library.base) if is_found else None


@functools.cache
def constant_at(address: int) -> tuple[str, int, int] | None:
    """The symbol, the start and the size of the constant that holds this address."""
    from elftools.elf.elffile import ELFFile

    if not (library := library_at(address)):
        return None
    path, base = library
    with path.open("rb") as stream:
        file = ELFFile(stream)
        constants = file.get_section_index(".rodata")
        for symbol in file.get_section_by_name(".symtab").iter_symbols():
            start = base + symbol["st_value"]
            if symbol["st_shndx"] == constants and start <= address < start + symbol["st_size"]:
                return symbol.name, start, symbol["st_size"]
    return None


def imported_symbols(library: Path) -> list[str]:
    """`library` is in the cache, so its folder's name stands for its content."""

    def listed() -> Iterator[str]:
        from elftools.elf.elffile import ELFFile

        with library.open("rb") as stream:
            for symbol in ELFFile(stream).get_section_by_name(".dynsym").iter_symbols():
                if symbol["st_shndx"] == "SHN_UNDEF" and symbol["st_info"]["bind"] == "STB_GLOBAL":
                    yield symbol.name

    folder = cache.entry("symbols", library.parent.name, lambda it: (it / "undefined").write_text(" ".join(listed())))
    return (folder / "undefined").read_text().split()


@functools.cache
def is_watched_throughout(library: Path) -> bool:
    """Whether the hooks see all that it can do. They do not see into `strcpy`, `malloc` or `raise`."""
    return all(map(_WATCHED_OR_HARMLESS.fullmatch, imported_symbols(library)))
