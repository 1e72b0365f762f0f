"""What the vendor's toolkit gives a project: dtypes, formats, and the many names of its headers."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import ml_dtypes  # teaches NumPy the narrow floats
import numpy as np

from .. import cache
from ..generation import INCLUDE

HEADERS = INCLUDE / "host"
CODES = {
    name: int(code) for name, code in re.findall(r"X\((\w+), (\d+)", (HEADERS / "graph/c_types.h").read_text("utf-8"))
}
DTYPE_NAMES = {code: name for name, code in CODES.items() if name.startswith("DT_")}
FORMAT_NAMES = {code: name for name, code in CODES.items() if name.startswith("FORMAT_")}
ND, UNDEFINED = CODES["FORMAT_ND"], CODES["DT_UNDEFINED"]


class DataType(NamedTuple):
    dtype: np.dtype
    in_kernel: str


DATA_TYPES = {
    CODES[f"DT_{name}"]: DataType(np.dtype(dtype), in_kernel)
    for name, dtype, in_kernel in (
        ("FLOAT", "float32", "float"),
        ("FLOAT16", "float16", "half"),
        ("BF16", "bfloat16", "bfloat16_t"),
        ("DOUBLE", "float64", "double"),
        ("BOOL", "bool", "bool"),
        ("COMPLEX64", "complex64", "complex64"),
        ("FLOAT8_E5M2", "float8_e5m2", "fp8_e5m2_t"),
        ("FLOAT8_E4M3FN", "float8_e4m3fn", "fp8_e4m3fn_t"),
        ("FLOAT8_E8M0", "float8_e8m0fnu", "fp8_e8m0_t"),
        ("FLOAT4_E2M1", "float4_e2m1fn", "fp4x2_e2m1_t"),
        ("INT4", "int4", "int4b_t"),
        *([("COMPLEX32", "complex32", "complex32")] if hasattr(ml_dtypes, "complex32") else []),
        *(
            (f"{sign}int{bits}".upper(), f"{sign}int{bits}", f"{sign}int{bits}_t")
            for sign in ("", "u")
            for bits in (8, 16, 32, 64)
        ),
    )
}
CODE_OF = {it.dtype: code for code, it in DATA_TYPES.items()}
_WITHOUT_ARRAYS = {"DT_FLOAT4_E1M2": "fp4x2_e1m2_t", "DT_COMPLEX32": "complex32", "DT_HIFLOAT8": "hifloat8_t"}


def dtype_name(code: int) -> str:
    return str(DATA_TYPES[code].dtype) if code in DATA_TYPES else DTYPE_NAMES.get(code, f"dtype {code}")


def kernel_type(code: int) -> str:
    return DATA_TYPES[code].in_kernel if code in DATA_TYPES else _WITHOUT_ARRAYS.get(dtype_name(code), "void")


def _under(prefixes: str, names: str) -> list[str]:
    return [os.path.normpath(f"{prefix}/{name}.h") for prefix in prefixes.split() for name in names.split()]


_MATH_HEADERS = ("acos", "asin", "atan", "cos", "cosh", "erf", "erfc", "sin", "sinh", "tan", "tanh")
_OPBASE = ". op_host op_common/op_host"
# The toolkit spreads over many headers what each of these holds.
_OTHER_NAMES = {
    "register/op_def_registry.h": _under("register", "op_def op_def_factory op_config_registry"),
    "register/op_impl_registry.h": _under("register", "op_impl_kernel_registry device_op_impl_registry"),
    "exe_graph/contexts.h": _under(
        "exe_graph/runtime runtime",
        "tiling_context tiling_parse_context infer_shape_context infer_shape_range_context infer_datatype_context "
        "extended_kernel_context kernel_context kernel_run_context compute_node_info tiling_data shape storage_shape "
        "tensor continuous_vector runtime_attrs range stride storage_format",
    ),
    "graph/types.h": [
        *_under("graph", "utils/type_utils error_codes ge_error_codes ascend_string operator tensor graph"),
        "utils/extern_math_util.h",
    ],
    "platform/platform_infos_def.h": _under("platform", "platform_info platform_info_def soc_spec"),
    "tiling/platform/platform_ascendc.h": _under(".", "platform/platform_ascendc aclnn/opdev/platform"),
    "tiling/template_argument.h": _under("ascendc/host_api/tiling utils/tiling", "template_argument"),
    "log/log.h": _under(".", "op_common/log/log log/error_code op_common/log/error_code base/err_msg"),
    "base/alog_pub.h": _under(".", "alog_pub"),
    "util/math_util.h": _under("op_host op_common/op_host", "util/math_util"),
    "util/platform_util.h": _under("op_host op_common/op_host", "util/platform_util"),
    "util/const_util.h": _under("op_host op_common/op_host", "util/const_util"),
    "util/shape_util.h": [
        *_under("op_host op_common/op_host", "util/shape_util"),
        *_under(_OPBASE, "infershape_elewise_util infershape_broadcast_util infershape_reduce_util"),
    ],
    "op_host/tiling_base_util.h": _under(". op_common/op_host", "tiling_base_util"),
    "op_host/tiling_base_class.h": _under(". op_common/op_host", "tiling_base_class"),
    "op_kernel/math_util.h": _under("op_common", "op_kernel/math_util"),
    "op_kernel/platform_util.h": _under("op_common", "op_kernel/platform_util"),
    "graph/c_types.h": _under(".", "kernel_type"),
    "tiling/tiling_api.h": _under("tiling", "math/log_tiling math/sign_tiling math/exp_tiling sort/sort_tiling_intf"),
    "kernel_operator.h": [
        "simt_api/cpp/kernel_simt_math_intf.h",
        *_under(
            ". basic_api", "kernel_operator_intf kernel_operator_list_tensor_intf kernel_vec_intf kernel_basic_intf"
        ),
        *_under(".", "kernel_utils lib/matmul_intf impl/dav_c220/kernel_operator_reg_others_impl"),
        *_under(".", "adv_api/pad/broadcast lib/sigmoid/kernel_operator_sigmoid_intf"),
        *(f"lib/math/kernel_operator_{name}_intf.h" for name in _MATH_HEADERS),
    ],
}


def forwarding(targets: Mapping[str, Path | str]) -> Path:
    """A folder of headers that each include their target. Unlike links, they leave its own path in findings."""

    def fill(folder: Path) -> None:
        for name, target in targets.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(os.fsencode(f"#include <{target}>\n"))

    return cache.entry("headers", cache.digest(sorted(targets.items())), fill)


def other_names() -> Path:
    """To be searched last, so that a header that is really there wins."""
    return forwarding({other: name for name, others in _OTHER_NAMES.items() for other in others})
