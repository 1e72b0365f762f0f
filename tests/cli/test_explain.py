import numpy as np
import pytest

SUM = "explain scatter_add_with_sorted [[0,0],[0,2048]]:float16 [[1,3],[0,0]]:float16 [1,1]:int32"


def test_text(cli):
    outcome = cli(f"{SUM} --index 1,1")
    assert outcome.status == 0
    assert outcome.out.startswith("output 0[1, 1] = 2052 (float16), from 3 input elements on ")
    assert "rounded by +1" in " ".join(outcome.out.split())
    assert cli(f"{SUM} -i -1").out == outcome.out


def test_json_has_every_steps_bits(cli):
    document = cli(f"{SUM} -i 3 --json").json
    assert document["value"] == {"value": 2052, "dtype": "float16", "bits": "0x6802"}
    assert (document["format_version"], document["index"], document["findings"]) == (1, [1, 1], [])
    assert {"tensor": "updates", "at": [1, 1]} in document["inputs"]
    steps = document["steps"]
    assert steps[-1]["result"] == document["value"]
    assert all(step["operands"] == [steps[at]["result"] for at in step["sources"]] for step in steps)


def test_all_lifts_the_abridgement(cli):
    np.save("x.npy", np.arange(100, dtype=np.int32))
    line = "explain unique x.npy return_inverse --of 1 -i 99"
    assert "more steps" in cli(line).out
    assert cli(f"{line} --all").out.count("!=") == 99


def test_findings_fail_the_command(cli):
    outcome = cli("explain scatter_add_with_sorted [[0],[0]]:float32 [[1],[2]]:float32 [1,0]:int32 -i 0")
    assert outcome.status == 1
    assert "`ascendsim run` shows them" in outcome.err
    assert outcome.out.startswith("output 0[0, 0] = ")


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("-i 4", "index is 4, which is no element of output 0, of shape (2, 2)"),
        ("-i 0,0,0", "no element"),
        ("-i first", "--index must be"),
        ("-i 0 --of 1", "output is 1, but the run has 1 output"),
        ("", "--index"),
    ],
)
def test_refusals(cli, options, text):
    assert text in cli(f"{SUM} {options}").refusal
