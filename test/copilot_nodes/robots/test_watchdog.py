"""An admittance controller whose bridge, a real process, is killed or frozen."""

import os
import signal
import subprocess

import numpy as np

from copilot_nodes.session import NodeSpec
from copilot_nodes.session.supervisor import node_command

from support.graph import children_of, process_state, until
from support.rehearsal import FED, PATIENT, Environment, profile, rehearsal

PUSH = np.array([0.0, 0.0, 20.0])


def pushed(world):
    """Lift the holding arm by most of 20 mm, which leaves a wrench and a target behind."""
    start = world.height
    world.push(PUSH)
    until(lambda: world.height > start + 0.015 and world.is_at_rest(), "the arm has yielded")
    assert np.linalg.norm(world.fed) > 15
    return world.height


def assert_stilled(world, height):
    until(lambda: world.fed == [0, 0, 0], "the wrench is taken back")
    world.push(0 * PUSH)
    world.settle()
    assert abs(world.height - height) < 0.004  # The old target would pull it 20 mm down.


def test_the_arm_is_stilled_when_the_bridge_freezes_and_when_its_whole_group_is_killed(tmp_path):
    path = profile(tmp_path, "rehearsal", timeouts=PATIENT | {"robot": 2}, **FED)
    command = node_command(NodeSpec("robot_bridge", {"robot": path}), "/")
    with (
        rehearsal(path),
        Environment(path) as world,
        subprocess.Popen(command, start_new_session=True) as bridge,
    ):
        try:
            world.until_says("robot_bridge", "not armed")
            world.call("robot/arm")
            world.until_says("robot_bridge", "holding: armed")

            (watchdog,) = children_of(bridge.pid)
            os.kill(watchdog, signal.SIGKILL)
            world.until_says("robot_bridge", "fault: the watchdog")
            world.call("robot/recover")
            world.until_says("robot_bridge", "holding: recovered")
            (watchdog,) = children_of(bridge.pid)

            height = pushed(world)
            bridge.send_signal(signal.SIGSTOP)
            assert_stilled(world, height)
            bridge.send_signal(signal.SIGCONT)

            height = pushed(world)
            os.killpg(bridge.pid, signal.SIGKILL)
            assert_stilled(world, height)
            until(lambda: not process_state(watchdog), "the watchdog has ended")
        finally:
            bridge.kill()
