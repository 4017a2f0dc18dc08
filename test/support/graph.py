"""An outside ROS node that watches and drives a live session over DDS."""

import threading
import time
from pathlib import Path

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from copilot_nodes.session import Session

PATIENCE = 90.0  # s; only a test that is failing waits this long


def until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)
    return result


def patient_robot(folder, extends="gripper"):
    """Return a profile whose watchdogs a busy machine does not trip."""
    path = folder / "patient.yaml"
    path.write_text(f"extends: {extends}\ntimeouts: {{operator: 2, copilot: 2, robot: 5}}\n")
    return str(path)


def process_state(pid):
    """Return a process's state letter and parent, or None if it has gone."""
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return None
    return None if state == "Z" else (state, int(parent))


def children_of(pid):
    states = {int(path.name): process_state(path.name) for path in Path("/proc").glob("[0-9]*")}
    return [child for child, state in states.items() if state and state[1] == pid]


class Probe:
    """Publishes `position`, `gripper` and `engaged` as a topic device, once they are set."""

    def __init__(self, namespace="/"):
        self.position, self.gripper, self.engaged = None, None, False
        self.frame = ""
        self.tool, self.diagnostics, self._status = None, {}, {}
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        node = self.node = rclpy.create_node("probe", namespace=namespace, context=self._context)
        self._pose = node.create_publisher(PoseStamped, "input/pose", 1)
        self._gripper = node.create_publisher(JointState, "input/gripper", 1)
        self._deadman = node.create_publisher(Bool, "input/engaged", 1)
        node.create_subscription(PoseStamped, "robot/pose", self._on_pose, qos_profile_sensor_data)
        node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        for topic in ("robot/status", "copilot/status", "operator/status"):
            node.create_subscription(DiagnosticStatus, topic, lambda m: self._on_status(m), 10)
        node.create_subscription(
            DiagnosticStatus, "sim/status", lambda message: self._on_status(message, "sim"), 10
        )
        node.create_timer(0.02, self._publish)
        self._executor, self._spinning = SingleThreadedExecutor(context=self._context), True
        self._executor.add_node(node)
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._spinning = False
        self._thread.join()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

    def status(self, node):
        """Return a node's newest status values, with its sentence as `message`."""
        return self._status.get(node, {"message": ""})

    def until_says(self, node, words):
        until(lambda: words in self.status(node)["message"], f"{node} says {words}")

    def call(self, service, kind=Trigger, **fields):
        client = self.node.create_client(kind, service)
        assert client.wait_for_service(PATIENCE), f"nothing offers {service}"
        future = client.call_async(kind.Request(**fields))
        until(future.done, f"{service} answers")
        return future.result()

    def set_gain(self, value):
        parameters = [Parameter("gain", value=value).to_parameter_msg()]
        return self.call("copilot/set_parameters", SetParameters, parameters=parameters).results[0]

    def press(self):
        """Press the topic device's deadman."""
        self.position = np.array([3.0, -2.0, 1.0]) if self.position is None else self.position
        self.press_with(lambda down: setattr(self, "engaged", down))

    def press_with(self, set_deadman):
        """Let go of a deadman until the bridge is ready, and press it once. It must follow."""
        set_deadman(False)
        for node in ("teleop_input", "robot_bridge"):  # What they last said may be out of date.
            self._status.pop(node, None)
        self.until_says("teleop_input", "released")
        until(lambda: self.status("robot_bridge").get("ready") == "true", "the bridge is ready")
        set_deadman(True)
        until(lambda: self.status("robot_bridge")["ready"] == "false", "the press is heard")
        assert self.status("robot_bridge")["mode"] == "following", self.status("robot_bridge")

    def move(self, offset):
        """Move the device as a hand does, and wait until the arm has moved as far."""
        goal = self.tool + offset
        self.glide(offset)
        until(lambda: np.linalg.norm(self.tool - goal) < 0.002, f"the arm has moved by {offset}")

    def glide(self, offset):
        """Move the device by a centimetre at a time."""
        start, steps = self.position, int(np.linalg.norm(offset) / 0.01) + 1
        for step in range(1, steps + 1):
            self.position = start + np.multiply(offset, step / steps)
            time.sleep(0.04)

    def _spin(self):
        while self._spinning:
            self._executor.spin_once(timeout_sec=0.05)

    def _publish(self):
        if (position := self.position) is not None:
            message = PoseStamped()
            message.header.frame_id, point = self.frame, message.pose.position
            point.x, point.y, point.z = position.tolist()
            self._pose.publish(message)
            self._deadman.publish(Bool(data=self.engaged))
        if self.gripper is not None:
            self._gripper.publish(JointState(position=[self.gripper]))

    def _on_pose(self, message):
        point = message.pose.position
        self.tool = np.array([point.x, point.y, point.z])

    def _on_status(self, message, name=""):
        values = {pair.key: pair.value for pair in message.values}
        self._status[name or message.name] = values | {"message": message.message}

    def _on_diagnostics(self, message):
        self.diagnostics.update({status.name: status for status in message.status})


def quiet(*values, **fields):
    """Return a session without the console, which few tests need."""
    return Session(*values, **{"console": "off"} | fields)
