"""A verdict as JSON, for `judge` and `parity`."""

from typing import Any

from ..judging.verdicts import Verdict


def verdict_document(verdict: Verdict) -> dict[str, Any]:
    document = {name: value for name, value in vars(verdict).items() if name != "run"}
    document["elements"] = [it._asdict() | {"index": verdict.index_of(it)} for it in verdict.elements]
    return document | {"defects": verdict.defects, "findings": verdict.run.findings if verdict.run else ()}
