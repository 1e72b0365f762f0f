import numpy as np
import pytest

from ascendsim import lang
from ascendsim.lang import ALL, FIX, L0A, L0B, L0C, L1, MTE1, MTE2, M, Output, float16, float32

from .matrices import ON_910B, ON_950, kinds, launch, loaded, numbers, operands, product

A, B = numbers((16, 16), np.float16), numbers((16, 16), np.float16, seed=1)


def order(core, source, target):
    core.set_flag(source, target)
    core.wait_flag(source, target)


def chain(core, a, b, c, left_out=None, unit_flag=0, fixpipes_flag=0):
    a1, b1 = core.buffer(256, float16, "a1", memory=L1), core.buffer(256, float16, "b1", memory=L1)
    a2, b2 = core.buffer(256, float16, "a2", memory=L0A), core.buffer(256, float16, "b2", memory=L0B)
    sums = core.buffer(256, float32, "sums", memory=L0C)
    steps = {
        (MTE2, MTE1): lambda: (core.data_copy(a1, a, 256), core.data_copy(b1, b, 256)),
        (MTE1, M): lambda: (core.load_fractals(a2, a1, 1), core.load_fractals(b2, b1, 1, transposes=True)),
        (M, FIX): lambda: core.mmad(sums, a2, b2, 16, 16, 16, unit_flag=unit_flag),
    }
    for pair, step in steps.items():
        step()
        if pair != left_out:
            order(core, *pair)
    core.fixpipe(c, sums, 16, 16, 16, 16, unit_flag=fixpipes_flag)


def run_chain(*options):
    return launch(chain, A, B, Output((16, 16), np.float32), *options)


@pytest.mark.parametrize(
    ("pair", "repair"), [((MTE2, MTE1), "MTE2, MTE1"), ((MTE1, M), "MTE1, M"), ((M, FIX), "M, FIX")]
)
def test_a_missing_wait_is_a_hazard_that_names_its_pipes(pair, repair):
    run = run_chain(pair)
    assert kinds(run) == {"pipe_hazard"} and f"wait_flag({repair})" in run.findings[0].message


def test_a_unit_flag_stands_in_for_the_wait_only_if_both_sides_use_it():
    assert kinds(run_chain((M, FIX), 3, 3)) == set()
    assert kinds(run_chain((M, FIX), 3, 0)) == {"pipe_hazard"}
    assert kinds(run_chain((M, FIX), 2, 3)) == {"hang"}


@pytest.mark.parametrize(("n", "expected"), [(144, {"pipe_hazard"}), (160, set())])
def test_only_a_small_mmad_needs_a_barrier_before_the_next(n, expected):
    def run(core, a, b):
        left, right, sums = loaded(core, a, L0A), loaded(core, b, L0B), core.buffer(16 * n, float32, memory=L0C)
        core.mmad(sums, left, right, 16, n, 16)
        core.mmad(sums, left, right, 16, n, 16, accumulates=True)

    assert kinds(launch(run, *operands(A, numbers((16, n), np.float16), ON_910B))) == expected


@pytest.mark.parametrize(
    ("m", "k", "expected"), [(10, 10, set()), (11, 10, {"uninitialized"}), (10, 11, {"uninitialized"})]
)
def test_padding_that_nothing_wrote_matters_only_where_it_reaches_a_result(m, k, expected):
    def run(core, a, b, c):
        a1, b1 = core.buffer(256, float16, memory=L1), core.buffer(256, float16, memory=L1)
        a2, b2 = core.buffer(256, float16, memory=L0A), core.buffer(256, float16, memory=L0B)
        sums = core.buffer(256, float32, memory=L0C)
        core.copy_to_fractals(a1, a, 10, 16, 16, 16)
        core.copy_to_fractals(b1, b, 10, 16, 16, 16)
        core.pipe_barrier(ALL)
        core.load_fractals(a2, a1, 1)
        core.load_fractals(b2, b1, 1, transposes=True)
        core.pipe_barrier(ALL)
        core.mmad(sums, a2, b2, m, 16, k)
        core.pipe_barrier(ALL)
        core.fixpipe(c, sums, m, 16, 16, 16)

    assert kinds(launch(run, A, B, Output((m, 16), np.float32))) == expected


def buffer(core, memory, count=1024, dtype=float16):
    return core.buffer(count, dtype, memory=memory)


def mmad(core, side=16, dtype=float32, memory=L0A, offset=0):
    core.mmad(buffer(core, L0C, 256, dtype), buffer(core, memory)[offset:], buffer(core, L0B), side, side, 16)


