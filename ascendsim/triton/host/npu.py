"""`torch.npu`: one device, which is the chosen chip, and on which everything happens at once."""

import contextlib
import os
import time
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import torch

from ..runtime.session import current_session
from . import graphs

VECTOR_CORES_FOR_A_CUBE = 2
_Generator = torch.Generator
_PHILOX_STATE_BYTES = 16  # a seed and an offset
default_devices: list[Any] = [None]  # the last is for tensors that are made without one


class NpuDevice(str):
    """No `torch.device` can be called npu without changing torch for good. A string passes torch's parser."""

    __slots__ = ()
    type = "npu"
    __class__ = torch.device

    def __new__(cls, name: str = "npu:0") -> "NpuDevice":
        return str.__new__(cls, name)

    @property
    def index(self) -> int | None:  # type: ignore[override]
        return int(self[4:]) if self[4:] else None

    def __repr__(self) -> str:
        return "device(type='npu'" + (")" if self.index is None else f", index={self.index})")

    def __reduce__(self) -> tuple[Any, ...]:
        return NpuDevice, (str(self),)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return self.__reduce__()

    def __enter__(self) -> "NpuDevice":
        default_devices.append(self)
        return self

    def __exit__(self, *error: object) -> None:
        default_devices.pop()


def is_npu(device: Any) -> bool:
    return type(device) is int or (isinstance(device, str) and device.partition(":")[0] == "npu")


class _PhiloxState:
    """The device's generator, as kernels that draw their own numbers see it. torch's own draws use the host's."""

    def __init__(self) -> None:
        self.manual_seed(torch.initial_seed())

    def manual_seed(self, seed: int) -> "_PhiloxState":
        self._state = (int(seed) % (1 << 64)).to_bytes(_PHILOX_STATE_BYTES, "little")
        return self

    def initial_seed(self) -> int:
        return int.from_bytes(self._state[:8], "little")

    def get_state(self) -> Any:
        return torch.tensor(list(self._state), dtype=torch.uint8, device="cpu")

    def set_state(self, state: Any) -> None:
        self._state = bytes(state.view(torch.uint8).tolist())


default_generators = (_PhiloxState(),)


class _AnyGenerator(type):
    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, _Generator)


class Generator(metaclass=_AnyGenerator):
    def __new__(cls, device: Any = "cpu") -> Any:
        return _Generator("cpu" if is_npu(device) else device)


class Event:
    def __init__(self, *options: Any, **named: Any) -> None:
        self._time = time.perf_counter()

    def record(self, stream: Any = None) -> None:
        self._time = time.perf_counter()

    def elapsed_time(self, end: "Event") -> float:
        """The milliseconds that the simulation took, which say nothing of a device."""
        return 1000 * (end._time - self._time)

    def query(self) -> bool:
        return True

    def synchronize(self, *others: Any) -> None:
        """All work is done by the time its call returns."""

    wait = synchronize


class Stream(Event, contextlib.nullcontext):
    npu_stream = 0
    enter_result = None
    wait_stream = wait_event = Event.synchronize

    def record_event(self, event: Event | None = None) -> Event:
        return event or Event()


def get_device_name(device: Any = None) -> str:
    return str(current_session().chip)


def get_device_properties(device: Any = None) -> Any:
    chip = current_session().chip
    return SimpleNamespace(
        name=str(chip),
        vector_core_num=chip.cores,
        cube_core_num=max(1, chip.cores // VECTOR_CORES_FOR_A_CUBE),
        multi_processor_count=chip.cores,
        total_memory=mem_get_info()[1],
    )


def mem_get_info(device: Any = None) -> tuple[int, int]:
    """The host's memory, which is all that the simulated device has."""
    free, total = (os.sysconf(it) * os.sysconf("SC_PAGE_SIZE") for it in ("SC_AVPHYS_PAGES", "SC_PHYS_PAGES"))
    return free, total


def current_device() -> int:
    return 0


@contextlib.contextmanager
def _selecting(chosen: Any = None) -> Iterator[None]:
    yield


def _at_once(*positional: Any, **keywords: Any) -> None:
    """Nothing is queued or cached, and there is one device to choose."""


def contents() -> dict[str, Any]:
    (generator,) = default_generators
    return {
        **{
            it.__name__: it
            for it in (Event, Stream, current_device, get_device_name, get_device_properties, mem_get_info)
        },
        **dict.fromkeys(
            ("synchronize", "set_device", "empty_cache", "init", "set_compile_mode", "set_stream"), _at_once
        ),
        **dict.fromkeys(("reset_peak_memory_stats", "reset_max_memory_allocated", "set_option"), _at_once),
        **dict.fromkeys(("is_available", "is_initialized", "is_bf16_supported"), lambda: True),
        **dict.fromkeys(("device", "_DeviceGuard", "stream"), _selecting),
        **dict.fromkeys(("current_stream", "default_stream"), Stream),
        **dict.fromkeys(("manual_seed", "manual_seed_all"), generator.manual_seed),
        **dict.fromkeys(("memory_allocated", "memory_reserved", "max_memory_allocated"), lambda device=None: 0),
        "default_generators": default_generators,
        "device_count": lambda: 1,
        "is_current_stream_capturing": lambda: current_session().captured is not None,
        "NPUGraph": graphs.NPUGraph,
        "graph": graphs.graph,
        "config": SimpleNamespace(allow_internal_format=False),
        "matmul": SimpleNamespace(allow_hf32=False),
        "conv": SimpleNamespace(allow_hf32=False),
    }
