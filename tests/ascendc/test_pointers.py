"""Raw pointers get every check, and C++ variables belong to their core."""

import numpy as np
import pytest

from ascendsim import lang

from .snippets import floats, mark, only, out

pytestmark = pytest.mark.usefixtures("compiler")


def test_loads_and_stores_of_every_width_move_the_right_bytes(cpp):
    kernel = cpp(
        "__gm__ Row* x, __gm__ Row* y, __gm__ half* h",
        """
        y[0] = x[1];
        y[1].a = x[0].a + 1, y[1].b = x[0].b + 1, y[1].c = x[0].c + 1, y[1].d = x[0].d + 1, y[1].e = x[0].e + 1;
        y[1].a += y[0].a;
        y[2] = y[1];
        h[0] = h[1] * h[2];
        h[1] += 1;
        """,
        before="struct Row { int64_t a; int32_t b; int16_t c; int8_t d, e; };",
    )
    row = np.dtype("i8,i4,i2,i1,i1")
    x = np.array([(10, 20, 30, 40, 50), (1, 2, 3, 4, 5)], row)
    run = lang.launch(kernel, 1, x.view(np.uint8), out(48, np.uint8), lang.InOut(np.array([0, 1.5, 3], np.float16)))
    assert not run.findings
    assert run.outputs[0].view(row).tolist() == [(1, 2, 3, 4, 5), (12, 21, 31, 41, 51), (12, 21, 31, 41, 51)]
    assert run.outputs[1].tolist() == [4.5, 2.5, 3]


def test_a_struct_that_a_call_takes_or_returns_is_checked_at_the_call(cpp):
    kernel = cpp(
        "__gm__ Pair* x, __gm__ Pair* y",
        """
        y[0] = Swapped(x[1]);
        y[1] = Swapped(x[0]);  // here
        """,
        before="struct Pair { float a, b; };\nPair Swapped(Pair it) { return {it.b, it.a}; }",
    )
    run = lang.launch(kernel, 1, floats(4), out(2))
    assert mark(only(run.findings, "out_of_bounds_write").location) == "here"
    assert run.outputs[0].tolist() == [3, 2]


def test_a_store_to_a_bit_field_keeps_its_neighbours(cpp):
    kernel = cpp("__gm__ Flags* y", "y->low = 1;", before="struct Flags { uint8_t low : 4, high : 4; };")
    assert lang.launch(kernel, 1, lang.InOut(np.array([0x52], np.uint8))).outputs[0][0] == 0x51


def test_an_overrun_is_reported_and_the_kernel_runs_on(cpp):
    kernel = cpp(
        "__gm__ float* x, __gm__ float* y",
        """
        y[4] = 1;  // write
        float past = x[-1];  // read
        for (int i = 0; i < 4; ++i) y[i] = x[i];
        """,
    )
    run = lang.launch(kernel, 1, floats(4), out(4))
    write, read = only(run.findings, "out_of_bounds_write"), only(run.findings, "out_of_bounds_read")
    assert (mark(write.location), write.tensor, write.offset) == ("write", "y", 4)
    assert (mark(read.location), read.tensor, read.offset) == ("read", "x", -1)
    assert run.outputs[0].tolist() == [0, 1, 2, 3]


def test_a_constant_table_is_global_memory(cpp):
    kernel = cpp(
        "__gm__ float* y",
        """
        GlobalTensor<float> source, target;
        source.SetGlobalBuffer((__gm__ float*)steps + 8);
        target.SetGlobalBuffer(y);
        LocalTensor<float> local(TPosition::VECCALC, 0, 32);
        DataCopy(local, source, 8);
        DataCopy(local[8], source, 16);  // overrun
        PipeBarrier<PIPE_ALL>();
        local.SetValue(7, source.GetValue(1));
        DataCopy(target, local, 8);
        """,
        "constexpr __gm__ float steps[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10};",
    )
    run = lang.launch(kernel, 1, out(8))
    (overrun,) = run.findings
    assert (overrun.kind, mark(overrun.location), overrun.tensor) == ("out_of_bounds_read", "overrun", "steps")
    assert run.outputs[0].tolist() == [8, 9, 10, 0, 0, 0, 0, 9]
    assert "steps[" in str(run.explain(2))


def test_a_race_is_judged_by_the_stored_bits_and_not_the_old_ones(cpp):
    kernel = cpp("__gm__ int32_t* y, int scale", "\ny[0] = GetBlockIdx() * scale;  // here\n")
    assert mark(only(lang.launch(kernel, 2, out(1, np.int32), 1).findings, "race").location) == "here"
    assert "race" not in {it.kind for it in lang.launch(kernel, 2, out(1, np.int32), 0).findings}


