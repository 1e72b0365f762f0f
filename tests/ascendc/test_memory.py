"""Queues, pools and placed tensors, and the faults that real kernels have had with them."""

import numpy as np
import pytest

from ascendsim import lang

from .snippets import floats, mark, only, out

pytestmark = pytest.mark.usefixtures("compiler")


def test_double_buffered_queues_of_each_kind(cpp):
    kernel = cpp(
        "__gm__ float* x, __gm__ float* y, __gm__ int* seen",
        """
        TPipe pipe;
        TQue<QuePosition::VECIN, 2> in;
        TQue<TPosition::VECOUT, 0> inPlace;
        TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> bound;
        pipe.InitBuffer(in, 2, 32); pipe.InitBuffer(inPlace, 2, 32); pipe.InitBuffer(bound, 1, 32);
        for (int tile = 0; tile < 4; ++tile) {
            LocalTensor<float> a = in.AllocTensor<float>(), b;
            DataCopy(a, Global(x)[8 * tile], 8);
            in.EnQue(a);
            seen[0] = in.GetTensorCountInQue() + 10 * in.HasIdleBuffer() + 100 * in.VacantInQue();
            a = in.DeQue<float>();
            inPlace.AllocTensor(b);
            Adds(b, a, 1, b.GetSize());
            in.FreeTensor(a);
            inPlace.EnQue(b);
            inPlace.DeQue(b);
            DataCopy(Global(y)[8 * tile], b, 8);
            inPlace.FreeTensor(b);

            a = bound.AllocTensor<float>();
            DataCopy(a, Global(x)[8 * tile], 8);
            bound.EnQue<TPosition::GM, TPosition::VECIN>(a);
            a = bound.DeQue<TPosition::GM, TPosition::VECIN, float>();
            Muls(a, a, 2, 8);
            bound.EnQue<TPosition::VECOUT, TPosition::GM>(a);
            a = bound.DeQue<TPosition::VECOUT, TPosition::GM, float>();
            DataCopy(Global(y)[32 + 8 * tile], a, 8);
            bound.FreeTensor(a);
        }
        in.FreeAllEvent();
        """,
    )
    run = lang.launch(kernel, 1, floats(32), out((2, 32)), out(1, np.int32))
    assert not run.findings
    assert np.array_equal(run.outputs[0], [floats(32) + 1, floats(32) * 2])
    assert run.outputs[1][0] == 111


def test_an_overflow_lists_the_users_buffers(cpp):
    kernel = cpp(
        "",
        """
        struct { TQue<TPosition::VECIN, 2> inQueueX; TBuf<> tmp[2]; } op;
        TPipe pipe;
        pipe.InitBuffer(op.inQueueX, 2,
                        64 * 1024);
        pipe.InitBuffer(
            op.tmp[1], 128 * 1024);
        """,
    )
    assert "op.inQueueX 2 × 65536, op.tmp[1] 131072" in only(lang.launch(kernel, 1).findings, "ub_overflow").message


POOLS = """
    TPipe pipe;
    TBufPool<TPosition::VECCALC> first, second;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> early;
    TBuf<> late;
    pipe.InitBufPool(first, 64);
    pipe.InitBufPool(second, 64, first);
    second.InitBuffer(late, bytes);  // late
    for (int round = 0; round < 9000; ++round) {
        first.InitBuffer(early, 1, 32);
        LocalTensor<float> row = early.AllocTensor<float>();
        DataCopy(row, Global(x), 8);
        early.EnQue(row);
        row = early.DeQue<float>();
        DataCopy(Global(y), row, 8);  // out
        early.FreeTensor(row);
        first.Reset();
    }
    if (waits) PipeBarrier<PIPE_ALL>();
    Duplicate(late.Get<float>(), 1, 8);  // reuse
"""


def test_pools_that_share_bytes_need_a_wait_between_them(cpp):
    kernel = cpp("__gm__ float* x, __gm__ float* y, bool waits, int bytes", POOLS)
    run = lang.launch(kernel, 1, floats(8), out(8), True, 64)
    assert not run.findings
    assert np.array_equal(run.outputs[0], floats(8))
    hazards = lang.launch(kernel, 1, floats(8), out(8), False, 64).findings
    assert ("pipe_hazard", "reuse", "out") in {(it.kind, mark(it.location), mark(it.other)) for it in hazards}
    overflow = only(lang.launch(kernel, 1, floats(8), out(8), True, 65).findings, "ub_overflow")
    assert (mark(overflow.location), overflow.tensor) == ("late", "late")


def test_placed_tensors_share_bytes_and_have_names(cpp):
    kernel = cpp(
        "__gm__ float* x, __gm__ float* y",
        """
        LocalMemAllocator<Hardware::UB> allocator;
        auto head = allocator.Alloc<float, 8>();
        LocalTensor<float> tail = allocator.Alloc<TPosition::VECIN, float>(8);
        LocalTensor<float> both(TPosition::VECCALC, 0, 16);
        DataCopy(tail, Global(x), 8);
        DataCopy(head, Global(x)[8], 8);
        Order<HardEvent::MTE2_MTE3>();
        DataCopy(Global(y), both, 16);
        head.GetValue(8), both.GetValue(16);
        """,
    )
    run = lang.launch(kernel, 1, floats(16), out(16))
    assert np.array_equal(run.outputs[0], np.roll(floats(16), 8))
    assert [(it.tensor, it.offset) for it in run.findings if it.kind == "out_of_bounds_read"] == [
        ("head", 8),
        ("both", 16),
    ]


