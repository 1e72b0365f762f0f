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
        MicroAPI::DataCopy<float, MicroAPI::PostLiteral::POST_MODE_UPDATE>(p, it, 64, all);
    }
    Twice(p);  // the function has moved only its own copy of the pointer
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
    assert np.array_equal(run.outputs[0], 4 * floats(64) + 2)
    first = lang.launch(kernel, 1, floats(64), out(64), False, chip=A5).findings[0]
    assert (first.kind, mark(first.location), mark(first.other)) == ("pipe_hazard", "load", "copy")


def test_the_910b_says_whose_api_it_is(cpp, any_compiler):
    with pytest.raises(ascendc.BuildError, match="Reg exists only on the 950"):
        lang.launch(cpp("", "", TWICE), 1, chip="Ascend910B2")


TURNS = """
    LocalTensor<float> local(TPosition::VECCALC, 0, 64);
    MutexID id = AllocMutexID(), other = AllocMutexID();
    for (int tile = 0; tile < 2; ++tile) {
        Mutex::Lock<PIPE_MTE2>(id);
        DataCopy(local, Global(x)[64 * tile], 64);  // in
        if (fault != 2) Mutex::Unlock<PIPE_MTE2>(id);
        Mutex::Lock<PIPE_MTE3>(fault == 1 ? other : id);  // lock
        DataCopy(Global(y)[64 * tile], local, 64);  // out
        Mutex::Unlock<PIPE_MTE3>(fault == 1 ? other : id);
    }
    if (fault == 3) {
        Abs(local.ReinterpretCast<hifloat8_t>(), local.ReinterpretCast<hifloat8_t>(), 8);
    }
"""


def test_a_mutex_orders_pipes_and_a_stored_type_is_refused(cpp, any_compiler):
    kernel = cpp("__gm__ float* x, __gm__ float* y, int fault", TURNS)
    right, apart, held = (lang.launch(kernel, 1, floats(128), out(128), it, chip=A5) for it in range(3))
    assert not right.findings
    assert np.array_equal(right.outputs[0], floats(128))
    assert ("pipe_hazard", "out", "in") in {(it.kind, mark(it.location), mark(it.other)) for it in apart.findings}
    assert mark(only(held.findings, "illegal_instruction").location) == "lock"
    with pytest.raises(ascendc.NotModelledError, match="arithmetic on this element type"):
        lang.launch(kernel, 1, floats(128), out(128), 3, chip=A5)


TRAITS = """
constexpr CastTrait WRAPS = {RegLayout::ZERO, SatMode::NO_SAT, MaskMergeMode::ZEROING, RoundMode::CAST_RINT};
__simd_vf__ inline void Narrow(__ubuf__ int16_t* y) {
    RegTensor<float> wide;
    RegTensor<int16_t> narrow;
    MaskReg all = CreateMask<float>();
    Duplicate(wide, 65536 + 5);
    Cast<int16_t, float, WRAPS>(narrow, wide, all);
    StoreAlign(y, narrow, all);
}
"""
OBEYS = """
    __ubuf__ int16_t local[128];
    if (obeys) SetCtrlSpr<60, 60>(0);
    Narrow(local);
    y[0] = local[0];
"""


def test_the_control_register_says_whether_a_cast_obeys_its_trait(cpp, any_compiler):
    kernel = cpp("__gm__ int16_t* y, bool obeys", OBEYS, "using namespace AscendC::Reg;" + TRAITS)
    assert [lang.launch(kernel, 1, out(1, np.int16), it, chip=A5).outputs[0][0] for it in (False, True)] == [32767, 5]


HALVES = """
    LocalTensor<float> in(TPosition::VECIN, 0, 64), result(TPosition::VECOUT, 256, 64);
    DataCopy(in, Global(x), 32);
    Order<HardEvent::MTE2_V>();
    if (copies_first) DataCopy(in[32], Global(x)[32], 32);  // copy
    __VEC_SCOPE__ {
        Reg::RegTensor<float> a;
        Reg::MaskReg some = Reg::UpdateMask<float>(count);
        Reg::LoadAlign(a, (__ubuf__ float*)in.GetPhyAddr());  // load
        Reg::Adds(a, a, 1, some);
        Reg::StoreAlign((__ubuf__ float*)result.GetPhyAddr(), a, some);
    }
    if (!copies_first) DataCopy(in[32], Global(x)[32], 32);  // copy
    Order<HardEvent::V_MTE3>();
    DataCopy(Global(y), result, 32);
"""


@pytest.mark.parametrize("copies_first", [True, False])
def test_other_pipes_meet_only_the_lanes_of_a_load_that_are_used(cpp, any_compiler, copies_first):
    kernel = cpp("__gm__ float* x, __gm__ float* y, uint32_t count, bool copies_first", HALVES)
    apart, shared = (lang.launch(kernel, 1, floats(64), out(32), it, copies_first, chip=A5) for it in (32, 33))
    assert not apart.findings and np.array_equal(apart.outputs[0], floats(32) + 1)
    hazard = only(shared.findings, "pipe_hazard")
    assert {mark(hazard.location), mark(hazard.other)} == {"load", "copy"}


def test_squeezes_and_their_stores_must_alternate(cpp, any_compiler):
    squeeze = "Squeeze<float, Reg::GatherMaskMode::STORE_REG>({0}, a, half);  // {0}\n".format
    store = "StoreUnAlign(y, {}, held);".format
    start = """UnalignReg held;
    MaskReg half = CreateMask<float, MaskPattern::H>();
    LoadAlign(a, x);
    ClearSpr<SpecialPurposeReg::AR>();
    """
    orders = {
        "apart": squeeze("b") + store("b") + squeeze("c") + store("c"),
        "together": squeeze("b") + squeeze("c") + store("b") + store("c"),
    }
    launch = framed(cpp, {name: f"{start}{it}StoreUnAlignPost(y, held);" for name, it in orders.items()})
    apart, together = (launch(name, floats(64)) for name in orders)
    assert not apart.findings and not together.findings
    assert [mark(it.location) for it in (*apart.notes, *together.notes) if it.kind == "illegal_instruction"] == ["c"]
