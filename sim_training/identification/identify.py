"""From recorded motions to a robot's dynamics, checked on episodes that the fit did not see."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from copilot_core.command import CLOSED_BELOW, POLICY_RATE, clip_offset
from copilot_core.errors import UserError
from copilot_core.policy.contact import offset_change
from copilot_core.robot import RobotProfile
from copilot_core.robot.dynamics import Dynamics
from copilot_core.robot.shaping import Path, feed_forward, shape
from copilot_data.episodes.motion import RATE, Motion
from sim_training.identification.arm import fit_arm
from sim_training.identification.gripper import fit_gripper
from sim_training.identification.model import smoothed
from sim_training.identification.replay import Replay, dynamics_of, replay, replay_errors

STAGES = 3  # of which `identify` reports the end
_ONE_IN = 4  # episodes is held out
_SHORTEST, _LONGEST = RATE, 30 * RATE  # steps. A longer episode is cut into pieces.
_MOST_REPLAYS = 16
_OFFSET = 1.0  # N that an untouched tool may read without remark
_CARRYING = 0.06  # m/s, at which a tool is taken to touch nothing
_POOR = 3.0  # mm of replay error


@dataclass(frozen=True)
class Identified:
    """A fit, and the held-out motions replayed before it and after."""

    dynamics: Dynamics
    held_out: list[Motion]
    before: list[Replay]
    after: list[Replay]
    report: dict[str, Any]


def identify(
    motions: list[Motion], robot: RobotProfile, on_stage: Callable[[], object] = lambda: None
) -> Identified:
    """Fit the dynamics of the robot that made these motions under the profile `robot`."""
    motions, notes = _usable(motions)
    motions = [_shaped(motion, robot) for motion in motions]
    pieces = [piece for motion in motions for piece in motion.cut(-(-len(motion) // _LONGEST))]
    if len(pieces) == 1:
        pieces = pieces[0].cut(_ONE_IN)
    kept = {*range(len(pieces) - 1, -1, -_ONE_IN)}
    fitting = [piece for i, piece in enumerate(pieces) if i not in kept]
    held_out = [pieces[i] for i in sorted(kept)][-_MOST_REPLAYS:]

    start = dynamics_of(robot)
    arm, arm_notes = fit_arm(fitting, start)
    gripper, gripper_notes = fit_gripper(fitting)
    values = {key: _rounded(value) for key, value in (arm | gripper).items()}
    dynamics = Dynamics.model_validate(dict(start) | values)
    on_stage()
    try:
        before = replay(held_out, robot)
    except UserError:  # The simulated arm cannot reach where the real one was.
        robot = robot.model_copy(update={"arm": None})
        before = replay(held_out, robot)
    on_stage()
    after = replay(held_out, robot.model_copy(update={"dynamics": dynamics}))
    on_stage()

    errors = {"before": replay_errors(held_out, before), "after": replay_errors(held_out, after)}
    notes += arm_notes + gripper_notes
    if (left := errors["after"]["position_mm"]) > _POOR:
        notes.append(
            f"the fit is poor, with {left:.1f} mm of error left: look at the plot, and check the "
            "wrench's frame, and that every bag is of one robot with one set of gains"
        )
    report = {
        "robot": robot.name,
        "replayed_on": robot.arm or "gripper",
        "dynamics": dynamics.model_dump(),
        "profile": start.model_dump(),
        "fitted_seconds": round(sum(map(len, fitting)) / RATE, 1),
        "held_out_seconds": round(sum(map(len, held_out)) / RATE, 1),
        "held_out": list(dict.fromkeys(motion.episode.bag.path.name for motion in held_out)),
        "replay_error": errors,
        "notes": notes,
    }
    return Identified(dynamics, held_out, before, after, report)


def _rounded(value: float | bool) -> float | bool:
    return value if isinstance(value, bool) else float(f"{round(value, 4):.4g}") + 0.0


def _usable(motions: list[Motion]) -> tuple[list[Motion], list[str]]:
    """Return the motions that can be fitted, with the wrench's offset taken out."""
    for motion in motions:
        if not motion.two_sided:
            raise UserError(
                f"{motion.episode.bag.path} does not hold both a command and the robot's measured "
                "pose: name two different topics as robot/command and robot/pose in --map."
            )
    usable = [motion for motion in motions if len(motion) >= _SHORTEST]
    if sum(map(len, usable)) < _ONE_IN * _SHORTEST:
        raise UserError(
            f"too little data: {sum(map(len, motions)) / RATE:.0f} s with the deadman held. "
            "Record a minute or so of ordinary teleoperation."
        )
    notes = []
    if short := len(motions) - len(usable):
        notes.append(f"{short} episode(s) of under a second are left out")
    felt = [motion for motion in usable if motion.wrench is not None]
    if not felt:
        return usable, notes
    if numb := len(usable) - len(felt):
        notes.append(f"{numb} episode(s) without robot/wrench are left out")
    offset = np.median(np.vstack([_untouched(motion) for motion in felt]), axis=0)
    if (size := np.linalg.norm(offset[:3])) > _OFFSET:
        notes.append(
            f"robot/wrench reads {size:.1f} N with nothing touching, which the fit leaves out: "
            "check the payload on the robot, and the wrench's bias in its profile"
        )
    return [_without_offset(motion) for motion in felt], notes


def _shaped(motion: Motion, robot: RobotProfile) -> Motion:
    """Return the motion with the targets that the bridge made of its commands."""
    if not (gains := feed_forward(robot)):
        return motion
    path, sent = Path(motion.command[:1], np.zeros((1, 7))), motion.command.copy()
    for target in sent[:, None]:
        path, target[:] = shape(path, target, gains, 1 / RATE)
    return replace(motion, command=sent)


def _without_offset(motion: Motion) -> Motion:
    """Take out an offset that wanders as the arm moves, much as a copilot tracks it."""
    assert motion.wrench is not None
    stride = RATE // POLICY_RATE
    readings, places = smoothed(motion.wrench)[::stride], motion.tool[::stride, :3]
    travel = np.linalg.norm(np.diff(places, axis=0, prepend=places[:1]), axis=1, keepdims=True)
    offsets = [np.median(motion.wrench[: RATE // 4], axis=0)]
    for reading, moved, most in zip(readings, travel, offset_change(travel), strict=True):
        change = reading - offsets[-1]
        free = np.linalg.norm(change[:3]) < _OFFSET or moved > _CARRYING / POLICY_RATE
        offsets.append(offsets[-1] + free * clip_offset(change, *most))
    return replace(motion, wrench=motion.wrench - np.repeat(offsets[1:], stride, 0)[: len(motion)])


def _untouched(motion: Motion) -> Any:
    """Return the wrenches at the very start, and while the gripper is open."""
    assert motion.wrench is not None
    free = np.arange(len(motion)) < RATE // 4
    return motion.wrench[
        free if motion.gripper is None else free | (motion.gripper >= CLOSED_BELOW)
    ]
