"""The simulated robot, which also plays perception and judges each trial."""

import math
import time
from collections.abc import Callable

from copilot_core.arrays import Array
from copilot_core.geometry import Pose
from copilot_core.robot import RobotProfile
from copilot_nodes.robots import RobotState
from copilot_nodes.ros.messages import message_class
from copilot_nodes.ros.node import OK, RigNode
from sim_training.world.judge import Outcome
from sim_training.world.realtime import RealTimeCell
from sim_training.world.scene import PHYSICS_RATE

_ROUNDING = 0.001  # s


class SimulatedRobot:
    """MuJoCo as a `Robot`."""

    def __init__(
        self, node: RigNode, relocated: Callable[[], None], profile: RobotProfile | None = None
    ) -> None:
        """It behaves as `profile` says, which is by default the node's."""
        self._node, self._relocated = node, relocated
        seed = node.get_parameter("seed").value
        scene = node.setting("scene", "")
        task = node.task
        if node.setting("untimed", False):
            rules = task.rules.model_copy(update={"time_limit": math.inf})
            task = task.model_copy(update={"rules": rules})
        self._world = RealTimeCell(task, profile or node.profile, seed, time.monotonic, scene)
        # Two ticks' worth: enough to catch up, and all that a stop can ever wait behind.
        self._slice = max(math.ceil(2 * PHYSICS_RATE / node.profile.state_rate), 4)
        self._perceives = not node.setting("parts", "")
        self._shown = -math.inf  # the scene's time in the newest published part poses
        if self._perceives:
            node.offer("scene/fixed_pose", "scene/held_pose")
        node.offer("sim/fixed_pose", "sim/held_pose", "sim/status", "sim/qpos")
        node.serve("sim/reset", self._reset)
        node.serve("sim/again", lambda: self._reset(again=True))
        node.every(0.05, self._tell)
        self._measure()

    def read(self) -> RobotState:
        """Step the physics towards now, and return the state."""
        if self._world.advance(self._slice):
            self._measure()
        return self._state

    def send(self, target: Pose, gripper: float | None) -> None:
        """Set the target."""
        self._world.set_target(target, gripper)

    def push(self, wrench: Array) -> None:
        """Press on the tool from outside with a (1, 6) wrench, until told otherwise."""
        physics, wrench = self._world.cell.physics, self._world.frame.pairs_to_cell(wrench)
        physics.batch.bind("xfrc_applied")[0, physics.model.body("tool").id] = wrench[0]

    def _measure(self) -> None:
        node, cell = self._node, self._world.cell
        sensed, stamp = self._world.sensed, node.now()
        self._state = RobotState(sensed.tool, sensed.wrench, sensed.gripper, time.monotonic())
        age = float(cell.scene_age[0, 0])
        if self._perceives and (frame := self._world.seconds - age) > self._shown + _ROUNDING:
            self._shown, taken = frame, stamp - round(age * 1e9)
            node.send("scene/fixed_pose", taken, *sensed.fixed)
            node.send("scene/held_pose", taken, *sensed.held)
        if node.wanted("sim/qpos"):  # for whatever draws the scene
            whole = message_class("sim/qpos")(position=cell.physics.batch.qpos[0].tolist())
            whole.header.stamp.sec, whole.header.stamp.nanosec = divmod(stamp, 10**9)
            node.send_message("sim/qpos", whole)
        node.send("sim/held_pose", stamp, *self._world.truth.held)
        if joints := self._world.joints():
            self._state = self._state._replace(angles=joints.angles, speeds=joints.speeds)

    def _tell(self) -> None:
        node, cell = self._node, self._world.cell
        node.send("sim/fixed_pose", node.now(), *self._world.truth.fixed)
        values = {
            "outcome": Outcome(cell.judge.outcome[0]).name.lower(),
            "seconds": f"{cell.judge.seconds[0]:.2f}",
            "peak_force": f"{cell.judge.peak_force[0]:.1f}",
        }
        node.send_status("sim/status", (OK, values["outcome"], values))

    def _reset(self, again: bool = False) -> tuple[bool, str]:
        self._world.reset(again)
        self._shown = -math.inf
        self._measure()
        self._relocated()
        self._tell()
        return True, "the same scene is laid out again" if again else "a new scene is laid out"


def connect(node: RigNode, relocated: Callable[[], None]) -> SimulatedRobot:
    """Return the robot. It calls `relocated` when it has moved other than by a target."""
    return SimulatedRobot(node, relocated)
