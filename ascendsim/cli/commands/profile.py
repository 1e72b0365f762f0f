import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from ...operators import OPERATORS, simulate
from ...profiles import Profile
from ...report.terminal import counted, spaced
from ..arguments import input_files, parse_arguments
from ..console import compiling_notice, finish, jsonable, print_notice
from ..files import check_destinations
from ..loading import CPP_SUFFIXES, load_operator
from ..options import AsJson, ChipOption, Repaired, Report, check_report, parse_chip


class _Outcome(NamedTuple):
    profiles: list[Profile]
    has_failed: bool


def _is_program(word: str) -> bool:
    return (
        word not in OPERATORS
        and not word.endswith(".py")
        and (Path(word).is_file() or ("/" in word and ":" not in word))
    )


def _of_program(word: str, words: list[str], chip: str | None, core: int | None) -> _Outcome:
    from ...ascendc.profiling import COLLECTOR, DRAWN_CORE, SWITCH

    if word.endswith(CPP_SUFFIXES):
        raise ValueError(f"{word} is source; build it with `ascendsim cc {word} -o demo`, and profile ./demo")
    if (named := parse_chip(chip)) and not named.name:
        raise ValueError(f"--chip must be a chip's name for a program, not {chip!r}")
    with tempfile.NamedTemporaryFile() as collector:
        settings = {SWITCH: "1", COLLECTOR: collector.name, DRAWN_CORE: "" if core is None else str(core)}
        settings |= {"ASCENDSIM_CHIP": chip} if chip else {}
        # What the program prints goes to stderr, which leaves stdout to the profile.
        command = [os.path.abspath(word), *words]
        status = subprocess.run(command, env=os.environ | settings, stdout=sys.__stderr__, check=False).returncode
        profiles = []
        while collector.tell() < os.path.getsize(collector.name):
            profiles.append(pickle.load(collector))
    if not profiles:
        raise ValueError(
            f"{word} exited with {status} and no profile; it must be from `ascendsim cc`, and launch a kernel"
        )
    if core is not None and core >= (most := max(len(it.cores) for it in profiles)):
        raise ValueError(f"--core is {core}, but the program ran on {counted(most, 'core')}, numbered from 0")
    return _Outcome(profiles, status != 0)


def _of_operator(word: str, words: list[str], chip: str | None, core: int | None, repaired: bool) -> _Outcome:
    found = load_operator(word)
    given = parse_arguments(found, words)
    with compiling_notice():
        run = simulate(found, **given, chip=parse_chip(chip), repaired=repaired)
        profile = run.profile(core)
    if run.findings:
        print_notice(f"The run has {counted(len(run.findings), 'finding')}; `ascendsim run` shows them.", "red")
    return _Outcome([profile], bool(run.findings))


def command(
    subject: Annotated[
        str,
        typer.Argument(metavar="OP | PROGRAM", help="An operator, as for `run`, or a program from `ascendsim cc`."),
    ],
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="ARGUMENTS", help="An operator's NAME=VALUE, or a program's own words after --."),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option("--against", metavar="OP | PROGRAM", help="Compare with another, on the same arguments."),
    ] = None,
    chip: ChipOption = None,
    repaired: Repaired = False,
    core: Annotated[
        int | None, typer.Option("--core", min=0, help="Whose timeline to keep. By default the busiest core's.")
    ] = None,
    report: Report = None,
    trace: Annotated[
        Path | None, typer.Option("--trace", metavar="FILE.json", help="Also write the timeline for Perfetto.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show where a kernel's time goes, with an estimate of that time and advice.

    ascendsim profile masked_select x.npy mask.npy

    ascendsim profile ./demo --trace demo.json
    """
    from ...report.page import save_profiles
    from ...report.perfetto import save_trace
    from ...report.profiles import render_comparison, render_profile

    words, subjects = arguments or [], [subject, *([against] if against else [])]
    check_report(report, words)
    check_destinations(
        [it for it in (report, trace) if it], [*input_files(words), *filter(Path.exists, map(Path, subjects))]
    )
    if trace and trace.suffix.lower() != ".json":
        raise ValueError(f"--trace writes JSON, so its name must end in .json, which {trace} does not")
    if repaired and any(map(_is_program, subjects)):
        raise ValueError("--repaired is for an operator with catalogued defects, not for a program")
    outcomes = [
        _of_program(it, words, chip, core) if _is_program(it) else _of_operator(it, words, chip, core, repaired)
        for it in subjects
    ]
    profiles = outcomes[0].profiles
    if against and len(others := outcomes[1].profiles) != len(profiles):
        raise ValueError(
            f"{subject} launches {counted(len(profiles), 'kernel')} and {against} {len(others)}, so none is compared"
        )
    comparisons = list(map(Profile.compare, profiles, outcomes[1].profiles)) if against else []
    if report:
        save_profiles(profiles, comparisons, report)
    if trace:
        save_trace([it for outcome in outcomes for it in outcome.profiles], trace)

    document = {
        "profiles": [jsonable(it) | {"imbalance": it.imbalance} for it in profiles] if as_json else (),
        "comparisons": [
            {
                "faster": it.faster and ("first" if it.faster is it.first else "second"),
                "ratio": it.ratio,
                "message": it.message,
                "second": it.second,
            }
            for it in comparisons
        ],
    }
    shown = spaced(*map(render_profile, profiles), *map(render_comparison, comparisons))
    finish(document, shown, as_json=as_json, failed=any(it.has_failed for it in outcomes))
