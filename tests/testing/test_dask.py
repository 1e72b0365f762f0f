import os
import sys
from pathlib import Path

import pytest

from ascendsim.testing.strategies import chips
from tests.testing import toys
from tests.testing.test_fuzzing import campaign_on, tally

distributed = pytest.importorskip("distributed", reason="needs Dask: pip install distributed")


def test_the_command_runs_and_shrinks_on_a_cluster(client, cli):
    line = "fuzz tests.testing.toys:wrong --any-chip --max-cases 60 --seconds 600 --json --dask"
    with distributed.get_task_stream(client) as stream:
        outcome = cli(line, client.scheduler.address)
    (failure,) = outcome.json["failures"]
    assert (outcome.status, failure["shrunk"], failure["case"]["chip"]["cores"]) == (1, True, 2)
    assert outcome.json["paths"] == campaign_on(toys.wrong, chip=chips(), shrink_seconds=0).paths
    assert {task["key"].partition("-")[0] for task in stream.data} == {"run_batch", "shrink"}


def test_an_operators_file_reaches_the_workers_again_once_it_is_edited(client, cli):
    source = Path(toys.__file__).read_text()
    for status, text in enumerate([source.replace('fault == "wrong" and', "False and"), source]):
        Path("sent_toys.py").write_text(text)
        line = "fuzz sent_toys.py:wrong --max-cases 60 --seconds 600 --shrink-seconds 0 --dask"
        try:
            assert cli(line, client.scheduler.address).status == status
        finally:
            del sys.modules["sent_toys"]


def test_a_worker_that_dies_loses_no_result(client):
    victims = [min(client.nthreads())]

    def kill_one(campaign):
        if victims:
            client.run(os._exit, 1, workers=[victims.pop()], on_error="ignore")

    options = {"max_cases": 200, "shrink_seconds": 0}
    before = set(client.nthreads())
    campaign = campaign_on(toys.wrong, executor=client.get_executor(), workers=4, progress=kill_one, **options)
    assert before - set(client.nthreads())
    assert campaign.stopped is None
    assert tally(campaign) == tally(campaign_on(toys.wrong, **options))
