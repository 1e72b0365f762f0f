import subprocess
import sys
from pathlib import Path

import pytest

from tests.testing import toys

QUICK = "--workers 1 --seconds 600"


def test_a_built_in_operator_reports_its_paths_and_known_defects(cli):
    outcome = cli(f"fuzz masked_select {QUICK} --max-cases 20 --chip 3,16384 --path gather_mask_double_buffer")
    assert outcome.status == 0
    for expected in ("not reached", "Known defects, set apart", "single_tile_overlap", "No new failures"):
        assert expected in outcome.out
    assert not Path("fuzz-failures").exists()


def test_a_failure_in_a_users_file_is_a_test_that_passes_once_it_is_mended(cli):
    source = Path(toys.__file__).read_text()
    Path("own_toys.py").write_text(source)
    try:
        outcome = cli(f"fuzz own_toys.py:raises {QUICK} --max-cases 20 --chip 1,8192")
    finally:
        del sys.modules["own_toys"]
    assert outcome.status == 1
    assert "KeyError on path one" in outcome.out and "[bold]planted" in outcome.out

    def run_pytest():
        return subprocess.run([sys.executable, "-B", "-m", "pytest", "-q"], capture_output=True, text=True).stdout

    assert "1 failed" in run_pytest()
    Path("own_toys.py").write_text(source.replace('fault == "raises" and x.size > 20', "False"))
    assert "1 passed" in run_pytest()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fuzz uniq", "did you mean unique"),
        ("fuzz unique --any-chip --chip 2,8192", "takes no --chip"),
        ("fuzz unique --path simd", "path must be one of"),
        ("fuzz unique --seconds inf", "seconds must be finite"),
        ("fuzz unique --max-bytes 1", "max_bytes must be from"),
        ("fuzz masked_select --chip Ascend950PR_9589", "cannot run masked_select"),
        ("fuzz tests.testing.toys:sound --cases absent", "has no 'absent'"),
        ("fuzz tests.testing.toys:sound --cases TILE", "must be a Hypothesis strategy"),
        ("fuzz tests.testing.toys:sound --valid-only", "--valid-only steers only"),
    ],
)
def test_bad_usage_gets_one_line(cli, line, message):
    assert message in cli(line).refusal


def test_any_chip_asks_for_made_up_chips(cli):
    (failure,) = cli(f"fuzz tests.testing.toys:wrong {QUICK} --max-cases 20 --any-chip --json").json["failures"]
    assert failure["case"]["chip"]["name"] is None
