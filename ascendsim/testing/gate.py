"""`pytest --ascendsim`: hears every run, and fails the test that made one with a finding.

Under pytest-xdist a worker's findings travel on its reports, and only the controller sums them up.
"""

import contextlib
import dataclasses
import hashlib
import importlib.util
import json
import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from ..findings import Finding, Kind, Location
from ..report.terminal import counted, plain
from ..results import Run
from ..simulator.execution import watching
from .expectations import Expectations, names_of
from .sarif import Alert, repository_root, require_sarif_name, write_sarif

_MOST_REPORTS_OF_A_TEST = 3
_MOST_FINDINGS_SHOWN = 20
_LONGEST_REPORT_NAME = 80
_KEY = "ascendsim"  # of our part of a report, and of a worker's output
_VERDICTS = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)


class _Heard(NamedTuple):
    """A finding, the kernel or operator that has it, and a sentence about its run's report."""

    finding: Finding
    kernel: str
    report: str | None

    def lines(self) -> Iterator[str]:
        yield f"{self.finding}"
        for location in filter(None, dict.fromkeys((self.finding.location, *self.finding.stack, self.finding.other))):
            yield f"    {location}: {location.source}"
        yield f"    in {self.kernel}" + (f". {self.report}" if self.report else "")


class _Scope:
    """What has been heard during one test, or outside all tests."""

    def __init__(self, name: str, expectations: Expectations) -> None:
        self.name, self.expectations = name, expectations
        self.runs = self.reports = 0
        self.seen: set[str] = set()
        self.faults: set[tuple[Any, ...]] = set()
        self.pending: list[_Heard] = []

    def new_faults(self, run: Run) -> list[Finding]:
        """Repeats are dropped, since a property test may meet one fault in thousands of runs."""
        self.runs += 1
        new = []
        for finding in run.findings:
            self.seen |= names_of(finding)
            fault = (run.plan.operator, finding.kind, finding.location, finding.other, finding.defect)
            if not self.expectations.excuses(finding) and fault not in self.faults:
                self.faults.add(fault)
                new.append(finding)
        return new

    def complaint(self, *, finished: bool = False) -> str:
        lines = [line for heard in self.pending[:_MOST_FINDINGS_SHOWN] for line in heard.lines()]
        if len(self.pending) > _MOST_FINDINGS_SHOWN:
            lines.append(f"and {len(self.pending) - _MOST_FINDINGS_SHOWN} more")
        if finished and (unmet := self.expectations.unmet(self.seen)):
            had = f"had {', '.join(sorted(self.seen))}" if self.seen else "had no findings"
            lines.append(f"The marker expects {', '.join(unmet)}, but the test's {counted(self.runs, 'run')} {had}.")
        if lines:
            lines += self.expectations.misspellings(self.seen)
        return "\n".join(plain(line).plain for line in lines)

    def take(self, caller: Location | None, test: str | None) -> list[str]:
        """The pending findings as text, which is all that can pass between processes."""
        taken, self.pending = self.pending, []
        return [json.dumps([dataclasses.asdict(it.finding), caller, test], default=int) for it in taken]


def _alert(text: str) -> Alert:
    fields, caller, test = json.loads(text)
    places = {name: Location(*fields[name]) for name in ("location", "other") if fields[name]}
    typed = {"kind": Kind(fields["kind"]), "stack": tuple(map(Location._make, fields["stack"])), "_cause": None}
    return Alert(Finding(**fields | places | typed), caller and Location(*caller), test)