def test_global_memory_is_filled_from_what_is_left_of_the_ub(cpp):
    kernel = cpp(
        "__gm__ float* y, __gm__ half* z",
        """
        TPipe pipe;
        TBuf<> most;
        pipe.InitBuffer(most, 180 * 1024);
        InitOutput<float>(Global(y), 5001, 3);
        PipeBarrier<PIPE_ALL>();
        InitGlobalMemory(Global(z), 7, half(2));
        """,
    )
    run = lang.launch(kernel, 1, out(5001), out(7, np.float16))
    assert not run.findings
    assert (set(run.outputs[0]), set(run.outputs[1])) == ({3}, {2})


def test_two_fills_of_global_memory_need_a_wait_only_if_their_values_differ(cpp, any_compiler):
    body = "TPipe pipe; InitOutput(Global(y), 64, 0.0f); InitOutput(Global(z), 64, second);"
    kernel = cpp("__gm__ float* y, __gm__ float* z, float second", body)
    for second, kinds in ((0, []), (1, ["pipe_hazard"])):
        run = lang.launch(kernel, 1, out(64), out(64), second)
        assert [it.kind for it in run.findings] == kinds and set(run.outputs[1]) == {second}


def test_a_harmless_wrap_does_not_hide_the_cause(cpp, any_compiler):
    kernel = cpp(
        "__gm__ uint8_t* y, int sentinel, uint32_t count",
        """
        y[0] = sentinel;
        uint32_t last = count - 1;
        y[last % 4] = 0;
        """,
    )
    message = only(lang.launch(kernel, 1, out(1, np.uint8), -1, 0).findings, "out_of_bounds_write").message
    assert ("-1 does not fit uint8_t" in message and "0 - 1 wraps" in message) == (any_compiler == "clang++")


def test_a_stride_that_wraps_in_its_field_is_named_as_the_cause(cpp, compiler):
    kernel = cpp(
        "__gm__ float* y, uint32_t pitch",
        """
        TPipe pipe;
        TBuf<> rows;
        pipe.InitBuffer(rows, 2 * pitch * 32);
        Duplicate(rows.Get<float>(), 1, 8, 2, 1, pitch);  // stride
        Order<HardEvent::V_MTE3>();
        DataCopy(Global(y), rows.Get<float>(), {2, 1, (uint16_t)(pitch - 1), 0});  // out
        """,
    )
    assert not lang.launch(kernel, 1, out(16), 255).findings
    run = lang.launch(kernel, 1, out(16), 256)
    finding = only(run.findings, "uninitialized")
    assert mark(finding.location) == "out"
    if compiler == "clang++":
        (note,) = run.notes
        assert mark(note.location) == "stride"
        assert f"Likely cause: at {note.location}, 256 does not fit uint8_t" in finding.message


def test_an_offset_that_is_gigabytes_off_still_names_its_tensor(cpp):
    kernel = cpp("__gm__ float* x, __gm__ float* y, int64_t offset", "\ny[0] = Global(x)[offset].GetValue(0);\n")
    for offset in (-(2**29), 2**34, 2**40):
        finding = only(lang.launch(kernel, 1, floats(4), out(1), offset).findings, "out_of_bounds_read")
        assert (finding.tensor, finding.offset) == ("x", offset)


def test_a_lane_that_wrapped_is_found_when_it_becomes_an_address(cpp):
    kernel = cpp(
        "__gm__ float* x, __gm__ float* y",
        """
        LocalTensor<int32_t> rows(TPosition::VECCALC, 0, 8);
        Duplicate(rows, 65536, 8);
        Muls(rows, rows, 65536, 8);  // wraps
        y[0] = x[rows.GetValue(0)];
        """,
    )
    assert mark(only(lang.launch(kernel, 1, floats(8192), out(1)).findings, "integer_wrap").location) == "wraps"


def test_a_tensor_keeps_its_shape(cpp):
    kernel = cpp(
        "__gm__ int* y",
        """
        uint32_t extents[] = {3, 5};
        GlobalTensor<int> shaped = Global(y);
        shaped.SetShapeInfo(ShapeInfo(2, extents));
        y[0] = GetShapeSize(shaped.GetShapeInfo()), y[1] = Global(y).GetShapeInfo().shapeDim;
        """,
    )
    run = lang.launch(kernel, 1, out(2, np.int32))
    assert (run.outputs[0].tolist(), run.findings) == ([15, 0], ())


def test_each_tpipe_has_the_whole_ub_in_its_turn(cpp):
    body = """
        TPipe first, second;
        TQue<TPosition::VECIN, 1> early, late;
        first.InitBuffer(early, 1, 150 << 10);
        LocalTensor<float> a = early.AllocTensor<float>();
        first.Destroy();
        second.InitBuffer(late, 1, 150 << 10);
        LocalTensor<float> b = late.AllocTensor<float>();
        DataCopy(b, Global(x), 8);
        late.EnQue(b);
        late.DeQue();
        y[0] = b.GetValue(3) + GetScalarBitcodeValue(uint8_t{4});
        if (looks_back) a.SetValue(0, 1);  // stale
        late.FreeTensor(b);
    """
    kernel = cpp("__gm__ float* x, __gm__ float* y, bool looks_back", body)
    right, wrong = (lang.launch(kernel, 1, floats(8), out(1), it) for it in (False, True))
    assert (right.findings, right.outputs[0].tolist()) == ((), [7])
    assert mark(only(wrong.findings, "use_after_free").location) == "stale"
