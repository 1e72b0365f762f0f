import json
import sys
from pathlib import Path

import pytest

from tests.testing.pages import sessions

KERNELS = """
import numpy as np
from ascendsim.lang import MTE2, MTE3, Output, kernel, launch

@kernel(compiled=False)
def copy(core, x, y, waits):
    tile = core.buffer(8, x.dtype)
    core.data_copy_pad(tile, x, 8)
    if waits:
        core.set_flag(MTE2, MTE3)
        core.wait_flag(MTE2, MTE3)
    core.data_copy_pad(y, tile, 8)

def copied(waits, x=np.arange(8, dtype=np.float32)):
    assert (launch(copy, 1, x, Output(8, x.dtype), waits).outputs[0] == x).all()
"""
LOAD, STORE = 7, 11  # lines of KERNELS
PLUGIN = ("-p", "ascendsim.testing.plugin", "--strict-markers")


@pytest.fixture
def run(pytester, monkeypatch):
    pytester.makepyfile(kernels=KERNELS)
    pytester.syspathinsert()
    monkeypatch.delitem(sys.modules, "kernels", raising=False)  # another test's file of that name
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))

    def forget_only_the_tests(snapshot):
        """pytester would forget every module that a session imported, and numba and torch cannot be imported twice."""
        for name in ("kernels", "conftest", "test_it", "test_own", "test_double", "test_marked"):
            if Path(getattr(sys.modules.get(name), "__file__", "")).is_relative_to(pytester.path):
                del sys.modules[name]

    monkeypatch.setattr("_pytest.pytester.SysModulesSnapshot.restore", forget_only_the_tests)

    def run(tests, *flags):
        pytester.makepyfile(test_it="import pytest\nfrom kernels import *\n" + tests)
        return (pytester.runpytest_subprocess if "-n2" in flags else pytester.runpytest)(*PLUGIN, *flags)

    return run


def sarif_run(path):
    log = json.loads(path.read_text())
    assert log["version"] == "2.1.0"
    return log["runs"][0]


