import numpy as np

UPDATE = "judge scatter_update [[0,0],[0,0]]:float32 [1] [[5,6]]:float32"


def test_a_910b_is_judged_by_values_with_the_reason(cli):
    right, wrong = (cli(f"{UPDATE} --chip Ascend910B3 --observed [[0,0],[5,{it}]]:float32") for it in (6, 7))
    assert (right.status, wrong.status) == (0, 1)
    assert right.out.startswith("reordered: The output is right.")
    assert all("--values-only" in it.out and "Ascend950" not in it.out for it in (right, wrong))


def test_a_dump_of_the_whole_buffer_passes(cli):
    np.float16([1, 3, 9, 9]).tofile("y.bin")
    outcome = cli("judge masked_select [1,2,3,4]:float16 [1,0,1,0] --observed y.bin:float16")
    assert outcome.status == 0 and "right, for the first 2 elements" in outcome.out


def test_json_keeps_its_keys_and_gains_the_diagnoses(cli):
    document = cli(f"{UPDATE} --observed [[0,0],[0,0]]:float32 --json").json
    assert {"kind", "message", "right", "method", "count", "elements", "defects", "findings"} <= document.keys()
    assert (document["elements"][1]["position"], document["elements"][1]["index"]) == (3, [1, 1])
    assert document["message"].startswith(document["summary"])
    (diagnosis,) = document["diagnoses"]
    assert (diagnosis["pattern"], diagnosis["rows"], diagnosis["cores"]) == ("unwritten", [[1]], [0])
