"""Qualifiers that change what C++ means. This rewrites them in preprocessed text, and moves no line.

An array that is declared `__ubuf__` becomes a buffer. A `__simd_vf__` function's body becomes one register function,
and that of a function with `__launch_bounds__` starts by checking them.
"""

import re

_NESTED = rb"(?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*"  # text whose parentheses balance, three deep
_GAP = rb'(?:\s|# \d+ "[^\n]*\n)*'
_ALIGNMENT = re.compile(rb"\b(?:alignas|__attribute__)\s*\(%b\)" % _NESTED)
_DECLARATOR = rb"(\w+)\s*((?:\[[^;\[\]]*\]\s*)*)"
_ARRAYS = re.compile(
    rb"(?P<before>[;{}]%b)(?P<type>(?:(?:extern|static|volatile|%b)\s+)*__ubuf__\s(?:%b|[\w\s:]|<[^;<>]*>)*?[\s>)])"
    rb"(?P<names>%b(?:,\s*%b)*);" % (_GAP, _ALIGNMENT.pattern, _ALIGNMENT.pattern, _DECLARATOR, _DECLARATOR)
)
_STORAGE = re.compile(rb"\b(?:extern|static|__ubuf__)\b")
_QUALIFIER = re.compile(rb"__ubuf__\b|__simd_vf__\b|__launch_bounds__\s*\((%b)\)" % _NESTED)
_BODY = re.compile(rb"(?:[^(){;]|\(%b\))*+\{" % _NESTED)


def _blank(text: bytes) -> bytes:
    return re.sub(rb"[^\n]", b" ", text)


def _as_buffers(match: re.Match[bytes]) -> bytes:
    element = b" ".join(_STORAGE.sub(b"", _ALIGNMENT.sub(b"", match["type"])).split())
    declarations = (
        b'auto& %b = ::ascendsim::simt::shared<%b%b>("%b", [] {});' % (name, element, b" ".join(extents.split()), name)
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
        if token[0] == b"__ubuf__" and (arrays := _declaration_at(text, token.start())):
            edits.append((arrays.start("type"), arrays.end(), _as_buffers(arrays)))
            continue
        edits.append((*token.span(), _blank(token[0])))
        if token[0] != b"__ubuf__" and (body := _BODY.match(text, token.end())):
            bound = token[1] and b"::ascendsim::simt::require_threads(%b);" % b" ".join(token[1].split())
            edits.append((body.end(), body.end(), bound or b"::ascendsim::registers::Scope ascendsim_function;"))
    pieces, done = [], 0
    for start, end, replacement in sorted(edits):
        pieces += [text[done:start], replacement]
        done = end
    return b"".join([*pieces, text[done:]])
