"""Write the page of Ascend C's names from our headers: python docs/make_names.py

A C++ compiler expands the headers for each chip, and their declarations are then read off the text.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ascendsim.ascendc.compilers import LANGUAGE, find_compiler
from ascendsim.ascendc.generation import INCLUDE, generated
from ascendsim.chips import ASCEND_910B, ASCEND_950

PAGE = Path(__file__).with_name("names.md")
HEAD = """\
# Every name of Ascend C that is supported

This page is written from the headers by `python docs/make_names.py`. A name that is not here is refused when a kernel
is built. A † marks one that is declared only for the 950. One that is declared for both chips may still run on only
one, or with only some dtypes, as [the instruction reference](instructions.md) says. A class has its methods in
parentheses. The fields of structs and the members of scoped enums are not listed.
"""
# By the start of a header's path. The longest that fits wins.
SECTIONS = {
    "": "The basic API",
    "library/": "The high-level API",
    "library/host/": "The high-level API's host functions",
    "cube/": "The cube unit and Matmul",
    "register/": "Registers, on the 950",
    "simt": "SIMT, on the 950",
    "c_api/": "The C API",
    "acl/": "ACL",
    "tiling/": "The platform",
    "host/": "Operator projects",
}
REFUSED = "Declared, and refused by name"
ONLY_ON_950 = ("register/", "simt")
OWN = re.compile(r"ascendsim", re.IGNORECASE)

MARKER = re.compile(r'# \d+ "(.*)".*')
DEFINITION = re.compile(r"#(define|undef) (\w+).*")
TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|\w+|::|->|[<>=!]=|\S""")
CLOSERS = {"(": ")", "[": "]", "{": "}"}
ANNOTATIONS = ("__attribute__", "alignas", "decltype", "requires", "noexcept")
CLASSES = ("struct", "class", "union")


class Token(NamedTuple):
    """A word, or a bracket with all that it encloses."""

    text: str
    header: str
    inner: list["Token"]


class Name(NamedTuple):
    header: str
    namespace: str
    text: str
    methods: tuple[str, ...] = ()
    is_refused: bool = False


def expanded(architecture: int) -> Iterator[tuple[str, str]]:
    """Each line that comes from a header of ours, with that header."""
    headers = sorted(path.relative_to(INCLUDE).as_posix() for path in INCLUDE.rglob("*.h"))
    if architecture != ASCEND_950:
        headers = ["c_api/asc_simd.h", *(it for it in headers if not it.startswith((*ONLY_ON_950, "c_api/")))]
    source = "".join(f'#include "{it}"\n' for it in ["kernel_operator.h", *headers] if "/projects/" not in it)
    folders = [f"-I{it}" for it in (INCLUDE, INCLUDE / "host", generated())]
    words = [*LANGUAGE, f"-D__NPU_ARCH__={architecture}", *folders, "-w", "-E", "-dD", "-x", "c++", "-"]
    done = find_compiler().run(words, source.encode())
    assert done.returncode == 0, done.stderr.decode()
    header = ""
    for line in done.stdout.decode().splitlines():
        if marker := MARKER.fullmatch(line):
            path = Path(marker[1])
            header = path.relative_to(INCLUDE).as_posix() if path.is_relative_to(INCLUDE) else ""
        elif header:
            yield header, line


def nested(words: Iterator[tuple[str, str]], closer: str = "") -> list[Token]:
    tokens = []
    for header, text in words:
        if text == closer:
            break
        tokens.append(Token(text, header, nested(words, CLOSERS[text]) if text in CLOSERS else []))
    return tokens


def statements(tokens: list[Token]) -> Iterator[list[Token]]:
    """Without template heads and arguments, or annotations. A function or a namespace ends with its body."""
    statement: list[Token] = []
    depth, previous = 0, ""
    for token in tokens:
        words = [it.text for it in statement]
        if token.text == "<" and "operator" not in words and (depth or "=" not in words or "using" in words):
            depth += 1
        elif depth:
            depth -= token.text == ">"
        elif token.text == ";" or (token.text == ":" and previous in ("public", "protected", "private")):
            yield statement
            statement = []
        elif token.text not in (*ANNOTATIONS, "template") and not (previous in ANNOTATIONS and token.text == "("):
            statement.append(token)
            is_function = "operator" in words or ("(" in words and "=" not in words[: words.index("(")])
            if token.text == "{" and (is_function or {"namespace", '"C"'} & set(words)):
                yield statement
                statement = []
        previous = token.text


def declarators(statement: list[Token]) -> Iterator[Token]:
    """The last name before each initialiser or comma."""
    is_wanted, last = True, None
    for token in [*statement, Token(",", "", [])]:
        if token.text in ("=", ",", "{", "(") and is_wanted and last:
            yield last
            is_wanted, last = False, None
        is_wanted |= token.text == ","
        last = token if is_wanted and token.text.isidentifier() else last


