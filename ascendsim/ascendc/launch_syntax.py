"""`kernel<<<blocks, l2, stream>>>(...)` is not C++. This rewrites it in preprocessed text, and moves no line."""

import re

_TOKENS = re.compile(
    rb"""
    \bR"(?P<delimiter>[^\s()\\]{0,16})\(.*?\)(?P=delimiter)"
    | "(?:[^"\\\n]|\\.)*"
    | \b\d[\w.']*
    | '(?:[^'\\\n]|\\.)*'
    | \boperator\s*<<<
    | (?P<opening><<<)
    """,
    re.VERBOSE | re.DOTALL,
)
_NAME_BACKWARDS = re.compile(rb"\s*(\w+)(?:\s*::\s*\w+)*(?:::)?")
_STATEMENT_WORDS = re.compile(rb"^(?:return|else|do)\s+(?=::)")
_LONGEST_NAME = 1024
_NOT_BRACKETS = re.compile(rb"->|<=|>=(?!=)")


def _template_start(text: bytes, end: int) -> int:
    """Where the template arguments that end at `end` start, or `end` if there are none."""
    position = end
    while text[position - 1 : position].isspace():
        position -= 1
    if text[position - 1 : position] != b">":
        return end
    angles = parentheses = 0
    for position in range(position - 1, -1, -1):  # noqa: B020
        character = text[position : position + 1]
        parentheses += (character == b")") - (character == b"(")
        if not parentheses and not _NOT_BRACKETS.match(text, position - (text[position - 1] == ord("-"))):
            angles += (character == b">") - (character == b"<")
        if not angles or character == b";":
            return position
    return end


def _closing(text: bytes, start: int) -> int | None:
    """The position of the `>>>` that is followed by the arguments."""
    match = re.compile(rb'>>>(?=(?:\s|# \d+ "[^\n]*\n)*\()|;').search(text, start)
    return match.start() if match and match[0] != b";" else None


def rewrite_launches(text: bytes) -> bytes:
    """What cannot be read as a launch is left for the compiler to complain of."""
    if b"<<<" not in text:
        return text
    pieces, done = [], 0
    for token in _TOKENS.finditer(text):
        if not token["opening"] or token.start() < done:
            continue
        name_end = _template_start(text, token.start())
        name = _NAME_BACKWARDS.match(text[max(done, name_end - _LONGEST_NAME) : name_end][::-1])
        closing = _closing(text, token.end())
        if not name or closing is None:
            continue
        start = name_end - name.end()
        start += len(word[0]) if (word := _STATEMENT_WORDS.match(text[start:name_end])) else 0
        callee, settings = text[start : token.start()], text[token.end() : closing]
        call = b"[=](auto... ascendsim_arguments) { %b(ascendsim_arguments...); }" % callee
        pieces += [text[done:start], b'::ascendsim::launcher("%b", %b, %b)' % (name[1][::-1], call, settings)]
        done = closing + len(b">>>")
    return b"".join([*pieces, text[done:]])
