import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendsim import Chip
from ascendsim.operators import OPERATORS
from ascendsim.testing import Case
from ascendsim.testing.backends import Observation
from ascendsim.testing.parity import compare
from ascendsim.testing.recordings import Recorder, Recording
from ascendsim.testing.strategies import cases

# Made by the first release on torch's CPU operators, not on a device. It must never be made again.
VERSION_1 = Path(__file__).with_name("torch-cpu-version-1.jsonl")
CASE = Case("unique", {"x": np.int32([2, 1, 2])}, Chip(2, 65536))
SEEN = Observation((np.int32([1, 2]),), "a test")


def recorded(path, *entries):
    with Recorder(path, "test", {"package": "1"}) as recorder:
        for entry in entries:
            recorder.add(*entry)
    return path


def described(value):
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, dict):
        return {name: described(item) for name, item in value.items()}
    return value


def test_a_version_1_recording_opens():
    recording = Recording(VERSION_1)
    entries = list(recording)
    assert (recording.backend, recording.versions["torch"], recording.complete) == ("torch-cpu", "2.13.0+cpu", True)
    assert {case.operator for case, _ in entries} == set(OPERATORS)
    comparisons = [compare(*entry) for entry in entries]
    assert [it.verdict.right for it in comparisons if not it.withheld] == [True] * 5
    assert sum(bool(it.withheld) for it in comparisons) == 1


@pytest.mark.parametrize("operator", OPERATORS)
def test_a_case_comes_back_with_its_bits_and_its_plan(tmp_path_factory, operator):
    @settings(max_examples=20)
    @given(cases(operator, max_bytes=2**12))
    def survives(case):
        path = recorded(tmp_path_factory.mktemp("case") / "it", (case, Observation(case.reference())))
        ((loaded, observation),) = Recording(path)
        assert described(loaded.arguments) == described(OPERATORS[operator].bind(**case.arguments))
        assert list(map(described, observation.outputs)) == list(map(described, case.reference()))
        assert (loaded.chip, loaded.plan().path, loaded.plan().tiling) == (
            case.chip,
            case.plan().path,
            case.plan().tiling,
        )

    survives()


@settings(max_examples=60)
@given(data=st.data())
def test_a_file_cut_anywhere_keeps_its_whole_cases(tmp_path_factory, data):
    whole = VERSION_1.read_bytes()
    kept = whole[: data.draw(st.integers(whole.index(b"\n") + 1, len(whole) - 2))]
    (path := tmp_path_factory.mktemp("cut") / "it").write_bytes(kept)
    recording = Recording(path)
    assert (len(list(recording)), recording.complete) == (whole[: len(kept) + 1].count(b"\n") - 1, False)


@pytest.mark.parametrize(
    "saved",
    [bytes.rstrip, lambda it: it + b"\n \n", lambda it: it.replace(b"\n", b"\r\n\r\n")],
    ids=["no final newline", "blank lines at the end", "blank lines between"],
)
def test_an_editors_white_space_changes_nothing(tmp_path, saved):
    (tmp_path / "it").write_bytes(saved(VERSION_1.read_bytes()))
    recording = Recording(tmp_path / "it")
    assert (len(list(recording)), recording.complete) == (6, True)


@given(data=st.data())
def test_any_changed_byte_is_harmless_or_a_value_error(tmp_path_factory, data):
    changed = bytearray(VERSION_1.read_bytes())
    changed[data.draw(st.integers(0, len(changed) - 2))] = data.draw(st.sampled_from(b'\0\n"{[-09ex\xff'))
    (path := tmp_path_factory.mktemp("changed") / "it").write_bytes(changed)
    try:
        assert len(list(Recording(path))) == 6
    except ValueError as error:
        assert str(error).startswith(str(path))


def with_x(entry, **fields):
    entry["arguments"]["x"]["array"].update(fields)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda it: it.pop("chip"), "'chip' is missing"),
        (lambda it: it.update(operator="os:system"), "is not known"),
        (lambda it: it.update(error="both"), "exactly one of"),
        (lambda it: it.update(values_only=1), "not text"),
        (lambda it: it["chip"].update(cores=0), "cores must be"),
        (lambda it: with_x(it, dtype="O"), "dtype object"),
        (lambda it: with_x(it, shape=[4]), "does not have 16 bytes"),
        (lambda it: with_x(it, shape=[2**40]), "over a recording's limit"),
        (lambda it: with_x(it, strides=[2**40]), "over a recording's limit"),
        (lambda it: with_x(it, strides=[-4]), "strides"),
        (lambda it: with_x(it, strides=[3]), "strides"),
        (lambda it: with_x(it, data="AAAA"), "decompressing"),
    ],
)
def test_a_damaged_case_gets_one_line(cli, tmp_path, damage, message):
    header, first, second, end = recorded(tmp_path / "it", (CASE, SEEN), (CASE, SEEN)).read_text().splitlines()
    damage(entry := json.loads(second))
    (tmp_path / "it").write_text("\n".join([header, first, json.dumps(entry), end, ""]))
    refusal = cli("parity --replay it").refusal
    assert refusal.startswith("error: it is damaged at line 3: ")
    assert message in refusal


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda lines: [], "is not a recording"),
        (lambda lines: [b"\x80\x04\x95"], "is not a recording"),
        (lambda lines: [b"[" * 60000 + b"\n"], "is not a recording"),
        (lambda lines: lines[1:], "is not a recording"),
        (
            lambda lines: [lines[0].replace(b'version": 1', b'version": 2')],
            "format version 2, and this ascendsim reads 1",
        ),
        (lambda lines: lines[:1], "holds no cases"),
        (lambda lines: lines[:1] + lines[2:], "after 6 cases"),
        (lambda lines: lines + lines, "should be the last line"),
    ],
)
def test_a_damaged_file_gets_one_line(cli, tmp_path, change, message):
    (tmp_path / "it").write_bytes(b"".join(change(VERSION_1.read_bytes().splitlines(keepends=True))))
    assert message in cli("parity --replay it").refusal


def test_a_case_that_cannot_be_judged_is_named(cli, tmp_path):
    recorded(tmp_path / "it", (CASE, SEEN), (CASE, replace(SEEN, outputs=SEEN.outputs * 2)))
    assert "case 1 cannot be judged: observed has 2 outputs" in cli("parity --replay it").refusal


def test_a_recorder_keeps_to_new_files(tmp_path):
    with pytest.raises(FileExistsError):
        recorded(recorded(tmp_path / "it"))


def test_a_recording_of_an_own_operator_opens_only_with_that_operator(tmp_path):
    mine = replace(OPERATORS["unique"], name="mine")
    path = recorded(tmp_path / "it", (replace(CASE, operator=mine), SEEN))
    with pytest.raises(ValueError, match="operator mine, which is not built in"):
        list(Recording(path))
    assert [case.operator for case, _ in Recording(path, [mine])] == [mine]