def is_specialisation(words: list[str]) -> bool:
    """Of a name from another namespace, which the statement then does not declare."""
    head = list(takewhile(lambda it: it not in ("=", "(", "{", ":"), words))
    return head[-2:-1] == ["::"]


def refuses(body: list[Token]) -> bool:
    """Whether a function does nothing else."""
    texts = [it.text for token in body for it in (token, *token.inner)]
    return texts.count(";") == 1 and ("refuse" in texts[:3] or any("does not model" in it for it in texts))


def methods_in(body: list[Token], is_public: bool) -> Iterator[str]:
    for statement in filter(None, statements(body)):
        words = [it.text for it in statement]
        if words[0] in ("public", "protected", "private"):
            is_public = words[0] == "public"
        elif is_public and "(" in words[1:]:
            *before, name = words[: words.index("(")]
            if name[0].isupper() and not {"=", "operator", "~"} & set(before):
                yield name


def declared(tokens: list[Token], namespace: str, methods: dict[str, list[str]]) -> Iterator[Name]:
    """`methods` gathers those of each class, for the classes that are derived from it."""
    for statement in filter(None, statements(tokens)):
        words, last = [it.text for it in statement], statement[-1]
        body = next((it.inner for it in statement if it.text == "{"), [])
        if "namespace" in words or ('"C"' in words and last.text == "{" and "(" not in words):
            own = words[words.index("namespace") + 1 : -1] if "namespace" in words else []
            yield from declared(body, "::".join(filter(None, [namespace, "".join(own)])), methods)
        elif words[0] != "using" and is_specialisation(words):
            continue
        elif (words[0] in CLASSES and len(words) > 1) or (words[0] == "using" and "=" in words):
            inherited = [name for base in words[2:] for name in methods.get(base, [])]
            own = [it for it in methods_in(body, words[0] != "class") if it != words[1]]
            methods[words[1]] = [*methods.get(words[1], []), *inherited, *own]
            yield Name(statement[1].header, namespace, words[1], tuple(sorted(set(methods[words[1]]))))
        elif "enum" in words[:2] and "{" in words:
            title = [it for it in statement if it.text.isidentifier() and it.text not in ("typedef", "enum", "class")]
            members = [] if "class" in words else declarators(body)
            yield from (Name(it.header, namespace, it.text) for it in (*title[:1], *members))
        elif not {"operator", "static_assert", "->"} & set(words):
            names = list(declarators(statement))
            for it in names[:1] if "(" in words and last.text == "{" else names:
                yield Name(it.header, namespace, it.text, is_refused=refuses(body))


def names_for(architecture: int) -> list[Name]:
    macros: dict[str, Name] = {}
    words = []
    for header, line in expanded(architecture):
        if definition := DEFINITION.fullmatch(line):
            macros.pop(definition[2], None)
            if definition[1] == "define":
                macros[definition[2]] = Name(header, "macros", definition[2])
        elif not line.startswith("#"):
            words += [(header, it) for it in TOKEN.findall(line)]
    names = [*declared(nested(iter(words)), "", {}), *macros.values()]
    return [it for it in names if not OWN.search(it.namespace + it.text)]


def subject_of(header: str) -> str:
    """The first sentence of its opening comment, or else its path."""
    opening = re.match(r"(?://.*\n)+", (INCLUDE / header).read_text(encoding="utf-8"))
    comment = opening[0].replace("//", "") if opening else header
    return re.split(r"(?<=\.) ", " ".join(comment.split()))[0].replace("<<<", "&lt;&lt;&lt;")


def page() -> str:
    on_910b, on_950 = map(names_for, (ASCEND_910B, ASCEND_950))
    on_both = {(it.namespace, it.text) for it in on_910b}
    usable = {(it.namespace, it.text) for it in (*on_910b, *on_950) if not it.is_refused}
    sections: dict[str, dict[str, dict[str, dict[str, str]]]] = defaultdict(
        lambda: defaultdict(lambda: defaultdict(dict))
    )
    for name in (*on_910b, *on_950):
        key = name.namespace, name.text
        section = SECTIONS[max(filter(name.header.startswith, SECTIONS), key=len)]
        mark = "†" * (key not in on_both and not name.header.startswith(ONLY_ON_950))
        methods = f" ({' '.join(f'`{it}`' for it in name.methods)})" * bool(name.methods)
        if not name.is_refused or key not in usable:
            cell = sections[REFUSED if name.is_refused else section][name.header][name.namespace]
            cell[name.text] = f"`{name.text}`{mark}{methods}"

    lines = [HEAD]
    for title in filter(sections.get, [*SECTIONS.values(), REFUSED]):
        lines += [f"## {title}\n", "| subject | namespace | names |", "| --- | --- | --- |"]
        for header, namespaces in sorted(sections[title].items()):
            for row, (namespace, names) in enumerate(sorted(namespaces.items())):
                listed = " ".join(names[it] for it in sorted(names))
                lines.append(f"| {subject_of(header) * (row == 0)} | {namespace or 'global'} | {listed} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
