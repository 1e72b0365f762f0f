"""An operator's definition, as its OpDef gives it for one architecture."""

import itertools
import keyword
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..errors import BuildError
from .build_settings import SOCS
from .toolkit import ND, UNDEFINED

_SETTINGS = ("chip", "check", "schedule", "repaired", "python_cores", "host_threads")  # of `simulate`
_MOST_COMBINATIONS = 100_000


def python_name(name: str) -> str:
    name = "".join(it if it.isalnum() else "_" for it in name)
    return f"{name}_" if keyword.iskeyword(name) or name in _SETTINGS else name


@dataclass(frozen=True, kw_only=True)
class Parameter:
    """An input or an output. `dtypes` and `formats` have an entry for each combination, and the `any_` ones cross."""

    name: str
    is_optional: bool = False
    is_list: bool = False
    is_scalar: bool = False
    is_read: bool = False  # whether host code may read its data
    is_computed: bool = False  # whether the kernel gives its shape
    dtypes: Sequence[int] = ()
    formats: Sequence[int] = ()
    any_dtype: Sequence[int] = ()
    any_format: Sequence[int] = ()
    dtype_of: str | None = None
    format_of: str | None = None
    shape_of: str | None = None
    initial: Sequence[float] = ()

    @property
    def key(self) -> str:
        return python_name(self.name)


@dataclass(frozen=True, kw_only=True)
class Attribute:
    name: str
    kind: str = "Int"
    is_required: bool = True
    default: Any = None

    @property
    def key(self) -> str:
        return python_name(self.name)


class Form(NamedTuple):
    dtype: int
    format: int


class Combination(NamedTuple):
    """One column of the definition's table: what one of the vendor's binaries is built for."""

    column: int
    inputs: tuple[Form, ...]
    outputs: tuple[Form, ...]


def _overridden(usual: list[dict[str, Any]], special: list[dict[str, Any]]) -> tuple[Parameter, ...]:
    by_name = {it["name"]: it for it in usual}
    by_name |= {it["name"]: by_name.get(it["name"], {}) | it for it in special}
    return tuple(Parameter(**it) for it in by_name.values())


class Definition:
    def __init__(self, op_type: str, described: Mapping[str, Any], architecture: int) -> None:
        configs = {soc.lower(): config for soc, config in described["configs"].items()}
        config: dict[str, Any] = next((configs[soc] for soc in SOCS[architecture] if soc in configs), {})
        self.op_type, self.names_the_chip = op_type, bool(config)
        self.inputs = _overridden(described["inputs"], config.get("inputs", []))
        self.outputs = _overridden(described["outputs"], config.get("outputs", []))
        self.attributes = tuple(Attribute(**it) for it in described["attributes"])
        self.kernel_file: str | None = config.get("settings", {}).get("opFile.value")
        self.kernel_function: str = config.get("settings", {}).get("opInterface.value", op_type)
        self.combinations = tuple(self._combinations())

    def _followed(self, parameter: Parameter, what: str) -> int:
        """The place, among the inputs and outputs, of the one that decides this one's dtype or format."""
        for _ in self.inputs:
            parameter = next((it for it in self.inputs if it.name == getattr(parameter, what)), parameter)
        return next(at for at, it in enumerate((*self.inputs, *self.outputs)) if it is parameter)

    def _combinations(self) -> Iterator[Combination]:
        parameters = (*self.inputs, *self.outputs)
        columns = max((len(it.dtypes) for it in parameters), default=0) or 1
        for it in parameters:
            if 0 < len(it.dtypes) < columns:
                raise BuildError(
                    f"{self.op_type} lists {len(it.dtypes)} dtypes for {it.name}, and {columns} for another"
                )
        sources = [self._followed(it, "dtype_of") for it in parameters]
        for column in range(columns):
            choices = [it.any_dtype or it.dtypes[column : column + 1] or [UNDEFINED] for it in parameters]
            if columns * math.prod(map(len, choices)) > _MOST_COMBINATIONS:
                raise BuildError(f"{self.op_type} has more than {_MOST_COMBINATIONS} combinations of dtypes")
            listed = [self.formats_of(it, column) for it in parameters]
            formats = [ND if ND in it else it[0] for it in listed]
            for dtypes in itertools.product(*choices):
                forms = tuple(Form(dtypes[source], format) for source, format in zip(sources, formats, strict=True))
                yield Combination(column, forms[: len(self.inputs)], forms[len(self.inputs) :])

    def formats_of(self, parameter: Parameter, column: int) -> Sequence[int]:
        """Those that it takes in one column."""
        source = (*self.inputs, *self.outputs)[self._followed(parameter, "format_of")]
        return source.any_format or source.formats[column : column + 1] or [ND]

    def changed_inputs(self, updates: Sequence[str]) -> tuple[Parameter, ...]:
        """Those that are returned after the outputs. An operator with no output updates its first input."""
        known = {it.key: it for it in self.inputs if all(it.name != output.name for output in self.outputs)}
        for key in updates:
            if key not in known:
                raise ValueError(f"updates must name inputs that are not outputs ({', '.join(known)}), not {key!r}")
        return tuple(known[key] for key in dict.fromkeys(updates)) or self.inputs[: not self.outputs]

    def input_updated_by(self, output: Parameter) -> Parameter | None:
        """An output that has an input's name is that input's memory."""
        return next((it for it in self.inputs if it.name == output.name), None)
