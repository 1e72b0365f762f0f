from pathlib import Path

import numpy as np
import pytest

from .matrices import kinds, numbers

PATH = Path(__file__).parents[2] / "examples" / "matmul_softmax.py"
LINES = PATH.read_text(encoding="utf-8").split("\n")
WAITS = [number for number, line in enumerate(LINES) if "wait_flag(" in line]
A, B = numbers((128, 192), np.float16) / 2, numbers((192, 128), np.float16) / 2


def example(lines=LINES):
    namespace = {"__name__": "example"}
    exec(compile("\n".join(lines), str(PATH), "exec"), namespace)
    return namespace


def test_it_is_clean_and_right_in_every_order():
    module = example()
    for schedule in (None, 2, 3):
        run = module["simulate"](np.tile(A, (2, 1)), B, 2, schedule=schedule)
        assert run.findings == run.notes == ()
        np.testing.assert_allclose(run.outputs[0], np.tile(module["reference"](A, B), (2, 1)), atol=1e-5)


@pytest.mark.parametrize("number", WAITS, ids=lambda number: f"{number + 1}:{LINES[number].strip()}")
def test_each_wait_is_needed(number):
    """One within the loops guards data. The last ones only take the flags that would leak into the next kernel."""
    lines = [line.partition("core.")[0] + "pass" if at == number else line for at, line in enumerate(LINES)]
    found = kinds(example(lines)["simulate"](A, B, 1, python_cores=range(3)))
    opening = next(line for line in reversed(LINES[:number]) if line.startswith("    for "))
    if "SLOTS" in opening:
        assert found == {"unmatched_flag"}
    else:
        assert ("race" if "cross_core" in LINES[number] else "pipe_hazard") in found