def _make_folder(option: str, folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ValueError(f"{option}: cannot make the folder {error.filename}: {error.strerror}") from None


class Gate:
    """Raises ValueError for a bad option, so that no test is run in vain."""

    def __init__(
        self, config: pytest.Config, *, chip: str | None, all_configs: bool, reports: Path | None, sarif: Path | None
    ) -> None:
        self._config = config
        # Absolute, because tests change the working folder.
        self._reports, self._sarif = (it and config.invocation_params.dir / it.expanduser() for it in (reports, sarif))
        if self._reports:
            _make_folder("--ascendsim-reports", self._reports)
        if self._sarif:
            require_sarif_name("--ascendsim-sarif", self._sarif)
            _make_folder("--ascendsim-sarif", self._sarif.parent)
        self._scope = self._outside = _Scope("outside_tests", Expectations())
        self._failure: BaseException | None = None
        self._runs = 0
        self._alerts: list[str] = []
        self._complaints_outside: list[str] = []
        resources = contextlib.ExitStack()
        config.add_cleanup(resources.close)
        resources.enter_context(watching(self._hear))
        self._triton_runs: list[Run] = []
        if importlib.util.find_spec("torch"):
            from ..triton import TritonMode

            self._triton_runs = resources.enter_context(TritonMode(chip, all_configs=all_configs)).runs
        elif chip or all_configs:
            raise ValueError("Triton kernels take torch's tensors; pip install torch")

    def _hear(self, run: Run) -> None:
        scope = self._scope
        if findings := scope.new_faults(run):
            report = self._save_report(run, scope)
            scope.pending += (_Heard(finding, run.plan.operator, report) for finding in findings)

    def _save_report(self, run: Run, scope: _Scope) -> str | None:
        """At once, because a report replays the run, and the test may go on to change its inputs."""
        if self._reports is None or scope.reports == _MOST_REPORTS_OF_A_TEST:
            return None
        scope.reports += 1
        readable = re.sub(r"[^\w.-]+", "_", scope.name, flags=re.ASCII)[-_LONGEST_REPORT_NAME:].strip("_.")
        digest = hashlib.sha256(ascii(scope.name).encode()).hexdigest()[:8]
        path = self._reports / f"{readable}-{digest}-{scope.reports}.html"
        try:
            run.save_report(path)
        except Exception as error:  # it would otherwise come out of the test's launch, and hide the finding
            return f"Its report could not be saved: {error}"
        return f"Its report is {path}"

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        """A module's own `pytestmark`, known only after its import, excuses the launches of that import."""
        earlier = len(self._outside.pending)
        report = yield
        with contextlib.suppress(ValueError):  # each of its tests reports a malformed marker
            expectations = Expectations.of(collector.iter_markers("ascendsim"))
            heard = self._outside.pending
            heard[earlier:] = [it for it in heard[earlier:] if not expectations.excuses(it.finding)]
        self._outside.faults.clear()
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        try:
            return (yield)
        finally:
            self._scope, self._failure = self._outside, None
            self._triton_runs.clear()

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        self._scope = _Scope(item.nodeid, Expectations())
        try:
            self._scope.expectations = Expectations.of(item.iter_markers("ascendsim"))
        except ValueError as error:
            yield  # pytest tears down only what it has set up
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        yield

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        """Raised here, a finding is a failure like any other to `xfail`, `--pdb` and other plugins."""
        yield
        if complaint := self._scope.complaint(finished=True):
            self._failure = pytest.fail.Exception(complaint, pytrace=False)
            raise self._failure

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        """Adds the findings of a test that failed or skipped by itself, and those of a teardown."""
        report, scope = (yield), self._scope
        if report.when == "setup" and report.passed:
            return report
        if report.skipped and hasattr(report, "wasxfail"):
            scope.pending.clear()
        if scope.pending and not (call.excinfo and call.excinfo.value is self._failure):
            if report.failed:
                report.sections.append(("ascendsim findings", scope.complaint()))
            else:
                report.outcome, report.longrepr = "failed", scope.complaint()
        file, line, _ = item.reportinfo()
        alerts = scope.take(Location(str(file), 0 if line is None else line + 1), item.nodeid)
        setattr(report, _KEY, {"alerts": alerts, "runs": scope.runs if report.when == "teardown" else 0})
        return report

    def _count(self, tally: dict[str, Any]) -> None:
        self._runs += tally.get("runs", 0)
        self._alerts += tally.get("alerts", ())
        if (complaint := tally.get("complaint")) and complaint not in self._complaints_outside:
            self._complaints_outside.append(complaint)  # once, though each worker collects every module

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._count(getattr(report, _KEY, {}))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._count(getattr(node, "workeroutput", {}).get(_KEY, {}))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        outside = self._outside
        tally = {"runs": outside.runs, "complaint": outside.complaint(), "alerts": outside.take(None, None)}
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput[_KEY] = tally
            return
        self._count(tally)
        complete = session.exitstatus in _VERDICTS
        if self._complaints_outside and complete:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        if self._sarif:
            try:
                root = repository_root(self._config.rootpath)
                write_sarif(self._sarif, map(_alert, self._alerts), root, complete=complete)
            except ValueError as error:
                pytest.exit(f"--ascendsim-sarif: {error}", pytest.ExitCode.USAGE_ERROR)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._complaints_outside:
            terminalreporter.section("findings outside any test, which fail the session", red=True)
            terminalreporter.line("\n".join(self._complaints_outside))
        failed = {test for _, _, test in map(json.loads, self._alerts) if test}
        tally = f"{counted(self._runs, 'simulated run')}; findings failed {counted(len(failed), 'test')}"
        terminalreporter.line(f"ascendsim: {tally if self._runs else 'no kernel was simulated'}.")
