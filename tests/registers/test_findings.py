"""What goes wrong inside a register function, and what only looks as if it did."""

import numpy as np
import pytest

from ascendsim import ascendc, lang

from ..ascendc.snippets import floats, mark, only, out
from .frame import A5, framed

WAIT = "LocalMemBar<MemType::VEC_{}, MemType::VEC_{}>();"
THROUGH_TMP = """
    LoadAlign(a, x);
    StoreAlign(tmp, a, all);  // first
    {}
    LoadAlign({}, tmp);  // second
    StoreAlign(y, {}, all);"""
OVERWRITE_SOURCE = """
    LoadAlign(a, x);  // first
    {}
    Duplicate(b, -1);
    StoreAlign(x, b, all);  // second
    StoreAlign(y, a, all);"""
STORE_TWICE = """
    Duplicate(a, -1);
    StoreAlign(y, a, all);  // first
    {}
    LoadAlign(b, x);
    StoreAlign(y, b, all);  // second"""

BROKEN = {
    "read after write": (THROUGH_TMP.format("", "b", "b"), "pipe_hazard", "second", "first"),
    "the wrong barrier": (THROUGH_TMP.format(WAIT.format("LOAD", "STORE"), "b", "b"), "pipe_hazard", "second", "first"),
    "write after read": (OVERWRITE_SOURCE.format(""), "pipe_hazard", "second", "first"),
    "write after write": (STORE_TWICE.format(""), "pipe_hazard", "second", "first"),
    "a scalar after a store": (
        "LoadAlign(a, x);\nStoreAlign(y, a, all);  // first\ntmp[0] = y[1];  // second",
        "pipe_hazard",
        "second",
        "first",
    ),
    "a sum that starts from nothing": (
        "LoadAlign(a, x);\nAdd(b, b, a, all);  // first\nStoreAlign(y, b, all);",
        "uninitialized",
        "",
        "first",
    ),
    "lanes that were never written": (
        "LoadAlign(a, tmp);  // first\nReduceSum(b, a, all);\nStoreAlign(y, b, all);",
        "uninitialized",
        "",
        "first",
    ),
    "a count that was used up": (
        "uint32_t n = 64;\nall = UpdateMask<float>(n);\nLoadAlign(a, x);\nStoreAlign(y, a, UpdateMask<float>(n));",
        "uninitialized",
        "",
        "",
    ),
    "no LoadUnAlignPre": (
        "UnalignReg u;\nLoadUnAlign(a, u, x + 1);  // first\nDuplicate(b, a, all);\nStoreAlign(y, b, all);",
        "uninitialized",
        "",
        "first",
    ),
    "no StoreUnAlignPost": (
        "UnalignReg u;\nLoadAlign(a, x);\nStoreAlign(y, a, all);\nStoreUnAlign(tmp, a, u, 11);  // first",
        "illegal_instruction",
        "first",
        None,
    ),
    "lanes from past the end": (
        "LoadAlign(a, x + 32);  // first\nStoreAlign(y, a, all);",
        "out_of_bounds_read",
        "first",
        "",
    ),
    "a store past the end": (
        "LoadAlign(a, x);\nStoreAlign(y + 8, a, all);  // first",
        "out_of_bounds_write",
        "first",
        None,
    ),
    "an index past the end": (
        "RegTensor<int32_t> i;\nArange(i, 1);\nGather(a, x, (RegTensor<uint32_t>&)i, all);  // first\n"
        "StoreAlign(y, a, all);",
        "out_of_bounds_read",
        "first",
        None,
    ),
    "a load between blocks": (
        "LoadAlign(a, x + 1);  // first\nDuplicate(b, a, all);\nStoreAlign(y, b, all);",
        "misaligned",
        "first",
        None,
    ),
    "a dtype that it lacks": (
        "RegTensor<int32_t> i;\nArange(i, 1);\nExp(i, i, all);  // first",
        "illegal_instruction",
        "first",
        None,
    ),
}
# Each copies x to y.
RIGHT = {
    "a barrier before the read": THROUGH_TMP.format(WAIT.format("STORE", "LOAD"), "b", "b"),
    "a barrier for all": THROUGH_TMP.format(WAIT.format("ALL", "ALL"), "b", "b"),
    "the same register": THROUGH_TMP.format("", "a", "a"),
    "an early load that is not used": THROUGH_TMP.format("", "b", "a"),
    "a barrier before the write": OVERWRITE_SOURCE.format(WAIT.format("LOAD", "STORE")),
    "a barrier between writes": STORE_TWICE.format(WAIT.format("STORE", "STORE")),
    "in place": "LoadAlign(a, x); Adds(b, a, 1, all); StoreAlign(x, b, all); StoreAlign(y, a, all);",
    "masked lanes from past the end": """
        MaskReg half = CreateMask<float, MaskPattern::H>();
        for (uint16_t i = 0; i < 2; ++i) {
            LoadAlign(a, x + 32 * i); Muls(b, a, 1, all); StoreAlign(y + 32 * i, b, half);
        }""",
    "a register cleared by itself": "LoadAlign(a, x); Xor(b, b, b, all); Add(c, a, b, all); StoreAlign(y, c, all);",
    "undefined lanes not selected": "LoadAlign(a, x); LoadAlign(b, tmp); Select(c, a, b, all); StoreAlign(y, c, all);",
}


