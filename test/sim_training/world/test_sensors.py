"""What a simulated robot reports: its wrench, and the parts' poses."""

import numpy as np
import pytest

from copilot_core.command import Command
from copilot_core.errors import UserError
from copilot_core.geometry import Pose, turn
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.rig import Rig, Setup
from sim_training.world.force_sensors import open_sensor

N = 400
DOWN = np.tile([1.0, 0, 0, 0], (N, 1))


def readings(name, places, tilt=0.0, wrench=0.0, seconds=1 / 15):
    sensor = open_sensor([name], N, np.random.default_rng(0))
    sensor.reset(np.ones(N, bool))
    poses = [
        Pose(np.tile([x, 0, 0], (N, 1)), turn(DOWN, np.array([tilt * bool(i), 0, 0])))
        for i, x in enumerate(places)
    ]
    return np.array([sensor.read(pose, np.zeros((N, 1, 6)) + wrench, seconds) for pose in poses])


def test_a_joint_torque_estimate_starts_at_zero_and_wanders_with_travel_not_time():
    still, moved = readings("joint_torque", [0.0] * 41), readings("joint_torque", [0, 0.005, 0.2])
    assert still[[0, -1], :, :3].std() == pytest.approx(0.1, rel=0.15)
    assert 0.2 < moved[1, :, :3].std() < 0.4
    assert 1.2 < moved[2, :, :3].std() < 2.4
    assert 0.2 < moved[2, :, 3:].std() < 0.6


def test_it_errs_as_much_as_a_real_fr3_did(shared_data):
    logs = [np.loadtxt(f, delimiter=",", skiprows=1) for f in shared_data.glob("fr3-wrench/*.csv")]
    for travel in (0.005, 0.02, 0.2):
        changes = []
        for log in logs:
            places = np.linspace(0, log[-1, 1] - travel, 500) + np.array([[0], [travel]])
            values = np.array([np.interp(places, log[:, 1], axis) for axis in log.T[2:]])
            changes.append(values[:, 1] - values[:, 0])
        real = np.sqrt(np.mean(np.hstack(changes).reshape(2, -1) ** 2, axis=1))
        ours = np.diff(readings("joint_torque", [0, travel]), axis=0)[0].T.reshape(2, -1).std(1)
        assert (0.9 * real < ours).all()
        assert (ours < 2.5 * real).all()


def test_a_wrist_sensor_drifts_and_misjudges_its_payload_once_tilted():
    assert readings("wrist", [0, 0.2])[1, :, :3].std() < 0.2
    assert readings("wrist", [0, 0], seconds=60)[1, :, :3].std() > 0.8
    assert readings("wrist", [0, 0], tilt=np.pi / 2)[1, :, 1:3].std() > 1.2


def test_broken_and_missing_sensors_report_what_their_names_say():
    force = 10 * np.eye(6)[2]
    assert not readings("none", [0, 0.1], wrench=force).any()
    assert np.ptp(readings("frozen", [0, 0.1], wrench=force), axis=0).max() == 0
    assert readings("reversed", [0], wrench=force)[0, :, 2].mean() == pytest.approx(-10, abs=0.2)
    with pytest.raises(UserError, match="Did you mean wrist"):
        readings("wirst", [0])


class Pushed:
    """Reads 5 N along x, whatever touches."""

    def __init__(self, n, rng):
        pass

    def reset(self, which):
        pass

    def read(self, tool, wrench):
        return wrench + 5 * np.eye(6)[0]


class Still:
    def __init__(self, *_):
        pass

    def reset(self, which, view):
        self.command = Command(view.tool, np.ones((len(which), 1)))

    def act(self, view):
        return self.command


@pytest.fixture
def own(monkeypatch):
    monkeypatch.setattr("builtins.Pushed", Pushed, raising=False)
    return "builtins:Pushed"


@pytest.mark.parametrize(("name", "yields"), [("xarm7", 0.005), ("fr3", 0.0)])
def test_a_users_sensor_reaches_the_copilot_and_an_admittance_but_not_the_judge(own, name, yields):
    rig = Rig(
        Setup(load_task("peg"), load_robot(name).model_copy(update={"sensor": own})), Still, 2, 0
    )
    for _ in range(25):
        rig.step()
    assert rig.inputs().wrench[:, 0] == pytest.approx(5, abs=0.1)
    moved = rig.cell.truth.tool.position - rig.command.pose.position
    assert moved[:, 0] == pytest.approx(yields, abs=0.0003)
    assert rig.cell.judge.peak_force.max() < 1


def test_a_users_sensor_that_returns_the_wrong_shape_is_refused(own, monkeypatch):
    monkeypatch.setattr(Pushed, "read", lambda self, tool, wrench: wrench[0])
    with pytest.raises(UserError, match=r"must return from read \(n, 6\)"):
        readings(own, [0])


def test_part_poses_jitter_lag_and_drop_out():
    rig, places, ages = Rig(Setup(load_task("peg"), load_robot("gripper")), Still, 40, 0), [], []
    for _ in range(60):
        rig.step()
        places.append(rig.inputs().fixed.position)
        ages.append(rig.inputs().scene_age[:, 0])
    assert np.std(places, axis=0).mean() == pytest.approx(0.0003, rel=0.15)
    assert np.median(ages) == pytest.approx(1 / 15)
    lost = np.array(ages)[1:] > 0.1
    assert 0.005 < lost.mean() < 0.05
    assert not np.diff(places, axis=0)[lost].any()
