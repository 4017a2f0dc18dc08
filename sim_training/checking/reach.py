"""Whether a robot can take the fingertips where a task needs them."""

from collections.abc import Iterator

import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import Pose, rotate
from copilot_core.robot import RobotProfile
from copilot_core.robot.arm import load_arm
from copilot_core.robot.kinematics import Chain
from copilot_core.task import Task
from copilot_core.task.cell_frame import CellFrame
from sim_training.checking import Finding
from sim_training.rig import Setup
from sim_training.world.layout import draw_placement, pointing_in
from sim_training.world.mounts import TOOL_LENGTH
from sim_training.world.parts import parts_of

_SPREADS = 2  # standard deviations of the layout that must be within reach
_STARTS = 100  # drawn that much more widely, to stand for the thousands that training draws
_HAND = 0.06  # m that a hand on its side needs above the table
_HOME_WITHIN = np.cos(np.radians(30))


def _stops(task: Task) -> dict[str, Pose]:
    """Return poses that the fingertips pass, in the base frame: the middle one, and four around."""
    layout, frame, grasp = task.layout, CellFrame.of(task), task.grasp.height
    mouth = parts_of(task).mouth_height
    around = (
        _SPREADS * layout.position_spread * np.vstack([[0, 0, 0], np.eye(3)[:2], -np.eye(3)[:2]])
    )
    places: dict[str, Array] = {
        "the start": layout.tool,
        "the pick": (*layout.held, grasp),
        "the fixture's mouth": (*layout.fixed, mouth + grasp),
        "the seat": (*layout.fixed, mouth + grasp - task.parts.depth),
    }
    square = np.tile(pointing_in(task), (len(around), 1))
    return {name: frame.to_base(Pose(place + around, square)) for name, place in places.items()}


def check_workspace(task: Task, robot: RobotProfile) -> Iterator[Finding]:
    """Say whether the robot's limits, and the table, let it go there."""
    low, high, frame = robot.limits.workspace_low, robot.limits.workspace_high, CellFrame.of(task)
    for name, (places, _) in _stops(task).items():
        if (outside := ((places < low) | (places > high)).any(axis=1)).any():
            text = (
                f"{name}, at {_at(places[outside])}, is outside the workspace of {robot.name}: "
                f"{_move(task)}, or widen the profile's limits."
            )
            yield Finding("reach", "fault", text)
            return
        if places[:, 2].min() < _HAND * np.hypot(*frame.up[:2]):
            text = f"at {name} the hand would hit the table: raise layout.origin."
            yield Finding("reach", "fault", text)
            return


def check_arm(task: Task, robot: RobotProfile) -> Iterator[Finding]:
    """Say whether the arm gets there, with the gripper along the approach."""
    if not robot.arm:
        return
    arm = load_arm(robot.arm)
    chain = Chain(arm, robot.tool_length if robot.real else TOOL_LENGTH)
    spare = np.full(len(arm.joints), np.inf)
    for name, poses in _stops(task).items():
        angles, reached = chain.inverse(poses)
        spare = np.minimum(spare, np.minimum(angles - chain.low, chain.high - angles).min(axis=0))
        if not reached.all():
            text = (
                f"{name}, at {_at(poses.position[~reached])}, is out of reach of {arm.name} with "
                f"the gripper along the approach: {_move(task)}, or change layout.heading."
            )
            yield Finding("reach", "fault", text)
            return
    yield Finding("reach", "ok", f"{arm.name} reaches the start, the pick and the seat")
    if spare.min() < robot.limits.joint_margin:
        text = (
            f"joint {spare.argmin() + 1} comes within {spare.min():.2f} rad of its limit, where "
            f"the arm is slowed: {_move(task)}, or change layout.heading."
        )
        yield Finding("reach", "warning", text)
    home = np.array(robot.home_orientation) / np.linalg.norm(robot.home_orientation)
    approach = np.array(task.layout.approach) / np.linalg.norm(task.layout.approach)
    if robot.real and rotate(home, np.array([0.0, 0, 1])) @ approach < _HOME_WITHIN:
        start = _stops(task)["the start"]
        text = (
            f"at home, {robot.name} does not point along the approach: give its profile "
            f"home_position {start.position[0].round(2).tolist()} and home_orientation "
            f"{start.orientation[0].round(3).tolist()}, and reset.rise 0."
        )
        yield Finding("reach", "warning", text)


def can_start(setup: Setup) -> bool:
    """Return whether the simulated robot can take up every start that trials will draw."""
    task, layout = setup.task, setup.task.layout
    if not (arm := CellFrame.of(task).arm(setup.robot)):
        return True
    wider = layout.model_copy(update={"position_spread": _SPREADS * layout.position_spread})
    scattered, rng = task.model_copy(update={"layout": wider}), np.random.default_rng(0)
    starts = draw_placement(scattered, _STARTS, rng, setup.starts).tool
    reaches = all(finding.level != "fault" for finding in check_arm(task, setup.robot))
    return reaches and bool(Chain(arm, TOOL_LENGTH).inverse(starts)[1].all())


def _at(places: Array) -> str:
    return f"{places[0].round(2).tolist()} m"


def _move(task: Task) -> str:
    return "move layout.origin" if CellFrame.of(task).moved else "move layout.fixed, held and tool"
