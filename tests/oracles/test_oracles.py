"""Random programs against naive oracles. `python -m tests.oracles 100000` is the long run."""

import pytest

from tests.oracles import batches, cores, pipes, threads, undefined

PROGRAMS = 1000


@pytest.mark.parametrize("oracle", [pipes, cores, threads, undefined], ids=lambda it: it.__name__.rpartition(".")[2])
def test_no_miss_and_no_false_alarm(oracle):
    faulty = sum(map(oracle.check, range(PROGRAMS)))
    assert 0.15 < faulty / PROGRAMS < 0.85, "the programs must be of both kinds"


def test_batches_find_what_accesses_that_are_checked_alone_do():
    faulty = sum(map(batches.check, range(PROGRAMS // 2)))
    assert 0.15 < faulty / (PROGRAMS // 2) < 0.85, "the programs must be of both kinds"


@pytest.mark.parametrize("seed", [4764, 26854, 44772])
def test_a_store_that_changes_other_bytes_is_still_noted_where_it_repeats_an_unordered_one(seed):
    assert pipes.check(seed)


def test_an_atomic_out_of_bounds_returns_the_same_garbage_in_a_batch():
    assert batches.check(5979)


def test_a_scalar_loop_may_undo_what_threads_store_in_its_cache_line():
    batches.check(67011)
    assert "scalar_cache" in {it.kind for it in batches.Program(67011).run().findings}
