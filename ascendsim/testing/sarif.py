"""Findings as a SARIF 2.1.0 log, which code hosts show at the lines of a change."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from ..findings import Finding, Location
from ..npu.versions import installed
from ..writing import replacing

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "SRCROOT"
_INSTALLED = {"site-packages", "dist-packages"}


class Alert(NamedTuple):
    """A finding, and where to show it if its own line is not in the repository. `test` is a pytest node's id."""

    finding: Finding
    caller: Location | None = None
    test: str | None = None


def require_sarif_name(option: str, path: Path) -> None:
    """An option whose value was left out would otherwise write over the source file that follows it."""
    if path.is_dir() or path.suffix.lower() not in (".sarif", ".json"):
        raise ValueError(f"{option} needs a file whose name ends in .sarif or .json, not {path}")


def repository_root(folder: Path) -> Path:
    """Code hosts look paths up from the top of the checkout, which may lie above the tests."""
    folder = folder.resolve()
    return next((it for it in (folder, *folder.parents) if (it / ".git").exists()), folder)


def _relative(location: Location | None, root: Path) -> Path | None:
    """The file's path in the repository. A virtual environment in the checkout is no part of that."""
    path = location and Path(location.file).resolve()
    if not (path and path.is_file() and path.is_relative_to(root)):
        return None
    relative = path.relative_to(root)
    return None if _INSTALLED.intersection(relative.parts) else relative


def _place(location: Location, root: Path) -> dict[str, Any]:
    if relative := _relative(location, root):
        artifact = {"uri": quote(relative.as_posix(), errors="surrogateescape"), "uriBaseId": _ROOT}
    else:
        artifact = {"uri": Path(location.file).resolve().as_uri()}
    region = {"region": {"startLine": int(location.line)}} if location.line > 0 else {}
    return {"physicalLocation": {"artifactLocation": artifact, **region}}


def _message(text: str) -> dict[str, str]:
    """SARIF would read {0} as a placeholder, and [a](b) as a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _own_line(finding: Finding, root: Path) -> Location | None:
    return next((it for it in (finding.location, *finding.stack) if _relative(it, root)), None)


def _result(alerts: list[Alert], root: Path) -> dict[str, Any]:
    finding, caller, _ = alerts[0]
    shown = _own_line(finding, root) or caller or finding.location
    others = [("The kernel's line", finding.location), *(("Called from here", it) for it in finding.stack)]
    others = [*(it for it in others if it[1] != shown), ("The other party", finding.other)]
    related = [
        {"id": number, "message": _message(label), **_place(location, root)}
        for number, (label, location) in enumerate(others)
        if location
    ]
    return {
        "ruleId": str(finding.kind),
        "level": "error",
        "message": _message(str(finding)),
        "locations": [_place(shown, root)] if shown else [],
        "relatedLocations": related,
        "properties": {"tests": sorted({it.test for it in alerts if it.test})},
    }


def _rule(kind: str) -> dict[str, Any]:
    return {"id": kind, "shortDescription": _message(f"{kind.replace('_', ' ').capitalize()} in an Ascend kernel")}


def write_sarif(path: Path, alerts: Iterable[Alert], root: Path, *, complete: bool = True) -> None:
    """One result for each fault, however many tests met it, in an order that does not depend on theirs."""
    faults: dict[tuple[Any, ...], list[Alert]] = {}
    for alert in sorted(alerts, key=lambda it: (it.test or "", str(it.finding))):
        finding = alert.finding
        shown = _own_line(finding, root) or alert.caller
        faults.setdefault((finding.kind, finding.location, finding.other, finding.defect, shown), []).append(alert)
    results = [_result(alike, root) for alike in faults.values()]
    version = installed("ascendsim").get("ascendsim", "from a checkout")
    rules = list(map(_rule, sorted({it["ruleId"] for it in results})))
    run = {
        "tool": {"driver": {"name": "ascendsim", "version": version, "rules": rules}},
        "originalUriBaseIds": {_ROOT: {"uri": root.as_uri().removesuffix("/") + "/"}},
        "invocations": [{"executionSuccessful": complete}],
        "results": results,
    }
    with replacing(path) as draft:
        draft.write_text(json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n")