def place(location):
    physical = location["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical["region"]["startLine"]


TWO = "def test_racy(): copied(False)\ndef test_sound(): copied(True)\n"


def test_a_missing_wait_fails_a_test_that_asserts_only_numbers(run):
    result = run(TWO, "--ascendsim")
    result.assert_outcomes(failed=1, passed=1)
    result.stdout.fnmatch_lines(
        [
            "pipe_hazard: read after write*add set_flag(MTE2, MTE3)*",
            f"    kernels.py:{STORE}: core.data_copy_pad(y, tile, 8)",
            f"    kernels.py:{LOAD}: core.data_copy_pad(tile, x, 8)",
            "ascendsim: 2 simulated runs; findings failed 1 test.",
        ]
    )


def test_without_the_flag_nothing_changes(run):
    result = run(TWO + "@pytest.mark.ascendsim(expect='race')\ndef test_marked(): pass")
    result.assert_outcomes(passed=3)
    result.stdout.no_fnmatch_line("ascendsim:*")


def test_a_session_that_simulates_nothing_says_so(run):
    run("def test_it(): pass", "--ascendsim").stdout.fnmatch_lines(["ascendsim: no kernel was simulated."])


@pytest.mark.parametrize(
    ("marker", "waits", "outcome", "line"),
    [
        ("ascendsim(expect='pipe_hazard')", False, "passed", None),
        ("ascendsim(expect='pipe_hazard')", True, "failed", "*expects pipe_hazard, but the test's 1 run had no find*"),
        ("ascendsim(expect=['pipe_hazard', 'race'])", False, "failed", "*expects race, but*had pipe_hazard."),
        ("ascendsim(allow='pipe_hazard', reason='known')", False, "passed", None),
        ("ascendsim(allow='pipe_hazard')", True, "passed", None),
        ("ascendsim(allow='race')", False, "failed", "pipe_hazard: *"),
        ("ascendsim(allow='pipe_hasard')", False, "failed", "*did you mean 'pipe_hazard'?"),
        ("ascendsim('pipe_hazard')", False, "errors", "*takes expect=, allow= and reason=*"),
        ("ascendsim(allow=True)", False, "errors", "allow must be a kind of finding*"),
        ("xfail(strict=True)", False, "xfailed", None),
    ],
)
def test_markers(run, marker, waits, outcome, line):
    result = run(f"@pytest.mark.{marker}\ndef test_it(): copied({waits})", "--ascendsim")
    result.assert_outcomes(**{outcome: 1})
    result.stdout.fnmatch_lines([line] if line else [])


VENDOR = """
import ascendsim
ARGUMENTS = np.zeros((2, 4), np.float32), np.ones(64, np.int32), np.ones((64, 4), np.float32)
def test_vendor(): ascendsim.simulate("scatter_update", *ARGUMENTS)
"""


def test_a_defects_name_excuses_it_with_its_symptoms(run):
    run("pytestmark = pytest.mark.ascendsim(allow='race')" + VENDOR, "--ascendsim").assert_outcomes(failed=1)
    marked = "pytestmark = pytest.mark.ascendsim(allow='race', expect='narrow_keys_read_wide')"
    run(marked + VENDOR, "--ascendsim").assert_outcomes(passed=1)


ELSEWHERE = """
import threading, unittest

@pytest.fixture
def before(): copied(False)
@pytest.fixture
def after():
    yield
    copied(False)

def test_fixture(before): pass
def test_teardown(after): pass
def test_skip():
    copied(False)
    pytest.skip()
def test_own_failure():
    copied(False)
    assert False
def test_thread():
    (thread := threading.Thread(target=copied, args=[False])).start()
    thread.join()
def test_repeats():
    for _ in range(30): copied(False)
class TestOld(unittest.TestCase):
    def test_passes(self): copied(False)
    def test_skips(self):
        copied(False)
        self.skipTest("")
def test_innocent(): pass
"""


def test_no_way_of_launching_or_ending_loses_a_finding(run):
    result = run(ELSEWHERE, "--ascendsim", "-rN")
    result.assert_outcomes(failed=7, errors=1, passed=2)
    assert sum(line.startswith("pipe_hazard: ") for line in result.outlines) == 8


@pytest.mark.parametrize("workers", [(), ("-n2",)])
def test_a_finding_at_import_fails_the_session(run, workers):
    result = run("copied(False)\ndef test_it(): pass", "--ascendsim", *workers)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["*findings outside any test*", "pipe_hazard: *"])
    assert sum(line.startswith("pipe_hazard: ") for line in result.outlines) == 1


def test_a_modules_marker_excuses_its_import_and_a_conftest_is_heard(run, pytester):
    tests = "copied(False)\npytestmark = pytest.mark.ascendsim(allow='pipe_hazard')\ndef test_it(): pass"
    assert run(tests, "--ascendsim").ret == pytest.ExitCode.OK
    pytester.makeconftest("from kernels import copied\ncopied(False)")
    assert run(tests, "--ascendsim").ret == pytest.ExitCode.TESTS_FAILED


def test_the_runs_of_judge_and_fuzz_are_not_the_tests(run):
    tests = """
import ascendsim
from concurrent.futures import ThreadPoolExecutor
from ascendsim.testing.fuzzing import fuzz
from tests.testing import toys

def test_judge(): assert ascendsim.judge(toys.overrun, np.arange(7), np.arange(7)).kind == "undefined"
def test_fuzz():
    with ThreadPoolExecutor(1) as executor:
        cases = toys.st.just({"x": np.arange(7)})
        assert fuzz(toys.overrun, cases, max_cases=2, executor=executor, shrink_seconds=0).failures
"""
    run(tests, "--ascendsim").assert_outcomes(passed=2)


def test_a_report_is_saved_though_the_test_changes_its_input_and_folder(run, pytester):
    tests = """
@pytest.mark.parametrize("name", ["a/b", "a:b"])
def test_it(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copied(False, x := np.ones(8, np.float32))
    x += 1
"""
    result = run(tests, "--ascendsim-reports=out/reports")
    pages = list((pytester.path / "out/reports").iterdir())
    assert len(pages) == 2
    for page in pages:
        result.stdout.fnmatch_lines([f"*Its report is {page}"])
        assert "pipe_hazard" in page.read_text(encoding="utf-8")
        assert "left out" not in page.read_text(encoding="utf-8")


