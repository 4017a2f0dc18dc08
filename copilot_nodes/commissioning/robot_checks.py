"""Checks that move a real robot. Each returns what it saw, or raises a UserError."""

import numpy as np

from copilot_core.command import CLOSED_BELOW, OPEN_ABOVE
from copilot_core.errors import UserError
from copilot_core.robot import RobotProfile
from copilot_nodes.commissioning.cockpit import ARRIVED, SLOW, Cockpit, Person
from copilot_nodes.control.bridge import Mode

STRIDE = 0.02  # m
_GENTLE = 15.0  # N


def slowed(robot: RobotProfile) -> RobotProfile:
    """Return the profile with limits for a first try: slow, and gentle."""
    limits = robot.limits
    most = {"speed": 1.5 * SLOW, "angular_speed": 0.2, "force": _GENTLE}
    changes = {key: min(getattr(limits, key), value) for key, value in most.items()}
    return robot.model_copy(update={"limits": limits.model_copy(update=changes)})


def clear_fault(cockpit: Cockpit, person: Person) -> None:
    """Recover, with the person's leave, a robot that an earlier program left stopped."""
    cockpit.bridge.tick()
    if cause := cockpit.bridge.state.fault:
        cockpit.confirm(
            person,
            f"The robot cannot move, as {cause}. Its error will be cleared: release its stop "
            "button, and keep off the arm.",
        )
        cockpit.recover()


def check_arming(cockpit: Cockpit, person: Person) -> str:
    """The arm must stay where it is when its controller takes over."""
    clear_fault(cockpit, person)
    limits, where = cockpit.profile.limits, cockpit.position
    if ((where < limits.workspace_low) | (where + STRIDE > limits.workspace_high)).any():
        raise UserError(
            f"the fingertips are at {where.round(3).tolist()}, outside the workspace or at its "
            "edge: guide the arm further in, or correct `limits.workspace_*`."
        )
    cockpit.confirm(
        person,
        f"The robot will be armed, and may then move {100 * STRIDE:g} cm at {100 * SLOW:g} cm/s. "
        "Clear 10 cm around the gripper, and take the emergency stop in hand.",
    )
    return _require_still(cockpit.arm(), "armed")


def check_motion(cockpit: Cockpit, person: Person) -> str:
    """The fingertips must follow along each axis."""
    missed = []
    cockpit.press()
    try:
        for axis, name in ((2, "up"), (0, "along x"), (1, "along y")):
            person.tell(f"Moving {name}, and back.")
            missed += [cockpit.move(way * STRIDE * np.eye(3)[axis]) for way in (1, -1)]
    finally:
        cockpit.release()
    return f"{len(missed)} moves of {1000 * STRIDE:g} mm each ended within {1000 * ARRIVED:g} mm"


def check_gripper(cockpit: Cockpit, person: Person) -> str:
    """The gripper must open, grasp a part of any width, and open again."""
    bridge, seconds = cockpit.bridge, []

    def work(opening: float) -> None:
        def there() -> bool:
            measured = bridge.state.gripper[0, 0]
            return bool(measured > OPEN_ABOVE if opening else measured < CLOSED_BELOW)

        cockpit.press()
        cockpit.gripper, began = opening, cockpit.clock()
        try:
            moved = cockpit.until(lambda: there() or bridge.state.warning) and there()
            seconds.append(cockpit.clock() - began)
            cockpit.until(lambda: bridge.state.warning, 1.5)  # The goal's verdict comes after.
        finally:
            cockpit.gripper = None
            cockpit.release()
        if bridge.state.warning or not moved:
            still = f"the gripper did not {'open' if opening else 'close'}: home it, and check "
            raise UserError(bridge.state.warning or f"{still}the profile's `gripper`.")

    cockpit.confirm(person, "The gripper will open: take out whatever it holds.")
    work(1.0)
    cockpit.confirm(person, "It will close, and open again: keep your fingers out of it.")
    work(0.0)
    work(1.0)
    return f"half shut after {seconds[1]:.1f} s, and open again after {seconds[2]:.1f} s"


def check_recovery(cockpit: Cockpit, person: Person) -> str:
    """After the robot stops itself, it must come back without a jump, and follow again."""
    bridge = cockpit.bridge
    person.tell("Press the robot's own stop button (on a Franka, the user stop).")
    cockpit.await_person(lambda: bridge.mode == Mode.FAULT, "stop of the robot")
    cockpit.confirm(person, "The bridge saw it. Release the button, and keep off the arm.")
    still = _require_still(cockpit.recover(), "recovered")
    cockpit.press()
    try:
        for way in (1, -1):
            cockpit.move(way * STRIDE * np.eye(3)[2])
    finally:
        cockpit.release()
    return f"{still}, and followed again"


def _require_still(metres: float, after: str) -> str:
    said = f"the arm moved {1000 * metres:.1f} mm when {after}"
    if metres > ARRIVED:
        raise UserError(f"{said}: check the payload, and the controller's end-effector frame.")
    return said
