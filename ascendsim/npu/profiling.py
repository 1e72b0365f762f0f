"""Which kernels the device ran. CANN chooses them, and its choice changes between releases."""

import contextlib
import csv
import multiprocessing
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .calls.call import DeviceCall
from .presence import require_device


class Launch(NamedTuple):
    """A row of the profiler's kernel_details.csv."""

    name: str
    type: str
    unit: str
    blocks: str


@contextlib.contextmanager
def _contained(log: Path) -> Iterator[None]:
    """The profiler's analysis prints to stdout, from forked processes too, and forces the start method to fork."""
    start_method = multiprocessing.get_start_method(allow_none=True)
    try:
        with log.open("w", encoding="utf-8") as file, contextlib.redirect_stdout(file):
            yield
    finally:
        multiprocessing.set_start_method(start_method, force=True)


@contextlib.contextmanager
def profiled() -> Iterator[list[Launch]]:
    """A list that holds the block's launches once it has ended."""
    profiler = require_device().profiler
    launches: list[Launch] = []
    with tempfile.TemporaryDirectory(prefix="ascendsim-") as folder:
        with (
            _contained(Path(folder, "log")),
            profiler.profile(
                activities=[profiler.ProfilerActivity.CPU, profiler.ProfilerActivity.NPU],
                on_trace_ready=profiler.tensorboard_trace_handler(str(Path(folder, "trace"))),
                experimental_config=profiler._ExperimentalConfig(profiler_level=profiler.ProfilerLevel.Level1),
            ),
        ):
            yield launches
        for table in Path(folder).rglob("kernel_details.csv"):
            for row in csv.DictReader(table.read_text(errors="replace").splitlines()):
                blocks = row.get("Block Num") or row.get("Block Dim") or ""
                launches.append(Launch(row["Name"], row["Type"], row["Accelerator Core"], blocks))


def detour(call: DeviceCall, launches: list[Launch], cores: int) -> str | None:
    """Why these launches do not prove that the simulated kernel ran, with the simulator's split among `cores`."""
    ours = next(
        (it for it in launches if re.fullmatch(call.kernel, it.type) or re.fullmatch(call.kernel, it.name)), None
    )
    if ours is None:
        return f"the profiler saw {', '.join(sorted({it.type for it in launches})) or 'no kernel'}, not this kernel"
    if "CPU" in ours.unit:
        return f"{ours.type} ran on the {ours.unit}"
    if call.one_launch and ours.blocks != str(cores):
        return f"the device's tiling differs: {ours.type} ran on {ours.blocks or 'unknown'} cores, not {cores}"
    return None
