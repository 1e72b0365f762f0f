"""The C++ that is written from the machine's registry: a function for each instruction, and the machine's numbers."""

import ctypes
import functools
from pathlib import Path

from ..simulator.isa.rules import BY_ROUTE
from ..simulator.state.sites import DEFERRED_MARK
from ..simulator.target.cores import CUBE_CORE, VECTOR_CORE
from . import cache, library_headers, machine, protocol

INCLUDE = Path(__file__).parent / "include"

# Headers of the toolkit that a kernel may name, and that `kernel_operator.h` covers.
_BASIC_HEADERS = (
    "kernel_basic_intf kernel_common kernel_event kernel_log kernel_macros kernel_operator_intf kernel_tensor "
    "kernel_tpipe kernel_tpipe_impl kernel_type kernel_utils kernel_vec_intf kernel_operator_list_tensor_intf "
    "kernel_operator_common_intf kernel_operator_data_copy_intf kernel_operator_vec_binary_intf "
    "kernel_operator_vec_unary_intf kernel_operator_dump_tensor_intf kernel_operator_block_sync_intf "
    "kernel_pop_stack_buffer kernel_cube_intf kernel_operator_mm_intf kernel_operator_fixpipe_intf"
)
_SIMT_HEADERS = (
    "asc_simt common_functions device_atomic_functions device_functions device_sync_functions device_types "
    "device_warp_functions math_constants math_functions vector_functions cpp/kernel_simt_intf "
    "cpp/kernel_simt_common_intf cpp/kernel_simt_warp_level_intf"
)
_HALVES = '#if __NPU_ARCH__ == 3510\n#include "simt/halves.h"\n#endif\n'
_COVERED = (
    *(f"{folder}{name}.h" for name in _BASIC_HEADERS.split() for folder in ("", "basic_api/")),
    *(f"simt_api/{name}.h" for name in _SIMT_HEADERS.split()),
    *(f"{folder}reg_compute/kernel_reg_compute_{it}.h" for folder in ("", "basic_api/") for it in ("intf", "utils")),
    "cpu_debug_launch.h",
    "utils/debug/asc_printf.h",
    "utils/debug/asc_assert.h",
    "utils/debug/asc_dump.h",
    "utils/std/algorithm.h",
    "utils/std/tuple.h",
    "utils/std/type_traits.h",
)
_COVERED_BY_PLATFORM = (
    "platform/platform_ascendc.h",
    "utils/tiling/platform/platform_ascendc.h",
)
_MATMUL_FOLDERS = ("lib", "lib/matrix", "adv_api")
_MATMUL_HEADERS = (
    *(f"{folder}matmul_intf.h" for folder in ("lib/", "lib/matmul/", "adv_api/", "adv_api/matmul/")),
    *(f"{folder}/matmul/{name}.h" for folder in _MATMUL_FOLDERS for name in ("matmul", "tiling", "constant_tiling")),
)
_MATMUL_TILING_HEADERS = tuple(
    f"{folder}/matmul/{name}.h"
    for folder in _MATMUL_FOLDERS
    for name in ("matmul_tiling", "matmul_tiling_base", "matmul_tilingdata", "bmm_tiling")
)
_OF_ONE_KIND = set(CUBE_CORE.pipes) ^ set(VECTOR_CORE.pipes)
_NAMED_PIPES = {"set_flag": "source, target", "wait_flag": "source, target", "pipe_barrier": "pipe, pipe"}
_RESERVED_WORDS = {"and", "or", "not", "xor", "bitand", "bitor", "compl", "union", "register", "reinterpret_cast"}


def _name(name: str) -> str:
    return name + "_" * (name in _RESERVED_WORDS)


def _default(operand: machine.Operand) -> str:
    if not machine.has_default(operand):
        return ""
    if isinstance(operand.default, int):
        return f" = {int(operand.default)}"
    if isinstance(operand.default, tuple):
        return f" = Params::of({', '.join(map(str, operand.default))})"
    return " = NO_SCALAR" if operand.kind == "Scalar" else " = {}"


def _prototype(it: machine.Stub, *, with_defaults: bool) -> str:
    given = [operand for operand in it.operands if operand.kind not in ("core", "line")]
    kinds = {"Params": "const Params&", "Queue": "const Queue&", "View": "const View&"}
    listed = (f"{kinds.get(o.kind, o.kind)} {_name(o.name)}{_default(o) * with_defaults}" for o in given)
    return f"{it.result} {_name(it.name)}({', '.join(listed)})"


