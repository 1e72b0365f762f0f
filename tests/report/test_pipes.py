"""The picture of the pipes, from timelines that are written out here."""

import itertools
import random

import pytest

from ascendsim.report.pictures.loops import fold
from ascendsim.report.pictures.pipes import draw_pipes
from ascendsim.results import Issued
from tests.report.scenes import shapes, texts


def timeline(names, pipe="V"):
    return [Issued(name, pipe, None, 0, marked=name.isupper()) for name in names]


def unfolded(steps, rows, depth=0):
    for loops, members in itertools.groupby(rows, key=lambda row: row.loops[depth : depth + 1]):
        if loops:
            yield from list(unfolded(steps, list(members), depth + 1)) * loops[0].turns
        else:
            yield from (steps[row.at].name for row in members for _ in range(row.repeats))


def program(pick, depth):
    parts = (program(pick, depth - 1) * pick.randint(1, 6) if depth else pick.choice("abcX") for _ in range(3))
    return "".join(itertools.islice(parts, pick.randint(1, 3)))


@pytest.mark.parametrize("seed", range(50))
def test_folding_loses_no_instruction(seed):
    names = program(random.Random(seed), 3)
    steps = timeline(names)
    rows = fold(steps)
    assert "".join(unfolded(steps, rows)) == names
    assert sum(steps[row.at].marked for row in rows) == names.count("X")


def test_nested_loops_are_drawn_once_each():
    picture = draw_pipes(0, timeline("s" + ("l" + "ab" * 50 + "cccc" + "o") * 20), None)
    assert sorted(texts(picture, data_part="turns")) == ["×20", "×50"]
    assert texts(picture, data_part="repeats") == ["×4"]
    assert [it for it in texts(picture) if it in set("slabco")] == list("slabco")


def test_a_loop_over_tiles_names_them_whatever_its_flags_ids():
    steps = [Issued(name, "V", None, tile, event=tile % 2) for tile in range(40) for name in "abc"]
    assert {"0–39", "×40"} <= set(texts(draw_pipes(0, steps, None)))


def test_parties_that_are_far_apart_are_both_shown():
    picture = draw_pipes(0, timeline(["A", *(f"n{at}" for at in range(600)), "B"]), "a hazard")
    assert len(shapes(picture, data_part="finding")) == 2
    assert f"… {600 - 7 - 8} more …" in texts(picture)


@pytest.mark.parametrize("pipes", [["V"], ["MTE2", "M"], ["S", "MTE2", "MTE1", "M", "FIX", "V", "MTE3", "NEW"]])
def test_there_is_a_column_for_each_pipe_in_use(pipes):
    steps = [step for pipe in [*reversed(pipes), "ALL"] for step in timeline(["x"], pipe)]
    picture = draw_pipes(0, steps, None)
    assert len(shapes(picture, data_part="pipe")) == len(pipes)
    assert texts(picture, font_weight="600")[1:] == pipes