BUILT = []  # the one kernel, which holds every case


@pytest.fixture
def launch(cpp, any_compiler):
    if not BUILT:
        BUILT.append(framed(cpp, {name: it[0] for name, it in BROKEN.items()} | RIGHT))
    return BUILT[0]


@pytest.mark.parametrize("name", BROKEN)
def test_a_fault_is_found_at_its_lines(launch, name):
    _, kind, location, other = BROKEN[name]
    finding = only(launch(name, floats(64)).findings, kind)
    assert (mark(finding.location), finding.other and mark(finding.other)) == (location, other)


@pytest.mark.parametrize("name", RIGHT)
def test_right_code_is_clean(launch, name):
    run = launch(name, floats(64))
    assert not run.findings
    assert np.array_equal(run.outputs[0], floats(64))


def test_a_hazard_names_the_barrier_to_add(launch):
    assert WAIT.format("STORE", "LOAD") in only(launch("read after write", floats(64)).findings, "pipe_hazard").message


def test_results_are_the_same_without_checks(launch):
    run = launch("masked lanes from past the end", floats(64), check=False)
    assert np.array_equal(run.outputs[0], floats(64))


SCOPES = """
    TPipe pipe;
    TBuf<> buf;
    pipe.InitBuffer(buf, 256);
    LocalTensor<float> local = buf.Get<float>();
    auto* p = (__ubuf__ float*)local.GetPhyAddr();
    DataCopy(local, Global(x), 64);  // copy
    if (waits) Order<HardEvent::MTE2_V>();
    Twice(p);
    __VEC_SCOPE__ {
        MicroAPI::RegTensor<float> it;
        MicroAPI::MaskReg all = MicroAPI::CreateMask<float>();
        MicroAPI::DataCopy(it, p);
        MicroAPI::Adds(it, it, 1, all);
        MicroAPI::DataCopy(p, it, all);
    }
    Order<HardEvent::V_MTE3>();
    DataCopy(Global(y), local, 64);
"""
TWICE = """
__simd_vf__ inline void Twice(__ubuf__ float* p) {
    Reg::RegTensor<float> it, sum;
    Reg::MaskReg all = Reg::CreateMask<float>();
    Reg::LoadAlign(it, p);  // load
    Reg::Add(sum, it, it, all);
    Reg::StoreAlign(p, sum, all);
}
"""


def test_functions_follow_each_other_but_not_another_pipe(cpp, any_compiler):
    kernel = cpp("__gm__ float* x, __gm__ float* y, bool waits", SCOPES, TWICE)
    run = lang.launch(kernel, 1, floats(64), out(64), True, chip=A5)
    assert not run.findings
    assert np.array_equal(run.outputs[0], 2 * floats(64) + 1)
    first = lang.launch(kernel, 1, floats(64), out(64), False, chip=A5).findings[0]
    assert (first.kind, mark(first.location), mark(first.other)) == ("pipe_hazard", "load", "copy")


def test_the_910b_says_whose_api_it_is(cpp, any_compiler):
    with pytest.raises(ascendc.BuildError, match="Reg exists only on the 950"):
        lang.launch(cpp("", "", TWICE), 1, chip="Ascend910B2")
