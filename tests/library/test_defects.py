"""Each defect of the vendor's library: shown with the documented sizes, and gone with its repair."""

import numpy as np
import pytest

from .calls import A2, A5, launch, normal, out


def named(run):
    return [note.defect for note in run.notes]


def kinds(run):
    return {finding.kind for finding in run.findings}


@pytest.mark.parametrize(("chip", "room", "overruns"), [(A2, 1, True), (A2, 2, False), (A5, 1, False)])
def test_extract_doubles_indices(chip, room, overruns):
    operands = np.zeros(128 * room, np.float16), out(32, np.float16), out(32 * room, np.uint32)
    run = launch(lambda core, pairs, best, origins: core.extract(best, origins, pairs, 1), *operands, chip=chip)
    assert (kinds(run) >= {"out_of_bounds_read", "out_of_bounds_write"}) if overruns else not run.findings
    assert named(run) == ["extract_doubles_indices"] * (chip == A2)


def reduced(name, rows, columns, scratch_bytes, chip):
    def body(core, src, dst):
        getattr(core, name)(dst, src, (rows, columns), scratch=core.buffer(scratch_bytes, np.uint8))

    return launch(body, normal(rows, columns), out(rows), chip=chip)


@pytest.mark.parametrize(
    ("name", "chip", "fits", "overruns", "advised", "repaired"),
    [("mean", A2, (1, 512), (1, 520), 32, 32 + 64), ("sum", A5, (1, 128), (2, 128), 32, 2 * 32 * 4)],
)
def test_the_advised_scratch_is_too_small(name, chip, fits, overruns, advised, repaired):
    short = reduced(name, *overruns, advised, chip)
    assert (kinds(short), named(short)) == ({"out_of_bounds_write"}, [f"{name}_scratch_too_small"])
    for clean in (reduced(name, *fits, advised, chip), reduced(name, *overruns, repaired, chip)):
        assert not clean.findings and not clean.notes


def test_deep_norm_stores_variance():
    def body(core, src, residual, dst, variances):
        core.layer_norm(dst, src, (8, 64), 1e-5, variances=variances, residual=residual, alpha=2.0)

    src, residual = normal(8, 64), normal(8, 64, seed=1)
    run = launch(body, src, residual, out((8, 64)), out(8))
    assert (run.findings, named(run)) == ((), ["deep_norm_stores_variance"])
    np.testing.assert_allclose(run.outputs[1], (2 * src + residual).var(axis=1), rtol=1e-4)
