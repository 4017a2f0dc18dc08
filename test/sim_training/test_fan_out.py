"""Jobs without a cluster, and what is refused before one is joined."""

import socket
import subprocess
import sys

import pytest

from copilot_core.errors import UserError
from copilot_core.files.paths import find_preset
from copilot_core.robot import load_robot
from copilot_core.robot.arm import load_arm
from copilot_core.task_file import load_task
from sim_training.cluster.serialization import deserialize, serialize, versions, work
from sim_training.fan_out import here, spread_over
from sim_training.rig import Setup


def refusal(address):
    with pytest.raises(UserError) as caught, spread_over(address):
        pass
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_local_jobs_run_in_order_and_only_when_asked_for():
    results = here(divmod, [(7, 2), (9, 4), (1, 0)])
    assert [next(results), next(results)] == [(3, 1), (2, 1)]


def test_without_the_flag_nothing_imports_ray():
    script = """if True:
        import sys, copilot_cli.main, sim_training.augmentation.augment as augment
        from sim_training.fan_out import spread_over
        with spread_over(None) as spread:
            assert list(spread(abs, [(-1,)])) == [1]
        sys.exit("ray" in sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_missing_ray_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert "pip install 'teleop_copilot[cluster]'" in refusal("127.0.0.1:6379")


@pytest.fixture
def no_ray_is_started(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.setattr("importlib.util.find_spec", lambda name: True)


@pytest.mark.parametrize("address", ["", "auto", "local", "ray://127.0.0.1:1", "127.0.0.1:99999"])
def test_only_a_host_and_a_port_are_an_address(address, no_ray_is_started):
    assert "takes the head's HOST:PORT" in refusal(address)


def test_an_address_at_which_nothing_listens_is_refused(no_ray_is_started):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert f"nothing answers at {address}" in refusal(address)


def test_a_node_does_no_work_for_another_version():
    job = serialize((abs, (-3,)))
    assert deserialize(work(versions(), job)) == 3
    assert "another version of MuJoCo" in work(versions() | {"MuJoCo": "3.0"}, job)


def test_a_users_arm_travels_with_its_job(tmp_path):
    arm = tmp_path / "mine.yaml"
    arm.write_text(find_preset("arms", "arm", "fr3").read_text().replace("name: fr3", "name: mine"))
    robot = load_robot("fr3").model_copy(update={"arm": str(arm)})
    serialized = serialize({"deep": [Setup(load_task("peg"), robot)]}, threads=3)
    arm.unlink()
    (setup,) = deserialize(serialized)["deep"]
    assert (load_arm(setup.robot.arm).name, setup.threads) == ("mine", 3)
    assert (setup.task, setup.robot.compliance) == (load_task("peg"), robot.compliance)
