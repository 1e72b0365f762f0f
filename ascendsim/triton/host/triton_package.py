"""The modules that stand in for `triton`. They are made once, so a kernel that imported them works under every mode."""

import enum
import functools
import importlib.machinery
import inspect
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from ...chips import ASCEND_950
from ..compiler import errors
from ..ir import dtypes
from ..language import arithmetic, control, extension, libdevice, memory, products, random, reductions, shapes, tensor
from ..runtime import jit, tuning
from ..runtime.session import current_session
from . import benchmarking, npu

VERSION = "3.5.0"  # of the Triton-Ascend whose rules these are


class GPUTarget(NamedTuple):
    backend: str
    arch: str
    warp_size: int


def package(contents: dict[str, dict[str, Any]]) -> dict[str, ModuleType]:
    """Modules by name. Each is an attribute of its parent, unless that has one of the name already."""
    modules: dict[str, ModuleType] = {}
    for name in sorted(contents):
        module = modules[name] = ModuleType(name)
        module.__spec__, module.__path__ = importlib.machinery.ModuleSpec(name, None, is_package=True), []
        vars(module).update(contents[name])
        parent, _, child = name.rpartition(".")
        if parent in modules:
            vars(modules[parent]).setdefault(child, module)
    return modules


def _pick(module: ModuleType, names: str) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split()}


def next_power_of_2(n: int) -> int:
    return 1 << (int(n) - 1).bit_length() if n > 0 else 0


def cdiv(x: Any, y: Any) -> Any:
    return (x + y - 1) // y


def _unchanged(function: Callable[..., Any] | None = None) -> Any:
    return function or _unchanged


def _device_properties(device: Any = None) -> dict[str, int]:
    properties = npu.get_device_properties()
    return {"num_vectorcore": properties.vector_core_num, "num_aicore": properties.cube_core_num, "max_shared_mem": 1}


def _language() -> dict[str, dict[str, Any]]:
    math = _pick(
        arithmetic, "abs cdiv ceil cos div_rn erf exp exp2 fdiv floor fma log log2 rsqrt sin sqrt sqrt_rn tanh umulhi"
    )
    slices = _pick(shapes, "extract_slice insert_slice get_element")
    device = {name: it for name, it in vars(libdevice).items() if inspect.isfunction(it) and not name.startswith("_")}
    for helper in ("cast", "declare_function", "from_libm", "of_floats", "to_tensor", "unify", "where"):
        del device[helper]
    device |= math | {"flip": shapes.flip}
    ascend = {
        **slices,
        **_pick(extension, "compile_hint index_select_simd multibuffer parallel scope"),
        **_pick(extension, "sync_block_all sync_block_set sync_block_wait"),
    }
    randoms = _pick(random, "philox philox_impl pair_uniform_to_normal uint_to_uniform_float")
    randoms |= _pick(random, "rand rand4x randint randint4x randn randn4x")
    language = {
        **dtypes.DTYPES,
        **math,
        **randoms,
        **ascend,  # where Triton-Ascend 3.2.0 has them
        **_pick(dtypes, "block_type dtype get_int_dtype pointer_type"),
        **_pick(tensor, "add cast constexpr mul sub tensor to_tensor where"),
        **_pick(arithmetic, "PropagateNan clamp maximum minimum sigmoid swizzle2d"),
        **_pick(shapes, "arange broadcast broadcast_to cat expand_dims flip full gather interleave item join"),
        **_pick(shapes, "num_programs permute program_id ravel reshape split trans view zeros zeros_like"),
        **_pick(
            memory, "advance load make_block_ptr store " + " ".join(f"atomic_{it}" for it in (*memory.ATOMICS, "cas"))
        ),
        **_pick(memory, "load_tensor_descriptor make_tensor_descriptor store_tensor_descriptor tensor_descriptor"),
        **_pick(reductions, "argmax argmin associative_scan bitonic_merge cumprod cumsum histogram max min"),
        **_pick(products, "dot dot_scaled"),
        **_pick(reductions, "reduce reduce_or softmax sort sum topk xor_sum"),
        **_pick(control, "assume condition debug_barrier device_assert device_print map_elementwise max_constancy"),
        **_pick(control, "max_contiguous multiple_of range static_assert static_print static_range"),
        "tuple": tuple,
        "const": type("const", (), {}),
        "pi32_t": dtypes.pointer_type(dtypes.int32),
        "TRITON_MAX_TENSOR_NUMEL": shapes.building.MAX_LANES,
    }
    pipes = enum.Enum("pipes", "PIPE_S PIPE_V PIPE_M PIPE_MTE1 PIPE_MTE2 PIPE_MTE3 PIPE_ALL PIPE_FIX")
    ascend |= {
        **_pick(libdevice, "atan2 finitef isfinited"),
        "cast": tensor.cast,
        "debug_barrier": control.debug_barrier,
        "flip": shapes.flip,
        "sort": extension.sort,
        "PIPE": pipes,
    }
    return {
        "triton.language": language,
        "triton.language.core": language | {"builtin": _unchanged, "extern": _unchanged},
        "triton.language.standard": language | {"_log2": lambda number: number.bit_length() - 1},
        "triton.language.math": device,
        "triton.language.random": randoms,
        "triton.language.extra": {},
        "triton.language.extra.libdevice": device,
        **{f"triton.language.extra.{vendor}": {} for vendor in ("ascend", "cann")},
        **{f"triton.language.extra.{vendor}.libdevice": device for vendor in ("ascend", "cann")},
        "triton.language.extra.cann.extension": ascend,
        # FlagTree's names for the slices, without which newer FlagGems drops all its Ascend operators in silence.
        **{f"triton.experimental{inner}": {} for inner in ("", ".tle", ".tle.language")},
        "triton.experimental.tle.language.dsa": slices | {"extract_element": shapes.get_element},
    }


