"""Running a program that `ascendsim cc` has built: its main(), with a simulated device behind its ACL calls."""

import ctypes
import os
import signal
import sys
import threading
import traceback
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NoReturn

import numpy as np
from rich.console import Console

from ..chips import ASCEND_910B, resolve_chip
from ..findings import Finding, Kind
from ..report.terminal import plain, render_findings, show
from ..simulator.language import Device, GlobalTensor
from ..simulator.runtime import handover
from ..simulator.target.memories import BLOCK
from . import cache, machine, protocol
from .blocks import Answers, NativeLaunch, finding_at, text_at, write_out
from .compilers import find_compiler
from .driver import library_in
from .kernels import WRAPS_UNCHECKED, NativeKernel, assumption
from .loading import AddressSpace, Runtime
from .profiling import SWITCH, ProgramProfiles

BAD_USAGE = 2
_RELEASED_UB_BYTES = "ascendsim_released_ub_bytes"
_UNWRITTEN_WORD = np.uint32(0xCDCDCDCD)


def _host_bytes(address: int, length: int) -> np.ndarray:
    return np.frombuffer(memoryview((ctypes.c_uint8 * length).from_address(address)), np.uint8)


def _setting(name: str) -> int | None:
    text = os.environ.get(name, "").strip()
    if text and not text.isdecimal():
        raise ValueError(f"{name} must be a whole number, not {text!r}")
    return int(text) if text else None


def _stop(error: Exception) -> NoReturn:
    if not isinstance(error, ValueError | OSError | MemoryError):
        traceback.print_exception(error)
    print(f"ascendsim: error: {error}", file=sys.stderr, flush=True)
    ctypes.CDLL(None).fflush(None)
    os._exit(BAD_USAGE)