MISTAKES = {
    "L0A holds 65536": ("ub_overflow", lambda core, x: buffer(core, L0A, 40000)),
    "in L0A, not in L1": ("illegal_instruction", lambda core, x: mmad(core, memory=L1)),
    "into float16": ("illegal_instruction", lambda core, x: mmad(core, dtype=float16)),
    "512-byte boundary": ("misaligned", lambda core, x: mmad(core, offset=16)),
    "has 256 elements": ("out_of_bounds_write", lambda core, x: mmad(core, side=32)),
    "which holds 131072": ("illegal_instruction", lambda core, x: mmad(core, side=4095)),
    "from 0 to 4095": ("illegal_instruction", lambda core, x: mmad(core, side=-1)),
    "reads x[256:": ("out_of_bounds_read", lambda core, x: core.copy_to_fractals(buffer(core, L1), x, 17, 16, 16, 32)),
    "only 16-bit": (
        "illegal_instruction",
        lambda core, x: core.load_fractals(
            buffer(core, L0A, dtype=float32), buffer(core, L1, dtype=float32), 1, 1, 0, True
        ),
    ),
    "needs a vector core": ("illegal_instruction", lambda core, x: core.duplicate(core.buffer(16, float16), 0, 16)),
    "needs a 950": ("illegal_instruction", lambda core, x: core.load_matrix(buffer(core, L0A), x, 1, 1, 1, 1)),
    "without a scale": (
        "illegal_instruction",
        lambda core, x: core.fixpipe(buffer(core, L1), buffer(core, L0C, dtype=np.int32), 16, 16, 16, 16),
    ),
}


@pytest.mark.parametrize("words", MISTAKES)
def test_mistakes(words):
    kind, function = MISTAKES[words]
    first = launch(function, A).findings[0]
    assert first.kind == kind and words in first.message


def test_a_vector_kernel_is_told_that_it_has_no_cube():
    (finding,) = launch(lambda core: buffer(core, L1), mix=(0, 1)).findings
    assert "L1" in finding.message and "not declared to have cube cores" in finding.message
    with pytest.raises(ValueError, match=r"mix must be .*\(1, 2\), not \(2, 1\)"):
        lang.kernel(chain, mix=(2, 1))


@pytest.mark.parametrize("waits", [True, False])
def test_a_950s_cube_core_writes_the_ub_of_each_vector_core(waits):
    def run(core, a, b, c):
        half = core.buffer(128, float32, "half")
        if core.is_cube:
            sums = product(core, a, b, 16, 16, 16)
            for position in range(2):
                core.fixpipe(half, sums[128 * position :], 8, 16, 16, 16, sub_block=position)
            core.cross_core_set_flag(2, FIX, 0)
            return
        core.cross_core_wait_flag(0, lang.MTE3 if waits else MTE2)
        core.data_copy(c[128 * core.sub_block :], half, 128)

    done = launch(run, *operands(A, B, ON_950), Output((16, 16), np.float32), mix=(1, 2), chip=ON_950)
    np.testing.assert_allclose(done.outputs[0], A.astype(float) @ B, atol=1e-5)
    assert kinds(done) == (set() if waits else {"race"})
    assert waits or "the cube core of block 0 writes that element with fixpipe" in done.findings[0].message


@pytest.mark.parametrize("waits", [True, False])
def test_a_write_to_l1_from_a_vector_core_must_wait_for_its_readers(waits):
    def run(core, a):
        tile, shared, fed = core.buffer(256, float16), buffer(core, L1, 256), buffer(core, L0A, 256)
        if core.is_cube:
            core.load_fractals(fed, shared, 1)
            core.cross_core_set_flag(2, MTE1 if waits else MTE2, 0)
            return
        core.data_copy(tile, a, 256)
        core.cross_core_wait_flag(0)
        order(core, MTE2, lang.MTE3)
        core.copy_to_l1(shared, tile, 512)

    assert kinds(launch(run, A, mix=(1, 1), chip=ON_950)) == (set() if waits else {"race"})


def test_a_sum_is_explained_and_its_pipes_are_drawn():
    run = run_chain()
    assert all(word in str(run.explain((3, 5))) for word in ("mmad", "dot", "a[3, 0]", "b[0, 5]"))
    assert "L0C" in run.picture("ub").svg
    assert [it.pipe for it in run._timeline(0, 100, None) if not it.flag] == ["MTE2"] * 2 + ["MTE1"] * 2 + ["M", "FIX"]


@pytest.mark.parametrize(("neighbour", "expected"), [(1024, set()), (512, {"out_of_bounds_write"})])
def test_padding_past_a_placed_tensor_is_a_note_unless_another_lies_there(neighbour, expected):
    def run(core, a, b):
        core.placed(neighbour, 256, float32, memory=L0C)
        core.mmad(core.placed(0, 8 * 16, float32, memory=L0C), loaded(core, a, L0A), loaded(core, b, L0B), 8, 16, 16)

    done = launch(run, A, B)
    assert kinds(done) == expected and (expected or "padding" in done.notes[0].message)


def test_a_load_into_l0_may_overwrite_an_earlier_one_without_a_barrier():
    def run(core, source):
        staged, local = loaded(core, source), core.buffer(256, float16, memory=L0A)
        core.load_fractals(local, staged, 1)
        core.load_fractals(local, staged[256:], 1)

    assert kinds(launch(run, np.stack([A, B]))) == set()


def test_an_atomic_sum_into_memory_that_nothing_wrote_is_a_finding():
    def run(core, a, b, c):
        core.set_atomic_add(float32)
        core.fixpipe(c, product(core, a, b, 16, 16, 16), 16, 16, 16, 16)
        core.set_atomic_none()

    assert "uninitialized" in kinds(launch(run, A, B, Output((16, 16), np.float32)))
