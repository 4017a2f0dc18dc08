"""Whole sessions and commands on the franka_ros2 and CRISP topics, as a lab would rehearse them."""

import json
import os
import sys

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped

from copilot_core.errors import UserError
from copilot_core.robot import load_robot
from copilot_nodes.robot_bridge.bridge import Mode
from copilot_nodes.session import Session
from copilot_nodes.session.supervisor import Graph
from copilot_nodes.tools.commissioning.live import live_motion

from support import cli
from support.bystander import attended
from support.graph import Probe, quiet, until
from support.rehearsal import Environment, profile, rehearsal, rerun

pytestmark = pytest.mark.slow


def test_a_session_is_armed_driven_and_recovered_over_dds(tmp_path):
    robot = profile(tmp_path, "rehearsal")
    with rehearsal(robot), Graph(quiet(robot=robot, device="topic")) as graph, Probe() as probe:
        probe.until_says("robot_bridge", "not armed")
        assert probe.call("robot/arm").success
        until(lambda: probe.status("robot_bridge")["armed"] == "true", "it is armed")
        probe.press()
        probe.move(np.array([0.01, 0.0, 0.02]))

        probe.call("sim/reflex")
        probe.until_says("robot_bridge", "fault: the robot's state is stale")
        assert probe.call("robot/recover").success
        probe.until_says("robot_bridge", "recovered")
        probe.press()
        probe.move(np.array([0.0, 0.02, 0.0]))

        probe.engaged, before = False, probe.tool
        probe.until_says("robot_bridge", "released")
        assert probe.call("sim/reset").success
        until(lambda: np.linalg.norm(probe.tool - before) > 0.005, "the scene is new")
        probe.press()
        probe.move(np.array([0.0, 0.0, 0.02]))
        assert graph.poll() is None


def test_the_bridge_outlives_a_controller_node_that_dies(request, tmp_path):
    """frankarobotics/franka_ros2#190: before v3.3.0, a reflex ended the whole process."""
    if rerun(request, interfaces=True):
        return
    path = profile(tmp_path, "franka")
    with rehearsal(path) as first, live_motion(load_robot(path), Session()) as motion:
        bridge = motion.bridge
        motion.arm()
        motion.press()
        first.terminate()
        assert motion.until(lambda: bridge.mode == Mode.FAULT)
        died = motion.clock()
        with rehearsal(path, seed=5), Environment(path) as world:  # somewhere else, and untold
            assert motion.until(lambda: bridge.state.time > died)
            assert bridge.mode == Mode.FAULT
            assert motion.recover() < 0.002
            assert motion.until(lambda: world.told and world.told["threshold"] == "60")
            motion.press()
            motion.move(np.array([0.0, 0.0, 0.02]), 0.1)


@pytest.mark.parametrize(
    ("name", "armed_before"), [("franka", True), ("franka", False), ("ur5e", True)]
)
def test_a_new_session_clears_a_robot_that_was_left_stopped(name, armed_before, request, tmp_path):
    """An armed Franka is left silent. One whose bring-up has been restarted refuses its payload."""
    if rerun(request, interfaces=True):
        return
    path = profile(tmp_path, name)
    with rehearsal(path), Environment(path) as world:
        with live_motion(load_robot(path), Session()) as motion:
            if armed_before:
                motion.arm()
            world.reflex()
        if name == "ur5e":
            world.call("dashboard_client/stop")
        with live_motion(load_robot(path), Session()) as motion:
            motion.bridge.tick()
            assert (motion.bridge.mode == Mode.FAULT) == armed_before
            if armed_before:
                motion.recover()
            assert not motion.bridge.armed
            assert motion.arm() < 0.002
            motion.press()
            motion.move(np.array([0.0, 0.0, 0.02]), 0.1)


def test_an_xarm_keeps_up_with_the_shipped_time_out_only_on_its_own_topic(request, tmp_path):
    if rerun(request, interfaces=True):
        return
    said = {}
    for topic in ("xarm/joint_states", "joint_states"):
        path = profile(tmp_path, "xarm7_ros2", ros2={"joints": topic}, timeouts={"answer": 180})
        with rehearsal(path):
            said[topic] = cli.run("doctor", "--robot", path, "--device", "topic").stdout
    assert "under 20 Hz" not in said["xarm/joint_states"]
    assert "/joint_states comes at 10 Hz, under 20 Hz" in said["joint_states"]


def test_a_stiffer_controller_is_not_armed_and_a_second_publisher_is_a_fault(tmp_path):
    stiff = profile(tmp_path, "rehearsal", "stiff", compliance={"stiffness": 2000})
    with rehearsal(stiff), Environment(stiff) as world:
        soft = load_robot(profile(tmp_path, "rehearsal"))
        with (
            live_motion(soft, Session()) as motion,
            pytest.raises(UserError, match="k_pos_x 2000"),
        ):
            motion.arm()
        with live_motion(load_robot(stiff), Session()) as motion:
            motion.arm()
            world.node.create_publisher(PoseStamped, "target_pose", 1)
            assert motion.until(lambda: "another program publishes" in motion.bridge.reason)


def test_first_run_corrects_a_wrong_sign_and_finds_the_bias(tmp_path):
    robot, out = profile(tmp_path, "rehearsal"), tmp_path / "checked" / "lab.yaml"
    hidden = profile(
        tmp_path, "rehearsal", "hidden", wrench={"sign": 1, "bias": [2, -6, 1, 0, 0, 0]}
    )
    with rehearsal(robot, hidden=hidden), Environment(robot) as world:
        status, printed = attended(world, "first-run", "--robot", robot, "--out", out)
    print(printed)
    assert status == 0
    wrench = load_robot(out).wrench
    assert (wrench.sign, wrench.axes) == (1, "tool")
    np.testing.assert_allclose(wrench.bias[:3], [2, -6, 1], atol=0.3)


PLAYER = """
import sys, time, rclpy
from pathlib import Path
from geometry_msgs.msg import PoseStamped
from copilot_data.bag import Bag
assert sys.argv[1:3] == ["bag", "play"]
rclpy.init(args=[])
messages = list(Bag(Path(sys.argv[3])).messages())
publisher = rclpy.create_node("player").create_publisher(PoseStamped, messages[0].topic, 100)
time.sleep(float(sys.argv[5]))
for message in messages:
    publisher.publish(message.data)
    time.sleep(0.02)
time.sleep(1)
"""


def test_accept_works_the_grippers_actions_and_the_recovery(request, tmp_path, monkeypatch):
    if rerun(request, interfaces=True):
        return
    (tmp_path / "ros2").write_text(f"#!{sys.executable}{PLAYER}")
    (tmp_path / "ros2").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    robot = profile(tmp_path, "franka")
    with rehearsal(robot), Environment(robot) as world:
        _, printed = attended(world, "accept", "--robot", robot, "--json")
    results = {check["name"]: check["result"] for check in json.loads(printed)["checks"]}
    for name in ("ros2 bag play", "arming", "gripper", "recovery"):
        assert results[name] == "passed", printed
