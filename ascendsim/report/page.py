"""A result as HTML: a whole page to attach to a bug report, or a part of a notebook."""

import importlib.metadata
import linecache
import os
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from ..arrays import as_array
from ..display import Displayed
from ..findings import Location, by_cause
from ..judging.verdicts import Verdict, VerdictKind
from ..profiles import Comparison, Profile
from ..writing import replacing
from .gallery import Gallery
from .openings import meaning, opening
from .originals import original_of
from .pictures.timeline import draw_timeline
from .profiles import changes, facts, headline, merged_advice, sheets
from .terminal import (
    counted,
    counted_causes,
    describe_array,
    describe_chip,
    describe_details,
    describe_extent,
    element_table,
    plain,
    sentence,
)

FORMAT_VERSION = 1
_TAB = 4


def _lines_around(location: Location, around: int) -> list[tuple[int, str]]:
    """Numbered lines, without the indent that they share."""
    lines = linecache.getlines(location.file)
    if not lines and os.path.isfile(location.file):  # it is not UTF-8
        lines = Path(location.file).read_text(encoding="utf-8-sig", errors="replace").split("\n")
    if not 0 < location.line <= len(lines):
        return []
    first = max(1, location.line - around)
    text = "\n".join(line.rstrip().expandtabs(_TAB) for line in lines[first - 1 : location.line + around])
    return list(enumerate(textwrap.dedent(text).rstrip().split("\n"), first))


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    finalize=lambda value: value if isinstance(value, Markup) else plain(value).plain,
)
_TEMPLATES.globals |= {"counted": counted, "details": describe_details, "lines_around": _lines_around}
_TEMPLATES.globals |= {"by_cause": by_cause, "counted_causes": counted_causes, "element_table": element_table}
_TEMPLATES.globals |= {"extent": describe_extent, "meaning": meaning, "sentence": sentence}
_TEMPLATES.globals |= {it.__name__: it for it in (changes, draw_timeline, facts, headline, merged_advice, sheets)}


def _arguments(given: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in given.items():
        if isinstance(value, Mapping):
            yield from _arguments({f"{name}.{key}": it for key, it in value.items()})
        elif value is not None:
            yield name, describe_array(value) if isinstance(value, np.ndarray) else f"{value!s:.200}"


def _summary(gallery: Gallery) -> Iterator[tuple[str, Any]]:
    if gallery.verdict and gallery.verdict.run and gallery.verdict.summary:
        yield "how it was decided", gallery.verdict.reason
    if plan := gallery.plan:
        if plan.chip:
            yield "chip", describe_chip(plan.chip)
        yield "path", plan.path + ("" if plan.tiling_key is None else f", tiling key {plan.tiling_key}")
        yield from (("" if at else "choices", reason) for at, reason in enumerate(plan.reasons))
        if original := original_of(plan):
            yield "ported from", original
        if plan.defects:
            yield "defects of these shapes", ", ".join(plan.defects)
    if gallery.run and gallery.run._replayer:
        yield from _arguments(gallery.run._replayer.given)
    if gallery.run and gallery.run.outputs:
        yield "outputs", "; ".join(describe_array(as_array("output", it)) for it in gallery.run.outputs)


def _badges(result: Displayed, gallery: Gallery) -> Iterator[tuple[str, bool]]:
    """The badges at the top of the page: each is a few words, and whether they are good news."""
    if isinstance(result, Verdict):
        yield result.kind, result.kind in (VerdictKind.IDENTICAL, VerdictKind.REORDERED)
    elif gallery.verdict:
        right = gallery.verdict.right
        yield "right" if right else "no right answer" if right is None else "wrong", bool(right)
    elif differing := sum(positions.size for _, positions in gallery.mismatches):
        yield f"{counted(differing, 'element')} not as expected", False
    # Beside a wrong output, a green "no findings" would read as an all-clear.
    if gallery.run and gallery.run.findings:
        yield counted(len(gallery.run.findings), "finding"), False
    elif gallery.run and not gallery.verdict and not gallery.mismatches:
        yield "no findings", True


def _render(template: str, result: Displayed, gallery: Gallery, **more: Any) -> str:
    title = type(result).__name__
    if plan := gallery.plan:
        title += f": {plan.operator}{', repaired' * plan.repaired}"
    elif gallery.profiles:
        title += f": {', '.join(it.name for it in gallery.profiles)}"
    lines = str(gallery.explanation).split("\n") if gallery.explanation else []
    return _TEMPLATES.get_template(template).render(
        vars(gallery) | more,
        title=title,
        badges=list(_badges(result, gallery)),
        summary=list(_summary(gallery)),
        lines=lines,
        opening=opening(gallery, is_verdict=isinstance(result, Verdict)),
        original=gallery.plan and original_of(gallery.plan),
    )


def notebook_html(result: Displayed) -> str:
    """Never replays: a kernel may be slow, print, or stop at a breakpoint."""
    gallery = Gallery(result)
    remark = 'For more, ask for .picture("writers"), "ub", "pipes" or "timeline".' if gallery.run else ""
    pictures = gallery.everything(replay=False)
    return _render("body.html", result, gallery, **pictures._asdict(), remark=remark, whole_page=False)


def save_report(result: Displayed, path: str | os.PathLike[str], expected: Any) -> None:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a file's name, not {path!r}")
    _save(result, Gallery(result, expected), path)


def save_profiles(profiles: Sequence[Profile], comparisons: Sequence[Comparison], path: Path) -> None:
    """One page for all the kernels of a program."""
    gallery = Gallery(profiles[0])
    gallery.profiles, gallery.comparisons = list(profiles), list(comparisons)
    _save(profiles[0], gallery, path)


def _save(result: Displayed, gallery: Gallery, path: str | os.PathLike[str]) -> None:
    installed = (it.version for it in importlib.metadata.distributions(name="ascendsim"))
    about = {"format_version": FORMAT_VERSION, "version": next(installed, "from a checkout")}
    with replacing(Path(path)) as draft:
        try:
            gallery.add_profile()
            pictures, remark = gallery.everything(replay=True), ""
        except RuntimeError as error:  # the findings are still worth a report
            pictures, remark = gallery.everything(replay=False), f"Some pictures are left out: {error}."
        page = _render("page.html", result, gallery, **pictures._asdict(), remark=remark, whole_page=True, **about)
        draft.write_text(page, encoding="utf-8")
