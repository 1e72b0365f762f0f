import importlib.util
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import RenderableType

from ...progress import working
from ...report.terminal import counted, fields, plain, section, spaced, table
from ..console import finish
from ..loading import load_operator, own_strategy
from ..options import AsJson, OperatorName, Repaired, parse_chip

if TYPE_CHECKING:
    from ...testing.fuzzing import Campaign, Failure

_CONNECT_SECONDS = 10


def _require(*packages: str) -> None:
    if missing := [package for package in packages if importlib.util.find_spec(package) is None]:
        raise ImportError(f"this needs {', '.join(missing)}; pip install {' '.join(missing)}")


@contextmanager
def _cluster(address: str | None, source: str) -> Iterator[tuple[Executor | None, int | None]]:
    """A Dask cluster's executor, and its number of threads. An operator's file is sent to its workers."""
    if address is None:
        yield None, None
        return
    _require("distributed")
    from distributed import Client

    with Client(address, timeout=_CONNECT_SECONDS, set_as_default=False) as client:
        threads = sum(client.nthreads().values())
        if not threads:
            raise ValueError(f"the Dask scheduler at {address} has no workers")
        if source.endswith(".py"):
            client.upload_file(source)
        yield client.get_executor(pure=False), threads


def _render_failure(failure: "Failure") -> RenderableType:
    title = plain(f"{failure.symptom} on path {failure.path}{', repaired' * failure.repaired}", "bold red")
    rows = [
        ("seen", f"in {counted(failure.seen.cases, 'case')}, first after {failure.seen.seconds:.1f} s"),
        ("chip", failure.case.chip),
        ("test", f"{failure.test}{'' if failure.shrunk else ' (not shrunk)'}"),
    ]
    return section(title, *map(plain, failure.message.removeprefix(f"{failure.symptom}: ").splitlines()), fields(rows))


def _render(campaign: "Campaign", catalogue: bool) -> RenderableType:
    summary = [
        ("seed", campaign.seed),
        ("cases", f"{campaign.cases:,} in {campaign.seconds:.0f} s ({campaign.cpu_seconds:.0f} s of CPU)"),
        ("unjudged", f"{campaign.unjudged:,}, refused or with no right answer" if campaign.unjudged else None),
        ("lost batches", f"{campaign.lost_batches}, run again" if campaign.lost_batches else None),
        ("stopped", plain(campaign.stopped, "red") if campaign.stopped else None),
    ]
    paths = [
        (path, f"{count:,}" if count else plain("not reached", "yellow")) for path, count in campaign.paths.items()
    ]
    parts = [
        section(f"Campaign on {campaign.operator}", fields(summary)),
        section("Paths", table(("path", "cases"), paths, numeric=("cases",))),
    ]
    if campaign.defects:
        rows = [(name, f"{it.cases:,}", f"{it.seconds:.1f} s") for name, it in campaign.defects.items()]
        title = "Known defects, set apart" if catalogue else "Known defects among the failures"
        parts.append(section(title, table(("defect", "cases", "first after"), rows, numeric=("cases", "first after"))))
    if campaign.failures:
        parts.append(section(counted(len(campaign.failures), "failure"), *map(_render_failure, campaign.failures)))
    elif campaign.cases == campaign.unjudged:
        parts.append(plain("No case could be judged", "bold red"))
    else:
        parts.append(plain("No new failures", "bold green"))
    return spaced(*parts)


def command(
    operator: OperatorName,
    seconds: Annotated[float, typer.Option(min=0, help="How long to search.")] = 60,
    max_cases: Annotated[int | None, typer.Option(min=1, help="Stop sooner, after this many cases.")] = None,
    shrink_seconds: Annotated[float, typer.Option(min=0, help="How long to shrink the failures, in all.")] = 30,
    seed: Annotated[int, typer.Option(help="A seed gives the same cases on any workers.")] = 0,
    chip: Annotated[
        str | None,
        typer.Option("--chip", metavar="CHIP", help="A name, or CORES,UB_BYTES. By default each case draws one."),
    ] = None,
    any_chip: Annotated[
        bool, typer.Option("--any-chip", help="Give your own operator made-up chips too, most of them small.")
    ] = False,
    path: Annotated[str | None, typer.Option(metavar="NAME", help="Only this path of a built-in operator.")] = None,
    max_bytes: Annotated[int | None, typer.Option(help="About the largest array. By default 4 MiB.")] = None,
    valid_only: Annotated[bool, typer.Option("--valid-only", help="Never break the operator's contract.")] = False,
    cases: Annotated[str, typer.Option(metavar="NAME", help="The strategy in your own operator's file.")] = "cases",
    repaired: Repaired = False,
    no_catalogue: Annotated[bool, typer.Option("--no-catalogue", help="Report known defects as failures.")] = False,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to write each failure as a test.")
    ] = Path("fuzz-failures"),
    workers: Annotated[int | None, typer.Option(min=1, help="Batches at once. By default, one for each CPU.")] = None,
    dask: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster there.")] = None,
    as_json: AsJson = False,
) -> None:
    """Hunt for inputs on which a kernel has a finding or a wrong output, and write each failure, shrunk, as a test.

    Exits with 1 for a new failure. Known defects are counted and set apart.

    ascendsim fuzz scatter_update --seconds 600
    """
    _require("hypothesis", "cloudpickle", "loky")
    with working("Loading the operator"):
        from ...testing.fuzzing._campaign import fuzz, mixed_cases
        from ...testing.strategies import chips

        found, source, fixed_chip = load_operator(operator), operator.rpartition(":")[0], parse_chip(chip)
    if any_chip and fixed_chip:
        raise ValueError("--any-chip draws a chip for each case, so it takes no --chip")
    options: dict[str, Any] = {"path": path, "max_bytes": max_bytes, "valid_only": valid_only or None}
    options = {name: value for name, value in options.items() if value is not None}
    if not source:
        strategy = mixed_cases(found.name, chip=fixed_chip, **options)
    elif options:
        raise ValueError(f"--{next(iter(options)).replace('_', '-')} steers only a built-in operator's strategy")
    else:
        strategy = own_strategy(source, cases, ", or pass --cases NAME")

    status = ["Starting the workers, which compile the kernel"]

    def show(so_far: "Campaign") -> None:
        status[0] = f"Fuzzing, {counted(so_far.cases, 'case')} and {counted(len(so_far.failures), 'failure')} so far"

    with working(lambda: status[0]), _cluster(dask, source) as (executor, threads):
        campaign = fuzz(
            found,
            strategy,
            seconds=seconds,
            max_cases=max_cases,
            shrink_seconds=shrink_seconds,
            seed=seed,
            chip=chips(found) if any_chip else fixed_chip,
            repaired=repaired,
            catalogue=not no_catalogue,
            directory=output,
            executor=executor,
            workers=workers or threads,
            progress=show,
        )
    # The arguments can be large, and are in the test.
    failures = [{**vars(it), "case": {"chip": it.case.chip}} for it in campaign.failures]
    document = {**vars(campaign), "failures": failures, "passed": campaign.passed}
    finish(document, _render(campaign, not no_catalogue), as_json=as_json, failed=not campaign.passed)
