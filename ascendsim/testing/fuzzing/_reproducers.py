"""A failure as a pytest file that stands alone."""

import ast
import contextlib
import hashlib
import math
import os
import re
import sys
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import as_array, is_tensor
from ...chips import CHIPS, Chip
from ...operators import Operator, find_operator
from ...writing import replacing
from ._results import Failure
from ._storage import is_view, storage_of

FORMAT_VERSION = 1
_MOST_LISTED = 256
_LONGEST_EXPRESSION = 240
_MOST_COMMENT_LINES = 12


def _numbers(flat: np.ndarray) -> str:
    """Values where they keep every bit, and else the bits."""
    dtype = flat.dtype.name
    with np.errstate(all="ignore"):
        values = flat.tolist()
        if flat.dtype.kind == "c" or (
            all(map(math.isfinite, values)) and np.array(values, dtype).tobytes() == flat.tobytes()
        ):
            return f'np.array({_Source().spelled(values)}, "{dtype}")'
    bits = flat.view(f"u{flat.itemsize}")
    return f'np.array([{", ".join(map(hex, bits.tolist()))}], "{bits.dtype}").view("{dtype}")'


def _pattern(flat: np.ndarray) -> str | None:
    """A short expression for a flat array, if it is short, a few runs, or periodic."""
    if flat.size <= 16:
        return _numbers(flat)
    bits = flat.view(np.uint8).reshape(flat.size, -1)
    starts = np.flatnonzero(np.append(True, (bits[1:] != bits[:-1]).any(axis=1)))
    if starts.size <= min(flat.size // 4, _MOST_LISTED // 8):
        return f"{_numbers(flat[starts])}.repeat({np.diff(starts, append=flat.size).tolist()})"
    for period in np.flatnonzero((bits[1 : _MOST_LISTED + 1] == bits[0]).all(axis=1)) + 1:
        if np.array_equal(bits[period:], bits[:-period]):
            return f"np.resize({_numbers(flat[:period])}, {flat.size})"
    return _numbers(flat) if flat.size <= _MOST_LISTED else None


class _Source:
    """Python expressions for arguments. A value with no short one goes to `saved`, as bytes."""

    def __init__(self) -> None:
        self.saved: dict[str, np.ndarray] = {}

    def _save(self, flat: np.ndarray) -> str:
        key = f"array_{len(self.saved)}"
        self.saved[key] = flat.view(np.uint8)
        return f'saved["{key}"]'

    def _array(self, array: np.ndarray) -> str:
        flat = storage_of(array) if is_view(array) else np.ascontiguousarray(array).reshape(-1)
        text = _pattern(flat)
        is_saved = text is None or len(text) > _LONGEST_EXPRESSION
        if is_saved:
            text = f'{self._save(flat)}.view("{array.dtype.name}")'
        if is_view(array):
            return f'np.ndarray({array.shape}, "{array.dtype.name}", {text}, strides={array.strides})'
        return f"{text}" if array.ndim == 1 and not is_saved else f"{text}.reshape({array.shape})"

    def _stored_whole(self, value: Any) -> str | None:
        """A list of numbers as an array, or plain data as its text, where that gives the very same value back."""
        text = repr(value)
        if len(text) <= _LONGEST_EXPRESSION:
            return None
        with contextlib.suppress(ValueError, TypeError):
            numbers = np.array(value)
            if numbers.dtype.kind in "biufc" and numbers.size and repr(type(value)(numbers.tolist())) == text:
                listed = f"{self._array(numbers)}.tolist()"
                return f"tuple({listed})" if isinstance(value, tuple) else listed
        with contextlib.suppress(ValueError, SyntaxError):
            if repr(ast.literal_eval(text)) == text:
                return f"ast.literal_eval({self._save(np.frombuffer(text.encode(), np.uint8))}.tobytes().decode())"
        return None

    def of(self, value: Any) -> str:
        is_plain = type(value) in (list, tuple, dict, set, str, bytes)
        return (is_plain and self._stored_whole(value)) or self.spelled(value)

    def spelled(self, value: Any) -> str:
        if isinstance(value, np.ndarray) or is_tensor(value):
            return self._array(as_array("argument", value))
        if isinstance(value, np.generic):
            return f"{_numbers(np.array([value]))}[0]"
        if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
            return f'np.dtype("{np.dtype(value).name}")'
        if isinstance(value, Mapping):
            return f"{{{', '.join(f'{key!r}: {self.of(item)}' for key, item in value.items())}}}"
        if isinstance(value, list):
            return f"[{', '.join(map(self.of, value))}]"
        if isinstance(value, tuple):
            return f"({''.join(f'{self.of(item)}, ' for item in value)})"
        if isinstance(value, complex):
            return f"complex({self.of(value.real)}, {self.of(value.imag)})"
        return f'float("{value}")' if isinstance(value, float) and not math.isfinite(value) else repr(value)


def _chip(chip: Chip) -> str:
    if CHIPS.get(chip.name or "") == chip:
        return f"Chip.named({chip.name!r})"
    architecture = f", architecture={chip.architecture}" if chip.architecture else ""
    return f"Chip(cores={chip.cores}, ub_bytes={chip.ub_bytes}{architecture})"


def _import_of(operator: Operator, folder: Path) -> list[str] | None:
    """The lines that import a user's operator, or None if no file defines it, as in a notebook."""
    homes = [getattr(function, "__module__", "") for function in (operator.launch, operator.tiling, operator.reference)]
    for module_name in dict.fromkeys([*homes, *sys.modules]):
        members = getattr(sys.modules.get(module_name), "__dict__", {})
        name = next((name for name, value in members.items() if value is operator), None)
        if name and members.get("__file__"):
            file = Path(members["__file__"]).resolve()
            module_name = file.stem if module_name == "__main__" else module_name
            root = file.parents[module_name.count(".") + (file.stem == "__init__")]
            relative = os.path.relpath(root, folder.resolve())
            return [
                f"sys.path.insert(0, str(Path(__file__).resolve().parent / {relative!r}))",
                f"operator = getattr(importlib.import_module({module_name!r}), {name!r})",
            ]
    return None


def _comment(text: str) -> list[str]:
    lines = ("".join(it if it.isprintable() else ascii(it)[1:-1] for it in line) for line in text.splitlines())
    parts = [part for line in lines for part in textwrap.wrap(line, 110)]
    kept = parts if len(parts) <= _MOST_COMMENT_LINES else [*parts[:_MOST_COMMENT_LINES], "... Run it for the rest."]
    return [f"    # {part}" for part in kept]


def _test_source(name: str, failure: Failure, catalogue: bool, folder: Path, source: _Source) -> str:
    case, operator = failure.case, failure.case.operator
    arguments = [f"        {key!r}: {source.of(value)}," for key, value in case.arguments.items()]
    imported = [] if isinstance(operator, str) else _import_of(operator, folder)
    settings = {"schedule": failure.schedule, "repaired": failure.repaired or None, "catalogue": catalogue and None}
    chosen = "".join(f", {key}={value}" for key, value in settings.items() if value is not None)
    spelled = repr(operator) if isinstance(operator, str) else "operator"
    standard = ["import ast"] * any("ast.literal_eval(" in line for line in arguments)
    standard += ["import importlib", "import sys"] * bool(imported)
    standard += ["from pathlib import Path"] * bool(imported or source.saved)
    lines = [
        f'"""Written by ascendsim fuzz, format version {FORMAT_VERSION}."""',
        *(["", *standard] if standard else []),
        "",
        "import numpy as np",
        "",
        "from ascendsim import Chip",
        "from ascendsim.testing import Case, assert_sound",
        *(["", *imported] if imported else []),
        "",
        "",
        f"def {name}({'operator' * (imported is None)}):",
        *_comment("No file defines the operator, so give pytest a fixture named `operator`." * (imported is None)),
        *_comment(failure.message),
        *['    saved = np.load(Path(__file__).with_suffix(".npz"))'] * bool(source.saved),
        "    arguments = {",
        *arguments,
        "    }",
        f"    assert_sound(Case({spelled}, arguments, {_chip(case.chip)}){chosen})",
    ]
    return "\n".join(lines) + "\n"


def write_test(failure: Failure, catalogue: bool, folder: Path) -> Path:
    """Writes the test, and beside it any values too long to spell out.

    The name ends in a digest of the content, so that no other test is ever replaced.
    """
    operator = find_operator(failure.case.operator).name
    name = re.sub(r"[^A-Za-z0-9]+", "_", f"test_{operator:.40}_{failure.path:.40}_{failure.symptom:.40}").lower()
    source = _Source()
    text = _test_source(name, failure, catalogue, folder, source).encode()
    digest = hashlib.sha256(b"".join([text, *map(np.ndarray.tobytes, source.saved.values())])).hexdigest()[:8]
    test = folder / f"{name}_{digest}.py"
    folder.mkdir(parents=True, exist_ok=True)
    if source.saved:
        with replacing(test.with_suffix(".npz")) as draft:
            np.savez_compressed(draft, format_version=FORMAT_VERSION, **source.saved)  # type: ignore[arg-type]
    with replacing(test) as draft:
        draft.write_bytes(text)
    return test
