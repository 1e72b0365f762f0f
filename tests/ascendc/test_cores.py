"""Each way for cores to wait for one another orders their data, under any schedule, and its absence is a race."""

import subprocess

import numpy as np

from ascendsim import lang
from ascendsim.cli import main

from .snippets import mark, only, out

# Block 1 produces, and block 0 consumes. Turns go in the order of blocks, so there the two swap.
WAYS = {
    "SyncAll": ("", "SyncAll();", "SyncAll();"),
    "software SyncAll": (
        "",
        "SyncAll(flags, slots); SyncAll(flags, slots);",
        "SyncAll(flags, slots); SyncAll(flags, slots);",
    ),
    "IBSet": ("", "IBSet(flags, slots, 1, 1);", "IBWait(flags, slots, 1, 1);"),
    "flag": (
        "",
        "CrossCoreSetFlag<0, PIPE_MTE3>(3); CrossCoreWaitFlag(3);",
        "CrossCoreSetFlag<0, PIPE_MTE3>(3); CrossCoreWaitFlag(3);",
    ),
    "group": (
        "GroupBarrier<PipeMode::MTE3_MODE> group(space, 1, 1);",
        "group.Arrive(0);",
        "group.Wait(0);",
    ),
    "turns": (
        "InitDetermineComputeWorkspace(flags, slots); SyncAll(); producer = 0;",
        "NotifyNextBlock(flags, slots);",
        "WaitPreBlock(flags, slots);",
    ),
    "nothing": ("", "", ""),
}


def handing_over(cpp):
    def step(position):
        return "".join(f"if (way == {at}) {{ {it[position]} }}\n" for at, it in enumerate(WAYS.values()))

    return cpp(
        "GM_ADDR space, __gm__ float* shared, __gm__ float* y, int way",
        f"""
        TPipe pipe;
        TBuf<> slotBuf, rowBuf;
        pipe.InitBuffer(slotBuf, 128); pipe.InitBuffer(rowBuf, 32);
        auto flags = Global((__gm__ int32_t*)space);
        auto slots = slotBuf.Get<int32_t>();
        auto row = rowBuf.Get<float>();
        int producer = 1;
        {WAYS["group"][0]}
        {step(0).replace(WAYS["group"][0], "")}
        if (GetBlockIdx() == producer) {{
            Duplicate(row, 7, 8);
            Order<HardEvent::V_MTE3>();
            DataCopy(Global(shared), row, 8);
            {step(1)}
        }} else {{
            {step(2)}
            DataCopy(row, Global(shared), 8);
            Order<HardEvent::MTE2_MTE3>();
            DataCopy(Global(y), row, 8);
        }}
        """,
    )


def test_each_way_hands_data_over(cpp, compiler):
    kernel = handing_over(cpp)
    for number, way in enumerate(WAYS):
        for schedule in (None, 0, 1, 2):
            zeros = lang.InOut(np.zeros(128, np.int32)), lang.InOut(np.zeros(8, np.float32))
            run = lang.launch(kernel, 2, *zeros, out(8), number, schedule=schedule)
            if way == "nothing":
                assert "SyncAll()" in only(run.findings, "race").message
            else:
                assert not run.findings, way
                assert set(run.outputs[-1]) == {7}, way


def test_a_wait_that_nothing_answers_is_a_hang_at_its_line(cpp, any_compiler):
    kernel = cpp(
        "__gm__ int32_t* flags",
        """
        TPipe pipe;
        IBWait(Global(flags), LocalTensor<int32_t>(TPosition::VECCALC, 0, 8), 0, 0);  // here
        """,
    )
    run = lang.launch(kernel, 1, lang.InOut(np.zeros(8, np.int32)), budget=20_000)
    assert mark(only(run.findings, "hang").location) == "here"


POLL = """
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
__global__ __vector__ void pass(__gm__ int* words, bool polls) {
    GlobalTensor<int> flag, data;
    flag.SetGlobalBuffer(words), data.SetGlobalBuffer(words + 32);
    auto flush = [](GlobalTensor<int> it) { DataCacheCleanAndInvalid<int, CacheLine::SINGLE_CACHE_LINE>(it); };
    if (block_idx == 0) {
        data.SetValue(0, 7), flush(data);
        flag.SetValue(0, 1), flush(flag);
    } else {
        do flush(flag); while (flag.GetValue(0) == 0 && polls);
        printf("%d\\n", data.GetValue(0));
    }
}
int main(int count, char**) {
    void* words;
    aclrtMalloc(&words, 256, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemset(words, 256, 0, 256);
    pass<<<2>>>((int*)words, count == 1);
}
"""


def test_a_programs_own_poll_is_no_race_even_if_it_never_waited(tmp_path, any_compiler):
    (tmp_path / "poll.asc").write_text(POLL)
    assert main(["cc", str(tmp_path / "poll.asc"), "-o", str(tmp_path / "demo")]) == 0
    polling, glancing = (
        subprocess.run([tmp_path / "demo", *it], capture_output=True, text=True) for it in ([], ["once"])
    )
    assert (polling.returncode, polling.stdout) == (0, "7\n"), polling.stderr
    assert (glancing.returncode, glancing.stdout) == (1, "7\n")
    assert "race" in glancing.stderr
