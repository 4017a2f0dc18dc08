"""`replay`: the player through a real bridge on a fake clock, and the command."""

import numpy as np
import pytest

from copilot_cli.main import make_parser
from copilot_core.errors import UserError
from copilot_core.geometry import Pose
from copilot_core.inbox import Sample
from copilot_core.robot import load_robot
from copilot_data.episodes.motion import RATE
from copilot_nodes.replay.player import Player, Trajectory
from copilot_nodes.replay.session import ReplaySession
from copilot_nodes.robot_bridge.bridge import Bridge, Mode
from copilot_nodes.robots import RobotState

from support.bags import line, write_bag
from support.cli import run
from support.clock import Clock
from support.graph import patient_robot
from support.trials import record

DT, DOWN = 0.02, [1.0, 0, 0, 0]


def take(speed=0.1, seconds=1.0):
    rows = np.array([[0.5, speed * t, 0.1, *DOWN] for t in np.arange(seconds * RATE) / RATE])
    return Trajectory(rows, rows, (np.arange(len(rows)) < len(rows) / 2).astype(float))


class Bench:
    """The bridge, and an arm that is wherever it is sent, short of a wall."""

    def __init__(self, recording, start=(0.5, 0, 0.1), speed=1.0, wall=np.inf):
        self.profile = load_robot("gripper")
        self.clock, self.wall, self.opening = Clock(), wall, 1.0
        self.tool, self.path = Pose(np.array([start], float), np.array([DOWN])), []
        self.bridge = Bridge(self, self.profile, self.clock)
        self.player = Player(recording, self.profile, self.clock, speed)

    def read(self):
        return RobotState(self.tool, np.zeros((1, 6)), np.array([[self.opening]]), self.clock())

    def send(self, target, gripper):
        self.tool = target._replace(position=np.minimum(target.position, [1, self.wall, 1]))
        self.opening = self.opening if gripper is None else gripper

    def run(self, seconds, pressed=True, until=lambda: False):
        for _ in range(round(seconds / DT)):
            if self.player.finished or until():
                break
            self.clock.now += DT
            self.bridge.tick()
            following = pressed and self.bridge.mode == Mode.FOLLOWING
            pose, gripper = self.player.command(self.tool, self.opening, following)
            if gripper is not None:
                self.bridge.gripper.offer(Sample([gripper], self.clock.stamp))
            self.bridge.on_command(Sample(np.hstack(pose)[0].tolist(), self.clock.stamp, 0, "base"))
            self.bridge.on_heartbeat(pressed)
            self.path.append(self.tool.position[0])
        return self

    def ready(self):
        return self.run(0.1, pressed=False)

    def speeds(self):
        return np.linalg.norm(np.diff(self.path, axis=0), axis=1) / DT


def test_nothing_moves_until_the_bridge_follows():
    bench = Bench(take()).run(0.3).ready()  # A deadman that is down from the start is no press.
    bench.bridge.stop()
    bench.run(0.3).bridge.recover()
    bench.ready()
    assert bench.speeds().max() == bench.player.seconds == 0
    bench.run(5)
    assert bench.player.finished and not bench.player.failure
    np.testing.assert_allclose(bench.tool.position, take().tool[-1:, :3], atol=1e-6)
    assert bench.opening == 0


def test_the_way_to_the_start_is_slow_and_rises_first():
    bench = Bench(take(), start=(0.45, -0.05, 0.04)).ready()
    bench.run(10, until=lambda: bench.player.seconds > 0)
    path = np.array(bench.path)
    assert bench.speeds().max() < 0.0501
    assert path[path[:, 0] > 0.451, 2].min() > 0.097
    np.testing.assert_allclose(path[-1], [0.5, 0, 0.1], atol=1e-4)


def test_a_release_pauses_it_and_a_press_leads_back_before_it_goes_on():
    bench = Bench(take()).ready().run(0.4).run(0.2, pressed=False)
    paused, where = bench.player.seconds, bench.tool.position
    assert 0 < paused < 0.4
    bench.tool = bench.tool._replace(position=where + np.eye(3)[0] * 0.04)  # guided away by hand
    bench.path.clear()
    bench.run(0.1, pressed=False).run(10, until=lambda: bench.player.seconds > paused)
    assert bench.speeds().max() < 0.0501
    np.testing.assert_allclose(bench.tool.position, where, atol=0.003)


def test_it_can_be_slowed_and_never_outruns_the_limits():
    assert Bench(take(), speed=0.5).ready().run(5).speeds().max() == pytest.approx(0.05, abs=0.02)
    hasty = Bench(take(speed=1.0, seconds=0.3)).ready().run(5)
    assert hasty.speeds().max() == pytest.approx(hasty.profile.limits.speed)
    assert hasty.player.finished and not hasty.player.failure


@pytest.mark.parametrize(("start", "wall"), [(0, 0.02), (-0.1, -0.06), (-0.1, -0.025)])
def test_a_blocked_arm_ends_it_without_pressing_on(start, wall):
    bench = Bench(take(), start=(0.5, start, 0.1), wall=wall).ready().run(12)
    assert "the replay has stopped" in bench.player.failure
    assert bench.bridge.target.position[0, 1] - wall < 0.035


def test_only_the_deadman_of_a_device_reaches_the_replay():
    nodes = {node.name: node for node in ReplaySession(device="keyboard", console="off").nodes()}
    assert "operator/pose:=deadman/pose" in nodes["teleop_input"].ros_arguments()
    assert [node.name for node in ReplaySession(console="off").nodes()] == [
        "robot_bridge",
        "replay",
    ]


@pytest.mark.parametrize(
    ("bags", "words", "complaint"),
    [
        (2, (), "holds 2 episodes: give one"),
        (1, ("--robot", "rehearsal", "--device", "sim"), "never moves unattended"),
        (1, (), "outside the workspace"),
        (1, ("--speed", "2"), "from 0.05 to 1"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(tmp_path, bags, words, complaint):
    for number in range(bags):
        write_bag(tmp_path, {"operator/pose": line(1 + number)})
    with pytest.raises(UserError, match=complaint):
        arguments = make_parser().parse_args(["replay", str(tmp_path), *words])
        arguments.execute(arguments)


def test_the_command_plays_a_bag_on_the_simulated_robot(tmp_path):
    seconds = np.linspace(0, 0.5, 16)
    rows = [[0.5, -0.06, 0.13 + 0.04 * t, *DOWN] for t in seconds]
    bag = write_bag(tmp_path, {"operator/pose": (seconds, rows)})
    done = run("replay", bag, "--robot", patient_robot(tmp_path), "--console", "off")
    assert done.returncode == 0, done.stderr
    assert "mm from the recorded motion" in done.stderr


@pytest.mark.slow
def test_a_simulated_robot_gets_the_recorded_scene_and_assembles_the_part(tmp_path):
    bag = record(tmp_path / "bags", load_robot("gripper"), 6)[0]
    done = run("replay", bag, "--robot", patient_robot(tmp_path), "--console", "off")
    assert "the simulator's verdict: success" in done.stderr
