"""The C API's spellings, on both chips."""

import numpy as np

from ascendsim import lang

from ..ascendc.snippets import floats, mark, only, out
from .frame import A5

HEADER = '#include "c_api/asc_simd.h"\n'
VECTORS = """
    __ubuf__ float a[64], b[64];
    __ubuf__ half narrow[64];
    asc_copy_gm2ub(a, x, 256);  // copy
    if (waits) asc_sync_mte2(0);
    asc_mul_scalar(b, a, 3, 64);  // multiply
    asc_set_vector_mask(0, 0xFF);
    asc_add(b, b, a, 2, 1, 1, 1, 4, 4, 4);
    asc_float2half_rn_sync(narrow, b, 64);
    asc_copy_ub2gm(y, narrow, 2, 2, 0, 0);
"""


def test_vector_calls_on_the_910b(cpp, any_compiler):
    kernel = cpp("__gm__ float* x, __gm__ half* y, bool waits", VECTORS, HEADER)
    right, early = (lang.launch(kernel, 1, floats(64), out(64, np.float16), it) for it in (True, False))
    assert not right.findings
    assert np.array_equal(right.outputs[0], floats(64) * np.where(np.arange(64) % 32 < 8, 4, 3))
    assert ("multiply", "copy") in {(mark(it.location), mark(it.other)) for it in early.findings}


FUNCTION = """
__simd_vf__ inline void Halve(__ubuf__ half* y, __ubuf__ float* x, bool waits) {
    vector_float a, b, first;
    vector_half narrow;
    vector_bool all = asc_create_mask_b32(PAT_ALL), big;
    asc_loadalign(a, x);
    asc_mul_scalar(a, a, 0.5f, all);
    asc_storealign(x, a, all);  // store
    if (waits) asc_mem_bar(VST_VLD);
    asc_loadalign_brc(first, x + 1);  // load
    asc_gt_scalar(big, a, 10.0f, all);
    asc_select(b, a, first, big);
    asc_float2half_rn(narrow, b, all);
    asc_storealign_pack((__ubuf__ uint32_t*)y, (vector_uint32_t&)narrow, all);
}
"""
REGISTERS = """
    __ubuf__ float a[64];
    __ubuf__ half narrow[64];
    asc_copy_gm2ub_align(a, x, 4, 64, 0, 0, false, asc_load_l2_cache_mode::NOTALLOC_KEEP, 128, 64);
    asc_sync();
    asc_vf_call<Halve>(narrow, a, waits);
    asc_sync();
    asc_copy_ub2gm(y, narrow, 128);
"""


def test_register_calls_on_the_950(cpp, compiler):
    kernel = cpp("__gm__ float* x, __gm__ half* y, bool waits", REGISTERS, HEADER + FUNCTION)
    right, early = (lang.launch(kernel, 1, floats(128), out(64, np.float16), it, chip=A5) for it in (True, False))
    halved = floats(128).reshape(4, 32)[:, :16].ravel() / 2
    assert not right.findings
    assert np.array_equal(right.outputs[0], np.where(halved > 10, halved, 0.5))
    hazard = only(early.findings, "pipe_hazard")
    assert (mark(hazard.location), mark(hazard.other)) == ("load", "store")
