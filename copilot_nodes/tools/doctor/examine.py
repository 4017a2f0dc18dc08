"""Every check, in the order in which a lab would mend things."""

import os
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any

from copilot_core.bundle import Copilot
from copilot_core.cameras import parse_cameras
from copilot_core.errors import UserError, first_line
from copilot_core.robot import RobotProfile, load_robot, require_person
from copilot_core.task import Task
from copilot_core.task_file import load_task
from copilot_core.topics import STATUS
from copilot_nodes.devices.seat import parse_seat
from copilot_nodes.part_poses.check import check_parts
from copilot_nodes.session import Session
from copilot_nodes.session.supervisor import require_ros
from copilot_nodes.tools.doctor import Finding, complaint, noting
from copilot_nodes.tools.doctor.cameras import CameraTopics, check_simulated
from copilot_nodes.tools.doctor.device import DeviceCheck
from copilot_nodes.tools.doctor.robot import RobotTopics, check_driver
from copilot_nodes.tools.offline import Offline

AREAS = ("ros", "device", "robot", "cameras", "parts", "bundle", "record")
_DISCOVERY = 1.0  # s to look for a running session
_LITTLE = 2.0  # GB


def examine(
    session: Session, seconds: float, ask: Callable[[str], object] = print
) -> list[Finding]:
    """Return the findings on a session's rig, after listening for `seconds`.

    `ask` tells the person what to do.
    """
    task, robot = load_task(session.task), load_robot(session.robot)
    parse_seat(session.seat)
    cameras = parse_cameras(session.cameras)
    findings: list[Finding] = []
    patience = robot.timeouts.answer / 2  # s to wait for what is expected
    with ExitStack() as cleanup:
        monitor: Any = Offline(robot.timeouts.operator)
        said: dict[str, Any] = {}  # by area: the status of a session that is running
        with noting(findings, "ros"):
            monitor = cleanup.enter_context(_join(session, robot))
            findings.append(_ros(monitor, session, said, patience))
        device = None if "device" in said else DeviceCheck(session, monitor, cleanup)
        checks: list[Any] = []
        if not isinstance(monitor, Offline):
            checks = [
                RobotTopics(robot, monitor, lambda: "robot" in said),
                CameraTopics(cameras, monitor),
            ]
        streams = [stream for check in checks for stream in check.streams]
        monitor.wait(
            patience, lambda: (not device or device.ready) and all(s.heard for s in streams)
        )
        if device and "device" not in said:
            device.await_touch(robot.timeouts.answer, ask)
        for measured in filter(None, (device, *streams)):
            measured.restart()
        monitor.wait(seconds)
        device = None if "device" in said else device  # A session was found late, and holds it.
        findings += [f for check in filter(None, (device, *checks)) for f in check.judge(seconds)]
    findings += [_running(area, status) for area, status in said.items()]
    if "device" not in said:
        with noting(findings, "device"):
            require_person(robot, session.device)
    findings += check_driver(robot, task, "robot" in said) + check_simulated(cameras, robot.driver)
    if session.parts:
        with noting(findings, "parts"):
            check_parts(session.parts, task, cameras, assisted=bool(session.copilot))
            findings.append(Finding("parts", "ok", f"{session.parts} suits the task"))
    findings += _bundle(session, task, robot) + _disk(session.record)
    return sorted(findings, key=lambda finding: AREAS.index(finding.area))


def _join(session: Session, robot: RobotProfile) -> Any:
    require_ros()
    try:
        return import_module("copilot_nodes.tools.monitor").Monitor(
            session, robot.timeouts.operator
        )
    except (ImportError, RuntimeError) as error:
        raise UserError(
            f"ROS 2 does not start ({first_line(error)}): source the setup.bash of a ROS for this "
            "Python, and check RMW_IMPLEMENTATION."
        ) from error


def _ros(monitor: Any, session: Session, said: dict[str, Any], patience: float) -> Finding:
    """Send ourselves a message, and meanwhile listen for a session."""
    for area, topic in (("device", "operator/status"), ("robot", "robot/status")):
        monitor.host.subscribe(topic, STATUS, lambda status, _, a=area: said.update({a: status}))
    echoes, topic = [], f"{monitor.node.get_name()}/echo"
    monitor.host.subscribe(topic, "std_msgs/Empty", lambda *heard: echoes.append(heard))
    ping = monitor.host.publisher(topic, "std_msgs/Empty")
    monitor.wait(_DISCOVERY, lambda: len(said) == 2)
    if not monitor.wait(patience, lambda: echoes or ping()):
        cure = "bring up the loopback interface, and let UDP through the firewall"
        return Finding("ros", "fault", "DDS delivers nothing", cure)
    reach = "the network" if session.network else "this computer only"
    domain = monitor.node.context.get_domain_id()
    return Finding("ros", "ok", f"{monitor.middleware} delivers in domain {domain}, to {reach}")


def _running(area: str, status: Any) -> Finding:
    if status.level == status.OK:
        return Finding(area, "ok", f"a session is running, and says {status.message}")
    level: Any = "warning" if status.level == status.WARN and area == "robot" else "fault"
    found = complaint(area, f"in the running session, {status.message}", level)
    return found._replace(cure=found.cure or "read the session's log, or its console")


def _bundle(session: Session, task: Task, robot: RobotProfile) -> list[Finding]:
    findings: list[Finding] = []
    if not session.copilot:
        return [Finding("bundle", "ok", "no copilot is asked for")]
    with noting(findings, "bundle"):
        copilot = Copilot(session.copilot)
        trained = copilot.manifest.task.name
        findings.append(Finding("bundle", "ok", f"{session.copilot} is whole, and for {trained}"))
        warnings = copilot.untrained_parts(task) + copilot.untrained_gains(robot.measured)
        findings += [complaint("bundle", warning, "warning") for warning in warnings]
        if robot.real and copilot.spec.uses_poses and not session.parts:
            cure = "give --parts, unless a node of yours publishes scene/fixed_pose and held_pose"
            findings.append(Finding("bundle", "warning", "it needs the parts' poses", cure))
    return findings


def _disk(record: str) -> list[Finding]:
    if not record:
        return []
    folder = Path(record).expanduser().absolute()
    there = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not (there.is_dir() and os.access(there, os.W_OK)):
        return [Finding("record", "fault", f"cannot write into {there}", "choose another folder")]
    text = f"{there} has {(free := shutil.disk_usage(there).free / 1e9):.1f} GB free"
    if free < _LITTLE:
        return [Finding("record", "warning", text, "make room, or choose another disk")]
    return [Finding("record", "ok", text)]
