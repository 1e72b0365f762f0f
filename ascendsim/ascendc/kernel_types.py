"""A kernel's `__cube__` or `__mix__`, and its tests of the kind of core, in preprocessed text. No line moves.

The vendor's compiler builds a mixed kernel once for each kind of core. One build does here, with those tests made as it
runs, unless the source asks the preprocessor which kind it is for.
"""

import re
from collections.abc import Iterable
from enum import Enum, auto
from pathlib import Path

CUBE_CODE = "\nvoid ascendsim_has_cube_code() { ::ascendsim::mark_cube_code(); }\n"
_NAMES_THE_CUBE = re.compile(rb"Mmad|Matmul|Fixpipe|LoadData|__cube__|__mix__\s*\(\s*1|_AIC_(?:ONLY|1_)|__DAV\w*CUBE__")
_ASKS_THE_PREPROCESSOR = re.compile(rb"__DAV\w*(?:CUBE|VEC)__")
# What keywords.h leaves in place of `__global__` and of the attributes.
_MARK = re.compile(rb"__ascendsim_(?:global__|mix__\s*\(([^)]*)\))")
_HEAD = re.compile(rb"__ascendsim_(?:global|mix)__[^;{]*\{")
# What the vendor's `__aicore__` stands for. Some kernels define that macro themselves.
_ATTRIBUTE = re.compile(rb"\[ *(?:host *, *)?aicore(?: *, *host)? *\](?=\s+[A-Za-z_~])")
_PRIVATE_FIELD = re.compile(rb"\.address_\.(?=logicPos|bufferAddr|bufferHandle|dataLen)")
_CONSTEXPR_TEST = re.compile(rb"\bconstexpr(?=\s*\([^;{]*?\bg_coreType\b)")
_CORE_TYPE = re.compile(rb"\bg_coreType\b(?! = )")


class Builds(Enum):
    VECTOR_ONLY = auto()
    ONE_FOR_BOTH = auto()
    ONE_FOR_EACH = auto()


def builds_of(files: Iterable[str], added: str) -> Builds:
    """From the user's files, and the text that was added to them."""
    texts = [*(Path(file).read_bytes() for file in files), added.encode(errors="replace")]
    if not any(map(_NAMES_THE_CUBE.search, texts)):
        return Builds.VECTOR_ONLY
    return Builds.ONE_FOR_EACH if any(map(_ASKS_THE_PREPROCESSOR.search, texts)) else Builds.ONE_FOR_BOTH


def has_cube_code(library: Path) -> bool:
    """By the text that mark_cube_code() leaves."""
    return b"uses the cube unit" in library.read_bytes()


def _with_declaration(head: re.Match[bytes]) -> bytes:
    if mix := next(filter(None, _MARK.findall(head[0])), None):
        return head[0] + b"::ascendsim::run_on(%b, ::ascendsim::Declared::BY_ATTRIBUTE);" % mix
    return head[0] + b"::ascendsim::run_on_what_it_uses();"


def rewrite_kernel_types(text: bytes, builds: Builds) -> bytes:
    text = _ATTRIBUTE.sub(b"", text) if b"aicore" in text else text
    text = _PRIVATE_FIELD.sub(b".address_fields()->", text)
    if builds != Builds.VECTOR_ONLY:
        text = _HEAD.sub(lambda head: _with_declaration(head) if b"global__" in head[0] else head[0], text)
    if builds == Builds.ONE_FOR_BOTH:
        text = _CORE_TYPE.sub(b"::ascendsim::core_type()", _CONSTEXPR_TEST.sub(b"", text))
    return _MARK.sub(b"", text)
