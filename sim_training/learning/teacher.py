"""The teacher: what a copilot would do if it knew the true poses.

It centres and levels the part, touching lightly. Its targets are reckoned from where the tool is,
so nothing winds up on a late or heavy arm. The learner cannot know the offset of a part that
stands on a flat rim, so there the teacher also circles, which is what is left to imitate.
"""

from typing import NamedTuple

from copilot_core.arrays import Array, clamp, clip_norm, namespace, norm
from copilot_core.geometry import cross, displacement
from copilot_core.policy.observation import search_phase
from copilot_core.policy_step import Observed
from sim_training.rig import Rig

_ON_THE_RIM = (0.0006, 0.0011)  # m off the axis, between which it goes from pressing to searching
_MOST_FIRM = (0.003, 0.02)  # m and rad that it asks for beyond the error


class Teacher(NamedTuple):
    """A way of teaching. Distances are those by which the target leads the tool."""

    entered: float  # m past the mouth from which the part is in
    hover: float  # m inward while the part is off the axis
    touch: float  # once it is on it
    press: float  # once it is in
    search: float  # m round the circle
    firm: float  # times its offset by which it asks for more, against friction
    firm_turn: float  # likewise
    ahead: float  # share by which it overshoots, since the residual is smoothed

    def correction(self, rig: Rig, seen: Observed, offset: Array, turn: Array) -> Array:
        """Return the (n, 6) correction, given the true offset from the mouth and turn from fitting.

        All are in base axes.
        """
        xp, truth, command = namespace(offset), rig.cell.truth, rig.command.pose
        entered, across = offset[:, 2:] < -self.entered, offset[:, :2]
        near, far = _ON_THE_RIM
        lost = clamp((norm(across) - near) / (far - near), 0.0, 1.0) * ~entered
        circle = seen.frame[:, :2, :2] @ search_phase(seen.memory.active)[..., None]
        turn = turn + clip_norm(self.firm_turn * turn, _MOST_FIRM[1])
        swing = cross(turn, truth.held.position - truth.tool.position)[:, :2]
        beyond = clip_norm(self.firm * across, _MOST_FIRM[0]) * ~entered
        sideways = across + beyond - swing + self.search * lost * circle[..., 0]
        resisted = 1.3 * rig.setup.task.parts.resistance / rig.setup.robot.measured.stiffness
        inward = xp.where(
            entered, self.press + resisted, self.touch + (self.hover - self.touch) * lost
        )
        # The correction will meet the next command, which is taken to go on as it went.
        inward = inward + (command.position - rig.memory.command.position)[:, 2:]
        goal = displacement(command, truth.tool) - xp.concat([sideways, inward, turn], axis=1)
        return goal + self.ahead * (goal - rig.memory.residual)


# By the task's skill. A peg must go in briskly, or operators take it for stuck and lift it out.
# A gear is pressed gently, since its teeth land on its neighbours'.
_BRISK = Teacher(0.0008, 0.002, 0.007, 0.013, 0.004, firm=2.0, firm_turn=0.5, ahead=1.5)
TEACHERS = {
    "insert": _BRISK,
    "press": _BRISK,
    "any": _BRISK._replace(press=0.018),  # Without poses, a jam is more often pushed through.
    "mesh": Teacher(0.002, 0.002, 0.005, 0.005, 0.004, firm=2.0, firm_turn=0.5, ahead=1.5),
    "thread": Teacher(0.002, 0.006, 0.006, 0.012, 0.0, firm=0.0, firm_turn=0.0, ahead=0.5),
}
