"""A whole session on the franka_ros2 and CRISP topics, as a lab would rehearse it."""

import numpy as np
import pytest

from copilot_nodes.supervisor import Graph

from support.graph import Probe, quiet, until
from support.rehearsal import profile, rehearsal


@pytest.mark.slow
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
