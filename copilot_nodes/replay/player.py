"""A recorded episode as the operator's command. Runs without ROS.

It moves only while the bridge follows, which takes a person on the deadman. After every pause it
leads the arm back slowly to where the recording stands.
"""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import CLOSED_BELOW, OPEN_ABOVE, clamp_pose
from copilot_core.errors import UserError
from copilot_core.geometry import Pose, as_pose, displacement
from copilot_core.inbox import Clock
from copilot_core.robot import RobotProfile
from copilot_data.episodes.motion import RATE
from copilot_nodes.robot_bridge.homing import Route

_APPROACH = (0.05, 0.3)  # m/s and rad/s at most
_NEAR = 0.02  # m from the recorded pose within which the arm need not rise first
_ASTRAY = (0.03, 0.3)  # m and rad from where the arm should be, beyond which the replay waits
_PATIENCE = 3.0  # s of that, after which it gives up
_GRIPPING = 1.5  # s for the fingers to get as they were
_LAST = 0.5  # s for which the last command stays
_LONGEST_STEP = 0.05  # s
_OUTSIDE = 0.02  # m by which a recording may leave the workspace


class Trajectory(NamedTuple):
    """What is played, with a row per step of `RATE`."""

    command: Array  # (steps, 7)
    tool: Array  # (steps, 7): where the recorded robot was
    gripper: Array  # (steps,), or empty to leave the gripper alone

    def save(self, path: Path) -> None:
        """Write it for the node."""
        np.savez(path, **self._asdict())

    @classmethod
    def load(cls, path: Path) -> Self:
        """Undo `save`."""
        with np.load(path) as arrays:
            return cls(**arrays)

    def require_reachable(self, profile: RobotProfile) -> None:
        """Refuse a recording that this robot's limits would turn into another motion."""
        position, limits = self.tool[:, :3], profile.limits
        beyond = np.linalg.norm(
            position - position.clip(limits.workspace_low, limits.workspace_high), axis=1
        )
        if beyond.max() > _OUTSIDE:
            raise UserError(
                f"the episode goes to {position[beyond.argmax()].round(2).tolist()} m, outside the "
                f"workspace of {profile.name}: check that both use one base frame, or widen "
                "limits.workspace_low and workspace_high."
            )


class Player:
    """`doing` says what it does. It ends as `finished`, with a `failure` if it gave up."""

    def __init__(
        self, take: Trajectory, profile: RobotProfile, clock: Clock, speed: float = 1.0
    ) -> None:
        self._take, self._profile, self._clock, self._speed = take, profile, clock, speed
        self.seconds = 0.0  # of the recording that have been played
        self.doing, self.finished, self.failure = "waiting", False, ""
        self._target: Pose | None = None
        self._route: Route | None = None
        self._playing, self._now = False, clock()
        self._astray = self._stalled = self._gripping = 0.0
        self._distances: list[float] = []

    @property
    def error(self) -> float:
        """The root mean square of the arm's distance from the recorded one so far, in m."""
        return float(np.sqrt(np.mean(np.square(self._distances or [0.0]))))

    def command(self, tool: Pose, opening: float, following: bool) -> tuple[Pose, float | None]:
        """Return the pose to send now, and the gripper's command unless it is to stay.

        Args:
            tool: Where the fingertips are.
            opening: The fingers', from 0 to 1.
            following: Whether the bridge is following this command.
        """
        before, self._now = self._now, self._clock()
        dt, take = min(self._now - before, _LONGEST_STEP), self._take
        if self.finished or not following:
            self._target, self.doing = None, "waiting"
            return tool, None
        row = min(round(self.seconds * RATE), len(take.command) - 1)
        recorded, wanted = as_pose(take.tool[[row]]), as_pose(take.command[[row]])
        gripper = float(take.gripper[row]) if len(take.gripper) else None
        if self._target is None:
            self._begin(tool, recorded)
            differs = gripper is not None and (gripper < CLOSED_BELOW) != (opening < OPEN_ABOVE)
            self._gripping = _GRIPPING * differs
        assert self._target

        if self._waits_for(tool, recorded if self._playing else self._target, dt):
            return self._target, None
        slowly = (_APPROACH[0] * dt, _APPROACH[1] * dt)
        if self._route:
            self.doing = "going slowly to where the recording is"
            if (step := self._route.advance(self._target, tool, dt)) is None:
                self._route = None
            else:
                self._stalled = (self._stalled + dt) * _equal(step, self._target)
                self._target = clamp_pose(step, self._target, *slowly)
            return self._target, None
        if not self._playing:
            self._target, self._gripping = (
                clamp_pose(wanted, self._target, *slowly),
                self._gripping - dt,
            )
            self._playing = self._gripping <= 0 and _equal(self._target, wanted)
            return self._target, gripper

        self.doing, self._target = "playing", wanted
        self._distances.append(float(np.linalg.norm(tool.position - recorded.position)))
        self.seconds += self._speed * dt
        self.finished = self.seconds > len(take.command) / RATE + self._speed * _LAST
        return self._target, gripper

    def _begin(self, tool: Pose, goal: Pose) -> None:
        """Plan a way up, across and down, so as not to drag the fingers through the parts."""
        self._target, self._playing, stops = tool, False, [goal]
        self._astray = self._stalled = 0.0
        if np.linalg.norm(tool.position - goal.position) > _NEAR:
            height = max(tool.position[0, 2], goal.position[0, 2])
            above = [
                p._replace(position=np.array([[*p.position[0, :2], height]])) for p in (tool, goal)
            ]
            stops = [*above, goal]
        self._route = Route("to the recording", stops, self._profile)

    def _waits_for(self, tool: Pose, expected: Pose, dt: float) -> bool:
        off = np.linalg.norm(displacement(tool, expected).reshape(2, 3), axis=1)
        # Taking up a recorded press is no straying.
        astray = bool((off > _ASTRAY).any()) and (self._playing or self._route is not None)
        self._astray = (self._astray + dt) * astray
        if astray:
            self.doing = "waiting for the arm to catch up"
        if max(self._astray, self._stalled) > _PATIENCE:
            self.finished = True
            self.failure = (
                f"the arm stays {1000 * off[0]:.0f} mm and {np.degrees(off[1]):.0f} degrees from "
                f"where it should be, {self.seconds:.1f} s into the episode, so the replay has "
                "stopped: clear its way, or put the parts where they were."
            )
        return astray


def _equal(first: Pose, second: Pose) -> bool:
    return bool(abs(displacement(first, second)).max() < 1e-6)
