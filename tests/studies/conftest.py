import pytest

from bitjoule.studies import cluster


@pytest.fixture(scope="package")
def scheduler():
    """A real scheduler and two worker processes."""
    with cluster.local(2) as running:
        running.client.wait_for_workers(2, timeout=120)
        yield running.client.scheduler.address
