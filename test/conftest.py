"""Every test keeps DDS on loopback, in a domain of its own."""

import os
from itertools import count
from pathlib import Path

import pytest

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ.pop("ROS_STATIC_PEERS", None)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

ROOT = Path(__file__).resolve().parents[1]
_numbers = count(os.getpid())


def next_domain():
    return str(60 + next(_numbers) % 40)


os.environ["ROS_DOMAIN_ID"] = next_domain()  # for fixtures that outlive one test


@pytest.fixture(autouse=True)
def private_ros(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("ROS_DOMAIN_ID", next_domain())
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path_factory.getbasetemp() / "ros_log"))


@pytest.fixture(scope="session")
def shared_data():
    """Other people's recordings, which are not part of the repository."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data, with other people's recordings, is not beside the checkout")
    return folder
