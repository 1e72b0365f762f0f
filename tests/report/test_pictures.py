import copy
import runpy
from pathlib import Path

import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from rich.console import Console

import ascendsim
from ascendsim.report.pictures.canvas import RED
from tests.report.scenes import BIG_CHIP, HOSTILE, cells, doubled, shapes, texts, wrong_selection


def test_a_hazard_is_marked_on_its_core_at_both_instructions():
    run = doubled(faulty_core=2)
    picture = run.picture("pipes")
    assert picture.title == "The pipes of core 2"
    store, overwrite = texts(picture, fill=RED)
    assert (store, overwrite[:31]) == ("core.data_copy_pad(y[start:], out, size)", "core.muls(out, tile, 2.0, size)")
    assert not shapes(run.picture("pipes", core=1), data_part="finding")


def test_a_loop_between_the_parties_is_drawn_once():
    picture = doubled(faulty_core=0, padding=300).picture("pipes")
    assert len(shapes(picture, data_part="finding")) == 2
    assert texts(picture, data_part="turns") == ["×300", "×300"]
    assert texts(picture).count("adds") == 2


def test_each_wait_has_an_arrow():
    picture = doubled().picture("pipes")
    arrows = shapes(picture, data_part="wait")
    # Three waits in each of three tiles, and the third tile's for its buffer. The end waits for both buffers.
    assert len(arrows) == 3 * 3 + 1 + texts(picture).count("end")
    assert texts(picture).count("wait_flag") == 6


def test_the_ub_shows_each_buffer_and_which_do_not_fit():
    assert doubled().picture("ub").caption == "3 buffers: 768 of 196,608 bytes, or 0.4%."
    picture = doubled(size=20_000).picture("ub")
    assert "43,392 too many" in picture.caption
    assert texts(picture, fill=RED) == [HOSTILE]
    assert [len(shapes(picture, data_part=part)) for part in ("inside", "outside")] == [2, 1]


def test_a_triton_kernel_has_no_ub_and_no_pipes():
    run = ascendsim.simulate("unique", np.arange(10))
    assert not shapes(run.picture("ub"), data_part="inside")
    assert "tl_load" not in texts(run.picture("pipes"))


