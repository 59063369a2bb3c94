import logging
import os

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def plain_logger(monkeypatch):
    """The command sets the logger up for its own process, which here is shared."""
    logger = logging.getLogger("bitjoule")
    for name, value in {"handlers": [], "filters": [], "propagate": True}.items():
        monkeypatch.setattr(logger, name, value)
