"""A project's kernel for one combination of dtypes and one tiling key, as the vendor's build makes each binary."""

import ctypes
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..building import Unit
from ..errors import BuildError
from ..generation import INCLUDE
from ..kernels import PathLike, SourceKernel
from ..signatures import Type
from .definitions import Combination, Definition
from .host import Host
from .surveys import Survey
from .toolkit import CODES, DTYPE_NAMES, FORMAT_NAMES, kernel_type

_WITH_CUBES = {1: "1, 0", 5: "1, 0", 6: "1, 1", 7: "1, 2"}  # by ASCENDC_TPL_KERNEL_TYPE_SEL, a block's cores
_READING = (
    "#undef GET_TILING_DATA\n#define GET_TILING_DATA(name, tiling) GET_TILING_DATA_WITH_STRUCT({}, name, tiling)\n"
)
_PRELUDE = '#include "projects/kernel.h"\n' + "".join(f"#define {name} {code}\n" for name, code in CODES.items())


def dtype_defines(definition: Definition, combination: Combination) -> dict[str, str]:
    names = [it.name for it in definition.inputs]
    names += [it.name + "_ref" * bool(definition.input_updated_by(it)) for it in definition.outputs]
    defines = {}
    for name, form in zip(map(str.upper, names), (*combination.inputs, *combination.outputs), strict=True):
        if name.isidentifier():
            defines[f"DTYPE_{name}"] = kernel_type(form.dtype)
            defines[f"ORIG_DTYPE_{name}"] = DTYPE_NAMES[form.dtype]
            defines |= {} if f"FORMAT_{name}" in CODES else {f"FORMAT_{name}": FORMAT_NAMES[form.format]}
    return defines


def _declarations(struct: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The struct's name and C++, after those of the structs within it."""
    name = struct["name"]
    if name == "TCubeTiling" or f"ASCENDSIM_FIELDS_{name}(" in (INCLUDE / "library/tilings.h").read_text():
        return  # the library's own, which every kernel has
    lines = []
    for field in struct["fields"]:
        yield from _declarations(field["inner"]) if field["inner"] else ()
        extent = f"[{field['length']}]" if field["length"] else ""
        aligned = "alignas(8) " if field["inner"] else ""
        lines.append(f"{aligned}{field['type'].rpartition('::')[2]} {field['name']}{extent};")
    yield struct["name"], f"struct alignas(8) {struct['name']} {{ {' '.join(lines)} }};\n"


def _decoded(kind: Type, data: bytes) -> Any:
    data = data[: kind["size"]].ljust(kind["size"], b"\0")
    if kind["kind"] == "number":
        return np.frombuffer(data, kind["name"]).item()
    if kind["kind"] == "array":
        step = kind["of"]["size"]
        return [_decoded(kind["of"], data[at * step : (at + 1) * step]) for at in range(kind["length"])]
    if kind["kind"] == "struct":
        return {name: _decoded(inner, data[offset:]) for name, offset, inner in kind["fields"]}
    return list(data)


class Variant:
    def __init__(self, host: Host, unit: Unit, key: int, compiler: PathLike | None) -> None:
        unit = replace(unit, defines={**unit.defines, "TILING_KEY_VAR": f"{key}UL"}, prelude=_PRELUDE)
        self.survey = survey = Survey(host.compiler, unit)
        self.instance = survey.instance(host.definition.kernel_function, key)
        prelude, generated = _PRELUDE, host.tiling_classes
        struct = self.instance.struct or survey.default_struct
        if not struct and generated:  # a kernel that registers a struct of its own gets none generated
            prelude += "".join(dict(pair for it in generated.values() for pair in _declarations(it)).values())
            struct = (generated.get(f"{host.op_type}_{key}") or generated.get(host.op_type) or {}).get("name")
        self._structs = [struct] if struct else []
        prelude += _READING.format(struct) if struct else ""
        for condition, keyed in () if self.instance.struct else survey.keyed_structs:
            prelude += f"#if {condition}\n{_READING.format(keyed)}#endif\n"
            self._structs.append(keyed)
        if cores := _WITH_CUBES.get(self.instance.kernel_type or 0):
            prelude += f"#undef __global__\n#define __global__ __ascendsim_global__ __mix__({cores})\n"
        if hasattr(ctypes.CDLL("libm.so.6"), function := self.instance.entry.partition("<")[0]):
            # The vendor's build renames every kernel, so one may be called `cos` or `select`.
            prelude += f"#include <math.h>\n#define {function} {function}_kernel\n"
        self.kernel = SourceKernel(replace(unit, prelude=prelude), self.instance.entry, compiler=compiler)

    def fields(self, data: bytes) -> dict[str, Any]:
        """The tiling data as the kernel's struct reads it, or as 32-bit words where that is not known."""
        try:
            structs = self.kernel.build().signature.structs
        except BuildError:  # which a launch will raise, and a plan need not
            structs = []
        named = {it["name"]: it for it in structs if it["size"] and it["fields"]}
        found = [named[name] for it in self._structs if (name := it.rpartition("::")[2].strip()) in named]
        if best := min(found, key=lambda it: abs(it["size"] - len(data)), default=None):
            return _decoded(best, data)
        return {"words": np.frombuffer(data + bytes(-len(data) % 4), np.uint32).tolist()} if data else {}
