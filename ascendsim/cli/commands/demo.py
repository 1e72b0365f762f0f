import hashlib
import importlib.util
import re
import runpy
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import RenderableType

from ...operators import simulate
from ...report.terminal import counted, plain, render_findings, section, spaced, table
from ...results import Run
from ..console import compiling_notice, finish
from ..options import AsJson

_SENTENCES, _LONGEST, _WIDTH = 256, 48, 64
_PADDING = -1
_SCHEDULES = (0, 1, 2, 3)
_EXAMPLE_BLOCKS, _EXAMPLE_TILE = 4, 256


def _sentences() -> list[list[str]]:
    """Prose from the language reference that comes with Python."""
    from pydoc_data.topics import topics

    text = " ".join(topics[name] for name in sorted(topics))
    sentences = (re.findall(r"[a-z]+", sentence.lower()) for sentence in re.split(r"\.\s+", text))
    return [words for words in sentences if 5 <= len(words) <= _LONGEST][:_SENTENCES]


def _padded_batch(sentences: list[list[str]]) -> np.ndarray:
    batch = np.full((len(sentences), _LONGEST), _PADDING, np.int64)
    for row, words in zip(batch, sentences, strict=True):
        row[: len(words)] = [zlib.crc32(word.encode()) for word in words]
    return batch


def _gradients(words: int, rows: np.ndarray, deterministic: bool) -> list[Run]:
    """The same gradient under each schedule. What flows back into each token's embedding is random."""
    upstream = np.random.default_rng(0).standard_normal((rows.size, _WIDTH), np.float32)
    order = np.argsort(rows, kind="stable")
    arguments = np.zeros((words, _WIDTH), np.float32), upstream, rows[order], order
    return [
        simulate("scatter_add_with_sorted", *arguments, deterministic=deterministic, schedule=schedule)
        for schedule in _SCHEDULES
    ]


def _spread(runs: list[Run]) -> dict[str, Any]:
    gradients = np.stack([run.outputs[0] for run in runs])
    return {
        "path": runs[0].plan.path,
        "digests": [hashlib.sha256(gradient).hexdigest()[:8] for gradient in gradients],
        "elements_that_change": np.count_nonzero(np.ptp(gradients.view(np.uint32), axis=0)),
        "largest_change": float(np.ptp(gradients, axis=0).max()),
    }


def _step(title: str, run: Run, outcome: str) -> RenderableType:
    where = f"{run.plan.operator} on {counted(run.plan.cores_used, 'core')} of an {run.plan.chip}"
    return section(title, plain(where, "dim"), plain(outcome))


def _render_spreads(spreads: dict[str, dict[str, Any]]) -> RenderableType:
    headings = ("path", *(f"order {schedule}" for schedule in _SCHEDULES), "elements changed")
    rows = [(name, *it["digests"], f"{it['elements_that_change']:,}") for name, it in spreads.items()]
    changes = [
        plain(f"The {name} path's bits change with the order, by up to {it['largest_change']:.1e}.", "yellow")
        if it["elements_that_change"]
        else plain(f"The {name} path's bits do not change.", "green")
        for name, it in spreads.items()
    ]
    title = f"A hash of the gradient, with the cores run in {len(_SCHEDULES)} legal orders"
    return section(title, table(headings, rows, numeric=headings[-1:]), "", *changes)


def _before_and_after(
    title: str, source: Path, repair: str, broken: Run, repaired: Run
) -> tuple[dict[str, Any], RenderableType]:
    outcome = f"With the {repair} it has {counted(len(repaired.findings), 'finding')}."
    shown = section(title, plain(f"{source} runs as it is.", "dim"), render_findings(broken.findings), plain(outcome))
    return {"findings": broken.findings, "findings_when_repaired": repaired.findings}, shown


def _missing_wait() -> tuple[dict[str, Any], RenderableType]:
    """Our C++ kernel as it stands, and then with its wait. Its findings are expected, so they do not fail the demo."""
    from ... import ascendc, lang
    from ...ascendc.compilers import find_compiler

    title = "4. Find a missing wait in Ascend C"
    try:
        find_compiler()
    except ascendc.BuildError as error:
        return {"skipped": str(error)}, section(title, plain(f"Skipped. {error}", "dim"))
    source, x = (
        Path(ascendc.__file__).with_name("example.cpp"),
        np.arange(_EXAMPLE_BLOCKS * _EXAMPLE_TILE, dtype=np.float32),
    )
    broken, repaired = (
        lang.launch(ascendc.kernel(source, "axpy", defines=defines), _EXAMPLE_BLOCKS, x, lang.InOut(x), 2.0)
        for defines in ({}, {"WAIT": 1})
    )
    return _before_and_after(title, source, "wait", broken, repaired)


def _missing_mask() -> tuple[dict[str, Any], RenderableType]:
    """Our Triton kernel as it stands, and then with its mask. Its findings are expected too."""
    title = "5. Find a missing mask in Triton"
    if importlib.util.find_spec("torch") is None:
        reason = "Triton kernels take torch's tensors; pip install torch"
        return {"skipped": reason}, section(title, plain(f"Skipped. {reason}", "dim"))
    from ... import triton

    source = Path(triton.__file__).with_name("example.py")
    with triton.TritonMode() as mode:
        runpy.run_path(str(source), run_name="__main__")
    return _before_and_after(title, source, "mask", *mode.runs)


def command(as_json: AsJson = False) -> None:
    """Run Python, Ascend C and Triton kernels, and show an order-dependent sum, a missing wait and a missing mask."""
    sentences = _sentences()
    batch = _padded_batch(sentences)
    with compiling_notice():
        selected = simulate("masked_select", batch, batch != _PADDING)
        (tokens,) = selected.outputs
        distinct = simulate("unique", tokens, return_inverse=True)
        vocabulary, rows = distinct.outputs
        atomic, ordered = (_gradients(vocabulary.size, rows, deterministic) for deterministic in (False, True))
        ascendc, shown_ascendc = _missing_wait()
        triton, shown_triton = _missing_mask()

    spreads = {"atomic": _spread(atomic), "deterministic": _spread(ordered)}
    findings = [finding for run in (selected, distinct, *atomic, *ordered) for finding in run.findings]
    summed = f"{tokens.size:,} rows of {_WIDTH} float32 are added into {vocabulary.size:,}."
    shown = spaced(
        plain(f"Three built-in Python kernels compute the embedding gradient of {len(sentences)} sentences."),
        _step("1. Drop the padding", selected, f"{tokens.size:,} of {batch.size:,} places hold a word."),
        _step("2. Find the vocabulary", distinct, f"{vocabulary.size:,} words are distinct."),
        _step("3. Sum each word's gradients", atomic[0], summed),
        _render_spreads(spreads),
        render_findings(findings),
        shown_ascendc,
        shown_triton,
    )
    document = {
        "tokens": tokens.size,
        "vocabulary": vocabulary.size,
        **spreads,
        "findings": findings,
        "ascendc": ascendc,
        "triton": triton,
    }
    finish(document, shown, as_json=as_json, failed=bool(findings))