def test_a_ub_pointer_that_runs_into_the_next_buffer_is_seen(cpp):
    kernel = cpp(
        "",
        """
        TPipe pipe;
        TBuf<> first, second;
        pipe.InitBuffer(first, 32); pipe.InitBuffer(second, 32);
        auto* row = (__ubuf__ float*)first.Get<float>().GetPhyAddr();
        row[8] = 1;  // here
        ((__ubuf__ float*)second.Get<float>().GetPhyAddr())[-1] = 1;
        """,
    )
    found = [(it.kind, it.tensor, it.offset) for it in lang.launch(kernel, 1).findings]
    assert found == [("out_of_bounds_write", "first", 8), ("out_of_bounds_write", "second", -1)]


def test_a_ub_pointer_needs_its_wait_and_defined_bytes(cpp):
    kernel = cpp(
        "__gm__ float* x, __gm__ float* y",
        """
        TPipe pipe;
        TBuf<> buffer;
        pipe.InitBuffer(buffer, 64);
        LocalTensor<float> row = buffer.Get<float>();
        DataCopy(row, Global(x), 8);  // copy
        y[0] = row(3);  // early
        y[1] = ((__ubuf__ float*)row.GetPhyAddr())[9];  // undefined
        """,
        auto_sync=False,
    )
    run = lang.launch(kernel, 1, floats(8), out(2))
    hazard = only(run.findings, "pipe_hazard")
    assert (mark(hazard.location), mark(hazard.other)) == ("early", "copy")
    assert mark(only(run.findings, "uninitialized").location) == "undefined"
    assert run.outputs[0][0] == 3


@pytest.mark.parametrize("call", ["memcpy(y, x, 20)", "__builtin_memcpy(y, x, 20)", "memset(y, 0, 20)"])
def test_memcpy_and_memset_are_checked(cpp, call):
    run = lang.launch(cpp("__gm__ float* x, __gm__ float* y", f"\n{call};  // here\n"), 1, floats(8), out(4))
    assert mark(only(run.findings, "out_of_bounds_write").location) == "here"
    assert run.outputs[0].tolist() == ([0] * 4 if "memset" in call else [0, 1, 2, 3])


def test_a_store_reaches_the_machine_before_the_next_instruction(cpp):
    kernel = cpp(
        "__gm__ float* y",
        """
        TPipe pipe;
        TBuf<> buffer;
        pipe.InitBuffer(buffer, 32);
        LocalTensor<float> row = buffer.Get<float>();
        for (int i = 0; i < 8; ++i) row(i) = i;
        Muls(row, row, row(7), 8);
        Order<HardEvent::V_MTE3>();
        DataCopy(Global(y), row, 8);
        """,
    )
    run = lang.launch(kernel, 1, out(8))
    assert not run.findings
    assert np.array_equal(run.outputs[0], floats(8) * 7)


@pytest.mark.parametrize("schedule", [None, 1])
def test_each_block_keeps_its_statics_its_pipe_and_its_arguments_across_a_barrier(cpp, schedule):
    kernel = cpp(
        "__gm__ int64_t* y, int64_t step",
        """
        TPipe pipe;
        mine += GetBlockIdx();
        static int64_t once = GetBlockIdx();
        step *= GetBlockIdx();
        static GlobalTensor<int64_t> own;
        own.SetGlobalBuffer(y + 8 * block_idx);
        SyncAll();
        __gm__ int64_t* row = own.GetPhyAddr(0);
        for (int i = 0; i < 8; ++i) row[i] = 0;
        row[0] = mine, row[1] = once, row[2] = step, row[3] = GetTPipePtr() == &pipe;
        """,
        before="__BLOCK_LOCAL__ int64_t mine = 100;",
        isolated=False,
    )
    for _ in range(2):  # the second launch starts from the same values
        run = lang.launch(kernel, 4, out((4, 8), np.int64), 10, schedule=schedule)
        assert not run.findings
        assert run.outputs[0][:, :4].tolist() == [[100 + core, core, 10 * core, 1] for core in range(4)]


@pytest.mark.parametrize("row", [2**32, -(2**32), 2**33])
def test_a_wild_index_does_not_land_in_another_tensor(cpp, any_compiler, row):
    kernel = cpp("__gm__ float* w, __gm__ float* x, __gm__ float* y, __gm__ float* z, int64_t row", "*y = x[4 * row];")
    run = lang.launch(kernel, 1, floats(4), floats(4), lang.InOut(floats(4)), floats(4), row)
    assert run.findings[0].kind == "out_of_bounds_read"
