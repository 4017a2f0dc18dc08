"""A simulated operator who picks a part, carries it and inserts it, by delayed sight alone."""

from enum import IntEnum

import numpy as np

from copilot_core.arrays import Array, norm
from copilot_core.command import POLICY_RATE, Command
from copilot_core.geometry import cross, to_matrix
from copilot_core.pilot import View
from copilot_core.task import Task
from surrogate.drift import Drift
from surrogate.simulated.habits import Habits
from surrogate.simulated.hand import Hand

_DT = 1 / POLICY_RATE
_HOVER = 0.006  # m above the mouth at which they line up
_CLEAR = 0.02  # m above the mouth at which they carry
_ENTERED = 0.003  # m into the hole at which they see that the part has gone in
_NOTICE = 0.2  # s without progress before they believe in a jam
_DRIFT_SECONDS = 4.0
_SECOND_LOOK = 0.5  # correlation of the misjudgement before and after a failed try


class Phase(IntEnum):
    """What an operator is doing."""

    REACH = 0  # to above the part
    LOWER = 1  # around it
    CLOSE = 2
    LIFT = 3  # off the table, or back out of a jam
    ALIGN = 4
    INSERT = 5


class SimulatedOperator:
    """A `Pilot` with the given habits."""

    def __init__(self, habits: Habits, task: Task, n: int, rng: np.random.Generator) -> None:
        self._habits, self._task, self._rng = habits, task, rng
        self._hand = Hand(habits, n, rng)
        self._misjudged = Drift(n, 6, _DRIFT_SECONDS, rng)
        self._error_scale = np.array([*habits.misjudgement, *[habits.tilt_error] * 2, 0.0])
        self._phase = np.zeros(n, int)
        self._seconds, self._stuck, self._patience = np.zeros((3, n))
        self._lift_to, self._last_height = np.zeros((2, n))
        self._sights = np.zeros((int(habits.delay * POLICY_RATE) + 2, n, 22))  # the newest first

    def reset(self, which: Array, view: View) -> None:
        """Start new trials."""
        self._hand.reset(which, view.tool)
        self._misjudged.redraw(which)
        self._phase[which], self._seconds[which], self._stuck[which] = Phase.REACH, 0, 0
        self._sights[:, which] = self._sight(view)[which]

    def act(self, view: View) -> Command:
        """Return the next commands."""
        habits, task, phase = self._habits, self._task, self._phase
        tool, held, fixed, tool_axis, held_axis, hand_then, hand_turn_then, opening = self._see(
            view
        )
        wrong = self._misjudged.step() * self._error_scale
        picking, inserting = phase <= Phase.CLOSE, phase == Phase.INSERT
        height = held[:, 2] - fixed[:, 2]
        entered = inserting & (height < -_ENTERED)

        # People allow for what their hand has done since the moment that they now see.
        moved = self._hand.pose.position - hand_then
        error = np.where(picking[:, None], held - tool, fixed - held) + wrong[:, :3] - moved
        across = norm(error[:, :2])[:, 0]
        above = np.where(across > 0.02, _CLEAR, _HOVER)
        error[:, 2] += np.choose(
            phase, [task.parts.length + 0.015, task.grasp.height, task.grasp.height, 0, above, 0]
        )
        lifting = phase == Phase.LIFT
        error[lifting, :2] = 0
        error[:, 2] = np.where(lifting, self._lift_to - self._hand.pose.position[:, 2], error[:, 2])
        error[inserting, 2] = 0
        axis = np.where(picking[:, None], -tool_axis, held_axis)
        turned = cross(-hand_turn_then, -to_matrix(self._hand.pose.orientation)[..., 2])
        tilt = cross(axis, np.array([0.0, 0, 1])) + wrong[:, 3:] - turned
        error = np.hstack([error, tilt])
        error[entered | (phase == Phase.CLOSE)] = 0

        descent = (self._last_height - height) / _DT
        self._last_height = height
        blocked = (descent < 0.3 * habits.insert_speed) & (self._seconds > habits.delay + 0.15)
        self._stuck = np.where(inserting & blocked, self._stuck + _DT, 0.0)
        pressing_on = np.maximum(self._stuck - _NOTICE, 0)
        angle = 2 * np.pi * 1.5 * pressing_on
        search = habits.wiggle * 2 * np.pi * 1.5 * (pressing_on > 0)
        down = np.full_like(angle, -habits.insert_speed)
        push = np.stack([search * np.cos(angle), search * np.sin(angle), down], 1)
        pose = self._hand.move(error, push * inserting[:, None], view)

        level = abs(error[:, 2])
        finished = [
            across < 0.008,
            (across < max(habits.tolerance, 0.002)) & (level < 0.002),
            (opening[:, 0] < 0.4) & (self._seconds > 0.3),
            level < 0.006,
            (across < habits.tolerance) & (level < 0.004) & (norm(tilt)[:, 0] < 0.02),
            pressing_on > self._patience,
        ]
        self._advance(np.choose(phase, finished), tool[:, 2] - height)
        return Command(pose, (self._phase < Phase.CLOSE)[:, None].astype(float))

    def _advance(self, finished: Array, tool_height_at_mouth: Array) -> None:
        gave_up = finished & (self._phase == Phase.INSERT)
        self._misjudged.redraw(gave_up, _SECOND_LOOK)
        self._hand.interrupt(gave_up)
        lift_to = tool_height_at_mouth + np.where(gave_up, _HOVER + 0.004, _CLEAR)
        self._lift_to = np.where(finished, lift_to, self._lift_to)
        patience = self._habits.patience * self._rng.lognormal(0, 0.5, len(finished))
        self._patience = np.where(finished, patience, self._patience)
        self._phase = np.where(gave_up, Phase.LIFT, self._phase + finished)
        self._seconds = np.where(finished, 0.0, self._seconds + _DT)

    def _sight(self, view: View) -> Array:
        hand = self._hand.pose
        axes = [to_matrix(pose.orientation)[..., 2] for pose in (view.tool, view.held, hand)]
        places = [view.tool.position, view.held.position, view.fixed.position]
        return np.hstack([*places, axes[0], axes[1], hand.position, axes[2], view.gripper])

    def _see(self, view: View) -> list[Array]:
        self._sights = np.concatenate([self._sight(view)[None], self._sights[:-1]])
        older = self._habits.delay * POLICY_RATE % 1
        seen = (1 - older) * self._sights[-2] + older * self._sights[-1]
        return np.split(seen, range(3, 22, 3), axis=1)
