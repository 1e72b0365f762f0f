"""The C API's spellings, on both chips."""

import numpy as np
from ml_dtypes import float8_e4m3fn

from ascendsim import lang

from ..ascendc.snippets import floats, mark, only, out
from .frame import A5, framed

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


MORE_VECTORS = """
    __ubuf__ float a[64], b[64], sums[8];
    __ubuf__ uint8_t bits[32];
    asc_copy_gm2ub_sync(a, x, 256);
    asc_sub_scalar(b, a, 30, 64);
    asc_axpy(b, a, 0.5f, 64);
    asc_sub_relu(b, b, a, 64);
    asc_set_vector_mask(0, -1);
    asc_gt_scalar(bits, a, 2, 1, 1, 1, 8, 8);
    asc_gt(b, a, 1, 1, 1, 1, 8, 8, 8);
    asc_duplicate(b, asc_popc(0xF0) + asc_ffs(0x10) + clz(uint64_t{1} << 62), 1, 1, 8);
    asc_select(b, b, a, 64);
    asc_datablock_reduce_sum_sync(sums, b, 64);
    asc_copy_ub2gm(y, sums, 32);
    asc_copy_ub2gm_align((__gm__ uint8_t*)(y + 8), bits, 4);
"""


def test_reductions_and_comparisons_on_the_910b(cpp, any_compiler):
    x = floats(64) - 40
    run = lang.launch(cpp("__gm__ float* x, __gm__ float* y", MORE_VECTORS, HEADER), 1, x[::-1].copy(), out(9))
    assert not run.findings
    assert np.array_equal(run.outputs[0][:8], np.where(x < 0, 9, x)[::-1].reshape(8, 8).sum(1))
    assert run.outputs[0][8:].tobytes() == np.packbits(x[::-1] > 2, bitorder="little")[:4].tobytes()


MORE_REGISTERS = {
    "unaligned": """vector_store_unalign held; asc_loadalign(a, x); asc_floor(a, a, all);
        asc_storeunalign_postupdate(y, held, a, 3); asc_storeunalign_postupdate(y, held, a, 61);
        asc_storeunalign_post(y, held, 0);""",
    "float8": """vector_fp8_e4m3fn_t narrow; asc_loadalign(a, x); asc_float2e4m3_rn_v3(narrow, a, all);
        asc_e4m32float_v3(a, narrow, asc_create_mask_b8(PAT_ALL)); asc_storealign(y, a, all);""",
    "upsample": """vector_uint16_t halves; asc_loadalign_upsample(halves, (__ubuf__ uint16_t*)x);
        asc_copy(a, (vector_float&)halves, all); asc_storealign(y, a, all);""",
}


def test_more_register_calls(cpp, any_compiler):
    launch, x = framed(cpp, MORE_REGISTERS, HEADER), floats(64) * np.float32(1.3)
    expected = {
        "unaligned": np.floor(np.concatenate([x[:3], x[:61]])),
        "float8": x.astype(float8_e4m3fn).astype(np.float32),
        "upsample": x.view(np.uint16)[:64].repeat(2),
    }
    for name, values in expected.items():
        run = launch(name, x)
        assert not run.findings and run.outputs[0].tobytes() == values.tobytes(), name


PRODUCT = """
    __cbuf__ half a1[256], b1[256];
    __ca__ half a2[256];
    __cb__ half b2[256];
    __cc__ float sums[256];
    asc_set_gm2l1_nz_para(1 | 1 << 16 | uint64_t{16} << 32);
    asc_copy_gm2l1_nd2nz(a1, a, 32, 0, 16, 16, 0, false);
    asc_copy_gm2l1_nd2nz_sync(b1, b, 32, 0, 16, 16, 0, false);
    asc_copy_l12l0a(a2, a1, 0, 0, 1, 1, 1, 1);
    asc_copy_l12l0b_transpose_sync(b2, b1, 0, 0, 1, 1, 1, 1);
    asc_mmad(sums, a2, b2, 16, 16, 16, 0, false, false, true);  // multiply
    if (waits) asc_sync();
    asc_set_l0c2gm_nz2nd(1, 0, 0);
    asc_copy_l0c2gm(c, sums, 16, 16, 16, 16, 0, 0, 0, NoQuant, 0, false, true, NoConv, 0, false, 0, 0, 0, 0, 0);  // out
"""


def test_a_product_on_the_950(cpp, any_compiler):
    before = HEADER + "#undef __aicore__\n#define __aicore__ __cube__"
    kernel = cpp("__gm__ half* a, __gm__ half* b, __gm__ float* c, bool waits", PRODUCT, before)
    a, b = np.random.default_rng(0).integers(-9, 9, (2, 16, 16)).astype(np.float16)
    right, early = (lang.launch(kernel, 1, a, b, out((16, 16)), it, chip=A5) for it in (True, False))
    assert not right.findings and np.array_equal(right.outputs[0], a @ b)
    hazard = only(early.findings, "pipe_hazard")
    assert (mark(hazard.location), mark(hazard.other), hazard.tensor) == ("out", "multiply", "sums")


def test_the_compilers_own_names_need_no_header(cpp, any_compiler):
    body = """
        LoadAlign(a, x);
        StoreAlign(tmp, a, all);
        {barrier}
        LoadAlign(b, tmp);
        MaskReg eight = pset_b32(PAT_VL8);
        Adds(b, b, 1.f, eight);
        StoreAlign(y, b, all);
    """
    launch = framed(cpp, {"right": body.format(barrier="mem_bar(VST_VLD);"), "early": body.format(barrier="")})
    run = launch("right", floats(64))
    assert (run.findings, run.outputs[0].tolist()) == ((), [*range(1, 9), *[0] * 56])
    assert only(launch("early", floats(64)).findings, "pipe_hazard")