class _Program(Answers):
    subject = "the host"
    released_ub_bytes = 0  # by the flags that it was built with

    def __init__(self, runtime: Runtime, *, checks_wraps: bool) -> None:
        super().__init__(runtime, write_out)
        self._space, self._checks_wraps = AddressSpace(runtime, is_untyped=True), checks_wraps
        self._shared: set[GlobalTensor] = set()
        self._made: Device | None = None
        self._assumptions: set[bool] = set()
        self._shown: set[Finding] = set()
        self._lock = threading.RLock()
        self._profiles = ProgramProfiles() if _setting(SWITCH) else None

    def __call__(self, request: int, site: int, *words: int) -> int:
        try:
            with self._lock:
                answer = super().__call__(request, site, *words)
                self._show_news()
                return answer
        except Exception as error:  # C++ could do nothing with it
            _stop(error)

    @property
    def _device(self) -> Device:
        if self._made is None:
            architecture = self._runtime.library.ascendsim_declared_architecture() or ASCEND_910B
            chip = resolve_chip(os.environ.get("ASCENDSIM_CHIP") or None, architecture, "this program")
            if self.released_ub_bytes:
                chip = replace(chip, ub_bytes=chip.ub_bytes + self.released_ub_bytes)
            self._runtime.describe_chip(chip, architecture)
            self._made = Device(chip, schedule=_setting("ASCENDSIM_SCHEDULE"))
        return self._made

    def _show_news(self) -> None:
        """At once, since host code may crash on what a kernel has left it."""
        findings, notes = machine.reported(self._made) if self._made else ([], [])
        for found, noun, style in ((notes, "note", "yellow"), (findings, "finding", "bold red")):
            if news := [it for it in found if replace(it, count=1) not in self._shown]:
                ctypes.CDLL(None).fflush(None)
                show(render_findings(news, noun, style), stderr=True)
                self._shown.update(replace(it, count=1) for it in news)

    def _report(self, kind: Kind, message: str, **fields: object) -> None:
        self._device.report(finding_at(self._site, kind, message, **fields))

    def _place(self, pointer: int, length: int, kind: Kind) -> tuple[GlobalTensor | None, int] | None:
        """A tensor and an offset; or no tensor, for the host's own memory; or nothing, after a finding."""
        verb = "reads" if kind == Kind.OUT_OF_BOUNDS_READ else "writes"
        if not 0 <= pointer - self._runtime.start < protocol.RESERVED_BYTES:
            if pointer or not length:
                return None, pointer
            self._report(kind, f"the host {verb} through a null pointer")
        elif not (found := self._space.find(pointer)):
            self._report(Kind.USE_AFTER_FREE, f"the host {verb} global memory that has been freed")
        elif not 0 <= found[1] <= (size := machine.array_of(found[0]).nbytes) - length or length < 0:
            name, start = found[0].name, found[1]
            self._report(
                kind, f"the host {verb} bytes {start} to {start + length} of {name}, which has {size}", tensor=name
            )
        else:
            return (None, pointer) if found[0] in self._shared else found
        return None

    def _fits(self, length: int, room: int) -> bool:
        if length % 2**64 > room % 2**64:
            self._report(
                Kind.OUT_OF_BOUNDS_WRITE,
                f"the host writes {length % 2**64} bytes where it says that there is room for {room}",
            )
        return length % 2**64 <= room % 2**64

    def _put(
        self, target: tuple[GlobalTensor | None, int], data: np.ndarray, defined: np.ndarray | None = None
    ) -> None:
        tensor, start = target
        if tensor:
            machine.write(self._device, tensor, start, data, defined)
        else:
            _host_bytes(start, data.size)[:] = data

    def chip(self, *_: int) -> bool:
        return bool(self._device)

    def has_findings(self, *_: int) -> bool:
        return bool(self._made and machine.reported(self._made)[0])

    def has_halted(self, *_: int) -> bool:
        return bool(self._made and self._made.halted)

    def allocate(self, length: int, is_shared: int, *_: int) -> int:
        site = self._site
        name = (site.declares or f"the allocation at {site.location}") if site else "an allocation"
        tensor = self._device.workspace(name, length % 2**64)
        pointer = self._space.pointer_to(tensor)
        if is_shared:
            self._shared.add(tensor)
            _host_bytes(pointer, length)[:] = machine.array_of(tensor)
        else:  # programs that wrongly count on zeros then get their finding, and not a wrong result as well
            machine.array_of(tensor).fill(0)
        return pointer

    def release(self, pointer: int, *_: int) -> bool:
        found = self._space.find(pointer)
        if not found or found[1]:
            if pointer:
                self._report(Kind.USE_AFTER_FREE, "the host frees what is not a live allocation of global memory")
            return False
        self._space.release(found[0])
        self._shared.discard(found[0])
        machine.release(self._device, found[0])
        return True

    def fill(self, pointer: int, byte: int, length: int, room: int) -> bool:
        if not self._fits(length, room) or not (target := self._place(pointer, length, Kind.OUT_OF_BOUNDS_WRITE)):
            return False
        self._put(target, np.broadcast_to(np.uint8(byte % 256), length))
        return True

    def copy(self, to: int, origin: int, length: int, room: int) -> bool:
        source = self._fits(length, room) and self._place(origin, length, Kind.OUT_OF_BOUNDS_READ)
        if not source or not (target := self._place(to, length, Kind.OUT_OF_BOUNDS_WRITE)):
            return False
        tensor, start = source
        if tensor is None:
            self._put(target, _host_bytes(start, length))
            return True
        defined = machine.defined_bytes(tensor, start, length)
        self._put(target, machine.array_of(tensor)[start : start + length], defined)
        if target[0] is None and not defined.all() and not self._device.halted:
            self._report_holes(tensor, start, defined)
        return True

    def _report_holes(self, tensor: GlobalTensor, start: int, defined: np.ndarray) -> None:
        """A copy of whole blocks brings undefined bytes after its results, which hosts skip. Those are a note."""
        holes = start + np.flatnonzero(~defined)
        are_stored, source = machine.copied_in_undefined(self._device, tensor, holes)
        are_followed = np.diff(holes, append=-1) == 1
        end_their_blocks = (are_followed | ((holes + 1) % BLOCK == 0) | (holes + 1 == start + defined.size)).all()
        is_padding = bool(are_stored and end_their_blocks and (holes % BLOCK).all())
        message = (
            f"the host copies out {holes.size:,} undefined bytes of {tensor.name}, the first of them byte {holes[0]}"
        )
        message += f"; they come from memory in {source} that was never written" if source else ""
        message += f". They only fill up {BLOCK}-byte blocks, so the host may not need them" if is_padding else ""
        self._device.report(finding_at(self._site, Kind.UNWRITTEN_OUTPUT, message, tensor=tensor.name), note=is_padding)

    def host_access(self, pointer: int, is_store: int, *_: int) -> bool:
        found = self._space.find(pointer)
        if not found or found[0] not in self._shared:
            kind, verb = (Kind.OUT_OF_BOUNDS_WRITE, "writes") if is_store else (Kind.OUT_OF_BOUNDS_READ, "reads")
            name = found[0].name if found else "memory that has been freed"
            self._report(kind, f"host code {verb} {name} through a pointer, but that is on the device; use aclrtMemcpy")
        return True

    def launch(self, details: int, *_: int) -> None:
        start, device = protocol.Start.from_address(details), self._device
        kernel = NativeKernel(text_at(start.name), device.chip.architecture, bool(start.auto_sync))
        if kernel.auto_sync not in self._assumptions:
            self._assumptions.add(kernel.auto_sync)
            Console(stderr=True).print(
                plain(f"ascendsim: {device.chip}. {assumption(kernel.auto_sync)}", "dim"), soft_wrap=True
            )
        if not self._checks_wraps:
            device.report(WRAPS_UNCHECKED, note=True)
        views = {it: _host_bytes(self._space.pointer_to(it), machine.array_of(it).size) for it in self._shared}
        for tensor, view in views.items():
            # The host's writes are not seen one by one, so a word counts as written unless it still holds the filler.
            defined, whole = np.ones(view.size, bool), view.size // _UNWRITTEN_WORD.nbytes * _UNWRITTEN_WORD.nbytes
            defined[:whole] = np.repeat(view[:whole].view(np.uint32) != _UNWRITTEN_WORD, _UNWRITTEN_WORD.nbytes)
            machine.write(self._device, tensor, 0, view, defined)
        arguments = ctypes.string_at(start.closure, start.size)
        tensors, budget = list(self._space.slots), _setting("ASCENDSIM_BUDGET")

        def run(is_quiet: bool, device: Device = device) -> None:
            launch = NativeLaunch(
                self._runtime, device, self._space, start.entry, arguments, len if is_quiet else write_out
            )
            device.launch(kernel, start.blocks, launch, *tensors, budget=budget)

        checked = partial(handover.with_polls_known, device, tensors, run) if start.blocks > 1 else partial(run, False)
        if self._profiles and not device.halted:
            self._profiles.around_launch(kernel.name, device, tensors, checked, partial(run, True))
        else:
            checked()
        for tensor, view in views.items():
            view[:] = machine.array_of(tensor)


def main(words: Sequence[str]) -> NoReturn:
    """`words` are the program's own, from its path on."""
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    try:
        content = library_in(Path(words[0]))
        folder = cache.entry("programs", cache.digest(content), lambda it: (it / "program.so").write_bytes(content))
        runtime = Runtime.get(find_compiler())
        program = _Program(runtime, checks_wraps=b"clang version" in content)
        runtime.library.ascendsim_serve(ctypes.c_int64(id(program)))
        library = runtime.load(folder / "program.so", Path(words[0]).name)
        if hasattr(library, _RELEASED_UB_BYTES):
            program.released_ub_bytes = ctypes.c_uint32.in_dll(library, _RELEASED_UB_BYTES).value
    except (ValueError, OSError) as error:
        _stop(error)
    arguments = (ctypes.c_char_p * (len(words) + 1))(*map(os.fsencode, words))
    ctypes.CDLL(str(runtime.path)).ascendsim_run_main(library.main, len(words), arguments)
    raise AssertionError("ascendsim_run_main exits")


if __name__ == "__main__":
    main(sys.argv[1:])
