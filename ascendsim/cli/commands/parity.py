from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated

import typer

from ... import npu
from ...npu.versions import installed
from ...operators import Operator, find_operator
from ...testing.backends import (
    Backend,
    FlagGemsInterpreter,
    HostFunction,
    Npu,
    Observation,
    TorchCpu,
    TritonInterpreter,
    TritonNpu,
)
from ...testing.case import Case
from ...testing.parity import DeviceFault, compare, observations
from ...testing.recordings import Recorder, Recording
from ..console import compiling_notice, finish
from ..loading import load_function, load_operator, own_strategy
from ..options import AsJson, parse_chip
from ..tallies import Tally, render_tally, tally_document

_BACKENDS: dict[str, type[Backend]] = {
    it.name: it for it in (Npu, TorchCpu, FlagGemsInterpreter, TritonNpu, TritonInterpreter)
}
_DEFAULT_CASES = 100

_Entry = tuple[Case, Observation]


def _tally(entries: Iterable[tuple[int, _Entry]], total: int | None) -> Tally:
    tally, of_all = Tally(), f" of {total:,}" if total else ""
    try:
        with compiling_notice(lambda: f"Comparing case {tally.cases + 1:,}{of_all}"):
            for number, (case, observation) in entries:
                try:
                    tally.add(number, compare(case, observation))
                except (ValueError, TypeError) as error:
                    raise ValueError(f"case {number} cannot be judged: {error}") from None
    except KeyboardInterrupt:
        tally.stopped = "Interrupted."
    except DeviceFault as fault:
        tally.stopped = f"Stopped: {fault}."
    return tally


def _generated(
    backend: Backend, names: list[str], sources: Mapping[str, str], count: int, seed: int
) -> Iterator[_Entry]:
    """`sources` has the file or the module of each operator of the user's."""
    strategies = [  # at once, so that nothing is recorded if one is refused
        backend.cases(it, **{"arguments": own_strategy(sources[it], "cases")} if it in sources else {}) for it in names
    ]
    return (entry for strategy in strategies for entry in observations(backend, strategy, count, seed))


def _recorded(entries: Iterable[_Entry], path: Path, backend: str, versions: Mapping[str, str]) -> Iterator[_Entry]:
    """Each case is saved before it is judged, and the recording is finished only if all of them are."""
    with Recorder(path, backend, versions) as recorder:
        for entry in entries:
            recorder.add(*entry)
            yield entry


def _own_backend(word: str, operators: Mapping[str, Operator], chip: str | None, values_only: bool) -> Backend:
    """`operators` are by the words that name them."""
    if len(operators) != 1 or ":" not in (named := next(iter(operators))):
        raise ValueError(f"--backend {word} computes one operator of your own, so name just that, as file.py:name")
    function = load_function(word, imported=[named.rpartition(":")[0]])
    return HostFunction(function, operators[named], chip=parse_chip(chip), same_kernel=not values_only)


def _open(name: str, operators: Mapping[str, Operator], chip: str | None, values_only: bool) -> Backend:
    if name not in _BACKENDS and ":" not in name:
        raise ValueError(f"--backend must be one of {', '.join(_BACKENDS)}, or file.py:function, not {name!r}")
    if not installed("hypothesis"):
        raise ImportError("generating cases needs Hypothesis; pip install hypothesis")
    if ":" in name:
        return _own_backend(name, operators, chip, values_only)
    if chip or values_only:
        raise ValueError(f"--chip and --values-only are for --backend file.py:function, and {name} decides both itself")
    try:
        backend = _BACKENDS[name]
        return backend(*operators.values()) if issubclass(backend, TritonInterpreter) else backend()
    except npu.DeviceUnavailable as missing:
        other = TritonInterpreter if name == TritonNpu.name else TorchCpu
        raise ValueError(f"{missing}. Without one, use --replay FILE or --backend {other.name}") from None


def command(
    operators: Annotated[
        list[str] | None,
        typer.Argument(metavar="[OP]...", help="By default, all that are built in; or your own, as file.py:name."),
    ] = None,
    backend: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=f"{', '.join(_BACKENDS)}, or your own as file.py:function. By default npu."),
    ] = None,
    chip: Annotated[
        str | None,
        typer.Option("--chip", metavar="CHIP", help="The chip that your function runs on, if not this machine's."),
    ] = None,
    values_only: Annotated[
        bool, typer.Option("--values-only", help="Ask only whether your function's outputs are right.")
    ] = False,
    cases: Annotated[int | None, typer.Option(min=1, help=f"For each operator. By default {_DEFAULT_CASES}.")] = None,
    seed: Annotated[int | None, typer.Option(help="Draw other cases. By default 0.")] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the cases and outputs in a new file.")
    ] = None,
    replay: Annotated[Path | None, typer.Option(metavar="FILE", help="Check a recording, with no device.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run generated cases on a device, and judge its outputs against the simulator's.

    Exits with 1 if an output is unexplained, the device fails or the run is interrupted.

    ascendsim parity --record card.jsonl, and then anywhere: ascendsim parity --replay card.jsonl
    """
    loaded = {word: load_operator(word) for word in operators or ()}
    names = list(dict.fromkeys(it.name for it in loaded.values()))
    sources = {it.name: word.rpartition(":")[0] for word, it in loaded.items() if ":" in word}
    if replay:
        if (backend, cases, seed, record) != (None,) * 4:
            raise ValueError("--replay checks what was recorded, so it takes no --backend, --cases, --seed or --record")
        if chip or values_only:
            raise ValueError("--replay takes the chip and --values-only from the recording")
        recording = Recording(replay, loaded.values())
        source, versions = recording.backend, recording.versions
        chosen = (
            (at, entry)
            for at, entry in enumerate(recording)
            if not names or find_operator(entry[0].operator).name in names
        )
        tally = _tally(chosen, None)
        if not tally.cases and not tally.stopped:
            raise ValueError(f"{replay} holds no cases" + (f" of {', '.join(names)}" if names else ""))
        failed = bool(tally.failures or tally.stopped)
        if not recording.complete and not tally.stopped:
            tally.stopped = "The recording was interrupted."
    else:
        if record and record.exists():
            raise ValueError(f"{record} exists, and a recording is never written over")
        with _open(backend or (TritonNpu if sources else Npu).name, loaded, chip, values_only) as opened:
            source, names, count = opened.name, names or list(opened.operators), cases or _DEFAULT_CASES
            versions = installed("ascendsim", "numpy") | opened.versions()
            entries = _generated(opened, names, sources, count, seed or 0)
            entries = _recorded(entries, record, source, versions) if record else entries
            tally = _tally(enumerate(entries), count * len(names))
        failed = bool(tally.failures or tally.stopped)
    document = {"backend": source, "versions": versions, **tally_document(tally)}
    finish(document, render_tally(tally, source, versions), as_json=as_json, failed=failed)
