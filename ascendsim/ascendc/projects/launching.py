"""One launch of a project's kernel, with the memory that the framework would give it."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...chips import ASCEND_950
from ...findings import Finding, Kind, Location
from ...simulator.language import Device, GlobalTensor
from ..errors import BuildError
from .binding import members
from .build_settings import text_of
from .definitions import Definition, Parameter
from .tiling import Shape, Tiling
from .toolkit import DATA_TYPES
from .variants import Variant

SYSTEM_WORKSPACE_BYTES = 16 << 20  # a kernel's own workspace starts after these
_SHAPE_WORDS = 9  # for each computed shape: its rank, and up to 8 extents
_RANK_MASK = 0x7FFFFFFF  # a higher bit says how wide the extents are
_BATCH_MODE = 1
_TILING_STEP = 32  # the framework copies tiling data in whole blocks


def _name(parameter: Parameter, position: int) -> str:
    return f"{parameter.key}[{position}]" if parameter.is_list else parameter.key


def _barrier_line(files: Sequence[str]) -> Location | None:
    """The kernel's one SyncAll, if it has only one."""
    lines = [
        Location(file, number)
        for file in files
        for number, line in enumerate(text_of(Path(file)).split("\n"), 1)
        if re.search(r"\bSyncAll\s*(<.*>)?\s*\(\s*\)", line.partition("//")[0])
    ]
    return lines[0] if len(lines) == 1 else None


class Launch:
    def __init__(
        self,
        device: Device,
        definition: Definition,
        tiling: Tiling,
        arguments: Mapping[str, Any],
        updates: Sequence[str],
    ) -> None:
        self._device, self._definition, self._tiling, self._arguments = device, definition, tiling, arguments
        self._changed = definition.changed_inputs(updates)
        self._updated = {id(array) for it in (*definition.outputs, *self._changed) for array in self._given(it)}
        self._shared: dict[int, GlobalTensor] = {}
        self._inputs = [list(self._place_input(it)) for it in definition.inputs]
        self._outputs = [list(self._place_output(at)) for at in range(len(definition.outputs))]

    def _given(self, parameter: Parameter) -> tuple[Any, ...]:
        return members(self._arguments.get(parameter.key))

    def _changeable(self, name: str, array: np.ndarray) -> GlobalTensor:
        if id(array) not in self._shared:
            self._shared[id(array)] = self._device.inout(name, array)
        return self._shared[id(array)]

    def _place_input(self, parameter: Parameter) -> Iterator[GlobalTensor]:
        for at, array in enumerate(self._given(parameter)):
            if id(array) in self._updated:
                yield self._changeable(_name(parameter, at), array)
            else:
                yield self._device.input(_name(parameter, at), array)

    def _place_output(self, position: int) -> Iterator[GlobalTensor]:
        output, combination = self._definition.outputs[position], self._tiling.combination
        given = self._given(output)
        for at, shape in enumerate(self._tiling.outputs[position]):
            name, dtype = _name(output, at), DATA_TYPES[combination.outputs[position].dtype].dtype
            if given and isinstance(given[at], np.ndarray):
                yield self._changeable(name, given[at])
            elif output.initial:
                initial = output.initial[combination.column % len(output.initial)]
                yield self._device.inout(name, np.broadcast_to(np.array(initial).astype(dtype), shape))
            else:
                yield self._device.output(name, shape, dtype)

    def _pointers(self) -> list[Any]:
        parameters = (*self._definition.inputs, *self._definition.outputs)
        return [
            (tuple(tensors) if parameter.is_list else tensors[0]) if tensors else None
            for parameter, tensors in zip(parameters, (*self._inputs, *self._outputs), strict=True)
        ]

    def _report(self, kind: Kind, message: str, *, note: bool = False, **fields: Any) -> None:
        self._device.report(Finding(kind=kind, message=message, **fields), note=note)

    def _check_schedule_mode(self, variant: Variant, architecture: int) -> None:
        tiling = self._tiling
        is_batched = tiling.schedule_mode == _BATCH_MODE or variant.survey.sets_schedule_mode
        if self._device.check and tiling.blocks > 1 and not is_batched and self._device._counts().get("sync_all"):
            self._report(
                Kind.HANG,
                f"SyncAll waits for all {tiling.blocks} blocks, but the tiling sets no schedule mode, so some may not "
                "start while another stream's kernel holds their cores and waits too; add "
                "`context->SetScheduleMode(1);` to the tiling",
                note=architecture != ASCEND_950,
                location=tiling.blocks_line,
                other=_barrier_line(sorted(variant.survey.files.stamps)),
            )

    def _computed(self, name: str, tensor: GlobalTensor, room: Shape, words: GlobalTensor, start: int) -> np.ndarray:
        """The part of an output that the kernel says it has filled."""
        device = self._device
        rank = int(device.read(words, 1, start)[0]) & _RANK_MASK
        shape = tuple(map(int, device.read(words, rank, start + 1))) if rank < _SHAPE_WORDS else None
        if shape is not None and math.prod(shape) <= math.prod(room):
            return device.read(tensor, math.prod(shape)).reshape(shape)
        if not device.halted:
            what = f"the rank {rank}" if shape is None else f"the shape {shape}"
            self._report(
                Kind.OUT_OF_BOUNDS_WRITE, f"the kernel gives {name} {what}, but it has room for {room}", tensor=name
            )
        return device.read(tensor, 0)

    def run(self, variant: Variant, architecture: int) -> tuple[np.ndarray, ...]:
        __tracebackhide__ = True
        device, definition, tiling = self._device, self._definition, self._tiling
        computed = [it for it in definition.outputs if it.is_computed]
        words = device.output("the computed shapes", len(computed) * _SHAPE_WORDS, np.uint64) if computed else None
        if problem := variant.instance.problem:
            message = f"the tiling chose the key {tiling.key}, which the kernel lacks: {problem}"
            self._report(Kind.ILLEGAL_INSTRUCTION, message, location=tiling.blocks_line)
            device.halted = True
        elif tiling.blocks:
            workspace = device.workspace("workspace", max(tiling.workspace_bytes - SYSTEM_WORKSPACE_BYTES, 0))
            data = device.input(
                "tiling", np.frombuffer(tiling.data + bytes(-len(tiling.data) % _TILING_STEP), np.uint8)
            )
            pointers = [*self._pointers(), *([words] if words else []), workspace, data]
            if len(names := [name for name, _ in variant.kernel.build().signature.parameters]) != len(pointers):
                wanted = [it.name for it in (*definition.inputs, *definition.outputs)] + ["shapes"] * bool(computed)
                raise BuildError(
                    f"the kernel {variant.kernel.name}({', '.join(names)}) does not match the definition of "
                    f"{definition.op_type}, which passes ({', '.join(wanted)}, workspace, tiling)"
                )
            device.launch(variant.kernel, tiling.blocks, *pointers)
            self._check_schedule_mode(variant, architecture)
        results = []
        for at, output in enumerate(definition.outputs):
            for tensor, shape in zip(self._outputs[at], tiling.outputs[at], strict=True):
                if words and output.is_computed and tiling.blocks:
                    array = self._computed(output.key, tensor, shape, words, computed.index(output) * _SHAPE_WORDS)
                else:
                    array = device.read(tensor)
                results.append(array)
        changed = (tensor for it in self._changed for tensor in self._inputs[definition.inputs.index(it)])
        return *results, *map(device.read, changed)
