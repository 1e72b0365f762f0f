"""The formats that a call says its arrays are in. Nothing is converted: host code is only told."""

from collections.abc import Mapping, Sequence
from typing import Any

from .definitions import Combination, Definition, Form, Parameter
from .toolkit import CODES, FORMAT_NAMES, ND

_PREFIX = "FORMAT_"
# These only name an array's axes, so the framework passes them to a kernel that was built for ND.
_PLAIN = {CODES[_PREFIX + it] for it in ("NCHW", "NHWC", "CHWN", "HWCN", "NCDHW", "NDHWC", "DHWCN", "DHWNC", "NCL")}


def _parameters(definition: Definition) -> tuple[Parameter, ...]:
    return *definition.inputs, *definition.outputs


def checked_formats(definition: Definition, formats: Any) -> dict[str, str]:
    if not isinstance(formats, Mapping):
        raise TypeError(f"formats must be a mapping such as {{'x': 'NHWC'}}, not {formats!r:.60}")
    keys = dict.fromkeys(it.key for it in _parameters(definition))
    for key, name in formats.items():
        if key not in keys:
            raise ValueError(
                f"formats has the key {key!r}, and the tensors of {definition.op_type} are {', '.join(keys)}"
            )
        if not isinstance(name, str) or _PREFIX + name not in CODES:
            raise ValueError(
                f"formats[{key!r}] must be a format's name, such as 'NCHW' or 'FRACTAL_NZ', not {name!r:.60}"
            )
    return dict(formats)


class Formats:
    def __init__(self, definition: Definition, names: Mapping[str, str]) -> None:
        self._definition, self._names = definition, names
        self._codes = {key: CODES[_PREFIX + name] for key, name in names.items()}

    def _misfits(self, combination: Combination) -> list[tuple[int, Sequence[int]]]:
        """Each format that was given and that the column does not list, with those that it does."""
        given = (it for it in _parameters(self._definition) if it.key in self._codes)
        pairs = ((self._codes[it.key], self._definition.formats_of(it, combination.column)) for it in given)
        return [(code, listed) for code, listed in pairs if code not in listed]

    def _with_given(self, combination: Combination, only_listed: bool) -> Combination:
        def form(parameter: Parameter, usual: Form) -> Form:
            code = self._codes.get(parameter.key, self._codes.get(parameter.format_of or "", usual.format))
            is_listed = code in self._definition.formats_of(parameter, combination.column)
            return usual._replace(format=code) if is_listed or not only_listed else usual

        return combination._replace(
            inputs=tuple(map(form, self._definition.inputs, combination.inputs)),
            outputs=tuple(map(form, self._definition.outputs, combination.outputs)),
        )

    def fitting(self, combinations: Sequence[Combination]) -> list[Combination]:
        """Those that fit best. Raises TypeError if none takes these formats."""
        found = [
            it for it in combinations if all(code in _PLAIN and ND in listed for code, listed in self._misfits(it))
        ]
        if not found:
            keyed = {it.key: it for it in _parameters(self._definition) if it.key in self._codes}
            listed = {
                key: {code for it in combinations for code in self._definition.formats_of(parameter, it.column)}
                for key, parameter in keyed.items()
            }
            shown = "; ".join(
                f"{key} in {', '.join(sorted(FORMAT_NAMES[it].removeprefix(_PREFIX) for it in codes))}"
                for key, codes in listed.items()
            )
            raise TypeError(f"with these dtypes {self._definition.op_type} takes {shown}; not formats={self._names}")
        fewest = min(len(self._misfits(it)) for it in found)
        return [self._with_given(it, only_listed=True) for it in found if len(self._misfits(it)) == fewest]

    def seen_by_host(self, combination: Combination) -> Combination:
        return self._with_given(combination, only_listed=False)
