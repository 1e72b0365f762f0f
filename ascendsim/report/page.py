"""A result as HTML: a whole page to attach to a bug report, or a part of a notebook."""

import importlib.metadata
import linecache
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from ..arrays import as_array
from ..display import Displayed
from ..findings import Location
from ..judging.verdicts import Verdict, VerdictKind
from ..results import REPLAYS
from ..writing import replacing
from .gallery import Gallery
from .terminal import counted, describe_array, describe_chip, describe_details, plain

FORMAT_VERSION = 1
_LINES_AROUND = 2


def _lines_around(location: Location) -> list[tuple[int, str]]:
    numbers = range(max(1, location.line - _LINES_AROUND), location.line + _LINES_AROUND + 1)
    lines = ((number, linecache.getline(location.file, number)) for number in numbers)
    return [(number, line.rstrip().expandtabs()) for number, line in lines if line]


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    finalize=lambda value: value if isinstance(value, Markup) else plain(value).plain,
)
_TEMPLATES.globals |= {"counted": counted, "details": describe_details, "lines_around": _lines_around}


def _arguments(given: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in given.items():
        if isinstance(value, Mapping):
            yield from _arguments({f"{name}.{key}": it for key, it in value.items()})
        elif value is not None:
            yield name, describe_array(value) if isinstance(value, np.ndarray) else f"{value!s:.200}"


def _summary(gallery: Gallery) -> Iterator[tuple[str, Any]]:
    if plan := gallery.plan:
        if plan.chip:
            yield "chip", describe_chip(plan.chip)
        yield "path", plan.path + ("" if plan.tiling_key is None else f", tiling key {plan.tiling_key}")
        yield from (("" if at else "choices", reason) for at, reason in enumerate(plan.reasons))
        if plan.defects:
            yield "defects of these shapes", ", ".join(plan.defects)
    if gallery.run and gallery.run in REPLAYS:
        yield from _arguments(REPLAYS[gallery.run].given)
    if gallery.run and gallery.run.outputs:
        yield "outputs", "; ".join(describe_array(as_array("output", it)) for it in gallery.run.outputs)


def _badges(result: Displayed, gallery: Gallery) -> Iterator[tuple[str, bool]]:
    """Each is a few words, and whether they are good news."""
    if isinstance(result, Verdict):
        yield result.kind, result.kind in (VerdictKind.IDENTICAL, VerdictKind.REORDERED)
    elif gallery.verdict:
        right = gallery.verdict.right
        yield "right" if right else "no right answer" if right is None else "wrong", bool(right)
    elif differing := sum(positions.size for _, positions in gallery.mismatches):
        yield f"{counted(differing, 'element')} not as expected", False
    if run := gallery.run:
        yield counted(len(run.findings), "finding") if run.findings else "no findings", not run.findings


def _render(template: str, result: Displayed, gallery: Gallery, **more: Any) -> str:
    title = type(result).__name__
    if plan := gallery.plan:
        title += f": {plan.operator}{', repaired' * plan.repaired}"
    lines = str(gallery.explanation).split("\n") if gallery.explanation else []
    return _TEMPLATES.get_template(template).render(
        vars(gallery) | more,
        title=title,
        badges=list(_badges(result, gallery)),
        summary=list(_summary(gallery)),
        lines=lines,
    )


def notebook_html(result: Displayed) -> str:
    """Never replays: a kernel may be slow, print, or stop at a breakpoint."""
    gallery = Gallery(result)
    remark = 'For more, ask for .picture("writers"), "ub" or "pipes".' if gallery.run else ""
    pictures = list(gallery.everything(replay=False))
    return _render("body.html", result, gallery, pictures=pictures, remark=remark, whole_page=False)


def save_report(result: Displayed, path: str | os.PathLike[str], expected: Any) -> None:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a file's name, not {path!r}")
    gallery = Gallery(result, expected)
    installed = (it.version for it in importlib.metadata.distributions(name="ascendsim"))
    about = {"format_version": FORMAT_VERSION, "version": next(installed, "from a checkout")}
    with replacing(Path(path)) as draft:
        try:
            pictures, remark = list(gallery.everything(replay=True)), ""
        except RuntimeError as error:  # the findings are still worth a report
            pictures, remark = list(gallery.everything(replay=False)), f"Some pictures are left out: {error}."
        page = _render("page.html", result, gallery, pictures=pictures, remark=remark, whole_page=True, **about)
        draft.write_text(page, encoding="utf-8")
