import pytest

from tests.cli.conftest import cli

__all__ = ["cli"]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Of a cluster of this machine's own, on the loopback interface and with no dashboard."""
    distributed = pytest.importorskip("distributed", reason="needs Dask: pip install distributed")
    # The scheduler serves HTTP even without a dashboard, by default on every interface.
    addresses = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            scheduler_kwargs={"dashboard": False},
            local_directory=tmp_path_factory.mktemp("dask"),
            **addresses,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client