def _guard(it: machine.Stub) -> list[str]:
    """In the vendor's library, a call that is for the other kind of core does nothing."""
    views = [_name(operand.name) for operand in it.operands if operand.kind == "View"]
    if it.pipe == BY_ROUTE and views:
        subjects = f"{views[0]}, {views[:2][-1]}"
    else:
        subjects = f"{it.pipe}, {it.pipe}" if it.pipe in _OF_ONE_KIND else _NAMED_PIPES.get(it.name, "")
    return [f"if (is_elsewhere({subjects})) return{' {}' * (it.result != 'void')};"] if subjects else []


def _definition(position: int, it: machine.Stub) -> str:
    steps = [f"call_.{o.kind}();" if o.kind in ("core", "line") else f"call_ << {_name(o.name)};" for o in it.operands]
    run = f"call_.run<{sum(operand.words for operand in it.operands)}>()"
    steps.append(f"{run};" if it.result == "void" else f"return {run}.as_{it.result.lower()}();")
    body = "\n    ".join([*_guard(it), f"Call call_(Routine{{{position}}}, ASCENDSIM_FRAME);", *steps])
    return f"{_prototype(it, with_defaults=False)} {{\n    {body}\n}}"


def _constants(namespace: str, values: dict[str, int]) -> str:
    lines = "".join(f"constexpr int64_t {name} = {value};\n" for name, value in values.items())
    return f"namespace {namespace} {{\n{lines}}}\n"


def _enum(name: str, values: dict[str, int]) -> str:
    return f"enum class {name} : int64_t {{ {', '.join(f'{_name(k)} = {v}' for k, v in values.items())} }};\n"


def _struct(struct: type[ctypes.Structure]) -> str:
    fields = (name + (f"[{it._length_}]" if issubclass(it, ctypes.Array) else "") for name, it, *_ in struct._fields_)
    return f"struct {struct.__name__} {{ int64_t {', '.join(fields)}; }};\n"


def _header(body: str, includes: str = "<cstdint>") -> str:
    return f"// Generated.\n#pragma once\n#include {includes}\nnamespace ascendsim {{\n{body}}}\n"


@functools.cache
def _files() -> dict[str, str]:
    routines = machine.stubs()
    instructions = routines[:-1]
    facts = machine.facts() | {name: it for name, it in vars(protocol).items() if type(it) is int}
    facts["SITE_MARK"] = ord(DEFERRED_MARK)
    facts["MOST_ARGUMENT_WORDS"] = max(sum(operand.words for operand in it.operands) for it in routines)
    dtypes = _enum("DType", {dtype.name: code for code, dtype in machine.dtypes().items()})
    declarations = "".join(f"{_prototype(it, with_defaults=True)};\n" for it in instructions)
    # A program that was built for another machine then fails to load, and does not run with the wrong numbers.
    version = f"inline namespace v{cache.digest(facts, dtypes, declarations)[:8]}"
    computing = machine.computing_instructions()
    layouts = [
        _constants("layouts", machine.layouts()),
        _enum("Routine", {it.name: position for position, it in enumerate(routines)}),
        f"constexpr bool COMPUTES[] = {{{', '.join(str(int(it.name in computing)) for it in routines)}}};\n",
        _enum("Request", {it.name: it.value for it in protocol.Request}),
        *map(_struct, protocol.STRUCTS),
    ]
    stubs = "\n".join(_definition(*it) for it in enumerate(instructions))
    return {
        "ascendsim/facts.h": _header(_constants("facts", facts) + dtypes),
        "ascendsim/machine.h": _header(f"namespace isa {{ {version} {{\n{declarations}}} }}\n", '"ascendsim/bridge.h"'),
        "ascendsim/layouts.h": _header("".join(layouts)),
        "stubs.cpp": f'#include "ascendsim/machine.h"\nnamespace ascendsim::isa {{ {version} {{\n{stubs}\n}} }}\n',
        **dict.fromkeys(_MATMUL_HEADERS, '#include "cube/matmul.h"\n'),
        **dict.fromkeys(_MATMUL_TILING_HEADERS, '#include "cube/matmul_tiling.h"\n'),
        **library_headers.FILES,
        **dict.fromkeys(_COVERED, '#include "kernel_operator.h"\n'),
        **dict.fromkeys(("simt_api/asc_fp16.h", "simt_api/asc_bf16.h"), _HALVES),
        "c_api/cache_ctrl/cache_ctrl.h": '#include "c_api/asc_simd.h"\n',
        **dict.fromkeys(("acl/acl_rt.h", "acl/acl_base.h"), '#include "acl/acl.h"\n'),
        **dict.fromkeys(_COVERED_BY_PLATFORM, '#include "tiling/platform/platform_ascendc.h"\n'),
    }


def generated() -> Path:
    """The folder of these files, which goes on the include path."""

    def write(folder: Path) -> None:
        for name, text in _files().items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)

    return cache.entry("headers", _key(), write)


@functools.cache
def _key() -> str:
    return cache.digest(_files())
