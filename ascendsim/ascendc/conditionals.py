"""`condition ? x : 0`, where x is a half. Ours is a class, which converts both ways, so C++ calls that ambiguous.

This rewrites each line of preprocessed text that the compiler refuses so. Both branches are assigned to a
`Widened`, since an assignment takes in all the rest of a branch, and so nothing has to find where that ends.
"""

import itertools
import re

_AMBIGUOUS = re.compile(
    rb"^(.+?):(\d+):\d+: error: (?:conditional expression is ambig|operands to '\?:' have different).*NarrowFloat",
    re.MULTILINE,
)
_MARKER = re.compile(rb'# (\d+) "(.*)"')
_TOKEN = re.compile(rb""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'|::|[?:]""")
_WIDENED = b" ::ascendsim::Widened() ="


def _refused_lines(text: bytes, places: set[tuple[bytes, int]]) -> list[range]:
    spans, file, number, start = [], b"", 1, 0
    for line in text.split(b"\n"):
        if marker := _MARKER.match(line):
            file, number = marker[2], int(marker[1]) - 1
        elif (file, number) in places:
            spans.append(range(start, start + len(line)))
        start, number = start + len(line) + 1, number + 1
    return spans


def _branches(text: bytes, line: range) -> list[int]:
    """Where the branches start of each conditional whose question mark is on this line."""
    starts, unanswered = [], 0
    for token in _TOKEN.finditer(text, line.start):
        if token.start() >= line.stop and not unanswered:
            break
        if token[0] == b"?" or (token[0] == b":" and unanswered):
            unanswered += 1 if token[0] == b"?" else -1
            starts.append(token.end())
    return starts


def rewrite_conditionals(text: bytes, errors: bytes) -> bytes:
    """The same text if `errors`, which the compiler gave for it, has nothing more that this can mend."""
    places = {(file, int(line)) for file, line in _AMBIGUOUS.findall(errors)}
    starts = {at for line in _refused_lines(text, places) for at in _branches(text, line)} if places else set()
    cuts = [0, *sorted(at for at in starts if not text.startswith(_WIDENED, at)), len(text)]
    return _WIDENED.join(text[start:end] for start, end in itertools.pairwise(cuts))
