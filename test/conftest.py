"""Every test keeps DDS on loopback, in a domain of its own."""

import os
from itertools import count
from pathlib import Path

import pytest

from copilot_nodes.session.domains import claim_domain

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ.pop("ROS_STATIC_PEERS", None)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

ROOT = Path(__file__).resolve().parents[1]
_numbers = count(os.getpid())


def next_domain():
    return claim_domain(60 + next(_numbers) % 40 for _ in range(40))


os.environ["ROS_DOMAIN_ID"], _lock = next_domain()  # for fixtures that outlive one test


@pytest.fixture(autouse=True)
def private_ros(monkeypatch, tmp_path_factory):
    domain, lock = next_domain()
    monkeypatch.setenv("ROS_DOMAIN_ID", domain)
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path_factory.getbasetemp() / "ros_log"))
    with lock:
        yield


@pytest.fixture(scope="session")
def shared_data():
    """Other people's recordings, which are not part of the repository."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data, with other people's recordings, is not beside the checkout")
    return folder