def test_writers_show_each_core_and_tile():
    run = doubled(size=16)
    expected = run.outputs[0].copy()
    expected[100] += 1
    picture = run.picture("writers", expected=expected)
    assert cells(picture, "in an even tile") == {(at // 48, at) for at in range(192)}
    assert cells(picture, "in an odd tile") == {(at // 48, at) for at in range(192) if at % 48 // 16 == 1}
    assert cells(picture, "differs") == {(2, 100)}
    assert picture.caption.endswith("Those that differ come from core 2.")


def test_writers_show_what_nobody_wrote():
    run = ascendsim.simulate("scatter_update", np.zeros((5, 2), np.float32), [1, 3], np.ones((2, 2), np.float32))
    assert cells(run.picture("writers"), "unwritten") == {(0, at) for at in (0, 1, 4, 5, 8, 9)}


def test_a_mismatch_is_placed_by_row_and_column():
    var, ones = np.zeros((10, 8), np.float32), np.ones((10, 8), np.float32)
    observed = ones.copy()
    observed[3:5, 6] = 2
    picture = ascendsim.judge("scatter_update", observed, var, np.arange(10), ones).picture("mismatch")
    assert cells(picture, "all differ") == {(6, 3), (6, 4)}
    assert "2 rows from 3 to 4 and columns 6 to 6" in picture.caption


def test_an_output_that_is_too_short_or_too_long_is_drawn():
    x, mask = np.arange(4, dtype=np.float32), np.ones(4, bool)
    for observed, places in ((x[:2], {2, 3}), (np.arange(6, dtype=np.float32), {4, 5})):
        verdict = ascendsim.judge("masked_select", observed, x, mask)
        assert cells(verdict.picture("mismatch"), "all differ") == {(0, at) for at in places}
        assert "4 elements" in verdict.picture("writers").caption


def test_one_wrong_element_in_millions_is_ringed_and_blamed():
    verdict = wrong_selection(3_200_000, 1_234_567)
    writers = verdict.picture("writers")
    assert writers.caption.endswith("on 64 cores. Those that differ come from core 24.")
    assert cells(writers, "differs") == {(24, 1_234_567 * 194 // 3_200_000)}
    assert len(shapes(writers, "circle")) == 1
    assert "." * 24 + "x" + "." * 39 in rich_text(verdict)


def test_the_load_has_a_bar_for_each_core():
    x = np.ones(640_000, np.float32)
    run = ascendsim.simulate("masked_select", x, np.arange(x.size) < 20_000, chip=BIG_CHIP)
    tips = [bar[0].text for bar in shapes(run.picture("load"), "rect") if len(bar)]
    assert tips[:64] == [f"core {core}: {load.instructions:,}" for core, load in enumerate(run.loads)]
    assert tips[128:] == ["core 0: 80.0 kB", "core 1: 80.0 kB"]


def test_steps_show_what_each_core_hands_on():
    arrays = np.zeros((1, 64), np.float32), np.full((640, 64), 0.1, np.float32), np.zeros(640, np.int64)
    explanation = ascendsim.simulate("scatter_add_with_sorted", *arrays, deterministic=True).explain(0)
    picture = explanation.picture("steps")
    assert len(shapes(picture, data_part="handed on")) == 63
    assert f"{sum(bool(step.error) for step in explanation.steps)} of them round" in picture.caption


def rich_text(result):
    with (console := Console(width=80, color_system=None)).capture() as captured:
        console.print(result)
    return captured.get()


def test_results_show_themselves_in_ipython_and_with_rich():
    run, verdict = doubled(faulty_core=1), wrong_selection(100, 7)
    for result, words in (
        (run.plan, "double"),
        (run, "pipe_hazard"),
        (verdict, "unexplained"),
        (run.explain(3), "muls"),
    ):
        bundle, _ = DisplayFormatter().format(result)
        assert bundle["text/plain"] == str(result)
        assert all(words in shown for shown in (str(result), rich_text(result), bundle["text/html"]))
        assert "data:image/svg+xml" in bundle["text/html"]
        assert HOSTILE not in bundle["text/html"]
    picture = run.picture("load")
    assert DisplayFormatter().format(picture)[0]["image/svg+xml"] == picture.svg


def test_showing_a_run_does_not_run_the_kernel_again(capsys):
    run = ascendsim.lang.launch(ascendsim.lang.kernel(compiled=False)(lambda core: print("ran")), 1)
    DisplayFormatter().format(run)
    assert capsys.readouterr() == ("ran\n", "")


def test_a_run_that_cannot_be_replayed_still_has_a_report(tmp_path):
    copy.copy(doubled(faulty_core=0)).save_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "pipe_hazard" in page and "Some pictures are left out: this run is a copy" in page


def test_every_empty_result_has_a_report(tmp_path):
    empty = np.zeros(0, np.float32), np.zeros(0, bool)
    nothing_kept = ascendsim.simulate("masked_select", np.ones(3, np.float32), np.zeros(3, bool))
    run = ascendsim.simulate("masked_select", *empty)
    for result in (run, run.plan, nothing_kept, ascendsim.judge("masked_select", empty[0], *empty, same_kernel=False)):
        result.save_report(tmp_path / "report.html")
        assert f"<h1>{type(result).__name__}" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("ask", "error", "words"),
    [
        (lambda run: run.picture("cuts"), ValueError, "name must be one of"),
        (lambda run: run.picture("mismatch"), ValueError, "nothing to compare with"),
        (lambda run: run.picture("steps"), ValueError, "run.explain"),
        (lambda run: run.plan.picture("load"), ValueError, "drawn from a run"),
        (lambda run: run.picture("pipes", core=-1), ValueError, "core is -1"),
        (lambda run: run.picture("ub", core=1000), ValueError, "core is 1000"),
        (lambda run: run.picture("ub", core="0"), TypeError, "core"),
        (lambda run: run.picture("writers", output=1), ValueError, "output is 1"),
        (lambda run: run.picture("mismatch", expected=run.outputs * 2), ValueError, "expected has 2 outputs"),
        (lambda run: run.picture("mismatch", expected=np.zeros(768)), TypeError, "expected is float64"),
        (lambda run: run.plan.picture("cut", expected=1), TypeError, "expected is for a run"),
        (lambda run: run.save_report(None), TypeError, "path must be"),
    ],
)
def test_a_bad_request_says_why(ask, error, words):
    with pytest.raises(error, match=words):
        ask(doubled())


def test_the_readme_picture_is_current():
    script = runpy.run_path(str(Path(__file__).parents[2] / "docs/pictures/hazard.py"))
    assert script["PICTURE"].read_text(encoding="utf-8") == script["draw"](), "run python docs/pictures/hazard.py"