MANY = """
@pytest.mark.parametrize("n", range(4))
def test_racy(n): copied(False)
@pytest.mark.ascendsim(allow="pipe_hazard")
def test_allowed(): copied(False)
"""


def test_sarif_has_each_fault_once_at_its_line_with_any_workers(run, pytester):
    run(MANY, "--ascendsim-sarif=one.sarif").assert_outcomes(failed=4, passed=1)
    result = run(MANY, "--ascendsim-sarif=new/two.sarif", "-n2")
    result.stdout.fnmatch_lines(["ascendsim: 5 simulated runs; findings failed 4 tests."])
    log = sarif_run(pytester.path / "one.sarif")
    assert log == sarif_run(pytester.path / "new/two.sarif")
    (found,) = log["results"]
    assert [found["ruleId"]] == [rule["id"] for rule in log["tool"]["driver"]["rules"]] == ["pipe_hazard"]
    assert list(map(place, found["locations"] + found["relatedLocations"])) == [
        ("kernels.py", STORE),
        ("kernels.py", LOAD),
    ]
    assert found["properties"]["tests"] == [f"test_it.py::test_racy[{n}]" for n in range(4)]


def test_a_finding_outside_the_repository_is_shown_at_its_test(run, pytester):
    run(VENDOR, "--ascendsim-sarif=out.sarif")
    results = sarif_run(pytester.path / "out.sarif")["results"]
    assert {place(it["locations"][0]) for it in results} == {("test_it.py", 6)}


def test_sarif_paths_start_at_the_checkout_and_are_quoted(run, pytester):
    pytester.mkdir(".git")
    (folder := pytester.mkdir("算子 ops")).joinpath("pytest.ini").touch()
    (folder / "test_own.py").write_text(KERNELS[1:] + TWO)
    run("", "--ascendsim-sarif=out.sarif", str(folder))
    (found,) = sarif_run(pytester.path / "out.sarif")["results"]
    assert place(found["locations"][0]) == ("%E7%AE%97%E5%AD%90%20ops/test_own.py", STORE)


def test_a_clean_session_writes_an_empty_log_and_a_broken_one_says_that_it_is_partial(run, pytester):
    for tests, complete in (("def test_it(): copied(True)", True), ("import missing", False)):
        run(tests, "--ascendsim-sarif=out.sarif")
        log = sarif_run(pytester.path / "out.sarif")
        assert (log["results"], log["invocations"]) == ([], [{"executionSuccessful": complete}])


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--ascendsim-chip=Ascend910B", "did you mean Ascend910B"),
        ("--ascendsim-sarif=test_it.py", "ends in .sarif or .json"),
        ("--ascendsim-reports=kernels.py", "cannot make the folder"),
    ],
)
def test_bad_options_are_refused_before_any_test(run, flag, cause):
    result = run(TWO, flag)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert cause in result.stderr.str()


TRITON = """
import torch, torch_npu, triton, triton.language as tl

@triton.jit
def fill(y, BLOCK: tl.constexpr):
    tl.store(y + tl.arange(0, BLOCK), 1.0)

@pytest.mark.parametrize("size", [8, 7])
def test_fill(size):
    fill[(1,)](y := torch.zeros(size, device="npu"), BLOCK=8)
    assert y.tolist() == [1] * size and torch.npu.get_device_name() == "Ascend910B3"

@pytest.mark.npu
def test_on_a_device(): pass
"""


@pytest.mark.parametrize("workers", [(), ("-n2",)])
def test_triton_runs_from_the_first_conftest_on_and_its_findings_fail(run, pytester, workers):
    pytester.makeconftest("import torch_npu")
    result = run(TRITON, "--ascendsim-chip=Ascend910B3", "--ascendsim-sarif=out.sarif", *workers)
    result.assert_outcomes(passed=1, failed=1, skipped=1)
    (found,) = sarif_run(pytester.path / "out.sarif")["results"]
    assert (found["ruleId"], place(found["locations"][0])) == ("out_of_bounds_write", ("test_it.py", 8))
    assert not hasattr(sys.modules.get("torch"), "npu")


def test_the_guide(run):
    for words, patterns in sessions("ci.md"):
        run("").assert_outcomes(passed=1)
        run("", *words[1:]).stdout.re_match_lines(patterns)
    run("", "--ascendsim").assert_outcomes(failed=1, passed=2)
