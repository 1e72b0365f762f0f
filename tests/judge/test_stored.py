import pickle
from pathlib import Path

import ascendsim


def test_a_verdict_that_release_0_1_pickled_opens_and_shows(tmp_path):
    judge, verdict = pickle.loads(Path(__file__).with_name("verdict-0.1.pickle").read_bytes())
    assert judge is ascendsim.judge
    assert isinstance(verdict, ascendsim.Verdict)
    assert (verdict.kind, verdict.count, verdict.elements[0][:4]) == ("unexplained", 1, (0, 1, 5, 3))
    assert verdict.message in str(verdict)
    verdict.save_report(tmp_path / "report.html")
    assert "Where output 0 differs" in (tmp_path / "report.html").read_text(encoding="utf-8")