@functools.cache
def modules() -> dict[str, ModuleType]:
    active = SimpleNamespace(
        utils=SimpleNamespace(
            get_device_properties=_device_properties,
            get_arch=npu.get_device_name,
            get_aicore_num=lambda: _device_properties()["num_aicore"],
        ),
        get_benchmarker=lambda: benchmarking.do_bench,
        get_current_device=npu.current_device,
        get_current_stream=lambda device=None: 0,
        get_current_target=lambda: GPUTarget("npu", npu.get_device_name(), 0),
        get_active_torch_device=npu.NpuDevice,
    )
    jitting = _pick(jit, "JITFunction KernelInterface TensorWrapper jit") | {"reinterpret": jit.TensorWrapper}
    jitting["constexpr_function"] = _unchanged
    tuners = _pick(tuning, "Autotuner Config Heuristics autotune heuristics")
    failures = _pick(errors, "CompilationError OutOfResources") | {
        "CompileTimeAssertionFailure": errors.CompilationError
    }
    host = {"cdiv": cdiv, "next_power_of_2": next_power_of_2, "set_allocator": lambda allocator: None}
    made = package(
        {
            "triton": {"__version__": VERSION, **jitting, **tuners, **failures, **host},
            "triton.backends": {},
            "triton.backends.compiler": {"GPUTarget": GPUTarget},
            "triton.compiler": failures | {"CompiledKernel": jit.CompiledKernel},
            "triton.compiler.compiler": {"CompiledKernel": jit.CompiledKernel},
            "triton.compiler.errors": failures,
            "triton.runtime": jitting | tuners | failures,
            "triton.runtime.autotuner": tuners | failures,
            "triton.runtime.driver": {"active": active, "driver": SimpleNamespace(active=active)},
            "triton.runtime.errors": failures,
            "triton.runtime.jit": jitting,
            "triton.runtime.libentry": {"libentry": _unchanged},  # it only caches launches
            "triton.testing": _pick(benchmarking, "Benchmark do_bench perf_report"),
            "triton.tools": {},
            "triton.tools.get_ascend_devices": {"__getattr__": _device_flag},
            **_language(),
        }
    )
    made["triton.runtime"].jit = made["triton.runtime.jit"]  # type: ignore[attr-defined]
    return made


def _device_flag(name: str) -> bool:
    if name != "is_compile_on_910_95":
        raise AttributeError(name)
    return current_session().chip.architecture == ASCEND_950
