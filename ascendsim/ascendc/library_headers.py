"""The toolkit has a header for each high-level call and another for its tiling. Each of ours leads to all of them."""

_CALLS = {
    "activation": "geglu gelu logsoftmax reglu sigmoid silu simplesoftmax softmax softmaxflash softmaxflashv2 "
    "softmaxflashv3 softmaxgrad swiglu swish",
    "filter": "dropout",
    "index": "arithprogression",
    "math": "acos acosh asin asinh atan atanh axpy bitwise_and bitwise_not bitwise_or bitwise_xor ceil clamp cos cosh "
    "cumsum digamma erf erfc exp floor fma fmod frac hypot is_finite is_inf is_nan lgamma log logical_and logical_ands "
    "logical_not logical_or logical_ors logical_xor philox power rint round sign sin sincos sinh tan tanh "
    "trunc where xor",
    "normalization": "batchnorm deepnorm groupnorm layernorm layernormgrad layernormgradbeta normalize rmsnorm "
    "welfordfinalize",
    "pad": "broadcast pad",
    "quantization": "antiquantize ascend_antiquant ascend_dequant ascend_quant dequantize quantize",
    "reduce": "mean reduce reduce_xor_sum sum",
    "select": "selectwithbytesmask",
    "sort": "sort topk",
    "transpose": "confusion_transpose transdata",
}
_OTHERS = (
    "adv_api/kernel_api.h utils/init_global_memory.h adv_api/utils/init_global_memory.h std/algorithm.h std/tuple.h "
    "std/type_traits.h std/cmath.h std/utility.h utils/std/cmath.h utils/std/utility.h kernel_operator_atomic_intf.h "
    "quantization/ascend_dequant_utils.h"
)
_KERNEL, _HOST = '#include "kernel_operator.h"\n', '#include "tiling/tiling_api.h"\n'
_SPELLINGS = {"{}.h": _KERNEL, "kernel_operator_{}_intf.h": _KERNEL, "{}_tiling.h": _HOST}

FILES = {
    f"{root}{folder}/{spelling.format(call)}": text
    for root in ("lib/", "adv_api/", "")
    for folder, calls in _CALLS.items()
    for call in calls.split()
    for spelling, text in _SPELLINGS.items()
} | {
    "adv_api/tiling_api.h": _HOST,
    **dict.fromkeys(_OTHERS.split(), _KERNEL),
}
