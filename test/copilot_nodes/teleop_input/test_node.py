"""teleop_input as a process, between a SpaceMouse's bytes, a Joy topic and the simulated robot."""

import numpy as np
from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import Joy, JoyFeedback
from std_msgs.msg import String

from copilot_nodes.session.supervisor import Graph

from support.graph import Probe, patient_robot, quiet, until
from support.hardware import SpaceMouse
from support.station import preset_file


def collect(probe, kind, topic):
    messages = []
    probe.node.create_subscription(kind, topic, messages.append, 10)
    until(lambda: probe.node.count_publishers(topic), f"{topic} is offered")
    return messages


def test_a_spacemouse_drives_stops_and_survives_unplugging(tmp_path):
    with SpaceMouse(tmp_path / "hidraw", wireless=True) as mouse:
        settings = {"path": mouse.path, "model": "SpaceMouseProWireless"}
        device = preset_file(tmp_path, extends="spacemouse_pro", settings=settings)
        session = quiet(robot=patient_robot(tmp_path), device=device, seat="front")
        with Graph(session), Probe() as probe:
            raw, words = (
                collect(probe, Joy, "operator/joy"),
                collect(probe, String, "operator/action"),
            )
            for _ in range(2):
                probe.press_with(lambda down: mouse.send(mouse.buttons(*[25] * down)))
                start = until(lambda: probe.tool is not None and [probe.tool], "the arm is seen")[0]
                until(
                    lambda x=start[0]: mouse.send(mouse.motion(y=-200)) or probe.tool[0] < x - 0.01,
                    "the arm has moved away from the operator",
                )
                mouse.unplug()
                probe.until_says("teleop_input", "plug")
                probe.until_says("robot_bridge", "holding")
                mouse.plug()
            assert max(message.axes[0] for message in raw) == np.float32(200 / 350)
            status = probe.status("teleop_input")
            assert (status["device"], status["seat"], status["fine"]) == (device, "180", "false")

            probe.until_says("teleop_input", "released")
            mouse.send(mouse.buttons(22) + mouse.buttons())
            probe.until_says("robot_bridge", "stopped")  # without a console
            assert [word.data for word in until(words.copy, "the action is heard")] == ["stop"]


def test_contact_comes_back_as_a_wrench_and_a_rumble_until_the_deadman_is_let_go(tmp_path):
    device = preset_file(tmp_path, extends="joy", frozen=None)
    with Graph(quiet(robot=patient_robot(tmp_path), device=device)), Probe() as probe:
        axes, buttons = [0.0] * 6, [0] * 15
        pad = probe.node.create_publisher(Joy, "joy", 10)
        probe.node.create_timer(0.02, lambda: pad.publish(Joy(axes=axes, buttons=buttons)))
        felt = collect(probe, WrenchStamped, "operator/feedback")
        shakes = collect(probe, JoyFeedback, "joy/set_feedback")
        probe.press_with(lambda down: buttons.__setitem__(9, int(down)))
        axes[3] = -1.0
        until(lambda: felt and felt[-1].wrench.force.z > 0.5, "the table pushes back")
        until(lambda: shakes and shakes[-1].intensity > 0, "the pad shakes")
        buttons[9] = 0
        until(lambda: felt[-1].wrench.force.z == 0, "the force ends")
        assert max(abs(message.wrench.force.z) for message in felt) <= 3 + 1e-9
