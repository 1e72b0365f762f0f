"""All that this front end knows of the machine's insides."""

import ctypes
import functools
import inspect
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ..findings import Finding
from ..simulator import language
from ..simulator.checks.budget import spend
from ..simulator.isa import parameters, registry
from ..simulator.isa.library.calls import TO_ITS_END, TensorOrNumber
from ..simulator.isa.library.elementwise import temporaries
from ..simulator.isa.sync.buffers import NEXT_FREE
from ..simulator.isa.vector.repeats import COUNT_FORM
from ..simulator.jit import routine as routines
from ..simulator.jit.handles import Handle
from ..simulator.jit.parameters import NO_VALUE, PLAIN
from ..simulator.jit.records import offset_in
from ..simulator.language import Core, Device, GlobalTensor, Queue, Tensor, Value
from ..simulator.state.cores import State
from ..simulator.state.handles import DType
from ..simulator.state.inspection import undefined_elements
from ..simulator.state.regions import Region
from ..simulator.state.sites import label_name
from ..simulator.target.cores import Mix
from ..simulator.target.dtypes import CODES, NUMPY_DTYPES, UINT8
from ..simulator.target.memories import GM, UB
from ..simulator.target.narrow_formats import NARROW_FORMATS
from ..simulator.target.pipes import V
from . import registers_and_threads

_KINDS = {
    State: "core",
    parameters.Line: "line",
    int: "Word",
    parameters.Number: "Word",
    parameters.Bits: "Word",
    parameters.Text: "const char*",
    parameters.Params: "Params",
    Tensor: "View",
    TensorOrNumber: "Source",
    Value: "Scalar",
    Queue: "Queue",
    DType: "DType",
    None: "void",
}
_PARAMS_WORDS = len(parameters.Params.__args__)  # type: ignore[attr-defined]


class Operand(NamedTuple):
    name: str
    kind: str  # its C++ type; or "core" or "line", which the runtime supplies
    words: int
    default: Any


class Stub(NamedTuple):
    """A routine that C++ can call."""

    name: str
    operands: tuple[Operand, ...]
    result: str
    routine: Any
    counter: int | None
    pipe: int | None = None


def _words(annotation: Any) -> int:
    if annotation is parameters.Params:
        return _PARAMS_WORDS
    annotation = getattr(annotation, "__supertype__", annotation)
    return len(Handle.layouts.get(getattr(annotation, "__name__", ""), [annotation]))


def _stub(name: str, routine: Any, counter: int | None, pipe: int | None = None) -> Stub:
    operands = [
        Operand(it.name, _KINDS[it.annotation], _words(it.annotation), it.default)
        for it in routine.declared.parameters.values()
    ]
    return Stub(name, tuple(operands), _KINDS[routine.declared.return_annotation], routine, counter, pipe)


@functools.cache
def stubs() -> tuple[Stub, ...]:
    """Every instruction, the routines for registers and threads, and last the step budget's."""
    methods = sorted(registry.INSTRUCTIONS, key=lambda it: it.name)
    others = (_stub(it.function.__name__, it, None) for it in (*registers_and_threads.ROUTINES, spend))
    return *(_stub(it.name, it.routine, it.counter, it.rules.pipe) for it in methods), *others


def ascend_c_names() -> dict[str, str]:
    return {it.name: it.ascend_c for it in registry.INSTRUCTIONS if it.ascend_c}


def computing_instructions() -> set[str]:
    """Those of the vector unit whose results depend on what an element's bits mean."""
    moving = ("copy", "duplicate", "gather", "scatter", "brcb", "broadcast", "trans", "interleave", "select", "pad")
    return {
        it.name for it in registry.INSTRUCTIONS if it.rules.pipe == V and not any(word in it.name for word in moving)
    }


def has_default(operand: Operand) -> bool:
    return operand.default is not inspect.Parameter.empty


def function_slot(routine: Any) -> int:
    """The address of the word that holds the routine's address once it is linked."""
    return ctypes.addressof(routine._table)


def link(routine: Any) -> None:
    routine._link(0)


def dtypes() -> dict[int, np.dtype]:
    return dict(enumerate(NUMPY_DTYPES))


