"""The robot: its driver's packages, and its topics or its link."""

from collections.abc import Callable
from contextlib import closing
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from copilot_core.errors import UserError, first_line
from copilot_core.robot import RobotProfile
from copilot_core.task import Task
from copilot_core.topics import JOINTS, POSE, WRENCH
from copilot_nodes.robots.needs import require_driver
from copilot_nodes.robots.publishers import commanders
from copilot_nodes.robots.ros2_status import status_of
from copilot_nodes.tools.doctor import Finding, complaint, noting
from copilot_nodes.tools.doctor.streams import Needs, Stream

_AREA = "robot"
_LAG = 0.05  # s
_READY = "release the stop button, open the brakes, and clear any error in Desk"


def check_driver(robot: RobotProfile, task: Task, running: bool) -> list[Finding]:
    """Check what needs no topics. A robot that a `running` session holds is left alone."""
    findings: list[Finding] = []
    if robot.unready:
        findings.append(complaint(_AREA, f"it cannot be armed yet, as {robot.unready}", "warning"))
    with noting(findings, _AREA):
        require_driver(robot)
        if robot.driver == "sim":
            findings.append(_simulate(robot, task))
        elif robot.driver == "franky" and not running:
            driver = import_module("copilot_nodes.robots.drivers.franky").FrankyRobot
            with closing(driver(robot)) as link:  # Until it is started, it only reads.
                fault = link.read().fault
            well = Finding(_AREA, "ok", f"{robot.name} answers, and is ready")
            findings.append(Finding(_AREA, "fault", fault, _READY) if fault else well)
        elif robot.driver != "ros2" and not running:
            untried = f"the driver {robot.driver} has not been tried"
            findings.append(Finding(_AREA, "warning", untried, "start a session, and ask again"))
    return findings


def _simulate(robot: RobotProfile, task: Task) -> Finding:
    try:
        from sim_training.world.realtime import RealTimeCell
    except ImportError as error:
        raise UserError(f"MuJoCo does not load ({first_line(error)}): reinstall it.") from error
    RealTimeCell(task, robot, 0, lambda: 0.0)
    return Finding(_AREA, "ok", f"the simulator builds {robot.name} with the task {task.name}")


class RobotTopics:
    """The topics that a profile names, or else those of a bridge that is running."""

    def __init__(self, robot: RobotProfile, monitor: Any, running: Callable[[], bool]) -> None:
        self._robot, self._monitor, self._running = robot, monitor, running
        self._names = names = robot.ros2 if robot.driver == "ros2" else None
        topics = [("robot/pose", POSE), ("robot/wrench", WRENCH)] * running()
        self._joints: set[str] = set()
        if names:
            topics = [(names.pose, POSE), (names.wrench, WRENCH), (names.joints, JOINTS)]
            if names.joints:  # Several nodes may share the topic, each with its own joints.
                monitor.host.subscribe(
                    names.joints, JOINTS, lambda m, _: self._joints.update(m.name)
                )
        self._stopped = ""
        if names and (status := status_of(names)) and find_spec(status.kind.partition("/")[0]):
            self._stopped = f"{status.topic} is silent"
            monitor.host.subscribe(
                status.topic, status.kind, lambda m, _: setattr(self, "_stopped", status.stopped(m))
            )
        self.streams = [Stream(monitor, topic, kind) for topic, kind in topics if topic]

    def judge(self, seconds: float) -> list[Finding]:
        """Return the findings, `seconds` after the streams' restart."""
        robot = self._robot
        needs = Needs(
            2 / robot.timeouts.robot, robot.state_rate, _LAG, "start the robot's bring-up"
        )
        findings = [f for stream in self.streams for f in stream.judge(_AREA, needs, seconds)]
        if self._names and any(stream.heard for stream in self.streams):
            findings += [complaint(_AREA, sentence) for sentence in self._contents()]
            findings += [complaint(_AREA, sentence) for sentence in self._listeners()]
            if self._stopped:
                cure = "see the robot's own panel and its bring-up's log, then call robot/recover"
                findings.append(Finding(_AREA, "fault", self._stopped, cure))
        return findings

    def _contents(self) -> list[str]:
        assert self._names
        pose, frame, wrong = self.streams[0], self._robot.base_frame, []
        if pose.heard and (found := pose.newest.header.frame_id) != frame:
            wrong.append(
                f"{pose.topic} is in the frame '{found}', not '{frame}': correct `base_frame` or "
                "`ros2.pose` in the profile"
            )
        if self._joints and (lacking := set(self._names.joint_names) - self._joints):
            wrong.append(
                f"{self._names.joints} lacks {', '.join(sorted(lacking))}: correct "
                "`ros2.joint_names` in the profile"
            )
        return wrong

    def _listeners(self) -> list[str]:
        assert self._names
        names, hand, node, wrong = self._names, self._robot.gripper, self._monitor.node, []
        inputs = [names.target, names.wrench_feed, hand.command if hand.kind == "topic" else ""]
        for topic in filter(None, inputs):
            if not node.count_subscribers(topic):
                wrong.append(f"nothing listens to {topic}: load its controller")
        if commanders(node, names.target) > self._running():
            wrong.append(f"another program publishes {names.target}: stop it")
        if hand.kind != "none" and hand.state and not node.count_publishers(hand.state):
            wrong.append(f"nothing publishes {hand.state}: start the gripper's driver")
        action = {"franka": f"{hand.command}/grasp", "action": hand.command}.get(hand.kind)
        if action and not node.count_publishers(f"{action}/_action/status"):
            wrong.append(f"nothing serves the action {action}: start the gripper's driver")
        return wrong
