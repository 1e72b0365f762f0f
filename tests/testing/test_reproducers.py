import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascendsim.testing
from ascendsim import Chip
from ascendsim.operators import OPERATORS
from ascendsim.testing import Case
from ascendsim.testing.fuzzing import Failure, Sighting
from ascendsim.testing.fuzzing._reproducers import write_test
from ascendsim.testing.fuzzing._storage import pickled
from ascendsim.testing.strategies import cases
from tests.testing.test_fuzzing import replay


def exactly(value):
    if isinstance(value, dict):
        return {key: exactly(item) for key, item in value.items()}
    if not isinstance(value, np.ndarray):
        return repr(value)
    strides = [stride for stride, extent in zip(value.strides, value.shape, strict=True) if extent > 1 and value.size]
    return value.dtype, value.shape, strides, value.tobytes()


def written_and_read(case, folder, message="", path="main"):
    seen = Sighting(first_case=0, seconds=0, cpu_seconds=0)
    failure = Failure(
        symptom="race", path=path, location=None, message=message, case=case, repaired=True, schedule=0, seen=seen
    )
    calls, test = [], write_test(failure, False, folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ascendsim.testing, "assert_sound", lambda case, **options: calls.append((case, options)))
        replay(test)
    ((read, options),) = calls
    assert test.parent == folder
    assert options == {"schedule": 0, "repaired": True, "catalogue": False}
    return read


@settings(max_examples=120)
@given(st.sampled_from(list(OPERATORS)).flatmap(lambda name: cases(name, max_bytes=2**13)))
def test_a_case_keeps_its_bits_and_strides_in_a_test_and_in_a_pickle(tmp_path_factory, case):
    read = written_and_read(case, tmp_path_factory.mktemp("written"))
    assert (read.operator, read.chip, exactly(read.arguments)) == (case.operator, case.chip, exactly(case.arguments))
    assert exactly(pickle.loads(pickled(case.arguments))) == exactly(case.arguments)


def test_text_stays_text(tmp_path):
    text = '"""\nraise SystemExit\r\x00\\\x0c/../'
    arguments = {text: text, "more": [float("nan"), (np.float16(-0.0),), np.dtype("bfloat16"), None, 1j]}
    read = written_and_read(Case("unique", arguments, Chip(2, 4096, architecture=2201)), tmp_path, text, text)
    assert exactly(read.arguments) == exactly(arguments)
    assert read.chip.architecture == 2201


NOISE = np.random.default_rng(0).standard_normal(20000)
LONG = {
    "array": NOISE[:200],
    "floats": [*NOISE.tolist(), float("nan")],
    "rows": tuple(NOISE.reshape(-1, 4).tolist()),
    "mixed": [1, 2.5, None, "a"] * 5000,
    "huge": [2**70, 1] * 5000,
    "table": dict(enumerate(NOISE.tolist())),
    "nested": {"x": NOISE, "shape": list(range(5000))},
    "bytes": NOISE.tobytes(),
    "text": "算\ud800" * 5000,
}


@pytest.mark.parametrize("kind", LONG)
def test_a_long_value_or_message_leaves_the_test_short(tmp_path, kind):
    read = written_and_read(Case("unique", {"x": LONG[kind]}, Chip(2, 4096)), tmp_path, str(NOISE.tolist()))
    assert exactly(read.arguments["x"]) == exactly(LONG[kind])
    (test,) = tmp_path.glob("*.py")
    assert test.stat().st_size < 2500


def test_a_reproducer_of_the_first_release_still_runs(tmp_path):
    stored = Path(__file__).with_name("reproducer-version-1.txt")
    shutil.copy(stored.with_suffix(".npz"), tmp_path / "old.npz")
    with pytest.raises(AssertionError, match="masked_select is not sound"):
        replay(shutil.copy(stored, tmp_path / "old.py"))
