"""`breakpoint()` inside a kernel."""

import ast
from collections.abc import Callable
from typing import Any

from ..ir.building import builder
from ..language.control import Showing
from .source import Source

_HOOK = "__breakpoint__"


def stop(source: Source, scope: dict[str, Any], hook: Callable[[], None]) -> None:
    """Call `hook` from a frame that has the kernel's name, its line, and its variables as arrays."""
    names, (file, line) = [it for it in scope if it.isidentifier()], builder().location
    tree = ast.parse(f"def {source.function.__name__}({', '.join(names)}): {_HOOK}()\n")
    tree.body[0].body.append(ast.Pass(lineno=2, end_lineno=2, col_offset=0, end_col_offset=0))  # type: ignore[attr-defined]
    code = compile(ast.increment_lineno(tree, line - 1), file, "exec")

    def show(program: Any, values: tuple[Any, ...]) -> None:
        namespace = source.function.__globals__ | {_HOOK: hook, "program_id": program.id}
        exec(code, namespace)
        namespace[source.function.__name__](*values)

    Showing(tuple(scope[name] for name in names), show)
