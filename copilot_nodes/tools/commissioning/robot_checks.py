"""Checks that move a real robot. Each returns what it saw, or raises a UserError."""

import numpy as np

from copilot_core.command import CLOSED_BELOW, OPEN_ABOVE
from copilot_core.errors import UserError
from copilot_core.robot import RobotProfile
from copilot_nodes.robot_bridge.bridge import Mode
from copilot_nodes.tools.commissioning.scripted_motion import ARRIVED, SLOW, Person, ScriptedMotion

STRIDE = 0.02  # m
_GENTLE = 15.0  # N


def slowed(robot: RobotProfile) -> RobotProfile:
    """Return the profile with limits for a first try: slow, and gentle."""
    limits = robot.limits
    most = {"speed": 1.5 * SLOW, "angular_speed": 0.2, "force": _GENTLE}
    changes = {key: min(getattr(limits, key), value) for key, value in most.items()}
    return robot.model_copy(update={"limits": limits.model_copy(update=changes)})


def clear_fault(motion: ScriptedMotion, person: Person) -> None:
    """Recover, with the person's leave, a robot that an earlier program left stopped."""
    motion.bridge.tick()
    if cause := motion.bridge.state.fault:
        motion.confirm(
            person,
            f"The robot cannot move, as {cause}. Its error will be cleared: release its stop "
            "button, and keep off the arm.",
        )
        motion.recover()


def check_arming(motion: ScriptedMotion, person: Person) -> str:
    """The arm must stay where it is when its controller takes over."""
    clear_fault(motion, person)
    limits, where = motion.profile.limits, motion.position
    if ((where < limits.workspace_low) | (where + STRIDE > limits.workspace_high)).any():
        raise UserError(
            f"the fingertips are at {where.round(3).tolist()}, outside the workspace or at its "
            "edge: guide the arm further in, or correct `limits.workspace_*`."
        )
    motion.confirm(
        person,
        f"The robot will be armed, and may then move {100 * STRIDE:g} cm at {100 * SLOW:g} cm/s. "
        "Clear 10 cm around the gripper, and take the emergency stop in hand.",
    )
    return _require_still(motion.arm(), "armed")


def check_motion(motion: ScriptedMotion, person: Person) -> str:
    """The fingertips must follow along each axis."""
    missed = []
    motion.press()
    try:
        for axis, name in ((2, "up"), (0, "along x"), (1, "along y")):
            person.tell(f"Moving {name}, and back.")
            missed += [motion.move(way * STRIDE * np.eye(3)[axis]) for way in (1, -1)]
    finally:
        motion.release()
    return f"{len(missed)} moves of {1000 * STRIDE:g} mm each ended within {1000 * ARRIVED:g} mm"


def check_gripper(motion: ScriptedMotion, person: Person) -> str:
    """The gripper must open, grasp a part of any width, and open again."""
    bridge, seconds = motion.bridge, []

    def work(opening: float) -> None:
        def there() -> bool:
            measured = bridge.state.gripper[0, 0]
            return bool(measured > OPEN_ABOVE if opening else measured < CLOSED_BELOW)

        motion.press()
        motion.gripper, began = opening, motion.clock()
        try:
            moved = motion.until(lambda: there() or bridge.state.warning) and there()
            seconds.append(motion.clock() - began)
            motion.until(lambda: bridge.state.warning, 1.5)  # The goal's verdict comes after.
        finally:
            motion.gripper = None
            motion.release()
        if bridge.state.warning or not moved:
            still = f"the gripper did not {'open' if opening else 'close'}: home it, and check "
            raise UserError(bridge.state.warning or f"{still}the profile's `gripper`.")

    motion.confirm(person, "The gripper will open: take out whatever it holds.")
    work(1.0)
    motion.confirm(person, "It will close, and open again: keep your fingers out of it.")
    work(0.0)
    work(1.0)
    return f"half shut after {seconds[1]:.1f} s, and open again after {seconds[2]:.1f} s"


def check_recovery(motion: ScriptedMotion, person: Person) -> str:
    """After the robot stops itself, it must come back without a jump, and follow again."""
    bridge = motion.bridge
    person.tell("Press the robot's own stop button (on a Franka, the user stop).")
    motion.await_person(lambda: bridge.mode == Mode.FAULT, "stop of the robot")
    motion.confirm(person, "The bridge saw it. Release the button, and keep off the arm.")
    still = _require_still(motion.recover(), "recovered")
    motion.press()
    try:
        for way in (1, -1):
            motion.move(way * STRIDE * np.eye(3)[2])
    finally:
        motion.release()
    return f"{still}, and followed again"


def _require_still(metres: float, after: str) -> str:
    said = f"the arm moved {1000 * metres:.1f} mm when {after}"
    if metres > ARRIVED:
        raise UserError(f"{said}: check the payload, and the controller's end-effector frame.")
    return said
