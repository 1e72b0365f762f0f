"""Remove each wait, barrier and cache flush from our kernels in turn, and see that the checks miss none.

The kernels run as plain Python and repaired, so that the waits which the repairs add are removed too.
"""

import ast
import functools
import math
import re
import sys
from pathlib import Path

import pytest

import ascendsim
from ascendsim.lang import Core
from ascendsim.simulator import kernels
from tests.cases import CASES, arguments, summary

KERNELS = Path(kernels.__file__).parent
ORDERING = ("set_flag", "wait_flag", "pipe_barrier", "sync_all", "data_cache_clean_and_invalid")
MOST_INSTRUCTIONS = 6000

# Why the kernel is right without each of these.
REDUNDANT = {
    "masked_select/steps.py generate_mask: pipe_barrier(V) 8": "its caller has the same barrier next",
    "masked_select/gather_mask.py gather_mask: pipe_barrier(V)": "generate_mask ends with the same barrier",
    "masked_select/steps.py exchange_and_move: data_cache_clean_and_invalid(counts[lower * SLOT:])": (
        "the core has never read that line, so it has no old copy"
    ),
    "scatter_add_with_sorted/simd.py take_update: wait(S, V)": "the scalar goes to V in a register, not through the UB",
    "scatter_add_with_sorted/simd_deterministic.py _flush: wait(V, MTE3)": "the deque before it waits for the same",
    "scatter_update/copying.py copy_in_updates: wait(S, V)": "the scalar goes to V in a register, not through the UB",
    "scatter_update/simd.py _split_rows: wait(MTE2, S) 2": "S never reads the tile that was loaded",
    "scatter_update/sorting.py sort_tile: wait(V, S)": "S touches nothing before the next such wait",
    "scatter_update/sorting.py sort_tile: wait(V, S) 2": "S writes only past the keys that V writes after the first",
}


def find_sites():
    """Each call by its name, such as 'masked_select/steps.py generate_mask: pipe_barrier(V) 2', and its line."""
    sites = {}
    for path in sorted(KERNELS.glob("*/*.py")):
        for function in (it for it in ast.parse(path.read_text()).body if isinstance(it, ast.FunctionDef)):
            calls = [it for it in ast.walk(function) if isinstance(it, ast.Call)]
            for call in sorted(calls, key=lambda it: it.lineno):
                text = re.sub(r"core(\.|, )", "", ast.unparse(call))
                if text.partition("(")[0] in ("wait", *ORDERING):
                    name = f"{path.relative_to(KERNELS)} {function.name}: {text}"
                    repeats = sum(other.startswith(name) for other in sites)
                    sites[f"{name} {repeats + 1}" if repeats else name] = str(path), call.lineno
    return sites


SITES = find_sites()


def run_without(site, operator, inputs, reached=None):
    def skipping(instruction):
        def method(core, *positional, **keywords):
            frames = sys._getframe(1), sys._getframe(2)  # the second may be a call of `wait`
            lines = {(frame.f_code.co_filename, frame.f_lineno) for frame in frames}
            if reached is not None:
                reached.update(lines)
            if site not in lines:
                instruction(core, *positional, **keywords)

        return method

    with pytest.MonkeyPatch.context() as patch:
        for name in ORDERING:
            patch.setattr(Core, name, skipping(getattr(Core, name)))
        run = ascendsim.simulate(operator, **inputs, repaired=True, python_cores=range(1024))
    return {(it.kind, it.location, it.other) for it in run.findings + run.notes}, [
        summary(output) for output in run.outputs
    ]


def small_jobs():
    for case in CASES:
        size = sum(math.prod(recipe["shape"]) for recipe in case["inputs"].values())
        if case["op"] != "unique" and size < 400_000 and not case.get("plan_only") and "error" not in case["expect"]:
            yield case["op"], arguments(case) | {"chip": ascendsim.Chip(**case["chip"])}


@functools.cache
def baselines():
    """For each small job: what to run, the lines that it reaches, and its findings and outputs."""
    jobs = []
    for operator, inputs in small_jobs():
        if sum(ascendsim.simulate(operator, **inputs, repaired=True).counts.values()) <= MOST_INSTRUCTIONS:
            reached = set()
            jobs.append((operator, inputs, reached, run_without(None, operator, inputs, reached)))
    return jobs


def test_each_removal_is_reported_or_redundant():
    unreported = set()
    for name, site in SITES.items():
        jobs = [job for job in baselines() if site in job[2]]
        assert jobs, f"no small case reaches {name}"
        for operator, inputs, _, (findings, outputs) in jobs:
            mutant_findings, mutant_outputs = run_without(site, operator, inputs)
            if mutant_findings - findings:
                break
            assert mutant_outputs == outputs, name
        else:
            unreported.add(name)
    assert unreported == REDUNDANT.keys()


def test_the_manual_has_the_count():
    manual = " ".join((Path(__file__).parent.parent / "docs" / "model.md").read_text().split())
    assert f"Of {len(SITES)}, {len(SITES) - len(REDUNDANT)} are reported, and the other {len(REDUNDANT)}" in manual
