"""Findings in the terminal and on the page: causes, callers and source lines."""

import html
import re
from dataclasses import replace

import pytest

from ascendsim import Finding, Kind, Plan, Run
from ascendsim.findings import Location

SOURCE = "void Copy() {\n\t// 搬运数据\n\tDataCopy(y, x, n);\n}\nCopy();\n"


def run_with(*findings):
    return Run(outputs=(), plan=Plan(cores_used=0), findings=findings, notes=(), counts={}, loads=())


def page_of(run, tmp_path):
    run.save_report(tmp_path / "report.html")
    return html.unescape((tmp_path / "report.html").read_text(encoding="utf-8"))


def test_a_cause_is_shown_once_with_its_consequences_under_it(tmp_path):
    cause = Finding(kind=Kind.OUT_OF_BOUNDS_READ, message="the root", tensor="x")
    other = Finding(kind=Kind.RACE, message="a second cause")
    effect = Finding(kind=Kind.UNINITIALIZED, message="an effect", _cause=(cause.kind, None, "x"))
    run = run_with(cause, other, effect)
    for shown in (str(run), page_of(run, tmp_path).partition("<h2>")[2]):
        assert "3 findings, from 2 causes" in shown
        assert re.findall("the root|an effect|a second cause", shown) == ["the root", "an effect", "a second cause"]
    assert re.search("leads to +uninitialized: an effect", str(run))
    assert page_of(run, tmp_path).count('<div class="finding">') == 2
    assert "2 problems; repair first the one: the root." in page_of(run, tmp_path)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk"])
def test_a_cpp_finding_shows_its_lines_and_its_callers(tmp_path, encoding, newline):
    (path := tmp_path / "copy.cpp").write_text(SOURCE, encoding=encoding, newline=newline)
    finding = Finding(kind=Kind.MISALIGNED, message="it is misaligned", location=Location(str(path), 3))
    run = run_with(replace(finding, stack=(Location(str(path), 5),)))
    assert re.search(r"at +copy.cpp:3  DataCopy\(y, x, n\);\n +called from +copy.cpp:5  Copy\(\);", str(run))
    page = page_of(run, tmp_path)
    assert "<span>   1  void Copy() {</span>" in page
    assert '<span class="at">   3      DataCopy(y, x, n);</span>' in page
    assert "called from copy.cpp:5</div><pre><span>   5  Copy();</span>" in page


def test_a_finding_whose_file_is_gone_keeps_its_place(tmp_path):
    run = run_with(Finding(kind=Kind.HANG, message="it hangs", location=Location(str(tmp_path / "gone.cpp"), 3)))
    assert "at gone.cpp:3</div></div>" in page_of(run, tmp_path)
