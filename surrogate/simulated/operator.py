"""A simulated operator who picks a part, carries it and inserts it, by delayed sight alone."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array, norm
from copilot_core.command import OPEN_ABOVE, POLICY_RATE, Command
from copilot_core.geometry import cross, to_matrix
from copilot_core.pilot import View
from copilot_core.task import Task
from surrogate.drift import Drift
from surrogate.simulated.habits import Habits
from surrogate.simulated.hand import Hand

_DT = 1 / POLICY_RATE
_HOVER = 0.006  # m above the mouth at which they line up
_CLEAR = 0.02  # m above the mouth at which they carry
_TAP_LIFT = 0.01  # m
ENTERED = 0.003  # m into the hole at which they see that the part has gone in
NOTICE = 0.2  # s without progress before they believe in a jam
_DRIFT_SECONDS = 4.0
_WIDEST, _NEARLY = 0.08, 0.008  # m between open fingers; and to spare, for them to look closed
_SECOND_LOOK = 0.5  # correlation of the misjudgement before and after a failed try


class Phase(IntEnum):
    """What an operator is doing."""

    REACH = 0  # to above the part
    LOWER = 1  # around it
    CLOSE = 2
    LIFT = 3  # off the table, or back out of a jam
    ALIGN = 4
    INSERT = 5
    TURN = 6  # This and the rest are the strokes of a thread, or the last push of a flush part.
    LET_GO = 7
    TURN_BACK = 8
    REGRASP = 9


class Seen(NamedTuple):
    """The scene as it was a visual delay ago. Each field is (n, 3) but the last."""

    tool: Array
    held: Array
    fixed: Array
    hand: Array
    tool_axis: Array
    held_axis: Array
    hand_axis: Array
    held_side: Array  # the held part's x axis
    fixed_side: Array
    tool_side: Array
    hand_side: Array
    opening: Array  # (n, 1)


class Plan(NamedTuple):
    """What n operators mean to do in this step."""

    error: Array  # (n, 6): the move that they believe is still needed
    push: Array  # (n, 6): a steady velocity on top of that
    then: Array  # (n,): the next step's phase


class SimulatedOperator:
    """A `Pilot` with the given habits, who knows how to insert. Other skills extend `_plan`."""

    _GRIPPED = 0.4  # the opening below which they believe that they hold the part

    def __init__(self, habits: Habits, task: Task, n: int, rng: np.random.Generator) -> None:
        self._habits, self._task, self._rng = habits, task, rng
        self._hand = Hand(habits, n, rng)
        self._misjudged = Drift(n, 6, _DRIFT_SECONDS, rng)
        heading_error = habits.tilt_error if task.parts.symmetry else 0.0
        self._error_scale = np.array(
            [*habits.misjudgement, *[habits.tilt_error] * 2, heading_error]
        )
        self._gripped = max(self._GRIPPED, (task.grasp.width + _NEARLY) / _WIDEST)
        self._phase = np.zeros(n, int)
        self._seconds, self._stuck, self._patience = np.zeros((3, n))
        self._lift_to, self._last_height, self._felt = np.zeros((3, n))
        self._lean = habits.lean * rng.standard_normal((n, 2)) if habits.lean else np.zeros((n, 2))
        self._sights = np.zeros((int(habits.delay * POLICY_RATE) + 2, n, 34))  # the newest first

    def reset(self, which: Array, view: View) -> None:
        """Start new trials, with the part in the hand if the fingers are closed."""
        self._hand.reset(which, view.tool)
        self._misjudged.redraw(which)
        first = np.where(view.gripper[which, 0] > OPEN_ABOVE, Phase.REACH, Phase.ALIGN)
        self._phase[which], self._seconds[which], self._stuck[which] = first, 0, 0
        self._sights[:, which] = self._sight(view)[which]

    def act(self, view: View) -> Command:
        """Return the next commands."""
        seen = self._see(view)
        plan = self._plan(seen, self._misjudged.step() * self._error_scale)
        pose = self._hand.move(plan.error, plan.push, view)
        self._advance(plan.then, (seen.tool - seen.held + seen.fixed)[:, 2])
        self._felt = view.wrench[:, 2]
        opened = np.isin(self._phase, (Phase.REACH, Phase.LOWER, Phase.LET_GO, Phase.TURN_BACK))
        return Command(pose, opened[:, None].astype(float))

    def _plan(self, seen: Seen, wrong: Array) -> Plan:
        habits, task, phase = self._habits, self._task, np.minimum(self._phase, Phase.INSERT)
        picking, inserting = phase <= Phase.CLOSE, self._phase == Phase.INSERT
        height = seen.held[:, 2] - seen.fixed[:, 2]

        error = self._still_to_go(
            np.where(picking[:, None], seen.held - seen.tool, seen.fixed - seen.held),
            np.where(picking[:, None], -seen.tool_axis, seen.held_axis),
            seen,
        )
        if task.parts.symmetry:
            error[:, 5] = self._still_to_turn(picking, seen)
        error += wrong
        error[:, 3:5] += self._lean * (phase == Phase.ALIGN)[:, None]
        across, tilt = norm(error[:, :2])[:, 0], norm(error[:, 3:])[:, 0]
        above = np.where(across > 0.02, _CLEAR, _HOVER)
        error[:, 2] += np.choose(
            phase, [task.parts.length + 0.015, task.grasp.height, task.grasp.height, 0, above, 0]
        )
        lifting = phase == Phase.LIFT
        error[lifting, :2] = 0
        error[:, 2] = np.where(lifting, self._lift_to - self._hand.pose.position[:, 2], error[:, 2])
        error[inserting, 2] = 0
        error[(inserting & (height < -ENTERED)) | (phase == Phase.CLOSE)] = 0

        descent = (self._last_height - height) / _DT
        self._last_height = height
        blocked = (descent < 0.3 * habits.insert_speed) & (self._seconds > habits.delay + 0.15)
        self._stuck = np.where(inserting & blocked, self._stuck + _DT, 0.0)
        pressing_on = np.maximum(self._stuck - NOTICE, 0)
        angle = 2 * np.pi * 1.5 * pressing_on
        search = habits.wiggle * 2 * np.pi * 1.5 * (pressing_on > 0)
        push = np.zeros_like(error)
        push[:, 0], push[:, 1] = search * np.cos(angle), search * np.sin(angle)
        push[:, 2] = -habits.insert_speed * inserting

        level = abs(error[:, 2])
        tapped = (habits.taps > 0) & (self._felt > habits.taps) & (height > -ENTERED)
        finished = [
            across < 0.008,
            (across < max(habits.tolerance, 0.002)) & (level < 0.002),
            (seen.opening[:, 0] < self._gripped) & (self._seconds > 0.3),
            level < 0.006,
            (across < habits.tolerance) & (level < 0.004) & (tilt < 0.02),
            (pressing_on > self._patience) | tapped,
        ]
        following = np.where(inserting, Phase.LIFT, phase + 1)
        return Plan(error, push, np.where(np.choose(phase, finished), following, self._phase))

    def _still_to_go(self, offset: Array, axis: Array, seen: Seen) -> Array:
        """Return the (n, 6) move that covers a seen offset and stands a seen axis upright.

        People allow for what their hand has done since the moment that they now see.
        """
        hand = self._hand.pose
        turned = cross(seen.hand_axis, to_matrix(hand.orientation)[..., 2])
        tilt = cross(axis, np.array([0.0, 0, 1])) - turned
        return np.hstack([offset - (hand.position - seen.hand), tilt])

    def _still_to_turn(self, picking: Array, seen: Seen) -> Array:
        """Return the (n,) turn that squares the fingers to the part, or the part to its hole."""

        def heading(side: Array) -> Array:
            return np.arctan2(side[:, 1], side[:, 0])

        held, hand = heading(seen.held_side), to_matrix(self._hand.pose.orientation)[..., 0]
        turn = np.where(picking, held - heading(seen.tool_side), heading(seen.fixed_side) - held)
        turn -= heading(hand) - heading(seen.hand_side)
        period = 2 * np.pi / np.where(picking, 2, self._task.parts.symmetry)
        return (turn + period / 2) % period - period / 2

    def _advance(self, then: Array, tool_height_at_mouth: Array) -> None:
        finished = then != self._phase
        gave_up = (then == Phase.LIFT) & (self._phase >= Phase.INSERT)
        self._misjudged.redraw(gave_up, _SECOND_LOOK)
        self._hand.interrupt(gave_up)
        lift_to = tool_height_at_mouth + np.where(gave_up, _HOVER + 0.004, _CLEAR)
        if self._habits.taps:  # They go by feel, and not by where they see the tool.
            lift_to = np.where(gave_up, self._hand.pose.position[:, 2] + _TAP_LIFT, lift_to)
        self._lift_to = np.where(finished, lift_to, self._lift_to)
        patience = self._habits.patience * self._rng.lognormal(0, 0.5, len(finished))
        self._patience = np.where(finished, patience, self._patience)
        self._phase = then
        self._seconds = np.where(finished, 0.0, self._seconds + _DT)

    def _sight(self, view: View) -> Array:
        poses = (view.tool, view.held, view.fixed, self._hand.pose)
        tool, held, fixed, hand = (to_matrix(pose.orientation) for pose in poses)
        axes = [tool[..., 2], held[..., 2], hand[..., 2], held[..., 0]]
        axes += [fixed[..., 0], tool[..., 0], hand[..., 0]]
        return np.hstack([*(pose.position for pose in poses), *axes, view.gripper])

    def _see(self, view: View) -> Seen:
        self._sights = np.concatenate([self._sight(view)[None], self._sights[:-1]])
        older = self._habits.delay * POLICY_RATE % 1
        seen = (1 - older) * self._sights[-2] + older * self._sights[-1]
        return Seen(*np.split(seen, range(3, 34, 3), axis=1))
