"""The machine's code goes from its syntax tree to LLVM, and must mean what it means to numba."""

import ctypes
import itertools
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core.compiler_lock import global_compiler_lock

import ascendsim.ascendc
import ascendsim.triton.machine.bridge  # noqa: F401
from ascendsim.simulator.jit import sources
from ascendsim.simulator.jit.libraries import InlineLibrary, Library
from ascendsim.simulator.jit.operands import Untranslatable
from ascendsim.simulator.jit.routine import ROUTINES, Routine

EDGES = (-(2**63), -7, -1, 0, 1, 2, 5, 63, 2**40 + 3, 2**63 - 1)


@pytest.fixture(autouse=True)
def _compiler_lock():
    with global_compiler_lock:
        yield


def test_every_routine_translates():
    """A routine is compiled at its first call, so a rare one could otherwise fail at a user's."""
    plain = [it for it in ROUTINES.values() if type(it) is Routine and not it.specialise]
    assert len(plain) > 500
    for routine in plain:
        routine._define({}, InlineLibrary("trial"))


def divides(a: int, b: int) -> int:
    return a // (b & 0xFF) ^ (a >> 1) % (b >> 1) ^ a << (b & 63) ^ ~a >> (b & 7)


def short_circuits(a: int, b: int) -> int:
    inside = 0 <= a < b <= 63
    return (
        (a or b)
        ^ (a and b)
        ^ (8 if not (inside or a in (1, 5)) and b not in (0, 2) else min(a, b, 3) ^ max(a, -b >> 1))
    )


def widens_in_a_loop(a: int, b: int) -> int:
    total, found = 0, False
    for step in range(a & 7, (b & 15) - 3, 1 if a & 1 else -1):
        if step == 4:
            continue
        total += step / 4
        found |= step > 8
        if total > 9:
            break
    return int(total * 4) + 1000 * found


def keeps_the_last_turn(a: int, b: int) -> int:
    for turn in range((a & 3) + 1):
        for each in (turn, b & 7):
            last = each * 3 + turn
    first, second = a & 15, b & 15
    while True:
        first, second = second, first + 1
        if first > 20:
            return last + 100 * first + 10000 * second


def _mean(first, second, weight=2):
    if first == second:
        return first
    return (first + second) / weight


def rounds_as_its_types_say(a: int, b: int) -> int:
    parts = (np.float32(a >> 8), np.float32(b >> 8), np.float32(0.1))
    single = parts[a & 1] * parts[-1]
    return int(_mean(*parts[:2]) + _mean(a & 7, b & 7, weight=4) * 4 + (single * 0.1 != single * parts[2]))


numba.extending.register_jitable(_mean)


def translated(function, monkeypatch):
    monkeypatch.setattr(sources, "_PREFIX", str(Path(__file__).parent))
    routine, library = Routine(function), Library(function.__name__)
    del ROUTINES[routine._symbol]
    routine._define({}, library)
    words = [ctypes.c_void_p] * 2 + [ctypes.c_int64] * 2
    entry = ctypes.CFUNCTYPE(ctypes.c_int32, *words)(library.get_pointer_to_function(function.__name__))

    def call(*arguments):
        result = ctypes.c_int64()
        assert entry(ctypes.byref(result), None, *arguments) == 0
        return result.value

    return call


@pytest.mark.parametrize(
    "function", [divides, short_circuits, widens_in_a_loop, keeps_the_last_turn, rounds_as_its_types_say]
)
def test_a_function_gives_what_numba_gives(function, monkeypatch):
    ours, theirs = translated(function, monkeypatch), numba.njit(error_model="numpy")(function)
    pairs = list(itertools.product(EDGES, EDGES[1:]))
    assert [ours(*it) for it in pairs] == [theirs(*it) for it in pairs]


def uses_a_comprehension(a: int, b: int) -> int:
    return len([a for _ in range(b)])


def mixes_types(a: int, b: int) -> int:
    return (a, b) if a else b


@pytest.mark.parametrize(("function", "cause"), [(uses_a_comprehension, "cannot use"), (mixes_types, "would be both")])
def test_what_cannot_be_translated_is_refused_at_its_line(function, cause, monkeypatch):
    with pytest.raises(Untranslatable, match=cause) as raised:
        translated(function, monkeypatch)
    assert raised.value.__notes__ == [f"at {__file__}:{function.__code__.co_firstlineno + 1}"]
