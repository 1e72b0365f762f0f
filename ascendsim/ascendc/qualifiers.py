"""Qualifiers that change what C++ means. This rewrites them in preprocessed text, and moves no line.

An array that is declared in a local memory, as with `__ubuf__`, becomes a buffer. A `__simd_vf__` function's body
becomes one register function, and that of a function with `__launch_bounds__` starts by checking them.
"""

import re

_MEMORIES = {
    b"__ubuf__": b"UB",
    b"__cbuf__": b"L1",
    b"__ca__": b"L0A",
    b"__cb__": b"L0B",
    b"__cc__": b"L0C",
    b"__fbuf__": b"FIXPIPE_BUFFER",
}
_MEMORY = b"|".join(_MEMORIES)
_NESTED = rb"(?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*"  # text whose parentheses balance, three deep
_GAP = rb'(?:\s|# \d+ "[^\n]*\n)*'
_ALIGNMENT = re.compile(rb"\b(?:alignas|__attribute__)\s*\(%b\)" % _NESTED)
_DECLARATOR = rb"(\w+)\s*((?:\[[^;\[\]]*\]\s*)*)"
_ARRAYS = re.compile(
    rb"(?P<before>[;{}]%b)(?P<type>(?:(?:extern|static|volatile|%b)\s+)*(?P<memory>%b)\s"
    rb"(?:%b|[\w\s:]|<[^;<>]*>)*?[\s>)])"
    rb"(?P<names>%b(?:,\s*%b)*);" % (_GAP, _ALIGNMENT.pattern, _MEMORY, _ALIGNMENT.pattern, _DECLARATOR, _DECLARATOR)
)
_STORAGE = re.compile(rb"\b(?:extern|static|%b)\b" % _MEMORY)
_QUALIFIER = re.compile(rb"(?:%b|__simd_vf__)\b|__launch_bounds__\s*\((%b)\)" % (_MEMORY, _NESTED))
_BODY = re.compile(rb"(?:[^(){;]|\(%b\))*+\{" % _NESTED)


def _blank(text: bytes) -> bytes:
    return re.sub(rb"[^\n]", b" ", text)


def _as_buffers(match: re.Match[bytes]) -> bytes:
    element = b" ".join(_STORAGE.sub(b"", _ALIGNMENT.sub(b"", match["type"])).split())
    declarations = (
        b'auto& %b = ::ascendsim::simt::shared<%b%b>("%b", ::ascendsim::facts::%b, [] {});'
        % (name, element, b" ".join(extents.split()), name, _MEMORIES[match["memory"]])
        for name, extents in re.findall(_DECLARATOR, match["names"])
    )
    return b" ".join(declarations) + b"\n" * (match["type"] + match["names"]).count(b"\n")


def _declaration_at(text: bytes, position: int) -> re.Match[bytes] | None:
    start = max(text.rfind(it, 0, position) for it in (b";", b"{", b"}"))
    match = _ARRAYS.match(text, start) if start >= 0 else None
    return match if match and match.start("type") <= position < match.end("type") else None


def rewrite_qualifiers(text: bytes) -> bytes:
    edits = []
    for token in _QUALIFIER.finditer(text):
        if token[0] in _MEMORIES and (arrays := _declaration_at(text, token.start())):
            edits.append((arrays.start("type"), arrays.end(), _as_buffers(arrays)))
            continue
        edits.append((*token.span(), _blank(token[0])))
        if token[0] not in _MEMORIES and (body := _BODY.match(text, token.end())):
            bound = token[1] and b"::ascendsim::simt::require_threads(%b);" % b" ".join(token[1].split())
            edits.append((body.end(), body.end(), bound or b"::ascendsim::registers::Scope ascendsim_function;"))
    pieces, done = [], 0
    for start, end, replacement in sorted(edits):
        pieces += [text[done:start], replacement]
        done = end
    return b"".join([*pieces, text[done:]])
