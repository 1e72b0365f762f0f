"""What a release's behaviour and interface are pinned as. `python -m tests.released.behaviour FOLDER` writes both."""

import enum
import importlib
import inspect
import json
import sys
from pathlib import Path

import ascendsim
from tests.cases import CASES, arguments, summary

PACKAGES = ["", ".lang", ".npu", ".reference", ".simulator", ".simulator.language", ".torch", ".cli", ".testing"]
PACKAGES += [f".testing.{name}" for name in ("strategies", "fuzzing", "backends", "parity", "recordings")]
RUNNABLE = [case for case in CASES if "error" not in case["expect"] and not case.get("plan_only")]


def kinds(findings):
    return sorted({" ".join(filter(None, (it.kind, it.defect))) for it in findings})


def behaviour(case):
    run = ascendsim.simulate(case["op"], **arguments(case), chip=ascendsim.Chip(**case["chip"]))
    return {
        "id": case["id"],
        "outputs": [summary(output)["digest"] for output in run.outputs],
        "findings": kinds(run.findings),
        "notes": kinds(run.notes),
        "counts": dict(sorted(run.counts.items())),
    }


def parameters(function):
    """Each as `name`, with `=` after an optional one and `*` before one that is given by keyword only."""
    return [
        f"{'*' * (it.kind == it.KEYWORD_ONLY)}{it.name}{'=' * (it.default is not it.empty)}"
        for it in inspect.signature(function).parameters.values()
        if it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD)
    ]


def described(value):
    if isinstance(value, int | str):
        return value
    return parameters(value) if inspect.isfunction(value) or inspect.ismethod(value) else None


def interface():
    """Each public name with its value or parameters, and each public member of a class."""
    found = {}
    for package in PACKAGES:
        module = importlib.import_module(f"ascendsim{package}")
        for name in module.__all__:
            value = getattr(module, name)
            found[f"{module.__name__}.{name}"] = described(value)
            if inspect.isclass(value) and package != ".simulator.language":
                own = [it for it in value.__mro__ if it.__module__.startswith("ascendsim")]
                members = {it for owner in own for it in (*vars(owner), *vars(owner).get("__dataclass_fields__", ()))}
                for member in sorted(it for it in members if not it.startswith("_")):
                    attribute = getattr(value, member, None)
                    is_constant = isinstance(attribute, enum.Enum) or not isinstance(attribute, int | str)
                    found[f"{module.__name__}.{name}.{member}"] = described(attribute) if is_constant else None
    return found


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    lines = (json.dumps(behaviour(case), separators=(",", ":")) + "\n" for case in RUNNABLE)
    (folder / "behaviour.jsonl").write_text("".join(lines))
    entries = ",\n".join(f"{json.dumps(name)}: {json.dumps(it)}" for name, it in interface().items())
    (folder / "interface.json").write_text(f"{{\n{entries}\n}}\n")