def facts() -> dict[str, int]:
    """The numbers that instructions take."""
    named = {name: getattr(language, name) for name in language.__all__}
    return {name: value for name, value in named.items() if type(value) is int} | {
        **registers_and_threads.FACTS,
        "COUNT_FORM": COUNT_FORM,
        "GM": GM,
        "PLAIN": PLAIN,
        "TO_ITS_END": TO_ITS_END,
        **temporaries(),
        "NEXT_FREE": NEXT_FREE,
        "NO_VALUE": NO_VALUE,
        "PARAMS_FIELDS": _PARAMS_WORDS - 1,
        "QUEUE_WORDS": _words(Queue),
        "MOST_RESULT_WORDS": routines._MOST_RESULT_WORDS,
    }


def layouts() -> dict[str, int]:
    """The positions of a handle's words, and the byte offsets of the fields that the runtime sets."""
    found = {"STATE_SITE": offset_in(State, "site"), "STATE_COUNTS": offset_in(State, "work", "counts")}
    found |= {f"REGION_{name.upper()}": offset_in(Region, name) for name in ("code", "floor", "ceiling", "memory")}
    found |= {f"STATE_{name.upper()}": offset_in(State, name) for name in ("absent_pipes", "absent_memories")}
    found["REGION_RETIRED"] = offset_in(Region, "use", "retired_at")
    for handle in ("Tensor", "Value", "Queue"):
        found |= {f"{handle}_{word}".upper(): at for at, word in enumerate(Handle.layouts[handle])}
        found[f"{handle.upper()}_WORDS"] = len(Handle.layouts[handle])
    return found | registers_and_threads.LAYOUTS


# A block


def state_address(core: Core) -> int:
    return core._state.address


def mix_of(core: Core) -> Mix:
    return core._runner.plan.kernel.mix


def ub_address(core: Core) -> int:
    return core._state.memories[UB].base


def halt(core: Core, finding: Finding) -> NoReturn:
    core._runner.halt(finding)
    raise AssertionError


def elements(core: Core, region: int, address: int, code: int) -> tuple[str, np.ma.MaskedArray]:
    """A tensor's name, and its elements from `address` on, with the undefined ones masked.

    The codes after those of the dtypes stand for the narrow formats.
    """
    if code >= CODES:
        name, packed = elements(core, region, address, UINT8)
        return name, NARROW_FORMATS[code - CODES].values_of(packed)
    tensor = Tensor((core._state.address, region, address, code, 0, 0), core)
    return repr(tensor).split(" (")[0], tensor.numpy()


# A device


def is_replay(device: Device) -> bool:
    return device._context.recorder is not None


def array_of(tensor: GlobalTensor) -> np.ndarray:
    return tensor._array


def region_of(tensor: GlobalTensor) -> int:
    return tensor._region.address


def reported(device: Device) -> tuple[list[Finding], list[Finding]]:
    """The findings and the notes so far."""
    return device._findings_and_notes()


def write(device: Device, tensor: GlobalTensor, start: int, data: np.ndarray, defined: np.ndarray | None) -> None:
    """Bytes from the host. `defined` has a flag for each, where some may not be."""
    device._write(tensor, start, np.ascontiguousarray(data))
    if defined is not None and not defined.all():
        assert tensor._clean is not None and tensor._marks is not None
        bitmap = tensor._clean[start >> 3 : (start + data.size + 7) >> 3]
        bits = np.unpackbits(bitmap, bitorder="little")
        bits[start & 7 :][: data.size] = defined
        bitmap[:] = np.packbits(bits, bitorder="little")
        tensor._marks[start : start + data.size] = 0
        tensor._region.shadow.clean_end = tensor._region.base


def defined_bytes(tensor: GlobalTensor, start: int, count: int) -> np.ndarray:
    return ~undefined_elements(tensor._region, tensor._region.base + start, count, 1)


def copied_in_undefined(device: Device, tensor: GlobalTensor, positions: np.ndarray) -> tuple[bool, str | None]:
    """Whether kernels stored all these undefined bytes, and the memory that the first came from."""
    assert tensor._marks is not None
    marks = tensor._marks[positions]
    label = marks[0] and device._context.origins.entries[int(marks[0])].label
    return bool(marks.all()), label_name(label) if label else None


def release(device: Device, tensor: GlobalTensor) -> None:
    device._release(tensor)
