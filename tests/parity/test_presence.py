"""What `npu` and `doctor` say without a device."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from ascendsim import npu
from ascendsim.operators import OPERATORS

# As the real wheel does without CANN: it changes the environment, and then fails.
NO_CANN = """
import os
os.environ["ASCENDSIM_TEST_IMPORTED"] = "1"
print("noise")
raise ImportError("libhccl.so: cannot open shared object file: No such file or directory")
"""
NO_CARD = """
import sys, types
print("noise", file=sys.stderr)
npu = types.SimpleNamespace(is_available=lambda: False)
"""


@pytest.mark.parametrize(
    ("source", "missing"),
    [
        (None, "torch_npu is not installed"),
        (NO_CANN, "CANN is missing, or its set_env.sh has not been sourced (ImportError: libhccl.so"),
        (NO_CANN.replace("libhccl", "libascend_hal"), "the card's driver is missing"),
        (NO_CARD, "no card is visible"),
        ("raise RuntimeError('Two accelerators')", "torch_npu does not work (RuntimeError: Two accelerators)"),
        ("import os; os._exit(9)", "its import ended with status 9"),
    ],
)
def test_what_is_missing_is_named_and_nothing_is_disturbed(cli, monkeypatch, tmp_path, source, missing):
    monkeypatch.setitem(sys.modules, "torch_npu", None)
    if source:
        (tmp_path / "torch_npu.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        del sys.modules["torch_npu"]

    assert npu.available() is False
    with pytest.raises(npu.DeviceUnavailable) as raised:
        npu.unique([1])
    assert missing in str(raised.value)
    assert not sys.modules.get("torch_npu")
    assert "ASCENDSIM_TEST_IMPORTED" not in os.environ

    doctor = cli("doctor --json")
    assert (doctor.status, doctor.err) == (0, "")
    assert (doctor.json["available"], doctor.json["missing"]) == (False, str(raised.value))
    assert missing in " ".join(cli("doctor").out.split())
    assert missing in cli("parity").refusal


@pytest.mark.parametrize("operator", OPERATORS)
def test_every_operator_raises_when_the_card_is_hidden(card, operator):
    card.visible = False
    arguments = {"unique": [[1]], "masked_select": [[1], [True]]}.get(operator, [[1], [0], 0])
    with pytest.raises(npu.DeviceUnavailable, match="no card is visible"):
        getattr(npu, operator)(*arguments)


def test_asking_imports_neither_torch_nor_numba():
    program = """
import sys
from types import SimpleNamespace
sys.modules["torch_npu"] = None
from ascendsim import npu
print(npu.available(), {"torch", "numba"} & set(sys.modules))
"""
    child = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert (child.stdout, child.stderr) == ("False set()\n", "")


def test_doctor_shows_the_device(card, cli):
    assert npu.available() is True
    device = cli("doctor --json").json["device"]
    assert (device["chip"], device["vector cores"], device["CANN"]) == ("Ascend950PR_9589", 64, "stand-in")


def test_doctor_reports_a_card_that_does_not_start(card, cli):
    def fail():
        raise RuntimeError("aclInit failed")

    card.module.npu.get_device_properties = fail
    assert cli("doctor --json").json["missing"] == "aclInit failed"


def test_the_stand_in_for_triton_kernels_is_no_device(monkeypatch):
    stand_in = SimpleNamespace(is_simulated=True, npu=SimpleNamespace(is_available=lambda: True))
    monkeypatch.setitem(sys.modules, "torch_npu", stand_in)
    with pytest.raises(npu.DeviceUnavailable, match="torch_npu is a stand-in"):
        npu.chip()
