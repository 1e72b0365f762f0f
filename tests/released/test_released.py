"""What e4bb352 did and offered. Its files here were made by that release, and must never be made again.

What it stored is opened in tests/parity/test_recordings.py and tests/testing/test_reproducers.py.
"""

import json
from pathlib import Path

import pytest

from tests.cases import arguments
from tests.released.behaviour import RUNNABLE, behaviour, interface

RELEASE = Path(__file__).with_name("e4bb352")
PINNED = {it["id"]: it for it in map(json.loads, (RELEASE / "behaviour.jsonl").read_text().splitlines())}

# It was 0, which is also the mask of no lanes.
CORRECTED = {"ascendsim.lang.MASK_PLACEHOLDER", "ascendsim.simulator.language.MASK_PLACEHOLDER"}


def widens_in_place(case):
    """masked_select does so to the flags of 8-byte elements. That release had no note on operands that overlap."""
    cast_ran = "cast" in PINNED[case["id"]]["counts"]
    return case["op"] == "masked_select" and cast_ran and next(iter(arguments(case).values())).itemsize == 8


@pytest.mark.parametrize("case", RUNNABLE, ids=lambda case: case["id"])
def test_a_case_gives_the_same_bits_findings_and_counts(case):
    pinned = PINNED[case["id"]]
    if widens_in_place(case):
        pinned = pinned | {"notes": sorted([*pinned["notes"], "illegal_instruction"])}
    assert behaviour(case) == pinned


def test_every_public_name_takes_what_it_took():
    today = interface()
    for name, released in json.loads((RELEASE / "interface.json").read_text()).items():
        assert name in today
        if not isinstance(released, list):
            assert released is None or today[name] == released or name in CORRECTED, name
            continue
        positional, now_positional = ([it for it in given if it[0] != "*"] for given in (released, today[name]))
        assert all(
            now in (old, f"{old}=") for old, now in zip(positional, now_positional[: len(positional)], strict=True)
        ), name
        assert {it.strip("*=") for it in released} <= {it.strip("*=") for it in today[name]}, name
        assert all(it.endswith("=") for it in set(today[name]) - set(released)), name
