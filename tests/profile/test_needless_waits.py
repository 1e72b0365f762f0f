"""Removing at once all the waits that a profile calls needless gives no new finding."""

import random
import runpy

import numpy as np
import pytest

from ascendsim.lang import MTE2, MTE3, InOut, Output, S, V, Workspace, kernel, launch

HEAD = """from ascendsim.lang import *
@kernel(compiled=False, auto_sync={auto_sync})
def random_kernel(core, g):
    t = [core.buffer(64, float32) for _ in range(4)]
    for it in t: core.data_copy(it, g, 64)
    core.sync_all()
    for turn in range(3):
"""
PIPES = ("S", "V", "MTE2", "MTE3")


def random_lines(chance):
    """Most changes of pipe get some wait, which is often the wrong one or one too many."""
    last = "V"
    for _ in range(chance.randint(3, 9)):
        a, b = (f"t[{chance.choice([0, 1, 2, 3, 'turn'])}][{chance.choice([0, 32])}:]" for _ in range(2))
        there = f"g[{chance.choice([0, 32, 64, '32 * turn', '96 - 32 * turn'])}:]"
        pipe, work = chance.choice(
            [
                ("MTE2", f"core.data_copy({a}, {there}, 32)"),
                ("MTE3", f"core.data_copy({there}, {a}, 32)"),
                ("V", f"core.abs({a}, {b}, 32)"),
                ("S", f"{a}.set_value(1, {b}.get_value(2))"),
            ]
        )
        for _ in range(chance.choice([0, 1, 1, 2, 3])):
            source, target = chance.choice([(last, pipe), (last, pipe), chance.sample(PIPES, 2)])
            if chance.random() < 0.25 or source == target == "S":
                yield "core.pipe_barrier(ALL)"
            elif source == target:
                yield f"core.pipe_barrier({source})"
            else:
                yield from (f"core.{call}_flag({source}, {target})" for call in ("set", "wait"))
        yield work
        last = pipe


def run_source(path, lines):
    path.write_text("\n".join(lines))
    return launch(runpy.run_path(str(path))["random_kernel"], 1, InOut(np.ones(128, np.float32)))


def needless_lines(run):
    needless = [it for it in run.profile().advice if it.kind == "needless_wait"]
    return {location.line for it in needless for location in (it.location, *it.others)}


def faults(run):
    return {(it.kind, it.location.line) for it in run.findings}


@pytest.mark.parametrize("auto_sync", [False, True])
def test_in_random_kernels(tmp_path, auto_sync):
    removed = clean = 0
    for seed in range(150):
        lines = HEAD.format(auto_sync=auto_sync).splitlines() + [
            " " * 8 + it for it in random_lines(random.Random(seed))
        ]
        run = run_source(tmp_path / f"{seed}.py", lines)
        needless = needless_lines(run)
        lean = [" " * 8 + "pass" if number in needless else line for number, line in enumerate(lines, 1)]
        assert faults(run_source(tmp_path / f"{seed}_lean.py", lean)) <= faults(run), (seed, needless)
        removed, clean = removed + len(needless), clean + (not run.findings)
    assert removed > 300 and clean > 20


def test_of_two_waits_that_stand_in_for_each_other_one_stays(tmp_path):
    body = ["core.data_copy(t[turn], g, 32)", *["core.pipe_barrier(ALL)"] * 2, "core.abs(t[turn], t[turn], 32)"]
    lines = HEAD.format(auto_sync=True).splitlines() + [" " * 8 + it for it in body]
    assert needless_lines(run_source(tmp_path / "twice.py", lines)) == {len(lines) - 1}


@kernel(compiled=False)
def handing_over(core, x, shared, ready, y, polls):
    tile = core.buffer(8, x.dtype)
    if core.id == 0:
        core.data_copy(tile, x, 8)
        core.set_flag(MTE2, MTE3)
        core.wait_flag(MTE2, MTE3)
        core.data_copy(shared, tile, 8)
        core.set_flag(MTE3, S)  # only the other core relies on it
        core.wait_flag(MTE3, S)
        ready.set_value(0, 1)
        core.data_cache_clean_and_invalid(ready)
    if not polls:
        core.cross_core_set_flag(0, S, 0)
        core.cross_core_wait_flag(0, V)
    if core.id == 1:
        while polls and ready.get_value(0) == 0:
            core.data_cache_clean_and_invalid(ready)
        if not polls:
            core.set_flag(V, MTE2)  # it passes on the wait for the other core
            core.wait_flag(V, MTE2)
        core.data_copy(tile, shared, 8)
        core.set_flag(MTE2, MTE3)
        core.wait_flag(MTE2, MTE3)
        core.data_copy(y, tile, 8)


@pytest.mark.parametrize("polls", [False, True])
def test_a_wait_that_only_another_core_relies_on_is_kept(polls):
    x = np.ones(8, np.float32)
    run = launch(handing_over, 2, x, Workspace(8, x.dtype), InOut(np.zeros(16, np.int32)), Output(8, x.dtype), polls)
    assert not run.findings and not needless_lines(run)
