"""The report, in headless Chromium."""

import re
import shutil

import numpy as np
import pytest

import ascendsim
from ascendsim import lang
from tests.report.scenes import BIG_CHIP, HOSTILE, doubled, wrong_selection

# The labels of a picture that leave its frame or cover one another.
UNREADABLE = """() => [...document.querySelectorAll("svg")].flatMap(svg => {
    const frame = svg.getBoundingClientRect();
    const labels = [...svg.querySelectorAll("text")].map(it => [it.textContent, it.getBoundingClientRect()]);
    const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 3 && b.top < a.bottom - 3;
    const leaves = a => a.left < frame.left || a.right > frame.right || a.top < frame.top || a.bottom > frame.bottom;
    return labels
        .filter(([text, box], at) => text && (leaves(box) || labels.slice(0, at).some(([, it]) => meet(box, it))))
        .map(([text]) => text);
})"""


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("no chromium is on PATH")
    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=chromium) as launched:
        yield launched


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result's report, and checks what must hold of every one."""
    # The page's own policy is lifted, so that it cannot hide a failure to escape.
    with browser.new_context(bypass_csp=True, offline=True) as context:

        def open_report(result):
            result.save_report(path := tmp_path / "report.html")
            page, requests = context.new_page(), []
            page.on("request", lambda request: requests.append(request.url))
            page.goto(path.as_uri())
            assert requests == [path.as_uri()]
            assert page.locator("script, img, iframe, a, link").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
            assert page.evaluate(UNREADABLE) == []
            assert path.stat().st_size < 250_000
            return page

        yield open_report


def titles(page):
    return [it.get_attribute("aria-label") for it in page.locator("svg").all()]


def test_hostile_buffer_names_and_source_lines_stay_text(show):
    page = show(doubled(faulty_core=1))
    assert titles(page) == ["The pipes of core 1", "Who wrote output 0", "Load on each core", "The UB of core 1"]
    assert page.title() == "Run: double, 1 finding"
    assert f"writes {HOSTILE}[0]" in page.locator(".finding p").inner_text()
    assert '<script>document.title = "run"</script>' in page.locator(".finding .at").first.inner_text()
    assert {HOSTILE, "<img src=x>"} <= set(page.locator("svg text").all_text_contents())


@lang.kernel(compiled=False)
def overrun(core, x, y):
    y.set_value(0, x.get_value(x.size))


def test_a_tensor_named_script_stays_text(show):
    def launch(device, plan, x):
        y = device.output("y", 1, x.dtype)
        device.launch(overrun, 1, device.input(HOSTILE, x), y)
        return device.read(y)

    def tiling(chip, x):
        return ascendsim.Plan(
            cores_used=1, path=HOSTILE, tiling={HOSTILE: "{{ 7 * 7 }}"}, reasons=("\x1b[31m\ud800&amp;",)
        )

    operator = lang.operator(f"</title>{HOSTILE}", reference=lambda x: x[:1], tiling=tiling, launch=launch)
    run = ascendsim.simulate(operator, np.ones(4, np.float32))
    page = show(run)
    assert page.title().startswith(f"Run: </title>{HOSTILE}")
    assert f"{HOSTILE}[4]" in page.locator(".finding p").first.inner_text()
    assert all(text in page.inner_text("body") for text in (r"\x1b[31m\ud800&amp;", "{{ 7 * 7 }}"))
    assert HOSTILE in show(run.plan).locator("svg").text_content()
    assert "\x1b" not in str(run)


def test_64_cores_and_millions_of_elements_stay_readable(show):
    page = show(wrong_selection(4_000_000, np.r_[5:4_000_000:400_001, 2_000_000:2_300_000]))
    assert titles(page)[:3] == [
        "Where output 0 differs from the simulator",
        "Who wrote output 0",
        "How the input is cut",
    ]
    assert page.locator(".bad").all_inner_texts() == ["unexplained"]
    assert page.evaluate("document.body.scrollHeight") < 4000


def test_scattered_writes_and_their_explanation_stay_readable(show):
    rng, shape = np.random.default_rng(0), (9000, 64)
    updates = np.full(shape, 0.1, np.float32)
    scattered = ascendsim.simulate("scatter_update", updates, rng.integers(0, 9000, 9000), updates, chip=BIG_CHIP)
    assert "The pipes of core 0" in titles(show(scattered))
    summed = ascendsim.simulate("scatter_add_with_sorted", updates, updates, np.zeros(9000, int), deterministic=True)
    assert "core 0" in show(summed.explain(0)).locator("pre").inner_text()


@pytest.mark.parametrize(
    ("rows", "width", "cores"), [(1001, 4000, 64), (11, 40000, 64), (2**24, 2048, 1024), (9, 1, 1)]
)
def test_each_shape_of_cut_stays_readable(show, rows, width, cores):
    table, index = ascendsim.placeholder((rows, width), np.float32), ascendsim.placeholder(rows, np.int64)
    plan = ascendsim.plan("scatter_update", table, index, table, chip=ascendsim.Chip(cores, 196608))
    assert titles(show(plan)) == ["How the input is cut"]


def test_it_names_the_arguments_and_the_schedule(tmp_path):
    x, index = np.ones((3, 8), np.float16), np.zeros((3, 2), np.int32)
    options = {"post_expr": "y * w", "operands": {"w": x[0, :2]}, "schedule": 7}
    ascendsim.simulate("indirect_load", x, index, 1, **options).save_report(tmp_path / "it.html")
    rows = dict(re.findall(r"<dt>(.*?)</dt><dd>(.*?)</dd>", (tmp_path / "it.html").read_text(encoding="utf-8")))
    expected = {"x": "float16 (3, 8)", "post_expr": "y * w", "operands.w": "float16 (2,)", "schedule": "7"}
    assert expected.items() <= rows.items()


def test_a_verdict_reads_from_the_top_and_is_drawn_for_the_core_at_fault(show):
    rng = np.random.default_rng(0)
    var, updates = rng.standard_normal((2, 2000, 128), np.float32)
    observed = updates.copy()
    observed[1136] = var[1136]
    verdict = ascendsim.judge("scatter_update", observed, var, np.arange(2000), updates, repaired=True)
    ((core, _),) = verdict.run.writers([1136 * 128]).tolist()
    page = show(verdict)
    assert page.inner_text("h1 + .opening").startswith("The output is wrong in 1 row (128 of 256000 elements)")
    assert page.locator(".good").count() == 0
    assert page.locator("h2").first.inner_text() == "What is wrong"
    assert "data_copy_pad" in page.inner_text(".diagnosis .at")
    assert page.locator("td").first.inner_text() == "[1136, 0]"
    assert core > 0 and {f"The pipes of core {core}", f"The UB of core {core}"} <= set(titles(page))
    assert "scatter_update_simd.h in CANN's ops-nn" in page.inner_text("body")


def test_a_run_says_what_was_and_was_not_checked(show):
    assert "was not compared with a reference" in show(doubled()).inner_text(".opening")
    assert "on core 2: write after read" in show(doubled(faulty_core=2, padding=9)).inner_text(".opening")


def test_a_kernel_without_pipes_has_no_empty_pictures(show):
    assert not any("pipes" in it or "UB" in it for it in titles(show(ascendsim.simulate("unique", np.arange(10)))))
